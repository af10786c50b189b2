"""Warpath, a Blender render engine. Importing this package loads neither bpy nor CUDA."""

from typing import Any

# Read only when this folder is installed as a legacy add-on; as an extension it has blender_manifest.toml.
bl_info = {
    "name": "Warpath",
    "description": "Render Cycles scenes with CUDA kernels compiled for the scene",
    "blender": (4, 3, 0),
    "category": "Render",
}


def register() -> None:
    from . import ui
    from .engine.blender import render_engine

    render_engine.register()
    ui.register()


def unregister() -> None:
    from .engine.device.toolchain.compile_queue import compile_queue

    compile_queue.clear()
    _unregister_classes()


def _unregister_classes() -> None:
    from . import ui
    from .engine.blender import render_engine

    ui.unregister()
    render_engine.unregister()


def render(
    scene: Any = None, *, view_layer: str | None = None, view: str | None = None, xp: Any = None
) -> dict[str, Any]:
    """Render the current frame of a Blender scene, by default the current one, and return its passes by name.

    Each is a float32 array of (height, width, channels), top row first, in scene-linear colour. `view_layer` and `view`
    default to the first that the scene renders. `xp` is the module that makes the arrays: NumPy, or such as `cupy`.
    The result also has the attributes `cryptomatte`, `warnings` and `report`. A failed render raises RuntimeError.
    """
    import bpy
    import numpy as np

    enabled = hasattr(bpy.types.Scene, "warpath")
    if not enabled:
        register()
    try:
        from .engine.blender.arrays import render_passes

        passes = render_passes(scene or bpy.context.scene, view_layer, view)
    finally:
        if not enabled:
            _unregister_classes()  # bpy 4.5 hangs at exit while a render engine is registered
    passes.update({name: (xp or np).asarray(pixels[::-1].copy()) for name, pixels in passes.items()})
    return passes
