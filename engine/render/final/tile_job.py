"""The sampling of one tile, by one device or several."""

import time
from collections.abc import Sequence

from ..film.film import DeviceFilm
from ..film.render_buffers import RenderBuffers
from ..film.tiles import Tile
from ..integrator.batches import SampleQueue
from .checkpoints import Checkpoint
from .worker import Worker


class TileJob:
    """The sampling of one tile."""

    def __init__(self, tile: Tile, samples: range, workers: Sequence[Worker], time_limit: float) -> None:
        self.tile, self.workers = tile, workers
        self.queue = SampleQueue(samples)
        self.runners = [worker.runner(tile.film, self.queue) for worker in workers]
        self._first, self._time_limit = samples.start, time_limit or float("inf")
        self._start = time.perf_counter()
        self._seconds_before = 0.0  # of the run that left a checkpoint

    @property
    def samples_done(self) -> int:
        return self.queue.left.start - self._first - sum(len(each.in_flight) for each in self.runners)

    @property
    def finished(self) -> bool:
        return all(each.finished for each in self.runners)

    @property
    def can_checkpoint(self) -> bool:
        return not any(each.in_flight for each in self.runners)

    @property
    def seconds(self) -> float:
        return self._seconds_before + time.perf_counter() - self._start

    def seconds_left(self) -> float:
        paths = len(self.queue.left) * self.runners[0].pixels
        paths += sum(len(each.in_flight) * (each.pixels - each.place) for each in self.runners)
        traced = max(sum(each.traced for each in self.runners), 1)
        return max(min((time.perf_counter() - self._start) * paths / traced, self._time_limit - self.seconds), 0)

    def keep_time_limit(self) -> None:
        """The samples in flight are finished, so that all pixels have as many."""
        if self.seconds >= self._time_limit:
            self.queue.close()

    def film(self) -> DeviceFilm | RenderBuffers:
        """The sums stay on their device if one has them all."""
        return self.runners[0].film if len(self.runners) == 1 else self.sums()

    def sums(self) -> RenderBuffers:
        first, *others = (each.film.download() for each in self.runners)
        for other in others:
            first.add(other)
        return first

    def checkpoint(self) -> Checkpoint:
        sums, active = self.sums(), self.runners[0].film.active
        return Checkpoint(sums, self.samples_done, self.seconds, active.settled() if active else None)

    def resume(self, checkpoint: Checkpoint) -> None:
        self.queue.take(lambda _: checkpoint.samples_done)
        self._seconds_before = checkpoint.seconds
        self.keep_time_limit()
        self.runners[0].restore(checkpoint.sums, checkpoint.settled)
