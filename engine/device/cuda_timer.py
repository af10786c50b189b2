"""Times a sample of a module's launches on the GPU."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from typing import Any

import cupy

from .base import LaunchTimer

ALWAYS_TIMED = 16  # launches of each kernel


class CudaLaunchTimer(LaunchTimer):
    """Puts events around one launch in `stride`."""

    def __init__(self, streams: dict[int, Any], stride: int) -> None:
        self._streams, self._stride = streams, stride
        self._launches: Counter[str] = Counter()
        self._seconds: dict[str, float] = defaultdict(float)
        self._timed: deque[tuple[str, int, Any, Any]] = deque()  # kernel, launches it stands for, two events

    def run(self, kernel: str, stream: int, launch: Callable[[int], object]) -> None:
        queue = self._streams[stream]
        self._launches[kernel] += 1
        stride = 1 if self._launches[kernel] <= ALWAYS_TIMED else self._stride
        if self._launches[kernel] % stride:
            launch(queue.ptr)
            return
        start, end = self._events()
        start.record(queue)
        launch(queue.ptr)
        end.record(queue)
        self._timed.append((kernel, stride, start, end))

    def seconds(self) -> dict[str, float]:
        while self._timed:
            self._timed[0][3].synchronize()
            self._collect()
        return dict(self._seconds)

    def _events(self) -> tuple[Any, Any]:
        if self._timed and self._timed[0][3].done:
            return self._collect()
        return cupy.cuda.Event(), cupy.cuda.Event()

    def _collect(self) -> tuple[Any, Any]:
        kernel, launches, start, end = self._timed.popleft()
        self._seconds[kernel] += launches * cupy.cuda.get_elapsed_time(start, end) / 1000
        return start, end
