"""Renders a small picture of the whole frame, for what is learnt before sampling."""

import math
from dataclasses import replace

from ...device.base import Device
from ...scene.branching import Branching
from ...scene.scene import Scene
from ...scene.settings import Sampling
from ..integrator.scheduler import Scheduler
from ..monitor import CancelOnlyMonitor, Monitor
from ..options import Options
from ..structs.film import BATCH
from ..upload.loader import LoadedScene
from ..upload.sampler_tables import sampler_record

PASS_PATHS = 1 << 17  # at most
BATCH_PATHS = {True: 1 << 22, False: 1 << 17}  # between chances to cancel, by whether the device is a GPU


def small_scene(scene: Scene, pixels: float, paths: float, seed: int) -> Scene:
    """With plain paths, and at most so many pixels and paths in all."""
    film, pixels = scene.film, min(pixels, PASS_PATHS)
    height = min(max(int(math.sqrt(pixels * film.height / film.width)), 1), PASS_PATHS)
    width = max(int(pixels / height), 1)
    small = replace(film, width=width, height=height, border=None, adaptive=None)
    sampling = Sampling(max(int(paths / (width * height)), 1), seed)
    return replace(scene, film=small, sampling=sampling, branching=Branching("PATH"))


class SmallRender:
    """A film and a scheduler with globals of their own. All that it allocates is left to the open arena."""

    def __init__(self, device: Device, loaded: LoadedScene, scene: Scene, options: Options, monitor: Monitor) -> None:
        self.scene, self._monitor, self._batch_paths = scene, monitor, BATCH_PATHS[device.is_gpu]
        self.pixels = scene.film.width * scene.film.height
        self.log_paths = 1 << (self.pixels - 1).bit_length()  # for which the log of one sample needs room
        film, self.globals = loaded.device_film(device, scene.film), loaded.uploaded.globals.copy()
        self.globals["film"], self.globals["sampler"] = film.record(), sampler_record(device, scene.sampling)
        analysis, uploaded = replace(loaded.plan.analysis, scene=scene), replace(loaded.uploaded, globals=self.globals)
        self.scheduler = Scheduler(
            device, loaded.kernels, analysis, uploaded, options, film, CancelOnlyMonitor(monitor)
        )

    def trace(self, samples: range) -> None:
        paths = self.pixels * len(samples)
        for first in range(0, paths, self._batch_paths):
            self._monitor.raise_if_cancelled()
            end = min(first + self._batch_paths, paths)
            self.scheduler.run(BATCH(first_sample=samples.start, samples=len(samples), started=first, paths=end))
