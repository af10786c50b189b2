"""UDIM tiles: their files, and the pixels of those that have none."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import bpy

_FIRST_NUMBER, _LAST_NUMBER = 1001, 2000


def tile_path(image: Any, number: int) -> str:
    row, column = divmod(number - _FIRST_NUMBER, 10)
    path = image.filepath_raw.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
    return str(bpy.path.abspath(path, library=image.library))


@contextmanager
def generated_tile(image: Any, tile: Any) -> Iterator[Any]:
    """An image of its own with the pixels of a generated tile that nobody has painted, outside the user's file."""
    with bpy.data.temp_data() as temporary:
        size = tile.generated_width, tile.generated_height
        copy = temporary.images.new(image.name, *size, alpha=True, float_buffer=tile.use_generated_float)
        copy.colorspace_settings.name, copy.alpha_mode = image.colorspace_settings.name, image.alpha_mode
        copy.generated_type, copy.generated_color = tile.generated_type, tile.generated_color
        yield copy


def save_tiles(image: Any, folder: Path) -> None:
    """Writes each tile as it is now to NUMBER.exr, scene linear. Blender gives out only the first tile's pixels.

    It stops at the first tile that it cannot read. If there is none, it forgets which tiles are generated, so an empty
    one is added for the while. That frees textures which the interface draws: only the main thread may do it.
    """
    generated = any(tile.is_generated_tile for tile in image.tiles)
    last, active = image.tiles[-1].number, image.tiles.active_index
    empty = image.tiles.new(last + 1) if generated and last < _LAST_NUMBER else None
    try:
        with bpy.data.temp_data() as temporary, suppress(RuntimeError):  # the caller finds which files are missing
            scene = temporary.scenes.new("Tiles")
            settings = scene.render.image_settings
            settings.file_format, settings.color_mode, settings.exr_codec = "OPEN_EXR", "RGBA", "NONE"
            settings.color_depth = "32" if image.is_float else "16"
            image.save_render(str(folder / "<UDIM>.exr"), scene=scene)
    finally:
        if empty:
            image.tiles.remove(empty)
            image.tiles.active_index = active
