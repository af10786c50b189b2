"""The pilot's second part: renders a sparse grid of the frame's pixels, and measures their noise and their work.

The survey's figures are those of independent samples. Only a render shows what stratification leaves of them.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.scene import Scene
from ...scene.settings import Film
from ..branching import expected_samples
from ..guiding.small_render import SmallRender, small_scene
from ..structs.guiding import FIXED_ONE
from ..structs.splitting import PILOT, PIXEL_TALLY, SPLITTING
from .cache import SplitCache
from .survey import DARK

LEAST_SAMPLES = 64
PIXELS = 1 << 13  # at least, if each then has that many samples. A ratio of variances is then good to about 6%
CALM_SHARE = 0.995  # of the pixels
SEEDS = (0x3C6EF372, 0xA54FF53A)


@dataclass(frozen=True)
class Trial:
    """What a pixel comes to."""

    variance: float  # relative to its brightness
    calm_variance: float  # without the worst pixels, whose fireflies could hide a loss everywhere else
    work: float
    branches: NDArray[np.uint32]  # the rays that splitting added in all pixels, for each material

    def variance_over(self, other: "Trial") -> float:
        """By the measure that suits this one less."""
        return max(self.variance / other.variance, self.calm_variance / other.calm_variance)


def trial_scene(scene: Scene, paths: float) -> Scene:
    """For trials of so many paths. Its filter covers no more of the view than that of the frame's pixels.

    Stratification gains with the samples, and splitting spoils some of it, so a pixel takes as many as the paths allow.
    """
    most = max(min(expected_samples(scene), int(paths / len(SEEDS) / PIXELS)), LEAST_SAMPLES)
    samples = 1 << most.bit_length() - 1
    small = small_scene(scene, paths / len(SEEDS) / samples, 0, 0)
    frame = scene.film if scene.film.filter != "BOX" else Film(scene.film.width, scene.film.height)
    width = frame.filter_width * small.film.height / frame.height
    film = replace(small.film, filter=frame.filter, filter_width=width)
    return replace(small, film=film, sampling=replace(small.sampling, samples=samples))


class Trials:
    """All that it allocates is left to the open arena."""

    def __init__(self, device: Device, render: SmallRender) -> None:
        self._device, self._render = device, render
        self.samples = render.scene.sampling.samples
        self._pixels = device.empty(PIXEL_TALLY.dtype, render.pixels, Category.SCRATCH, "pilot")
        self._branches = device.empty(np.uint32, len(render.scene.materials), Category.SCRATCH, "pilot")
        render.globals["pilot"] = PILOT(pixels=self._pixels.address, branches=self._branches.address)

    def work(self, cache: SplitCache, camera_rays: int) -> float:
        """Of one camera ray, from so many in each pixel."""
        return float(self._tally(cache, camera_rays, SEEDS[0])["work"].mean()) / camera_rays

    def run(self, cache: SplitCache | None, camera_rays: int) -> Trial:
        tallies = np.stack([self._tally(cache, camera_rays, seed) for seed in SEEDS])
        pair = tallies["light"] * (self._render.scene.film.exposure / FIXED_ONE / camera_rays)
        variances = np.sort(pair.var(0, ddof=1) / (pair.mean(0) ** 2 + DARK))
        calm, work = variances[: math.ceil(CALM_SHARE * len(variances))], tallies["work"].mean()
        return Trial(float(variances.mean()), float(calm.mean()), float(work), self._device.download(self._branches))

    def _tally(self, cache: SplitCache | None, camera_rays: int, seed: int) -> NDArray[np.void]:
        device, render = self._device, self._render
        device.clear(self._pixels)
        device.clear(self._branches)
        with device.scratch():
            render.globals["splitting"] = cache.upload(device, Category.SCRATCH) if cache else SPLITTING()
            sampler = render.globals["sampler"]
            sampler["seed"], sampler["sample_bits"] = seed, (camera_rays - 1).bit_length()
            render.scheduler.set_globals()
            render.trace(range(camera_rays))
            return device.download(self._pixels)
