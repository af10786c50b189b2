"""Compiles a scene's kernels and puts it on a device, where it can then be sampled any number of times."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from ...device.base import Arena, Device, Module
from ...device.compiler import Compilation, Unit
from ...device.errors import OutOfMemoryError
from ...scene.scene import Scene
from ...scene.settings import Film
from ..codegen.coincidence import coincidence_unit
from ..codegen.plan import Built, Plan, Target, compile_status, plan_render
from ..film.denoise import Denoiser
from ..film.film import DeviceFilm
from ..memo import Memo
from ..monitor import Monitor
from ..options import Options
from ..timeline import Phase
from .coincidence import warn_of_coincident_surfaces
from .memory_budget import ASSUMED_FRAME, fits_easily, largest_frame, set_budget, upload_within_budget
from .scene import DeviceScene, PersistentScene, upload_scene

MAX_STALE_MODULES = 32  # a device unloads modules only as it closes


@dataclass(frozen=True)
class LoadedScene:
    """A scene on a device, with its kernels."""

    plan: Plan
    uploaded: DeviceScene
    helpers: list[Built]
    integrator: list[Built]
    # These are freed when the next scene is loaded.
    arena: Arena  # the parent of its pools
    film_arena: Arena  # the parent of its films, which the denoiser still needs when all else can go
    denoiser: Denoiser
    memo: Memo  # which lasts as long as the loader

    def device_film(self, device: Device, film: Film) -> DeviceFilm:
        return DeviceFilm(device, _modules(self.helpers, "film")[0], film)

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
        self._film_arena = device.arena()
        self._denoiser = Denoiser(device, self._persistent_arena)
        self._scene: PersistentScene | None = None
        self._memo = Memo()
        self._has_room = persistent
        self._modules_in_use = 0

    @property
    def is_cluttered(self) -> bool:
        """Whether the device should be opened anew, to unload the modules of earlier scenes."""
        return len(self.loaded) - self._modules_in_use > MAX_STALE_MODULES

    def unload(self) -> None:
        """Frees all that the next scene cannot use."""
        self._arena.free()
        self._film_arena.free()
        if not self._scene:
            self._persistent_arena.free()
        self.device.ledger.forget_peaks()

    def load(self, scene: Scene, monitor: Monitor, options: Options) -> LoadedScene:
        with monitor.phase(Phase.ANALYSIS):
            plan = plan_render(scene, Target.of(self.device), monitor, options, self._memo)
            units = plan.helper_units(), plan.integrator_units()
        self.device.compiler = plan.compiler
        with monitor.phase(Phase.UPLOAD):
            if self._persistent:
                self.unload()
            helpers, uploaded, integrator = self._upload_while_compiling(plan, *units, monitor)
        finder = _modules(helpers, "coincidence")[0]
        if uploaded.stack_depth > plan.writer.stack_depth:
            plan = replace(plan, writer=replace(plan.writer, stack_depth=1 << (uploaded.stack_depth - 1).bit_length()))
            deeper = [coincidence_unit(plan.writer.stack_depth), *plan.integrator_units()]
            with self._compiling(plan, deeper, monitor) as compilation:
                built = self._built(plan, compilation, deeper, monitor)
            finder, integrator = _modules(built)[0], built[1:]
        with monitor.phase(Phase.BUILD):
            set_budget(self.device, largest_frame(_modules(helpers + integrator)), options.memory_limit)
            warn_of_coincident_surfaces(self.device, finder, plan.analysis, uploaded.globals, monitor)
        self._modules_in_use = len(helpers + integrator)
        return LoadedScene(
            plan, uploaded, helpers, integrator, self._arena, self._film_arena, self._denoiser, self._memo
        )

    def _upload_while_compiling(
        self, plan: Plan, helper_units: list[Unit], integrator_units: list[Unit], monitor: Monitor
    ) -> tuple[list[Built], DeviceScene, list[Built]]:
        """Where memory may be short, the upload waits to learn how much of it the integrator's stack takes."""
        device, limit = self.device, plan.options.memory_limit
        with self._compiling(plan, helper_units + integrator_units[::-1], monitor) as compilation:
            built = partial(self._built, plan, compilation, monitor=monitor)
            helpers = built(helper_units)
            early = compilation.left and fits_easily(plan.analysis, device, limit)
            frame = ASSUMED_FRAME if early else largest_frame(_modules(helpers + built(integrator_units)))
            set_budget(device, frame, limit)
            builder, measure = _modules(helpers, "BVH build")[0], next(iter(_modules(helpers, "measure")), None)
            uploaded = self._upload(partial(upload_scene, device, plan.analysis, builder, measure, monitor), monitor)
            return helpers, uploaded, built(integrator_units)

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

    def _compiling(self, plan: Plan, units: Sequence[Unit], monitor: Monitor) -> closing[Compilation]:
        with monitor.phase(Phase.COMPILE):
            return closing(Compilation(plan.compiler, self._unloaded(plan, units)))

    def _built(self, plan: Plan, compilation: Compilation, units: Sequence[Unit], monitor: Monitor) -> list[Built]:
        compiler, new = plan.compiler.identity, self._unloaded(plan, units)
        with monitor.phase(Phase.COMPILE):
            for unit, binary in zip(new, compilation.wait(new, compile_status(monitor)), strict=True):
                self.loaded[compiler, unit] = Built(unit, binary, self.device.load(binary))
        return [self.loaded[compiler, unit] for unit in units]

    def _unloaded(self, plan: Plan, units: Sequence[Unit]) -> list[Unit]:
        return [unit for unit in units if (plan.compiler.identity, unit) not in self.loaded]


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
