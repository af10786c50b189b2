"""A device that holds the scene, and samples one tile of it after another."""

from dataclasses import replace

from ...device.base import Device
from ...device.errors import OutOfMemoryError
from ...scene.scene import Scene
from ...scene.settings import Film
from ..film.film import DeviceFilm
from ..film.tiles import cut_into_tiles
from ..integrator.batches import BatchRunner, Pacer, SampleQueue
from ..integrator.scheduler import Scheduler
from ..monitor import Monitor
from ..options import Options
from ..pilot.choice import Learnt, learn
from ..pilot.small_render import PASS_PATHS
from ..upload.loader import loader_of
from ..upload.memory_budget import divisions

BATCH_SECONDS = 0.25
FIRST_BATCH_PATHS = {True: 1 << 22, False: 1 << 15}  # by whether the device is a GPU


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
        self._ray_share = 1.0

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

    def runner(self, film: Film, queue: SampleQueue) -> BatchRunner:
        """It lasts until the next is asked for."""
        device_film, scheduler = self._take(film)
        paths = FIRST_BATCH_PATHS[self.device.is_gpu] // scheduler.rays_per_path + 1
        pacer = Pacer(BATCH_SECONDS, paths, self.plan.options.tuning.batch_samples)
        return BatchRunner(scheduler, device_film, queue, pacer, self._ray_share)

    def run_pilot(self) -> Learnt | None:
        """With one pool that holds a pass, it takes less memory than sampling does with its usual pools."""
        self._free()
        tuning = replace(self.plan.options.tuning, pools=1, pool_paths=min(self.pool_paths, PASS_PATHS))
        try:
            with self._pool_arena:
                return learn(self.device, self.loaded_scene, replace(self.plan.options, tuning=tuning), self._monitor)
        finally:
            self._free()

    def follow(self, learnt: Learnt) -> None:
        self.device.activate()
        globals_, self._ray_share = self.loaded_scene.uploaded.globals, learnt.choice.camera_rays
        with self.loaded_scene.arena:
            globals_["guiding"] = learnt.guide.upload(self.device)
        globals_["sampler"]["sample_bits"] -= int(1 / self._ray_share).bit_length() - 1

    def _take(self, film: Film) -> tuple[DeviceFilm, Scheduler]:
        fitted, self._fitted = self._fitted, None
        return fitted if fitted and fitted[0].film == film else self._prepare(film)

    def _free(self) -> None:
        self.device.activate()
        self._film_arena.free()
        self._pool_arena.free()
        self._fitted = None

    def _prepare(self, settings: Film) -> tuple[DeviceFilm, Scheduler]:
        self._free()
        uploaded, tuning = self.loaded_scene.uploaded, replace(self.plan.options.tuning, pool_paths=self.pool_paths)
        options = replace(self.plan.options, tuning=tuning)
        with self._film_arena:
            film = self.loaded_scene.device_film(self.device, settings)
        uploaded.globals["film"] = film.record()
        with self._pool_arena:
            kernels = self.loaded_scene.kernels
            return film, Scheduler(self.device, kernels, self.plan.analysis, uploaded, options, film, self._monitor)
