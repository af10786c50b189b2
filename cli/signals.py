"""Ctrl-C, and the SIGTERM with which a scheduler ends a job."""

import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager


@contextmanager
def _noting_signals(at_once: bool) -> Iterator[None]:
    received = False

    def interrupt(*_: object) -> None:
        nonlocal received
        received = True
        if at_once:
            raise KeyboardInterrupt

    previous = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            raise KeyboardInterrupt


def interruptible() -> AbstractContextManager[None]:
    """Either signal ends the block with KeyboardInterrupt, even if Blender swallows the one raised in a callback."""
    return _noting_signals(at_once=True)


def uninterrupted() -> AbstractContextManager[None]:
    """The KeyboardInterrupt waits for the end of the block."""
    return _noting_signals(at_once=False)
