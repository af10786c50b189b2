"""Compiles a scene's kernels and puts it on a device, where it can then be sampled any number of times."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from ...device.base import Arena, Device, Module
from ...device.errors import OutOfMemoryError
from ...scene.scene import Scene
from ...scene.settings import Film
from ..codegen.coincidence import coincidence_unit
from ..codegen.modules import meshes_unit
from ..codegen.plan import Built, Plan, Target, plan_render
from ..film.denoise import Denoiser
from ..film.film import DeviceFilm
from ..garbage import collector_paused
from ..memo import Memo
from ..monitor import CancelOnlyMonitor, Monitor
from ..options import Options
from ..tessellation.adaptive import with_counted_triangles, with_diced_meshes
from ..tessellation.finishing import finished
from ..tessellation.triangle_limit import triangle_limit
from ..timeline import Phase
from .coincidence import warn_of_coincident_surfaces
from .head_start import expect_plan, is_worth_guessing
from .kernel_set import KernelSet
from .memory_budget import compacted, largest_frame, set_budget, upload_within_budget
from .module_store import ModuleRequest, ModuleStore
from .scene import DeviceScene, PersistentScene, upload_scene
from .specialisation import Specialisation


@dataclass(frozen=True)
class LoadedScene:
    """A scene on a device, with its kernels."""

    plan: Plan
    uploaded: DeviceScene
    helpers: list[Built]
    kernels: KernelSet
    # These are freed when the next scene is loaded.
    arena: Arena  # the parent of its pools
    film_arena: Arena  # the parent of its films, which the denoiser still needs when all else can go
    denoiser: Denoiser
    memo: Memo  # which lasts as long as the loader

    def helper(self, name: str) -> Module:
        return _module(self.helpers, name)

    def device_film(self, device: Device, film: Film) -> DeviceFilm:
        return DeviceFilm(device, self.helper("film"), film)


class SceneLoader:
    """Puts one scene after another on a device.

    Modules have one set of globals, so only the last scene can be sampled. A persistent loader owns the device until
    that is closed, and uploads only what differs from its last scene.
    """

    def __init__(self, device: Device, persistent: bool = False) -> None:
        self.device, self._persistent = device, persistent
        self.modules = ModuleStore(device)
        self._arena, self._persistent_arena = device.arena(), device.arena()
        self._film_arena = device.arena()
        self._denoiser = Denoiser(device, self._persistent_arena)
        self._scene: PersistentScene | None = None
        self._memo = Memo()
        self._has_room = persistent
        self._kernels: KernelSet | None = None
        self._stack_depth = 0  # of the last scene's kernels

    def unload(self) -> None:
        """Frees all that the next scene cannot use."""
        self._arena.free()
        self._film_arena.free()
        if not self._scene:
            self._persistent_arena.free()
        self.device.ledger.forget_peaks()

    @collector_paused()
    def load(self, scene: Scene, monitor: Monitor, options: Options) -> LoadedScene:
        """Specialised kernels that are not compiled yet go on in the background, until another scene is loaded."""
        device = self.device
        scene = self._finished(scene, monitor, options)
        with monitor.phase(Phase.ANALYSIS):
            plan = self._plan(scene, monitor, options, self._memo)
        device.compiler = plan.compiler
        with ExitStack() as on_failure:
            with monitor.phase(Phase.UPLOAD):
                if self._persistent:
                    self.unload()
            with monitor.phase(Phase.COMPILE):
                choice = Specialisation(self.modules, plan, monitor, on_failure, is_first=not self._stack_depth)
                plan = choice.plan
                if self._kernels:
                    self._kernels.abandon()
                helpers, evaluator = choice.helpers()
            with monitor.phase(Phase.UPLOAD):
                set_budget(device, max(choice.frame(), largest_frame(helpers)), options.memory_limit)
                builder = _module(helpers, "BVH build")
                upload = partial(upload_scene, device, plan.analysis, builder, evaluator, monitor, choice.interpreted)
                uploaded = self._upload(upload, plan.analysis.placed.packed, monitor)
            with monitor.phase(Phase.COMPILE):
                plan, finder = self._deep_enough(plan, uploaded.stack_depth, helpers, monitor)
                self._stack_depth = plan.writer.stack_depth
            with monitor.phase(Phase.BUILD):
                warn_of_coincident_surfaces(device, finder, plan.analysis, uploaded.globals, monitor)
            with monitor.phase(Phase.COMPILE):
                kernels = self._kernels = choice.kernels(plan, uploaded)
                set_budget(device, largest_frame(helpers + kernels.held()), options.memory_limit)
            self.modules.trim(helpers + kernels.held())
            on_failure.pop_all()
        return LoadedScene(plan, uploaded, helpers, kernels, self._arena, self._film_arena, self._denoiser, self._memo)

    def _plan(self, scene: Scene, monitor: Monitor, options: Options, memo: Memo) -> Plan:
        plan = plan_render(scene, Target.of(self.device), monitor, options, memo)
        return compacted(plan, self.device, monitor, memo, self._has_room).for_stack_depth(self._stack_depth)

    def _finished(self, scene: Scene, monitor: Monitor, options: Options) -> Scene:
        def kernels() -> Module:
            with closing(ModuleRequest(self.modules, self.device.compiler, [meshes_unit()])) as request:
                return _module(request.wait(monitor), "meshes")

        quiet = CancelOnlyMonitor(monitor)
        with monitor.phase(Phase.BUILD), self._arena:
            set_budget(self.device, 0, options.memory_limit)
            if scene.dicing:
                if not self._kernels and is_worth_guessing(scene, options):  # later scenes mostly have the same kernels
                    counted = with_counted_triangles(self.device, kernels(), scene, triangle_limit(), quiet)
                    expect_plan(self._plan(counted, quiet, options, Memo()))
                scene = with_diced_meshes(self.device, kernels, scene, triangle_limit(), monitor)
            meshes = finished(self.device, kernels, scene.meshes, monitor)
        return scene if meshes == scene.meshes else replace(scene, meshes=meshes)

    def _deep_enough(self, plan: Plan, depth: int, helpers: list[Built], monitor: Monitor) -> tuple[Plan, Module]:
        """A plan whose stack holds the scene's trees, with its module that finds coincident surfaces."""
        if depth > plan.writer.stack_depth:
            plan = plan.for_stack_depth(depth)
            units = [coincidence_unit(plan.writer.stack_depth)]
            with closing(ModuleRequest(self.modules, plan.compiler, units)) as request:
                helpers = request.wait(monitor)
        return plan, _module(helpers, "coincidence")

    def _upload(
        self, upload: Callable[[PersistentScene | None], DeviceScene], packed: bool, monitor: Monitor
    ) -> DeviceScene:
        """Keeping takes memory, so it is given up for good once that is short."""
        if self._has_room:
            scene, self._scene = self._scene, None  # an upload that fails leaves it in no state to go on from
            with suppress(OutOfMemoryError), self._arena:
                if not packed:
                    scene = scene or PersistentScene(self.device, self._persistent_arena)
                    uploaded = upload(scene)
                    if not any(self.device.ledger.on_host.values()):
                        self._scene = scene
                        return uploaded
            self._has_room = False
            monitor.inform("Memory is short, so the scene is not kept on the device: each change uploads all of it")
            self.unload()
        return upload_within_budget(self.device, self._arena, partial(upload, None))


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


def _module(built: Sequence[Built], name: str) -> Module:
    return next(each.module for each in built if each.module and each.unit.name == name)
