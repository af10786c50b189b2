"""Where Cycles keeps the .tx file of an image, so that each engine finds the other's."""

import hashlib
import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Color

FORMAT_VERSION = 0
DEFAULT_FOLDER = "blender_tx"  # beside the image
_ALPHA_NAMES = {
    "STRAIGHT": "unassociated",
    "PREMUL": "associated",
    "CHANNEL_PACKED": "channel_packed",
    "NONE": "ignore",
}


def tx_paths(image: Any, source: Path) -> list[Path]:
    """In the order in which they are looked for. A new one goes to the first."""
    space = "data" if image.colorspace_settings.is_data else image.colorspace_settings.name
    recipe = (
        f"xyz_to_scene_linear:{_working_space()}colorspace:{space}alpha:{_ALPHA_NAMES[image.alpha_mode]}format:plain"
    )
    folder = Path(bpy.context.preferences.filepaths.texture_cache_directory or DEFAULT_FOLDER)
    # In a folder that all images share, the name also tells where the image is.
    origin = f"filepath:{_seen_from(folder, source)}" * folder.is_absolute()
    chosen = source.parent / folder / _name(source, recipe + origin)
    return list(dict.fromkeys([chosen, source.parent / DEFAULT_FOLDER / _name(source, recipe)]))


def _name(source: Path, recipe: str) -> str:
    digest = hashlib.md5(os.fsencode(recipe), usedforsecurity=False).hexdigest().upper()
    return f"{source.name}.{FORMAT_VERSION}-{digest}.tx"


def _working_space() -> str:
    """Its transform from XYZ, as three rows of four."""
    columns = [Color(axis).from_xyz_d65_to_scene_linear()[:] for axis in np.eye(3)]
    return "_".join(f"{value:.4g}" for row in zip(*columns, (0, 0, 0), strict=True) for value in row)


def _seen_from(folder: Path, source: Path) -> str:
    """Relative only within one top folder of one drive."""
    is_near = folder.parts[:2] == source.parts[:2]
    return Path(os.path.relpath(source, folder) if is_near else os.path.normpath(source)).as_posix()
