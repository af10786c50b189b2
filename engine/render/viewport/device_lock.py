"""Who may use the device: one render at a time, and viewports whenever no render needs all of it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..monitor import Monitor

POLL_SECONDS = 0.01
QUIET_SECONDS = 1.0  # after a render, so that viewports do not load their scenes between the frames of an animation


class DeviceLock:
    """A lock that one final render holds exclusively, or viewports share."""

    def __init__(self) -> None:
        self._render = threading.Lock()
        self._entrance = threading.Lock()
        self._sharers: set[Monitor] = set()
        self._closed_until = 0.0

    @property
    def must_release(self) -> bool:
        return time.monotonic() < self._closed_until

    @contextmanager
    def exclusive(self, monitor: Monitor, small: bool = False) -> Iterator[None]:
        """Wait for other renders to end and, unless this one is small, for viewports to free their memory."""
        while not self._render.acquire(timeout=POLL_SECONDS):
            monitor.raise_if_cancelled()
        try:
            if not small:
                with self._entrance:
                    self._closed_until = float("inf")
                while self._sharers:
                    monitor.raise_if_cancelled()
                    time.sleep(POLL_SECONDS)
            yield
        finally:
            if not small:
                self._closed_until = time.monotonic() + QUIET_SECONDS
            self._render.release()

    @contextmanager
    def shared(self, monitor: Monitor) -> Iterator[None]:
        """The block must end soon after `must_release` turns true."""
        while not self._admit(monitor):
            monitor.stage("Paused for a render")
            monitor.raise_if_cancelled()
            time.sleep(10 * POLL_SECONDS)
        try:
            yield
        finally:
            self._sharers.discard(monitor)

    def _admit(self, monitor: Monitor) -> bool:
        with self._entrance:
            if not self.must_release:
                self._sharers.add(monitor)
            return monitor in self._sharers


device_lock = DeviceLock()
