"""The built-in scenes, made by code so that they cost nothing to ship."""

from contextlib import chdir
from pathlib import Path

import bpy

from . import production, stills

SCENES = {make.__name__: make for make in (*stills.SCENES, *production.SCENES)}


def build(name: str, folder: Path) -> Path:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with chdir(folder):  # a scene writes its textures there
        SCENES[name]()
    render = bpy.context.scene.render
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", 1920, 1080
    path = folder.resolve() / f"{name}.blend"
    bpy.context.preferences.filepaths.file_preview_type = "NONE"  # or a thumbnail goes to the user's cache
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path
