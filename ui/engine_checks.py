"""Lets Warpath through where Blender's own panels, menus and operators ask for Cycles by name."""

import functools
import importlib
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ..engine.blender.render_engine import ENGINE_ID

# The module, the class if any, and the function, whose last argument is the context.
CHECKS = (
    ("bl_ui.properties_data_camera", "DATA_PT_lens", "draw"),
    ("bl_ui.properties_data_camera", "DATA_PT_camera_stereoscopy", "draw"),
    ("bl_ui.space_outliner", "OUTLINER_MT_collection_view_layer", "draw"),
    ("bl_ui.node_add_menu_shader", "", "cycles_shader_nodes_poll"),
)
CHECKS_OF_THE_SCENE = (("bl_ui.properties_data_volume", "DATA_PT_volume_render", "draw"),)

_undo = ExitStack()


class Overridden:
    """Stands in for an object, with other values for some of its attributes."""

    def __init__(self, target: Any, **values: Any) -> None:
        vars(self).update(values, _target=target)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)


def seen_by_cycles(context: Any) -> Overridden:
    return Overridden(context, engine="CYCLES")


def _with_cycles_in_the_scene(context: Any) -> Overridden:
    return Overridden(
        context, scene=Overridden(context.scene, render=Overridden(context.scene.render, engine="CYCLES"))
    )


def _disguise(module: str, owner_name: str, name: str, disguised: Callable[[Any], Overridden]) -> None:
    owner = importlib.import_module(module)
    owner = getattr(owner, owner_name) if owner_name else owner
    original = getattr(owner, name)

    def seen(context: Any) -> Any:
        return disguised(context) if context.engine == ENGINE_ID else context

    # Blender counts a method's arguments when it registers the class again.
    method, function = lambda self, context: original(self, seen(context)), lambda context: original(seen(context))
    wrapper = functools.update_wrapper(method if owner_name else function, original)

    def restore() -> None:
        if getattr(owner, name) is wrapper:  # or another add-on has built on it, and it stays, to no effect
            setattr(owner, name, original)

    setattr(owner, name, wrapper)
    _undo.callback(restore)


def register() -> None:
    from bl_operators.image_as_planes import COMPATIBLE_ENGINES

    for check in CHECKS:
        _disguise(*check, seen_by_cycles)
    for check in CHECKS_OF_THE_SCENE:
        _disguise(*check, _with_cycles_in_the_scene)
    COMPATIBLE_ENGINES.add(ENGINE_ID)
    _undo.callback(COMPATIBLE_ENGINES.discard, ENGINE_ID)


def unregister() -> None:
    _undo.close()
