"""Optional modules that come with Blender's own builds, but not with every distribution's."""

import importlib
from functools import cache
from typing import Any

import bpy


@cache
def bundled_module(name: str) -> Any | None:
    if hasattr(bpy.utils, "expose_bundled_modules"):  # the bpy wheel hides them until asked
        bpy.utils.expose_bundled_modules()
    try:
        return importlib.import_module(name)
    except ImportError:
        return None
