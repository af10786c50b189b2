"""Where the wait for a frame goes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

from .report import TimelineReport


class Phase(Enum):
    """What a frame waits for, in the usual order. The names, in lower case, are those of the JSON."""

    EVALUATION = "Blender's evaluation"
    START_UP = "Opening the device"
    EXPORT = "Export"
    ANALYSIS = "Analysis"
    COMPILE = "Compiling"
    UPLOAD = "Upload"
    BUILD = "Building"
    SAMPLING = "Sampling"
    DENOISING = "Denoising"
    HAND_OVER = "Handing over"


class Timeline:
    """The seconds of each phase. Work that overlaps counts only for as long as the render waits for it alone.

    Time outside any `phase` is Blender's, so the phases add up to the whole wait.
    """

    def __init__(self) -> None:
        self._seconds = dict.fromkeys(Phase, 0.0)
        self._current, self._since = Phase.EVALUATION, time.perf_counter()

    @contextmanager
    def phase(self, phase: Phase) -> Iterator[None]:
        outer = self._current
        self._switch_to(phase)
        try:
            yield
        finally:
            self._switch_to(outer)

    def report(self) -> TimelineReport:
        self._switch_to(self._current)
        return TimelineReport({phase.name.lower(): seconds for phase, seconds in self._seconds.items()})

    def _switch_to(self, phase: Phase) -> None:
        now = time.perf_counter()
        self._seconds[self._current] += now - self._since
        self._current, self._since = phase, now
