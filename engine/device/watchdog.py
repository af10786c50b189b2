"""Sizes launches by the clock, to stay far below the two seconds after which a display's driver resets the GPU."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

LAUNCH_SECONDS = 0.05
MAX_GROWTH = 8


@dataclass
class LaunchPacer:
    """The size of a kernel's next launch. It starts at the least, below which a launch gets no shorter."""

    least: int
    most: int
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = self.least

    def run(self, items: range, launch: Callable[[range], int]) -> None:
        """`launch` waits for its kernel, and returns the first item that this did not reach."""
        while items:
            start = time.perf_counter()
            done = launch(items[: self.size]) - items.start
            seconds, items = max(time.perf_counter() - start, 1e-9), items[done:]
            fitting = min(int(done * LAUNCH_SECONDS / seconds), MAX_GROWTH * done, self.most)
            # A small rest that was quick enough says nothing against larger launches.
            self.size = max(fitting, self.size if seconds < LAUNCH_SECONDS else self.least)
