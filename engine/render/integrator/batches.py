"""Takes the samples in batches short enough to show progress and to cancel.

The clock only decides how the samples are grouped and which device takes them, and neither changes them.
"""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...scene.settings import Sampling
from ..film.adaptive import ActivePixels, next_convergence_test, noise_threshold
from ..film.film import DeviceFilm
from ..film.render_buffers import RenderBuffers
from ..structs.film import BATCH, STRIP_ROWS
from .scheduler import Scheduler

MAX_BATCH_PATHS = 1 << 30


class SampleQueue:
    """The samples that are still to be taken. Several devices can draw on it, each at its own pace."""

    def __init__(self, samples: range) -> None:
        self.left = samples
        self.paused = False  # runners then stop where a checkpoint can be taken
        self._lock = threading.Lock()

    def take(self, most: Callable[[int], int]) -> range:
        """`most` is told the number of the first sample."""
        with self._lock:
            count = most(self.left.start)
            taken, self.left = self.left[:count], self.left[count:]
            return taken

    def close(self) -> None:
        self.left = self.left[:0]


@dataclass
class Pacer:
    """The size of the next batch, adjusted so that each takes about the same time."""

    seconds: float
    paths: int
    max_samples: int  # that one pixel takes in a row
    min_paths: int = 1
    max_growth: int = 16
    doubling: bool = False  # whether a batch at most doubles a pixel's samples, so that early pictures come often

    def samples(self, pixels: int, done: int) -> int:
        return min(self.paths // pixels, self.max_samples, done if self.doubling else self.max_samples)

    def update(self, paths: int, seconds: float) -> None:
        fitting = int(paths * min(self.seconds / seconds, self.max_growth))
        # A small batch that was quick enough, such as the rest of a film, says nothing against larger ones.
        least = self.paths if seconds < self.seconds else self.min_paths
        self.paths = min(max(fitting, least), MAX_BATCH_PATHS)


def camera_samples(samples: range, sampling: Sampling, share: float) -> range:
    """The camera rays, by their numbers, that stand for `samples`. A subset too short to hold one still gets one."""

    def rays_before(sample: int) -> int:
        return math.ceil(sample * share)

    taken = sampling.taken
    if share < 1 and samples.start == taken.start and rays_before(taken.start) == rays_before(taken.stop):
        return range(sampling.samples + taken.start, sampling.samples + taken.start + 1)
    return range(rays_before(samples.start), rays_before(samples.stop))


class BatchRunner:
    """The loop that fills one film on one device. With adaptive sampling it has the queue to itself, from sample 0."""

    def __init__(
        self, scheduler: Scheduler, film: DeviceFilm, queue: SampleQueue, pacer: Pacer, ray_share: float = 1.0
    ) -> None:
        """A pixel takes camera rays for `ray_share` of its samples."""
        self.device, self.film = film.device, film
        self._scheduler, self._queue, self._pacer, self._ray_share = scheduler, queue, pacer, ray_share
        self._total = queue.left.stop
        self.pixels = film.pixels  # that still take samples
        self.traced = 0  # samples, over all pixels
        self.in_flight = range(0)  # samples that only the first `place` pixels have had
        self.place = 0

    @property
    def finished(self) -> bool:
        return not (self._queue.left or self.in_flight)

    def restore(self, sums: RenderBuffers, settled: NDArray[np.uint8] | None) -> None:
        """Go on from a checkpoint. One that does not say which pixels had settled was taken at a test."""
        self.device.activate()
        self.film.restore(sums)
        if self.film.active and settled is not None:
            self.film.active.restore(settled)
            self._follow_active_pixels(self.film.active)
        elif self._queue.left.start >= self._next_test(0):
            self._test_convergence()

    def run(self, least_seconds: float) -> None:
        """One batch, and more until that time has passed."""
        self.device.activate()
        start = time.perf_counter()
        while self._draw_samples():
            self._run_batch()
            if time.perf_counter() - start >= least_seconds:
                return

    def _draw_samples(self) -> bool:
        if not self.in_flight and self._queue.left and not self._queue.paused:
            self.in_flight = self._queue.take(self._max_samples)
        return bool(self.in_flight)

    def _max_samples(self, first: int) -> int:
        most = int(self._pacer.samples(self.pixels, first) / self._ray_share)
        return max(min(most, self._next_test(first) - first), 1)

    def _run_batch(self) -> None:
        """Adds the samples in flight to the next strips of rows: the fewest that have the pacer's paths."""
        samples = camera_samples(self.in_flight, self._scheduler.scene.sampling, self._ray_share)
        if samples:
            self._trace_strips(samples)
        if not self.place:
            taken, self.in_flight = self.in_flight, range(0)
            if taken.stop == self._next_test(taken.start):
                self._test_convergence()

    def _trace_strips(self, samples: range) -> None:
        film, first, count, place = self.film, samples.start, len(samples), self.place
        strip = STRIP_ROWS * film.region.width
        end = min(self.pixels, place + strip * -(-self._pacer.paths // (count * strip)))
        start = time.perf_counter()
        for _ in film.purposes():
            self._scheduler.run(BATCH(first_sample=first, samples=count, started=place * count, paths=end * count))
        self._pacer.update((end - place) * count, time.perf_counter() - start)
        film.count(place, end, count, first)
        self.traced += int((end - place) * count / self._ray_share)
        self.place = end % self.pixels

    def _next_test(self, done: int) -> int:
        adaptive = self.film.film.adaptive
        return next_convergence_test(adaptive, self._total, done) if adaptive else self._total

    def _test_convergence(self) -> None:
        adaptive, active = self.film.film.adaptive, self.film.active
        if adaptive and active and self._queue.left:
            active.test_convergence(self.film.film.exposure, noise_threshold(adaptive, self._total))
            self._follow_active_pixels(active)

    def _follow_active_pixels(self, active: ActivePixels) -> None:
        self.pixels = active.size
        if not self.pixels:
            self._queue.take(lambda _: len(self._queue.left))
