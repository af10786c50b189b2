"""Hands pictures to Blender."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ..render.film.picture import DeviceImage
from ..scene.arrays import Floats

# Blender allocates and clears a buffer for every result. Strips of this size reuse warm memory, and hand over a
# 1920x1080 picture in 9 ms where a single result takes 80 ms.
STRIP_PIXELS = 2**17


def add_passes(engine: Any, layer_name: str, channels: Mapping[str, str]) -> None:
    """Give a view layer those of these passes that it lacks."""
    present = {each.name for each in engine.get_result().layers[layer_name].passes}
    for name, letters in channels.items():
        if name not in present:
            engine.add_pass(name, len(letters), letters, layer=layer_name)


def touch_passes(engine: Any, layer_name: str, view_name: str) -> Iterator[bool]:
    """Blanks a view layer's passes, a few rows at each step.

    The system maps Blender's buffers when they are first written, which is most of the time that a hand-over takes.
    """
    result = engine.get_result()
    width, height, passes = result.resolution_x, result.resolution_y, len(result.layers[layer_name].passes)
    for row, rows in _strips(width, height, STRIP_PIXELS // 2 // passes):
        engine.end_result(engine.begin_result(0, row, width, rows, layer=layer_name, view=view_name))
        yield True


def write_passes(
    engine: Any, layer_name: str, view_name: str, sources: Mapping[str, Callable[[], Floats | DeviceImage]]
) -> None:
    """Replace those passes of a view layer that Blender has. The sources are as a Picture's."""
    present = {each.name for each in engine.get_result().layers[layer_name].passes}
    passes = {name: sources[name]() for name in present if name in sources}
    height, width = passes["Combined"].shape[:2]
    for row, rows in _strips(width, height, STRIP_PIXELS):
        result = engine.begin_result(0, row, width, rows, layer=layer_name, view=view_name)
        try:
            for render_pass in result.layers[0].passes:
                if render_pass.name in passes:
                    strip = np.ascontiguousarray(passes[render_pass.name][row : row + rows], np.float32)
                    render_pass.rect.foreach_set(strip.reshape(-1))
        finally:
            engine.end_result(result)


def _strips(width: int, height: int, pixels: int) -> Iterator[tuple[int, int]]:
    """The first row of each, and its number of rows."""
    rows = max(pixels // width, 1)
    return ((row, min(rows, height - row)) for row in range(0, height, rows))
