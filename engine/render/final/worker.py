"""A device that holds the scene, and samples one tile of it after another."""

from dataclasses import replace

import numpy as np

from ...device.base import Device
from ...device.errors import OutOfMemoryError
from ...scene.branching import Branching
from ...scene.scene import Scene
from ...scene.settings import Film, Region
from ..film.film import DeviceFilm
from ..film.tiles import cut_into_tiles
from ..guiding.guide import Guide
from ..guiding.training import PASS_PATHS, train
from ..integrator.batches import BatchRunner, Pacer, SampleQueue
from ..integrator.pilot import PILOT_SAMPLES, choose
from ..integrator.scheduler import Scheduler
from ..monitor import Monitor
from ..options import Options
from ..structs.film import STRIP_ROWS
from ..upload.loader import loader_of
from ..upload.memory_budget import divisions

BATCH_SECONDS = 0.25
FIRST_BATCH_PATHS = {True: 1 << 22, False: 1 << 15}  # by whether the device is a GPU
PILOT_PIXELS = 1 << 21  # at a time, so that a border of a huge frame still needs little memory


class Worker:
    """One device's share of a final render."""

    def __init__(self, device: Device, scene: Scene, monitor: Monitor, options: Options) -> None:
        self.device, self._monitor = device, monitor
        self.device.activate()
        self.loaded_scene = loader_of(device).load(scene, monitor, options)
        self.plan = self.loaded_scene.plan
        self.pool_paths = self.plan.options.tuning.pool_paths
        self._film_arena, self._pool_arena = self.loaded_scene.film_arena.child(), self.loaded_scene.arena.child()
        self._fitted: tuple[DeviceFilm, Scheduler] | None = None  # still untouched

    def fit(self, film: Film) -> int:
        """The most rows that a tile can have. Tries allocating, since only the driver knows what fits."""
        self._free()
        for rows, pool_paths in divisions(self.device.ledger, film, self.plan.options.tuning.pool_paths):
            self.pool_paths = pool_paths
            try:
                self._fitted = self._prepare(cut_into_tiles(film, rows)[0].film)
                return rows
            except OutOfMemoryError as error:
                failure = error
        raise failure

    def runner(self, film: Film, queue: SampleQueue, choice: Branching | None) -> BatchRunner:
        """It lasts until the next is asked for. Without a `choice`, AUTO makes its own from the first samples."""
        device_film, scheduler = self._take(film)
        scheduler.frame_choice = choice
        return BatchRunner(
            scheduler, device_film, queue, self._pacer(scheduler, self.plan.options.tuning.batch_samples)
        )

    def train_guide(self) -> Guide | None:
        """It takes less memory than sampling does."""
        self.fit(self.plan.analysis.scene.film)
        self._free()
        options = self._with_pool(min(self.pool_paths, PASS_PATHS // self.plan.options.tuning.pools))
        with self._pool_arena:
            guide = train(self.device, self.loaded_scene, options, self._monitor)
        self._free()
        return guide

    def follow(self, guide: Guide) -> None:
        self.device.activate()
        with self.loaded_scene.arena:
            self.loaded_scene.uploaded.globals["guiding"] = guide.upload(self.device)

    def pilot_whole_frame(self) -> Branching:
        """What AUTO chooses in one render of all pixels and samples. The samples that this takes are thrown away."""
        frame = replace(self.plan.analysis.scene.film, border=None, adaptive=None)
        band = Region(0, 0, frame.width, min(PILOT_PIXELS // frame.width, frame.height))
        rows, measured = self.fit(replace(frame, border=band)), []
        for tile in cut_into_tiles(frame, rows if rows == frame.height else rows // STRIP_ROWS * STRIP_ROWS):
            (film, scheduler), queue = self._take(tile.film), SampleQueue(range(PILOT_SAMPLES))
            runner = BatchRunner(scheduler, film, queue, self._pacer(scheduler, PILOT_SAMPLES))
            while not runner.finished:
                self._monitor.raise_if_cancelled()
                runner.run(0)
            measured += [scheduler.pilot.measure()] if scheduler.pilot else []
        return choose(np.sum(measured, axis=0), self.plan.analysis.scene.sampling.samples)

    def _pacer(self, scheduler: Scheduler, max_samples: int) -> Pacer:
        paths = FIRST_BATCH_PATHS[self.device.is_gpu] // scheduler.rays_per_path + 1
        return Pacer(BATCH_SECONDS, paths, max_samples)

    def _take(self, film: Film) -> tuple[DeviceFilm, Scheduler]:
        fitted, self._fitted = self._fitted, None
        return fitted if fitted and fitted[0].film == film else self._prepare(film)

    def _free(self) -> None:
        self.device.activate()
        self._film_arena.free()
        self._pool_arena.free()
        self._fitted = None

    def _with_pool(self, paths: int) -> Options:
        return replace(self.plan.options, tuning=replace(self.plan.options.tuning, pool_paths=paths))

    def _prepare(self, settings: Film) -> tuple[DeviceFilm, Scheduler]:
        self._free()
        uploaded, options = self.loaded_scene.uploaded, self._with_pool(self.pool_paths)
        with self._film_arena:
            film = self.loaded_scene.device_film(self.device, settings)
        uploaded.globals["film"] = film.record()
        with self._pool_arena:
            kernels = self.loaded_scene.kernels
            return film, Scheduler(self.device, kernels, self.plan.analysis, uploaded, options, film, self._monitor)
