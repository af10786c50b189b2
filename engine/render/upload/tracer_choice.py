"""Chooses between the software tracer and OptiX, and gets OptiX's modules and trees ready.

AUTO always begins on the software tracer. It turns to OptiX between batches, and only once sampling has taken long
enough for the building of its trees to be a small part of the wait.
"""

from collections import defaultdict
from dataclasses import dataclass

from ...device.base import Buffer, Module
from ...device.errors import DeviceError, OptixError
from ...device.ledger import size_text
from ...device.optix.context import may_have_rt_cores
from ...device.optix.module import OptixModule
from ...device.toolchain.compile_queue import Urgency
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..codegen.plan import Built, Plan, tuning_key
from ..codegen.tracer_store import load_tracer, store_tracer
from ..codegen.tuning_store import TuningKey
from ..monitor import POLL_SECONDS, Monitor
from ..timeline import Phase
from .module_store import ModuleRequest, ModuleStore
from .scene import DeviceScene

RACE_AFTER_SECONDS = 2.0  # of sampling, over all of a process's renders with the same features
RACE_AFTER_BUILDS = 20  # and that many times as long as the trees take

_unraced_seconds: dict[TuningKey, float] = defaultdict(float)


@dataclass(frozen=True)
class ReadyOptix:
    """What the split scheduler needs to trace with OptiX."""

    programs: Module
    crossings: Module
    trees: Buffer
    has_transparent_shadows: bool


def walks_software_tree(analysis: Analysis) -> bool:
    """Whether any kernel traces rays of its own, beside those in the queues."""
    return analysis.gathers_hits or bool(analysis.features & {Feature.TRANSPARENT_SHADOWS, Feature.VOLUMES})


class TracerChoice:
    """The choice for one scene on one device."""

    def __init__(self, store: ModuleStore, plan: Plan, uploaded: DeviceScene, monitor: Monitor) -> None:
        self._store, self._device, self._plan, self._uploaded = store, store.device, plan, uploaded
        self._key = tuning_key(plan.analysis, plan.target, plan.compiler, plan.megakernel)
        self._request: ModuleRequest | None = None
        self._sampled = 0.0  # seconds
        self.is_forced = plan.options.tracer == "OPTIX"
        self.optix: ReadyOptix | None = None
        self.built: list[Built] = []  # its modules
        self.note = ""  # why AUTO chose as it did
        self._winner = self._first_choice()
        if self.is_forced:
            self._wait(monitor)
        elif self._winner == "OPTIX":
            self._requested()

    @property
    def is_racing(self) -> bool:
        """Whether both tracers are ready, and have yet to be timed."""
        return bool(self.optix) and not self._winner

    @property
    def name(self) -> str:
        return "OPTIX" if self.optix and not self.is_racing else "SOFTWARE"

    def sampled(self, seconds: float) -> None:
        self._sampled += seconds
        if not self._winner:
            _unraced_seconds[self._key] += seconds

    def take_over(self, monitor: Monitor, is_general: bool) -> bool:
        """Returns whether OptiX has become ready. General kernels would make a race unfair."""
        if self.optix or self._winner == "SOFTWARE":
            return False
        trees = self._uploaded.optix_trees
        long_enough = max(RACE_AFTER_SECONDS, RACE_AFTER_BUILDS * trees.build_seconds)
        if not self._winner and (is_general or _unraced_seconds[self._key] < long_enough):
            return False
        try:
            if not self._has_modules(0) or (self._winner and not trees.scene and self._sampled < trees.build_seconds):
                return False
            if not self._device.optix().has_rt_cores:
                self._store_winner("SOFTWARE", {})
                self._fall_back(f"{self._device.name} has no RT cores")
            elif not trees.scene and trees.peak_bytes > self._device.room() / 2:
                self._fall_back(f"OptiX's trees may take {size_text(trees.peak_bytes)}, which cannot be spared")
            else:
                self._build(Monitor())  # to cancel now would lose the samples, and this may be another device's thread
        except DeviceError as error:
            self.failed(error, monitor)
        return bool(self.optix)

    def failed(self, error: DeviceError, monitor: Monitor) -> None:
        """AUTO goes on with the software tracer."""
        if self.is_forced:
            raise error
        self._fall_back(str(error))
        monitor.inform(f"The software tracer goes on with the render. {error}")

    def raced(self, seconds: dict[str, float]) -> None:
        """`seconds` are what each tracer would take for the same rays."""
        winner = min(seconds, key=seconds.__getitem__)
        self._store_winner(winner, seconds)
        self.note = f"OptiX traced {seconds['SOFTWARE'] / seconds['OPTIX']:.2f} times as fast as the software tracer"
        if winner == "SOFTWARE":
            self._fall_back(self.note)

    def abandon(self) -> None:
        if self._request:
            self._request.close()

    def _first_choice(self) -> str | None:
        """None if a race must tell."""
        options = self._plan.options
        if options.tracer != "AUTO":
            return options.tracer
        if not may_have_rt_cores(self._device.architecture):
            self.note = f"{self._plan.target.name} has no RT cores"
        elif self._plan.megakernel:
            self.note = "The megakernel traces its own rays"
        elif options.specialization == "GENERAL":
            self.note = "OptiX's programs would have to be compiled"
        else:
            winner = load_tracer(self._key)
            self.note = "" if winner != "SOFTWARE" else "OptiX was slower on such scenes, or the card has no RT cores"
            return winner
        return "SOFTWARE"

    def _store_winner(self, winner: str, seconds: dict[str, float]) -> None:
        self._winner = winner
        store_tracer(self._key, winner, seconds)

    def _fall_back(self, note: str) -> None:
        self._winner, self.optix, self.built, self.note = "SOFTWARE", None, [], note
        self._uploaded.optix_trees.free()
        self.abandon()

    def _requested(self) -> ModuleRequest:
        if not self._request:
            self._request = ModuleRequest(self._store, self._plan.compiler, self._plan.writer.optix())
            self._request.start(Urgency.BACKGROUND)
        return self._request

    def _has_modules(self, seconds: float) -> bool:
        """Loads those that are compiled, and waits that long for the driver to compile the programs."""
        request = self._requested()
        for unit in request.units:
            if not request.loaded(unit) and (binary := request.binary(unit)):
                request.load(unit, binary)
        built = list(filter(None, map(request.loaded, request.units)))
        programs = built[0].module if len(built) == len(request.units) else None
        return isinstance(programs, OptixModule) and programs.is_ready(seconds)

    def _wait(self, monitor: Monitor) -> None:
        try:
            with monitor.phase(Phase.COMPILE):
                self._device.optix()  # for its errors, before anything is compiled
                self._requested().wait(monitor)
                while not self._has_modules(POLL_SECONDS):
                    monitor.raise_if_cancelled()
            with monitor.phase(Phase.BUILD):
                self._build(monitor)
        except OptixError as error:
            raise OptixError(f"{error}. Set Tracer to Automatic or Software") from error
        finally:
            self.abandon()
        if self._uploaded.software_tree and not walks_software_tree(self._plan.analysis):
            self._device.free(self._uploaded.software_tree)
            self._uploaded.globals["nodes"] = 0

    def _build(self, monitor: Monitor) -> None:
        built = self._requested().wait(monitor)
        programs, inputs, crossings = (each.module for each in built if each.module)
        inputs.set_global("globals", self._uploaded.globals)
        trees = self._uploaded.optix_trees.build(inputs, monitor)
        self._device.release_stacks()
        transparent = Feature.TRANSPARENT_SHADOWS in self._plan.analysis.features
        self.optix, self.built = ReadyOptix(programs, crossings, trees, transparent), built
