"""The AUTO integrator: a few branched samples measure where the noise and the work are, and set the counts.

A render that takes n light samples and m bounces at the first hit has variance V0 + V1 / n + V2 / m and cost
C0 + C1 n + C2 m. The pilot takes two of each, from independent sequences, so their differences give V1 and V2.
Branches are paid for out of the samples: a frame takes one camera ray for each max(n, m) of them.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.branching import Branching
from ...scene.settings import Region
from ..branching import WIDEST_CHOICE, evenly, samples_per_camera_ray
from ..structs.paths import Work

PILOT_SAMPLES = 4  # the kernels tell its two halves apart by a sample's second bit
# Relative times of the counted pieces of work, as measured on an H100.
COSTS = {
    Work.FIRST_RAYS: 0.85,
    Work.FIRST_SHADOWS: 0.5,
    Work.LATER_RAYS: 1.0,
    Work.LATER_SHADOWS: 0.6,
    Work.STEPS: 0.25,
}
# Independent samples overstate what is left after stratification: estimates of 1.2 to 1.4 measured 0.4 to 1.07.
MIN_GAIN = 1.6
MAX_VARIANCE = 1.2  # of a frame, against plain paths: about a tenth more noise
# The variance of the pilot's samples, which stand apart from the branches' sequence, over a plain one's.
UNSTRATIFIED = 2
DARK = 0.01  # added to a squared brightness, so that noise in the shadows does not count without bound
BLOCK = 4  # watched pixels a side, over which brightness is averaged


class Pilot:
    """The measurements from which the AUTO integrator chooses its counts."""

    def __init__(self, device: Device, region: Region) -> None:
        self.device = device
        self.corner = (region.x // 2, region.y // 2)
        self.shape = tuple(BLOCK * (1 + (side // 2 + 1) // BLOCK) for side in (region.height, region.width))
        self.sums = device.zeros(np.float32, 4 * self.shape[0] * self.shape[1], Category.FILM, "pilot")
        self.work = device.zeros(np.uint32, len(Work), Category.FILM, "pilot")

    def watch(self, branches: NDArray[np.void]) -> None:
        branches["pilot"], branches["work"] = self.sums.address, self.work.address
        branches["pilot_x"], branches["pilot_y"], branches["pilot_width"] = *self.corner, self.shape[1]

    def measure(self) -> NDArray[np.float64]:
        """Three variances, and then the cost of each kind of work. Those of a frame's tiles add up."""
        height, width = self.shape
        sums = self.device.download(self.sums).reshape(height // BLOCK, BLOCK, width // BLOCK, BLOCK, 4)
        brightness = sums[..., 3].mean((1, 3), keepdims=True) / PILOT_SAMPLES
        lights, bounces, both = (
            (sums[..., channel] ** 2 / (brightness**2 + DARK)).sum(dtype=np.float64) for channel in range(3)
        )
        cost = self.device.download(self.work) * np.array([COSTS[kind] for kind in Work])
        return np.array([lights, bounces, both, *cost])

    def close(self) -> None:
        self.device.free(self.sums, self.work)


def choose(measured: NDArray[np.float64], samples: int) -> Branching:
    (lights, bounces, both), cost = measured[:3], measured[3:]
    variances = (max(both - lights - bounces, 0.02 * both), 2 * lights, 2 * bounces)
    costs = (cost[Work.FIRST_RAYS], cost[Work.FIRST_SHADOWS] / 2, cost[Work.LATER_RAYS :].sum() / 2)
    return best_counts(variances, costs, samples)


def _powers_of_two(most: int) -> list[int]:
    """Any other count leaves gaps in the Sobol sequence, and so loses its stratification."""
    return [1 << bits for bits in range(most.bit_length())]


def best_counts(variances: tuple[float, float, float], costs: tuple[float, float, float], samples: int) -> Branching:
    """Each triple is for the camera sample, one light sample and one bounce."""

    def time(choice: Branching) -> float:
        return (costs[0] + costs[1] * choice.chosen_lights + costs[2] * choice.diffuse) / samples_per_camera_ray(choice)

    def variance(choice: Branching) -> float:
        of_one = variances[0] + variances[1] / choice.chosen_lights + variances[2] / choice.diffuse
        stride = samples_per_camera_ray(choice)
        # The pilot's camera rays do not branch, and weigh more among fewer.
        unbranched = PILOT_SAMPLES * stride / samples if stride > 1 else 0
        return stride * (of_one * (1 - unbranched) + UNSTRATIFIED * sum(variances) * unbranched)

    def inefficiency(choice: Branching) -> float:
        return time(choice) * variance(choice)

    counts = itertools.product(_powers_of_two(WIDEST_CHOICE.diffuse), _powers_of_two(WIDEST_CHOICE.chosen_lights))
    plain, choices = evenly(1, 1), itertools.starmap(evenly, counts)
    best = min((each for each in choices if variance(each) <= MAX_VARIANCE * variance(plain)), key=inefficiency)
    return best if inefficiency(best) * MIN_GAIN < inefficiency(plain) else plain


def camera_samples(samples: range, taken: range, total: int, stride: int) -> range:
    """The camera rays, by their numbers, that stand for `samples`. Those of the pilot stand for themselves.

    `taken` is all of the `total` samples that this render takes. A short subset of them still gets one camera ray.
    """

    def rays_before(sample: int) -> int:
        return max(min(sample, PILOT_SAMPLES), -(-sample // stride))

    if samples.start == taken.start and rays_before(taken.start) == rays_before(taken.stop):
        return range(total + taken.start, total + taken.start + 1)
    return range(rays_before(samples.start), rays_before(samples.stop))
