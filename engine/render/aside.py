"""Keeps a render cancellable during long NumPy work, which has nowhere to ask whether to stop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from .monitor import Monitor

POLL_SECONDS = 0.05
FEWEST_ITEMS = 50_000  # fewer are done within a tenth of a second or so

Value = TypeVar("Value")


def aside(work: Callable[[], Value], items: int, monitor: Monitor) -> Value:
    """Cancelling leaves the work to end unseen on its thread, so it must touch neither Blender nor a device."""
    if items < FEWEST_ITEMS:
        return work()
    outcome = Future[Value]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="warpath-aside", daemon=True).start()
    while wait([outcome], POLL_SECONDS).not_done:
        monitor.checkpoint()
    return outcome.result()
