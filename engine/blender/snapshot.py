"""Exports a scene as a render would see it, without rendering it.

Only a render engine is given a depsgraph with the render's visibility and modifiers, so one is registered for the
moment. It works on a copy of the scene whose compositor is off, since that could write files.
"""

from typing import Any

import bpy

from ..render.monitor import CancelOnlyMonitor, Monitor, RenderError
from ..scene.scene import Scene
from .export.motion.time_cursor import open_cursor
from .export.scene import export_scene
from .export.util.text import printable
from .render_engine import WarpathEngine

SNAPSHOT_ENGINE_ID = "WARPATH_SNAPSHOT"


class _NamingOriginal(CancelOnlyMonitor):
    """A monitor that names the user's scene in place of its copy."""

    def __init__(self, monitor: Monitor, copy_name: str, name: str) -> None:
        super().__init__(monitor)
        self._names = (f'Scene "{copy_name}"', f'Scene "{name}"')

    def stage(self, description: str) -> None:
        self._monitor.stage(description)

    def warn(self, message: str) -> None:
        self._monitor.warn(printable(message.replace(*self._names)))

    def missing(self, message: str) -> None:
        self._monitor.missing(printable(message))


def rendered_layers(scene: Any, active: Any) -> list[str]:
    """As the render button chooses them."""
    return [active.name] if scene.render.use_single_layer else [each.name for each in scene.view_layers if each.use]


def snapshot(scene: Any, layer_name: str, monitor: Monitor) -> Scene:
    outcomes: list[Scene | BaseException] = []

    class SnapshotEngine(bpy.types.RenderEngine):
        bl_idname = SNAPSHOT_ENGINE_ID
        bl_label = WarpathEngine.bl_label
        bl_use_shading_nodes_custom = WarpathEngine.bl_use_shading_nodes_custom

        def render(self, depsgraph: Any) -> None:
            try:
                with open_cursor(self, depsgraph, monitor) as cursor:
                    outcomes.append(export_scene(depsgraph, _NamingOriginal(monitor, copy.name, scene.name), cursor))
            except BaseException as error:  # Blender would print it and carry on
                outcomes.append(error)

    bpy.utils.register_class(SnapshotEngine)
    copy = scene.copy()
    try:
        settings = copy.render
        settings.engine = SNAPSHOT_ENGINE_ID
        settings.use_compositing = settings.use_sequencer = settings.use_freestyle = False
        settings.use_multiview = settings.use_persistent_data = settings.use_single_layer = False
        for layer in copy.view_layers:
            layer.use = layer.name == layer_name
        bpy.ops.render.render(scene=copy.name)
    except RuntimeError as error:
        raise RenderError(str(error).strip().removeprefix("Error: ")) from error
    finally:
        bpy.data.scenes.remove(copy)
        bpy.utils.unregister_class(SnapshotEngine)
    if not outcomes:
        raise RenderError(f'Blender did not evaluate the view layer "{layer_name}"')
    if isinstance(outcomes[0], BaseException):
        raise outcomes[0]
    return outcomes[0]
