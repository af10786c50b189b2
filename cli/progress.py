"""Prints the engine's status, which Blender's Python module has kept to itself since 5.0."""

import re
import shutil
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

BAR_WIDTH = 20


def terminal_line(frame: int, status: str) -> str:
    """What matters most comes first, since a narrow terminal cuts the line short."""
    match = re.fullmatch(r"(.*) \| (Sample (\d+)/(\d+))", status)
    if not match:
        return f"Fra: {frame} | {status}"
    filled = BAR_WIDTH * int(match[3]) // max(int(match[4]), 1)
    return f"Fra: {frame} [{'#' * filled:-<{BAR_WIDTH}}] {match[2]} | {match[1]}"


def overwrite_line(text: str) -> None:
    """With spaces, since Windows' console shows escape sequences as they are unless it is in VT mode."""
    free, shown = shutil.get_terminal_size().columns - 1, ""
    for letter in text:
        if (width := 2 if unicodedata.east_asian_width(letter) in "WF" else 1) > free:
            break
        free, shown = free - width, shown + letter
    # The cursor goes back to the margin, so that a warning starts there.
    print(f"\r{shown}{' ' * free}", end="\r", flush=True)


@contextmanager
def printing_progress(bpy: Any, scene: Any) -> Iterator[None]:
    """A terminal gets one line with a bar, which is rewritten, and a log gets a line for each status."""
    from ..engine.blender.monitor import status_listeners

    def show(status: str) -> None:
        frame = scene.frame_current
        if sys.stdout.isatty():
            overwrite_line(terminal_line(frame, status))
        else:
            print(f"Fra: {frame} | {status}", flush=True)

    if bpy.app.version >= (5, 0):
        status_listeners.add(show)
    try:
        yield
    finally:
        status_listeners.discard(show)
        if sys.stdout.isatty():
            overwrite_line("")
