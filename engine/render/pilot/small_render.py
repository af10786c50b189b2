"""Renders a small picture of the whole frame, for what is learnt before sampling."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.layout import round_up
from ...scene.branching import Branching
from ...scene.scene import Scene
from ...scene.settings import Film, Sampling
from ..integrator.scheduler import Scheduler
from ..monitor import CancelOnlyMonitor, Monitor
from ..options import Options
from ..structs.film import BATCH
from ..upload.loader import LoadedScene
from ..upload.sampler_tables import sampler_record

PASS_PATHS = 1 << 18  # at most
BATCH_PATHS = {True: 1 << 22, False: 1 << 17}  # between chances to cancel, by whether the device is a GPU
SAMPLE_BITS = 16  # for all of a pilot's runs together
SEED = 0x6A09E667


def small_scene(scene: Scene, pixels: float, paths: float) -> Scene:
    """With plain paths, and at most so many pixels and paths in all."""
    film, pixels = scene.film, min(pixels, PASS_PATHS)
    height = min(max(int(math.sqrt(pixels * film.height / film.width)), 1), PASS_PATHS)
    width = max(int(pixels / height), 1)
    small = replace(film, width=width, height=height, border=None, adaptive=None)
    sampling = Sampling(max(int(paths / (width * height)), 1))
    return replace(scene, film=small, sampling=sampling, branching=Branching("PATH"))


class SmallRender:
    """A scheduler with globals of its own. All that it allocates is left to the open arena."""

    def __init__(self, device: Device, loaded: LoadedScene, scene: Scene, options: Options, monitor: Monitor) -> None:
        """Its pools suit `scene`."""
        self.device, self._loaded, self._monitor = device, loaded, monitor
        self.globals = loaded.uploaded.globals.copy()
        self.globals["sampler"] = sampler_record(device, Sampling(1 << SAMPLE_BITS))
        self._films = {scene.film: loaded.device_film(device, scene.film)}
        analysis, uploaded = replace(loaded.plan.analysis, scene=scene), replace(loaded.uploaded, globals=self.globals)
        self._scheduler = Scheduler(
            device, loaded.kernels, analysis, uploaded, options, self._films[scene.film], CancelOnlyMonitor(monitor)
        )
        self._next_sample = 0

    def trace(self, film: Film, pilot: NDArray[np.void], samples: int) -> None:
        """Each run has a seed of its own. Its samples follow the last run's, so the scheduler need not probe."""
        if film not in self._films:
            self._films[film] = self._loaded.device_film(self.device, film)
        first = round_up(self._next_sample, 1 << (samples - 1).bit_length())
        self._next_sample = first + samples
        self.globals["film"], self.globals["pilot"] = self._films[film].record(), pilot
        self.globals["sampler"]["seed"] = SEED * (first + 1) % (1 << 32)
        self._scheduler.set_globals()
        paths, step = film.width * film.height * samples, BATCH_PATHS[self.device.is_gpu]
        for started in range(0, paths, step):
            self._monitor.raise_if_cancelled()
            end = min(started + step, paths)
            self._scheduler.run(BATCH(first_sample=first, samples=samples, started=started, paths=end))
