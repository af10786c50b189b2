"""Deals the samples out in batches short enough to show progress and to cancel.

The clock only decides how the samples are grouped and which device takes them, and neither changes them.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..film.adaptive import STEP, next_convergence_test, noise_threshold
from ..film.film import DeviceFilm
from ..film.render_buffers import RenderBuffers
from ..structs.film import BATCH, STRIP_ROWS
from .scheduler import Scheduler

BATCH_SECONDS = 0.25
FIRST_BATCH_PATHS = {True: 1 << 22, False: 1 << 15}  # by whether the device is a GPU
MAX_BATCH_PATHS = 1 << 30
MAX_GROWTH = 16


class SampleQueue:
    """The samples that are still to be taken. Several devices can draw on it, each at its own pace."""

    def __init__(self, samples: range) -> None:
        self.left = samples
        self.paused = False  # runners then come to rest
        self._lock = threading.Lock()

    def take(self, most: Callable[[int], int]) -> range:
        """`most` is told the number of the first sample."""
        with self._lock:
            count = most(self.left.start)
            taken, self.left = self.left[:count], self.left[count:]
            return taken

    def close(self) -> None:
        self.left = self.left[:0]


class BatchRunner:
    """Fills one film on one device. With adaptive sampling it has the queue to itself, from sample 0."""

    def __init__(self, scheduler: Scheduler, film: DeviceFilm, queue: SampleQueue, batch_samples: int) -> None:
        self.device, self.film = film.device, film
        self._scheduler, self._queue, self._batch_samples = scheduler, queue, batch_samples
        self._total = queue.left.stop
        self._budget = FIRST_BATCH_PATHS[self.device.is_gpu] // scheduler.rays_per_path + 1
        self.pixels = film.pixels  # that still take samples
        self.traced = 0  # paths
        self.in_flight = range(0)  # samples that only the first `place` pixels have had
        self.place = 0

    @property
    def can_checkpoint(self) -> bool:
        """Whether the film's sums are all that is needed to go on from here."""
        between_judgements = self._tests_convergence() and self._queue.left.start % STEP and self._queue.left
        return not (self.in_flight or between_judgements)

    def restore(self, sums: RenderBuffers) -> None:
        """Go on from sums that were at rest. Judging them again finds the pixels that had settled."""
        self.device.activate()
        self.film.restore(sums)
        self._test_convergence()

    def run(self, least_seconds: float) -> None:
        """One batch, and more until that time has passed."""
        self.device.activate()
        start = time.perf_counter()
        while self._fill_hand():
            self._run_batch()
            if time.perf_counter() - start >= least_seconds:
                return

    def _fill_hand(self) -> bool:
        if not self.in_flight and self._queue.left and not (self._queue.paused and self.can_checkpoint):
            self.in_flight = self._queue.take(self._most_samples)
        return bool(self.in_flight)

    def _most_samples(self, first: int) -> int:
        most = min(self._budget // self.pixels, self._scheduler.most_samples(first) or self._batch_samples)
        if adaptive := self.film.film.adaptive:
            most = min(most, next_convergence_test(adaptive, self._total, first) - first)
        return max(most, 1)

    def _run_batch(self) -> None:
        ran = run_rows(self._scheduler, self.film, range(self.place, self.pixels), self.in_flight, self._budget)
        growth = min(BATCH_SECONDS / ran.seconds, MAX_GROWTH)
        self._budget = max(1, min(int(ran.paths * growth), MAX_BATCH_PATHS))
        self.traced += ran.paths
        self.place = ran.end % self.pixels
        if not self.place:
            self.in_flight = range(0)
            self._test_convergence()

    def _tests_convergence(self) -> bool:
        adaptive = self.film.film.adaptive
        return adaptive is not None and self._queue.left.start >= next_convergence_test(adaptive, self._total, 0)

    def _test_convergence(self) -> None:
        adaptive, active, left = self.film.film.adaptive, self.film.active, self._queue.left
        if adaptive and active and left and self._tests_convergence() and left.start % STEP == 0:
            active.test_convergence(self.film.film.exposure, noise_threshold(adaptive, self._total))
            self.pixels = active.size
            if not self.pixels:
                self._queue.take(lambda _: len(left))


@dataclass(frozen=True)
class BatchResult:
    end: int  # the pixel at which the next batch begins
    paths: int
    seconds: float


def run_rows(scheduler: Scheduler, film: DeviceFilm, pixels: range, samples: range, budget: int) -> BatchResult:
    """Adds the samples to the first strips of `pixels`: the fewest that make `budget` paths."""
    count, strip, place = len(samples), STRIP_ROWS * film.region.width, pixels.start
    end = min(pixels.stop, place + strip * -(-budget // (count * strip)))
    start = time.perf_counter()
    for _ in film.purposes():
        scheduler.run(BATCH(first_sample=samples.start, samples=count, started=place * count, paths=end * count))
    seconds = time.perf_counter() - start
    film.count(place, end, count, samples.start)
    return BatchResult(end, (end - place) * count, seconds)
