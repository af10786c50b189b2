"""The kernels that sample a scene: general ones at once, and specialised ones from when they are compiled."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.errors import DeviceError
from ...device.toolchain.resources import kernel_resources
from ..codegen.plan import Built, Plan
from ..monitor import Monitor
from .memory_budget import has_room_for_frame
from .module_store import ModuleRequest
from .tracer_choice import TracerChoice


class KernelSet:
    """Both kinds give the same picture to rounding, so specialised modules take over one by one, between batches."""

    def __init__(
        self,
        device: Device,
        plan: Plan,
        tracers: TracerChoice,
        specialised: ModuleRequest | None,
        general: Sequence[Built] = (),
        record: NDArray[np.void] | None = None,
    ) -> None:
        """`record` is what the general kernels are told of the scene."""
        self.record, self._device, self._request = record, device, specialised
        self.ends_on_megakernel = plan.megakernel  # or would, were it specialised
        self.tracers = tracers
        self._units = plan.integrator_units() if specialised else []
        self._unguided = [unit for unit in specialised.units if unit not in self._units] if specialised else []
        self._built = [specialised.loaded(unit) if specialised else None for unit in self._units]
        self._given_up: set[int] = set()
        self._general = {each.unit.name: each for each in general}
        self.began_general = self.is_general

    @property
    def is_general(self) -> bool:
        """Whether general kernels still do any of the work."""
        return not (self._built and all(self._built))

    def forgo_guiding(self) -> None:
        """Once it is known that no pilot or guide is to come. Schedulers that exist by then cannot go on."""
        places = [index for index, unit in enumerate(self._units) if unit.name == "shade"]
        for index, twin in zip(places, self._unguided, strict=False):
            # The guiding code costs far less than general kernels would while the twin compiles.
            if self._request and (self._request.is_ready(twin) or not self._request.is_ready(self._units[index])):
                self._units[index], self._built[index] = twin, self._request.loaded(twin)
                self._given_up.discard(index)

    def take_over(self, monitor: Monitor) -> bool:
        """Loads the specialised modules that have been compiled since, and OptiX's. Returns whether there were any."""
        missing = [index for index, built in enumerate(self._built) if not (built or index in self._given_up)]
        for index in missing:
            try:
                self._built[index] = self._load(index)
            except DeviceError as error:
                self._given_up.add(index)
                monitor.inform(f"General kernels go on with the render. {error}")
        return self.tracers.take_over(monitor, self.is_general) or any(self._built[index] for index in missing)

    def _load(self, index: int) -> Built | None:
        unit = self._units[index]
        if not (self._request and (binary := self._request.binary(unit))):
            return None
        frame = max((each.stack_bytes for each in kernel_resources(binary).values()), default=0)
        if not has_room_for_frame(self._device, frame):
            raise DeviceError(
                f"The specialised {unit.name} kernel has a frame of {frame} B, for which there is no room"
            )
        return self._request.load(unit, binary)

    def specialised(self, name: str) -> list[Module | None]:
        """The modules of that name in their order, with None for each that is not there yet."""
        return [
            built.module if built else None
            for unit, built in zip(self._units, self._built, strict=True)
            if unit.name == name
        ]

    def general(self, name: str) -> Module | None:
        return self._general[name].module if name in self._general else None

    def in_use(self) -> list[Built]:
        specialised = [*filter(None, self._built), *self.tracers.built]
        if not self.is_general:
            return specialised
        missing = {
            unit.name.removesuffix("_branched")
            for unit, built in zip(self._units, self._built, strict=True)
            if not built
        }
        replaced = {each.unit.name for each in specialised} - missing
        return specialised + [built for name, built in self._general.items() if name not in replaced]

    def held(self) -> list[Built]:
        return [*filter(None, self._built), *self._general.values(), *self.tracers.built]

    def abandon(self) -> None:
        """Stops compiling what no other render wants."""
        self.tracers.abandon()
        if self._request:
            self._request.close()
