"""Samples a scene that stays on the device from one view after another, in batches short enough to interrupt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...device.base import Device
from ...scene.camera import Camera
from ...scene.scene import Scene
from ...scene.settings import Film, Region
from ..film.film import DeviceFilm, check_film
from ..film.requirements import film_features
from ..integrator.batches import BatchRunner, Pacer, SampleQueue
from ..integrator.scheduler import Scheduler
from ..monitor import Monitor
from ..upload.camera import camera_record
from ..upload.loader import LoadedScene

BATCH_SECONDS = 0.025
# By whether the device is a GPU. A batch has a fixed cost, which would otherwise make each smaller than the last.
MIN_BATCH_PATHS = {True: 1 << 17, False: 1 << 12}
MAX_GROWTH = 4
MAX_FIRST_PIXELS = 1 << 19  # more take longer to download and show than to trace


@dataclass(frozen=True, eq=False)
class View:
    """The camera and the size of a 3D view."""

    camera: Camera
    width: int
    height: int
    border: Region | None = None

    def of(self, scene: Scene) -> Scene:
        film = replace(scene.film, width=self.width, height=self.height, border=self.border)
        return replace(scene, camera=self.camera, film=film)


@dataclass(frozen=True)
class Step:
    """The state after a batch. The film lasts until the next step is asked for."""

    film: DeviceFilm
    samples: int  # at full resolution, so 0 while the film is coarse, and all once every pixel has converged
    whole: bool  # whether no sample is part of the way across the film


class ProgressiveRenderer:
    """Renders a loaded scene from one view after another. All that it allocates is freed with the scene."""

    def __init__(self, device: Device, loaded_scene: LoadedScene, monitor: Monitor) -> None:
        self._device, self._loaded_scene, self._monitor = device, loaded_scene, monitor
        self._scene = loaded_scene.plan.analysis.scene
        self._film_arena, self._pool_arena = loaded_scene.film_arena.child(), loaded_scene.arena.child()
        self.denoiser = loaded_scene.denoiser
        self._scheduler: Scheduler | None = None
        paths, samples = MIN_BATCH_PATHS[device.is_gpu], loaded_scene.plan.options.tuning.batch_samples
        self._pacer = Pacer(BATCH_SECONDS, paths, samples, min_paths=paths, max_growth=MAX_GROWTH, doubling=True)

    @property
    def is_general(self) -> bool:
        return self._loaded_scene.kernels.is_general

    def take_over(self) -> None:
        """A view that is done still gives back what the general kernels hold."""
        if self._scheduler:
            self._scheduler.take_over()

    def serves(self, view: View) -> bool:
        """A panorama has kernels of its own."""
        return film_features(view.of(self._scene)).keys() == film_features(self._scene).keys()

    def steps(self, view: View) -> Iterator[Step]:
        """One sample on each of several ever finer films, and then all the samples at full resolution."""
        scene = view.of(self._scene)
        check_film(scene.film)
        self._loaded_scene.uploaded.globals["camera"] = camera_record(view.camera)
        region = scene.film.region
        excess = region.width * region.height / min(self._pacer.paths, MAX_FIRST_PIXELS)
        for level in range(math.ceil(math.log(excess, 4)), 0, -1):
            for step in self._fill(scene, _coarser(scene.film, 1 << level), 1):
                yield replace(step, samples=0)
        yield from self._fill(scene, scene.film, scene.sampling.samples)

    def _fill(self, scene: Scene, settings: Film, total: int) -> Iterator[Step]:
        film, scheduler = self._prepare(scene, settings)
        queue = SampleQueue(range(total))
        runner = BatchRunner(scheduler, film, queue, self._pacer)
        while not runner.finished:
            runner.run(0)
            yield Step(film, queue.left.start - len(runner.in_flight), not runner.in_flight)

    def _prepare(self, scene: Scene, settings: Film) -> tuple[DeviceFilm, Scheduler]:
        """The pools of paths are kept for as long as the view keeps its size."""
        device, plan, globals_ = self._device, self._loaded_scene.plan, self._loaded_scene.uploaded.globals
        if self._scheduler and self._scheduler.scene.film.region != scene.film.region:
            self._scheduler = None
            self._pool_arena.free()
        self._film_arena.free()
        with self._film_arena:
            film = self._loaded_scene.device_film(device, settings)
        globals_["film"] = film.record()
        if self._scheduler:
            self._scheduler.set_globals()
        else:
            analysis, kernels = replace(plan.analysis, scene=scene), self._loaded_scene.kernels
            with self._pool_arena:
                uploaded = self._loaded_scene.uploaded
                self._scheduler = Scheduler(device, kernels, analysis, uploaded, plan.options, film, self._monitor)
        return film, self._scheduler


def _coarser(film: Film, factor: int) -> Film:
    region = film.region
    width, height = max(region.width // factor, 1), max(region.height // factor, 1)
    across, up = width / region.width, height / region.height
    border = Region(int(region.x * across), int(region.y * up), width, height)
    return replace(film, width=round(film.width * across), height=round(film.height * up), border=border, adaptive=None)
