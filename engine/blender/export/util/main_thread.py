"""Work that must not run beside Blender's interface, as a render's own thread does."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

import bpy

from ....render.monitor import Monitor

Result = TypeVar("Result")
_POLL_SECONDS = 0.05


def on_main_thread(work: Callable[[], Result], monitor: Monitor) -> Result:
    if bpy.app.background or threading.current_thread() is threading.main_thread():
        return work()
    done: Future[Result] = Future()

    def run() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(work())
            except Exception as error:
                done.set_exception(error)

    bpy.app.timers.register(run)
    while wait([done], _POLL_SECONDS).not_done:
        if monitor.cancelled() and done.cancel():
            monitor.raise_if_cancelled()
    return done.result()
