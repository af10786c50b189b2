"""Trials render a sparse grid of the frame's pixels, and measure their noise and their work.

The survey's figures are those of independent samples. Only a render shows what stratification leaves of them.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...device.ledger import Category
from ...scene.scene import Scene
from ...scene.settings import Film
from ..branching import expected_samples
from ..structs.pilot import FIXED_ONE, IMPORTANCE_SIDE, PILOT, PIXEL_TALLY
from .small_render import small_scene
from .survey import DARK, Survey

LEAST_SAMPLES, MOST_SAMPLES = 64, 1024
PIXELS = 1 << 13  # at least, if each then has that many samples. A ratio of variances is then good to about 6%
CALM_SHARE = 0.995  # of the pixels
OUTWEIGHING = 2  # the gain by one measure of noise at which a loss by the other no longer counts
RUNS = 2


@dataclass(frozen=True)
class Trial:
    """What a pixel comes to."""

    variance: float  # relative to its block's brightness, so that a firefly counts in full
    calm_variance: float  # relative to its own, and without the worst pixels, which could hide a loss everywhere else
    work: float

    def variance_over(self, other: "Trial") -> float:
        """By the measure that suits this one less, unless the other shows a large gain: either can mislead.

        One firefly can decide the first. The second leaves out light that plain paths find too seldom.
        """
        less, more = sorted((self.variance / other.variance, self.calm_variance / other.calm_variance))
        return min(more, OUTWEIGHING * less)


def trial_scene(scene: Scene, paths: float) -> Scene:
    """For trials of so many paths. Its filter covers no more of the view than that of the frame's pixels.

    Stratification gains with the samples, and guiding spoils some of it, so a pixel takes as many as the paths allow.
    """
    most = max(min(expected_samples(scene), int(paths / RUNS / PIXELS), MOST_SAMPLES), LEAST_SAMPLES)
    samples = 1 << most.bit_length() - 1
    small = small_scene(scene, paths / RUNS / samples, 0)
    frame = scene.film if scene.film.filter != "BOX" else Film(scene.film.width, scene.film.height)
    width = frame.filter_width * small.film.height / frame.height
    film = replace(small.film, filter=frame.filter, filter_width=width)
    return replace(small, film=film, sampling=replace(small.sampling, samples=samples))


class Trials:
    """Paths are guided as the survey's render says. All that it allocates is left to the open arena."""

    def __init__(self, survey: Survey, scene: Scene) -> None:
        """`scene` is that of trial_scene()."""
        self._render, self._film, self.samples = survey.render, scene.film, scene.sampling.samples
        device, film = survey.render.device, scene.film
        self._pixels = device.empty(PIXEL_TALLY.dtype, film.width * film.height, Category.SCRATCH, "pilot")
        blocks = np.ix_(*(np.arange(side) * IMPORTANCE_SIDE // side for side in (film.height, film.width)))
        self._scales = survey.scales[blocks].ravel()

    def run(self, camera_rays: int) -> Trial:
        tallies = np.stack([self._tally(camera_rays) for _ in range(RUNS)])
        light = tallies["light"] / (FIXED_ONE * camera_rays)
        variances, exposure = light.var(0, ddof=1), self._film.exposure
        relative = np.sort(variances * exposure**2 / ((light.mean(0) * exposure) ** 2 + DARK))
        return Trial(
            float((variances * self._scales**2).mean()),
            float(relative[: math.ceil(CALM_SHARE * len(relative))].mean()),
            float(tallies["work"].mean()),
        )

    def _tally(self, camera_rays: int) -> NDArray[np.void]:
        self._render.device.clear(self._pixels)
        self._render.trace(self._film, PILOT(pixels=self._pixels.address), camera_rays)
        return self._render.device.download(self._pixels)
