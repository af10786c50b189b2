"""Chooses between general and specialised kernels, and gets those that a scene begins with."""

import os
from contextlib import ExitStack
from functools import partial

from ...device.base import Device
from ...device.toolchain.compile_queue import Urgency
from ...device.toolchain.compiler import Compilation, Compiler, Unit
from ..codegen.general import DEEPER_STACKS, general_stages, general_unit, prepared_units
from ..codegen.general_layout import MEASURED_PARTS, beyond_general, measuring_record, sampling_record
from ..codegen.plan import Built, Plan
from ..materials.evaluator import Evaluator
from ..materials.materials import PARTS
from ..monitor import Monitor
from .head_start import forget_expected
from .kernel_set import KernelSet
from .memory_budget import ASSUMED_FRAME, fits_easily, largest_frame
from .module_store import ModuleRequest, ModuleStore
from .scene import DeviceScene
from .tracer_choice import TracerChoice

_preparing: set[str] = set()  # families of compilers


def prepare_in_background(compiler: Compiler) -> None:
    """Builds the general kernels into the cache, once a process, while no other compiler has work."""
    if os.environ.get("WARPATH_PREPARE") != "0" and compiler.family not in _preparing:
        _preparing.add(compiler.family)
        Compilation(compiler, prepared_units()).start(Urgency.IDLE)


class Specialisation:
    """The choice for one scene. If `on_failure` is closed, it stops compiling."""

    def __init__(self, store: ModuleStore, plan: Plan, monitor: Monitor, on_failure: ExitStack, is_first: bool) -> None:
        """After the first scene of a device, `plan` has the stack that the last one needed."""
        self._store, self.plan, self._monitor, self._on_failure = store, plan, monitor, on_failure
        self._device: Device = store.device
        self._mode = plan.options.specialization
        self._specialised = None if self._mode == "GENERAL" else self._request_specialised(plan)
        if is_first and self._specialised and self._specialised.left:
            self._take_a_cached_deeper_stack()
        general_measure = self._general_measure()
        self._helpers = self._request(self.plan.helper_units(measuring=not general_measure))
        self._helpers.start(Urgency.WAITED_FOR)
        self._measure = general_measure
        self._general = self._general_stages()
        if not (self._general or self._specialised):
            self._specialised = self._request_specialised(plan)
        self._start_specialised()
        forget_expected()
        # The parts of the programs that will be interpreted.
        self.interpreted = PARTS if self._general else MEASURED_PARTS if general_measure else ()

    def helpers(self) -> tuple[list[Built], Evaluator | None]:
        helpers = self._helpers.wait(self._monitor) + (self._measure.wait(self._monitor) if self._measure else [])
        module = next((each.module for each in helpers if each.unit.name == "measure"), None)
        record = measuring_record(self.plan.analysis) if self._measure else None
        return helpers, Evaluator(self._device, module, record) if module else None

    def frame(self) -> int:
        """That the kernels will need. Where memory may be short, this waits for the compiler to tell."""
        plan, first = self.plan, self._general or self._specialised
        if first is self._specialised and first and first.left and fits_easily(plan, self._device, ASSUMED_FRAME):
            return ASSUMED_FRAME
        return largest_frame(first.wait(self._monitor) if first else [])

    def kernels(self, plan: Plan, uploaded: DeviceScene) -> KernelSet:
        """`plan` may have a deeper stack than the first, now that the trees are built."""
        if self._specialised and plan is not self.plan:
            shallow, self._specialised = self._specialised, self._request_specialised(plan)
            self._start_specialised()
            shallow.close()
        tracers = TracerChoice(self._store, plan, uploaded, self._monitor)
        self._on_failure.callback(tracers.abandon)
        kernels = partial(KernelSet, self._device, plan, tracers, self._specialised)
        if not self._general:
            if self._specialised:
                self._specialised.wait(self._monitor)
            return kernels()
        record = sampling_record(plan.analysis, plan.options, uploaded.stack_depth)
        return kernels(self._general.wait(self._monitor), record)

    def _take_a_cached_deeper_stack(self) -> None:
        """Trees that turned out deep in an earlier render will again, and then only those kernels are ever cached."""
        for deeper in map(self.plan.for_stack_depth, DEEPER_STACKS):
            if not (request := self._request_specialised(deeper)).left:
                self.plan, self._specialised = deeper, request
                return

    def _general_measure(self) -> ModuleRequest | None:
        """AUTO uses it wherever it is built, so that lights and displacement do not depend on what is in the cache."""
        plan, automatic = self.plan, self._mode == "AUTO" and self._device.starts_general
        if not (plan.writer.measures and (automatic or self._mode == "GENERAL")):
            return None
        request = self._request([general_unit("measure")])
        is_usable = self._mode == "GENERAL" or not request.left
        return request if is_usable and not beyond_general(plan.analysis, plan.options, MEASURED_PARTS) else None

    def _general_stages(self) -> ModuleRequest | None:
        plan, automatic = self.plan, self._mode == "AUTO" and self._device.starts_general
        if not (self._mode == "GENERAL" or (automatic and self._specialised and self._specialised.left)):
            return None
        request = self._request(general_stages(plan.analysis))
        if automatic and request.left:
            prepare_in_background(plan.compiler)
            obstacle: str | None = f"no general kernels are built for {self._device.name} yet (see `warpath prepare`)"
        else:
            obstacle = beyond_general(plan.analysis, plan.options) or (
                self._lack_of_room(request) if automatic else None
            )
        if obstacle:
            self._monitor.inform(f"Waiting for the compiler, since {obstacle}")
            return None
        request.start(Urgency.WAITED_FOR)
        return request

    def _lack_of_room(self, request: ModuleRequest) -> str | None:
        """Waiting costs less than to have the scene in host memory for the whole render."""
        plan, device = self.plan, self._device
        row_words = int(sampling_record(plan.analysis, plan.options, plan.writer.stack_depth)["row_words"][0])
        rows = 4 * row_words * device.row_threads * plan.options.tuning.pools
        fits = fits_easily(plan, device, max(largest_frame(request.wait(self._monitor)), ASSUMED_FRAME), rows)
        return None if fits else "the general kernels do not fit in memory beside the scene"

    def _request_specialised(self, plan: Plan) -> ModuleRequest:
        return self._request(plan.unguided_units() + plan.integrator_units())

    def _start_specialised(self) -> None:
        if self._specialised:
            self._specialised.start(Urgency.BACKGROUND if self._general else Urgency.WAITED_FOR)

    def _request(self, units: list[Unit]) -> ModuleRequest:
        request = ModuleRequest(self._store, self.plan.compiler, units)
        self._on_failure.callback(request.close)
        return request
