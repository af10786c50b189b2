"""What the commands that examine a file share: its export, and printing."""

import ctypes
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from ..engine.render.monitor import Monitor
from ..engine.render.options import Options
from ..engine.scene.scene import Scene
from .blender import blender_with_addon, open_blend
from .errors import warn
from .inputs import blend_inputs, check_outputs
from .staging import staged, writing


class ConsoleMonitor(Monitor):
    """A monitor that writes to standard error, which leaves standard output to the result."""

    def __init__(self) -> None:
        self._warned: set[str] = set()

    def stage(self, description: str) -> None:
        print(description, file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message)


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Blender prints to standard output, from C and from Python."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)


@contextmanager
def opened_file(path: Path, outputs: Sequence[Path] = (), run_scripts: bool = False) -> Iterator[Any]:
    """Yields its scene. `outputs` are what the command will write, and are refused if the file needs them."""
    with _output_to_stderr(), blender_with_addon() as bpy:
        scene = open_blend(bpy, path, run_scripts)
        check_outputs(outputs, blend_inputs(bpy))
        yield scene


def export_file(path: Path, monitor: Monitor, outputs: Sequence[Path] = ()) -> tuple[Scene, Options]:
    """The first view layer that the file's scene renders, and the options that a render would use."""
    with opened_file(path, outputs) as scene:
        from ..engine.blender.settings import render_options
        from ..engine.blender.snapshot import snapshot

        layer = next((each for each in scene.view_layers if each.use), scene.view_layers[0])
        return snapshot(scene, layer.name, monitor), render_options(scene)


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """The first column is set to the left, and the others to the right."""
    widths = [max(len(row[column]) for row in rows if column < len(row)) for column in range(len(rows[0]))]
    for name, *cells in rows:
        print(indent + "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def write_text(path: Path, text: str) -> None:
    data = text.encode()
    with writing(path):
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which is not to be replaced
            path.write_bytes(data)
        else:
            with staged(path.resolve() if path.is_symlink() else path) as draft:
                draft.write_bytes(data)
