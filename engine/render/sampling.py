"""Deals the samples out in batches short enough to show progress and to cancel.

The clock only decides how the samples are grouped and which device takes them, and neither changes them.
"""

import threading
import time
from collections.abc import Callable

from .adaptive import STEP, next_judgement, noise_threshold
from .film import DeviceFilm
from .schedulers import Scheduler
from .strips import run_strips
from .sums import Sums

BATCH_SECONDS = 0.25
FIRST_BATCH_PATHS = {True: 1 << 22, False: 1 << 15}  # by whether the device is a GPU
MOST_BATCH_PATHS = 1 << 30
MOST_GROWTH = 16


class Deal:
    """The samples that are still to be taken. Several devices can draw on it, each at its own pace."""

    def __init__(self, samples: range) -> None:
        self.left = samples
        self.paused = False  # samplers then come to rest
        self._lock = threading.Lock()

    def take(self, most: Callable[[int], int]) -> range:
        """`most` is told the number of the first sample."""
        with self._lock:
            count = most(self.left.start)
            taken, self.left = self.left[:count], self.left[count:]
            return taken

    def close(self) -> None:
        self.left = self.left[:0]


class Sampler:
    """Fills one film on one device. With adaptive sampling it has the deal to itself, from sample 0."""

    def __init__(self, scheduler: Scheduler, film: DeviceFilm, deal: Deal, batch_samples: int) -> None:
        self.device, self.film = film.device, film
        self._scheduler, self._deal, self._batch_samples = scheduler, deal, batch_samples
        self._total = deal.left.stop
        self._budget = FIRST_BATCH_PATHS[self.device.is_gpu] // scheduler.rays_per_path + 1
        self.pixels = film.pixels  # that still take samples
        self.traced = 0  # paths
        self.in_hand = range(0)  # samples that only the first `place` pixels have had
        self.place = 0

    @property
    def at_rest(self) -> bool:
        """Whether the film's sums are all that is needed to go on from here."""
        between_judgements = self._judging() and self._deal.left.start % STEP and self._deal.left
        return not (self.in_hand or between_judgements)

    def restore(self, sums: Sums) -> None:
        """Go on from sums that were at rest. Judging them again finds the pixels that had settled."""
        self.device.activate()
        self.film.restore(sums)
        self._judge()

    def run(self, least_seconds: float) -> None:
        """One batch, and more until that time has passed."""
        self.device.activate()
        start = time.perf_counter()
        while self._fill_hand():
            self._run_batch()
            if time.perf_counter() - start >= least_seconds:
                return

    def _fill_hand(self) -> bool:
        if not self.in_hand and self._deal.left and not (self._deal.paused and self.at_rest):
            self.in_hand = self._deal.take(self._most_samples)
        return bool(self.in_hand)

    def _most_samples(self, first: int) -> int:
        most = min(self._budget // self.pixels, self._scheduler.most_samples(first) or self._batch_samples)
        if adaptive := self.film.film.adaptive:
            most = min(most, next_judgement(adaptive, self._total, first) - first)
        return max(most, 1)

    def _run_batch(self) -> None:
        ran = run_strips(self._scheduler, self.film, range(self.place, self.pixels), self.in_hand, self._budget)
        growth = min(BATCH_SECONDS / ran.seconds, MOST_GROWTH)
        self._budget = max(1, min(int(ran.paths * growth), MOST_BATCH_PATHS))
        self.traced += ran.paths
        self.place = ran.end % self.pixels
        if not self.place:
            self.in_hand = range(0)
            self._judge()

    def _judging(self) -> bool:
        adaptive = self.film.film.adaptive
        return adaptive is not None and self._deal.left.start >= next_judgement(adaptive, self._total, 0)

    def _judge(self) -> None:
        adaptive, active, left = self.film.film.adaptive, self.film.active, self._deal.left
        if adaptive and active and left and self._judging() and left.start % STEP == 0:
            active.judge(self.film.film.exposure, noise_threshold(adaptive, self._total))
            self.pixels = active.size
            if not self.pixels:
                self._deal.take(lambda _: len(left))
