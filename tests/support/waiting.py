"""Waits for what another thread or process does."""

import time


def wait_for(condition, seconds=180, pause=0.005):
    """Returns what the condition gave."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return found
