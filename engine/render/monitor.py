"""How a render reports to its caller, and how the caller stops it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from ..scene.arrays import Floats
from ..scene.branching import Branching
from .report import Report

Value = TypeVar("Value")


class Cancelled(Exception):
    """The render was stopped before it had a picture."""


class RenderError(Exception):
    """The scene cannot be rendered. The message names the cause in the user's terms."""


@dataclass(frozen=True)
class Progress:
    samples_done: int
    samples: int
    seconds_left: float
    used_bytes: int
    peak_bytes: int


class Monitor:
    """Ignores every report and never cancels. Subclasses override what they care for."""

    def stage(self, description: str) -> None:
        """A new step of the set-up begins."""

    def warn(self, message: str) -> None:
        """Something will differ from Cycles' picture. A message may come more than once."""

    def inform(self, message: str) -> None:
        """Something is worth knowing, though the picture is as it should be."""

    def progress(self, progress: Progress, picture: Callable[[], Floats]) -> None:
        """More samples are done. Calling `picture` fetches them, at the cost of a download."""

    def chose(self, branching: Branching) -> None:
        """The AUTO integrator has made its choice."""

    def finished(self, report: Callable[[], Report]) -> None:
        """The picture is made. `report` can be called only now, while the device still holds everything."""

    def cancelled(self) -> bool:
        return False

    def checkpoint(self) -> None:
        if self.cancelled():
            raise Cancelled


class Bystander(Monitor):
    """Hears nothing, but stops when another monitor does."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def cancelled(self) -> bool:
        return self._monitor.cancelled()


class Recorder(Bystander):
    """Passes stages and warnings on, and notes the warnings of work whose result is kept, to repeat them with it."""

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self._warnings: list[str] = []

    def stage(self, description: str) -> None:
        self._monitor.stage(description)

    def warn(self, message: str) -> None:
        self._warnings.append(message)
        self._monitor.warn(message)

    def during(self, work: Callable[[], Value]) -> tuple[Value, list[str]]:
        first = len(self._warnings)
        return work(), self._warnings[first:]

    def repeat(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.warn(warning)
