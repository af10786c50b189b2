"""Compiles a scene's kernels and puts it on a device, where it can then be sampled any number of times."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from ...device.base import Arena, Device, Module
from ...device.compiler import Unit
from ...device.errors import OutOfMemoryError
from ...scene.scene import Scene
from ..codegen.coincidence import coincidence_unit
from ..codegen.plan import Built, Plan, Target, plan_render
from ..monitor import Monitor
from ..options import Options
from .coincidence import warn_of_coincident_surfaces
from .memory_budget import set_budget, upload_within_budget
from .scene import DeviceScene, PersistentScene, upload_scene

MAX_STALE_MODULES = 32  # a device unloads modules only as it closes


@dataclass(frozen=True)
class LoadedScene:
    """A scene on a device, with its kernels."""

    plan: Plan
    uploaded: DeviceScene
    helpers: list[Built]
    integrator: list[Built]
    arena: Arena  # freed when the next scene is loaded, and so the parent of its films and pools

    def stages(self) -> dict[str, list[Module]]:
        """The integrator's modules, by the names of their units."""
        return {each.unit.name: _modules(self.integrator, each.unit.name) for each in self.integrator}


class SceneLoader:
    """Puts one scene after another on a device, and loads each module once however many of them use it.

    Modules have one set of globals, so only the last scene can be sampled. A persistent loader owns the device until
    that is closed, and uploads only what differs from its last scene.
    """

    def __init__(self, device: Device, persistent: bool = False) -> None:
        self.device, self._persistent = device, persistent
        self.loaded: dict[tuple[str, Unit], Built] = {}
        self._arena, self._persistent_arena = device.arena(), device.arena()
        self._scene: PersistentScene | None = None
        self._has_room = persistent
        self._modules_in_use = 0

    @property
    def is_cluttered(self) -> bool:
        """Whether the device should be opened anew, to unload the modules of earlier scenes."""
        return len(self.loaded) - self._modules_in_use > MAX_STALE_MODULES

    def unload(self) -> None:
        """Frees all that the next scene cannot use."""
        self._arena.free()
        if not self._scene:
            self._persistent_arena.free()
        self.device.ledger.forget_peaks()

    def load(self, scene: Scene, monitor: Monitor, options: Options) -> LoadedScene:
        device = self.device
        if self._persistent:
            self.unload()
        plan = plan_render(scene, Target.of(device), monitor, options)
        device.compiler = plan.compiler
        helper_units = plan.helper_units()
        built = self._build(plan, helper_units + plan.integrator_units(), monitor)
        helpers, integrator = built[: len(helper_units)], built[len(helper_units) :]
        set_budget(device, _modules(built), options.memory_limit)
        builder, measure = _modules(helpers, "BVH build")[0], next(iter(_modules(helpers, "measure")), None)
        uploaded = self._upload(partial(upload_scene, device, plan.analysis, builder, measure, monitor), monitor)
        if uploaded.stack_depth > plan.writer.stack_depth:
            plan = replace(plan, writer=replace(plan.writer, stack_depth=1 << (uploaded.stack_depth - 1).bit_length()))
            integrator = self._build(plan, plan.integrator_units(), monitor)
            set_budget(device, _modules(integrator), options.memory_limit)
        (finder,) = _modules(self._build(plan, [coincidence_unit(plan.writer.stack_depth)], monitor))
        warn_of_coincident_surfaces(device, finder, plan.analysis, uploaded.globals, monitor)
        self._modules_in_use = len(built)
        return LoadedScene(plan, uploaded, helpers, integrator, self._arena)

    def _upload(self, upload: Callable[[PersistentScene | None], DeviceScene], monitor: Monitor) -> DeviceScene:
        """Keeping takes memory, so it is given up for good once that is short."""
        if self._has_room:
            scene, self._scene = self._scene, None  # an upload that fails leaves it in no state to go on from
            with suppress(OutOfMemoryError), self._arena:
                scene = scene or PersistentScene(self.device, self._persistent_arena)
                uploaded = upload(scene)
                if not any(self.device.ledger.on_host.values()):
                    self._scene = scene
                    return uploaded
            self._has_room = False
            monitor.inform("Memory is short, so the scene is not kept on the device: each change uploads all of it")
            self.unload()
        return upload_within_budget(self.device, self._arena, partial(upload, None))

    def _build(self, plan: Plan, units: Sequence[Unit], monitor: Monitor) -> list[Built]:
        compiler = plan.compiler.identity
        new = [unit for unit in units if (compiler, unit) not in self.loaded]
        for unit, binary in zip(new, plan.compile(new, monitor), strict=True):
            self.loaded[compiler, unit] = Built(unit, binary, self.device.load(binary))
        return [self.loaded[compiler, unit] for unit in units]


_persistent_loaders: dict[Device, SceneLoader] = {}


@contextmanager
def persistent_loader(device: Device) -> Iterator[SceneLoader]:
    """Within the block, each render on the device uploads only what differs from the last."""
    _persistent_loaders[device] = SceneLoader(device, persistent=True)
    try:
        yield _persistent_loaders[device]
    finally:
        del _persistent_loaders[device]


def loader_of(device: Device) -> SceneLoader:
    return _persistent_loaders.get(device) or SceneLoader(device)


def _modules(built: Sequence[Built], name: str | None = None) -> list[Module]:
    return [each.module for each in built if each.module and name in (None, each.unit.name)]
