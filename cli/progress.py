"""Prints the engine's status, which Blender's Python module has kept to itself since 5.0."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

CLEAR_LINE = "\r\x1b[K"
BAR_WIDTH = 20


def terminal_line(frame: int, status: str) -> str:
    """What matters most comes first, since a narrow terminal cuts the line short."""
    match = re.fullmatch(r"(.*) \| (Sample (\d+)/(\d+))", status)
    if not match:
        return f"Fra: {frame} | {status}"
    filled = BAR_WIDTH * int(match[3]) // max(int(match[4]), 1)
    return f"Fra: {frame} [{'#' * filled:-<{BAR_WIDTH}}] {match[2]} | {match[1]}"


@contextmanager
def printing_progress(bpy: Any, frame: int) -> Iterator[None]:
    """A terminal gets one line with a bar, which is rewritten, and a log gets a line for each status."""
    from ..engine.blender.monitor import status_listeners

    def show(status: str) -> None:
        if sys.stdout.isatty():
            # The cursor goes back to the margin, so that a warning starts there.
            line = terminal_line(frame, status)[: shutil.get_terminal_size().columns - 1]
            print(CLEAR_LINE + line, end="\r", flush=True)
        else:
            print(f"Fra: {frame} | {status}", flush=True)

    if bpy.app.version >= (5, 0):
        status_listeners.add(show)
    try:
        yield
    finally:
        status_listeners.discard(show)
        if sys.stdout.isatty():
            print(CLEAR_LINE, end="", flush=True)
