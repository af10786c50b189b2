"""How a render reports progress and errors to its caller, and how the caller stops it."""

import threading
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

from ..device.base import Device
from ..device.errors import DeviceError
from ..scene.arrays import Floats
from .report import AutoChoice, Report
from .timeline import Phase

POLL_SECONDS = 0.05
MIN_THREADED_ITEMS = 50_000  # fewer are done within a tenth of a second or so

Value = TypeVar("Value")


class Cancelled(Exception):
    """The error of a render that was stopped before it had a picture."""


class RenderError(Exception):
    """The error of a scene that cannot be rendered. The message names the cause in the user's terms."""


@dataclass(frozen=True)
class Progress:
    """How far a render has come."""

    samples_done: int
    samples: int
    seconds_left: float
    used_bytes: int
    peak_bytes: int
    general: bool = False  # whether general kernels do any of the work


class Monitor:
    """The receiver of a render's progress and warnings. This one ignores them all, and never cancels."""

    def stage(self, description: str) -> None:
        """A new step of the set-up begins."""

    def phase(self, phase: Phase) -> AbstractContextManager[None]:
        """The block's time belongs to this phase, but for the blocks within it."""
        return nullcontext()

    def warn(self, message: str) -> None:
        """Something will differ from Cycles' picture. A message may come more than once."""

    def missing(self, message: str) -> None:
        """A warning that a file is missing or unreadable."""
        self.warn(message)

    def inform(self, message: str) -> None:
        """Something is worth knowing, though the picture is as it should be."""

    def progress(self, progress: Progress, picture: Callable[[], Floats]) -> None:
        """More samples are done. Calling `picture` fetches their Combined pass, at the cost of a download."""

    def use_spare_moment(self) -> bool:
        """The device is busy, and the host has a millisecond or so to spare. Returns whether there was a use for it."""
        return False

    def chose(self, choice: AutoChoice) -> None:
        """The AUTO integrator has made its choice."""

    def finished(self, report: Callable[[], Report]) -> None:
        """The samples are taken. `report` can be called only now, while the device still holds everything."""

    def denoised(self, used_bytes: int) -> None:
        """The picture was denoised, with this much of the device in use."""

    def cancelled(self) -> bool:
        return False

    def raise_if_cancelled(self) -> None:
        if self.cancelled():
            raise Cancelled


class CancelOnlyMonitor(Monitor):
    """A monitor that drops progress and warnings, and passes on phases and cancellation."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def phase(self, phase: Phase) -> AbstractContextManager[None]:
        return self._monitor.phase(phase)

    def cancelled(self) -> bool:
        return self._monitor.cancelled()


class WarningRecorder(CancelOnlyMonitor):
    """A monitor that records the warnings of cached work, so that they can be repeated with its result."""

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


def run_cancellable(work: Callable[[], Value], items: int, monitor: Monitor) -> Value:
    """Runs long NumPy work on a thread, since it has nowhere to ask whether to stop.

    Cancelling leaves the work to end unseen, so it must touch neither Blender nor a device.
    """
    if items < MIN_THREADED_ITEMS:
        return work()
    outcome = Future[Value]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="warpath-cancellable", daemon=True).start()
    while wait([outcome], POLL_SECONDS).not_done:
        monitor.raise_if_cancelled()
    return outcome.result()


def use_wait(device: Device, monitor: Monitor) -> None:
    """Gives the monitor the time until the device's queued work is done, or as much as it can use."""
    while device.is_busy() and monitor.use_spare_moment():
        pass


def explain(error: Exception) -> str:
    """Words an exception for the user."""
    if isinstance(error, RenderError | DeviceError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the computer ran out of memory"
    traceback.print_exception(error)
    return f"internal error, with details in the console: {error!r}"
