"""The modules that a device has loaded, so that each is loaded once however many scenes use it."""

from collections.abc import Sequence

from ...device.base import Device
from ...device.errors import DeviceError
from ...device.optix.module import OptixModule
from ...device.toolchain.cache import Binary
from ...device.toolchain.compile_queue import Urgency
from ...device.toolchain.compiler import Compilation, Compiler, Unit
from ..codegen.general import has_rows
from ..codegen.plan import Built, compile_status
from ..monitor import Monitor
from ..timeline import Phase

MAX_STALE_MODULES = 32  # kept for an edit that is undone, or a frame that needs them again


class ModuleStore:
    """A device's modules, in the order in which they were last asked for."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.loaded: dict[tuple[str, Unit], Built] = {}

    def find(self, compiler: Compiler, unit: Unit) -> Built | None:
        if built := self.loaded.pop((compiler.identity, unit), None):
            self.loaded[compiler.identity, unit] = built
        return built

    def load(self, compiler: Compiler, unit: Unit, binary: Binary) -> Built:
        module = OptixModule(self.device, binary, unit.optix) if unit.optix else self.device.load(binary)
        module.most_threads = self.device.row_threads * has_rows(unit)
        built = self.loaded[compiler.identity, unit] = Built(unit, binary, module)
        return built

    def trim(self, in_use: Sequence[Built]) -> None:
        used = set(map(id, in_use))
        for key in [key for key, built in self.loaded.items() if id(built) not in used][: -MAX_STALE_MODULES or None]:
            if isinstance(module := self.loaded.pop(key).module, OptixModule):
                module.unload()
            elif module:
                self.device.unload(module)


def slowest_first(units: Sequence[Unit]) -> list[Unit]:
    """It ends last. The others keep their order, so that with few cores the quick ones do not wait for all the slow."""
    slowest = max(units, key=lambda unit: len(unit.source), default=None)
    return sorted(units, key=lambda unit: unit is not slowest)


class ModuleRequest:
    """Some units on their way from source to a device. Nothing is compiled until it is started or waited for."""

    def __init__(self, store: ModuleStore, compiler: Compiler, units: Sequence[Unit]) -> None:
        self.units, self._store, self._compiler = units, store, compiler
        self._compilation = Compilation(compiler, slowest_first([it for it in units if not store.find(compiler, it)]))

    @property
    def left(self) -> int:
        """How many have still to be compiled."""
        return self._compilation.left

    def start(self, urgency: Urgency) -> None:
        self._compilation.start(urgency)

    def close(self) -> None:
        self._compilation.close()

    def loaded(self, unit: Unit) -> Built | None:
        return self._store.find(self._compiler, unit)

    def binary(self, unit: Unit) -> Binary | None:
        """Of a unit that is not loaded, if it has been compiled."""
        return self._compilation.ready(unit)

    def is_ready(self, unit: Unit) -> bool:
        """Whether it has been compiled, and without an error."""
        try:
            return bool(self.loaded(unit) or self.binary(unit))
        except DeviceError:
            return False

    def load(self, unit: Unit, binary: Binary) -> Built:
        return self.loaded(unit) or self._store.load(self._compiler, unit, binary)

    def wait(self, monitor: Monitor) -> list[Built]:
        with monitor.phase(Phase.COMPILE):
            new = [unit for unit in self.units if not self.loaded(unit)]
            for unit, binary in zip(new, self._compilation.wait(new, compile_status(monitor)), strict=True):
                self.load(unit, binary)
        return list(filter(None, map(self.loaded, self.units)))
