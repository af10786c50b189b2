"""The sampling of one tile, by one device or several."""

import time
from collections.abc import Sequence

from ..scene.branching import Branching
from .checkpoints import Checkpoint
from .sampling import Deal
from .sums import Sums
from .tiles import Tile
from .worker import Worker


class TileJob:
    def __init__(
        self, tile: Tile, samples: range, workers: Sequence[Worker], choice: Branching | None, time_limit: float
    ) -> None:
        self.tile, self.workers = tile, workers
        self.deal = Deal(samples)
        self.samplers = [worker.sampler(tile.film, self.deal, choice) for worker in workers]
        self._first, self._time_limit = samples.start, time_limit or float("inf")
        self._start = time.perf_counter()
        self._seconds_before = 0.0  # of the run that left a checkpoint

    @property
    def samples_done(self) -> int:
        return self.deal.left.start - self._first - sum(len(each.in_hand) for each in self.samplers)

    @property
    def finished(self) -> bool:
        return not (self.deal.left or any(each.in_hand for each in self.samplers))

    @property
    def at_rest(self) -> bool:
        return all(each.at_rest for each in self.samplers)

    @property
    def seconds(self) -> float:
        return self._seconds_before + time.perf_counter() - self._start

    def seconds_left(self) -> float:
        paths = len(self.deal.left) * self.samplers[0].pixels
        paths += sum(len(each.in_hand) * (each.pixels - each.place) for each in self.samplers)
        traced = max(sum(each.traced for each in self.samplers), 1)
        return max(min((time.perf_counter() - self._start) * paths / traced, self._time_limit - self.seconds), 0)

    def keep_time_limit(self) -> None:
        """The samples in hand are finished, so that all pixels have as many."""
        if self.seconds >= self._time_limit:
            self.deal.close()

    def sums(self) -> Sums:
        first, *others = (each.film.download() for each in self.samplers)
        for other in others:
            first.add(other)
        return first

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.sums(), self.samples_done, self.seconds)

    def resume(self, checkpoint: Checkpoint) -> None:
        self.deal.take(lambda _: checkpoint.samples_done)
        self._seconds_before = checkpoint.seconds
        self.keep_time_limit()
        self.samplers[0].restore(checkpoint.sums)
