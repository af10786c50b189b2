"""The warnings of the last render or check and of the rendered views, with buttons that select their subjects."""

import sys
from typing import Any

import bpy

from ..engine.blender.last_reports import last_reports
from ..engine.blender.settings import ADDON_MODULE
from ..engine.blender.subjects import subject_of
from .layout import Panel, paragraph, redraw_panels
from .selection import ICONS, WARPATH_OT_select_subject

MAX_SHOWN = 50
WATCH_SECONDS = 0.5


def _of_views() -> list[str]:
    module = sys.modules.get(f"{ADDON_MODULE}.engine.blender.viewport")  # loaded with the first rendered view
    return [note for view in module.viewports for note in view.notes] if module else []


def _shown(context: Any) -> list[str]:
    """A render may be adding to them."""
    return list(dict.fromkeys([*last_reports[context.scene.name].warnings, *_of_views()]))


class WARPATH_RENDER_PT_warnings(Panel, bpy.types.Panel):
    bl_label = "Warnings"
    bl_parent_id = "WARPATH_RENDER_PT_engine"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(_shown(context))

    def draw(self, context: Any) -> None:
        warnings = _shown(context)
        for warning in warnings[:MAX_SHOWN]:
            box = self.layout.box()
            paragraph(box, context, warning, boxed=True)
            if subject := subject_of(warning):
                text = "Select" if subject.id_type in ("OBJECT", "COLLECTION") else "Select the Users of"
                box.operator(
                    WARPATH_OT_select_subject.bl_idname,
                    text=f"{text} {subject.name}",
                    icon=ICONS.get(subject.id_type, "OBJECT_DATA"),
                    translate=False,
                ).warning = warning
        if len(warnings) > MAX_SHOWN:
            self.layout.label(text=f"{len(warnings) - MAX_SHOWN} more are in the Info editor and the console")


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget_warnings(scene: Any, *_: Any) -> None:
    """Blender calls this once for a still or an animation, however many frames and layers that has."""
    if scene.name in last_reports:
        last_reports[scene.name].warnings.clear()


class _Watcher:
    """Blender does not redraw the Properties editor for a render, and the render's thread must not ask it to."""

    def __init__(self) -> None:
        self._seen: list[list[str]] = []

    def __call__(self) -> float:
        warnings = [list(each.warnings) for each in list(last_reports.values()) if each.warnings]
        warnings += filter(None, [_of_views()])
        if warnings != self._seen:
            self._seen = warnings
            redraw_panels(bpy.context)
        return WATCH_SECONDS


_watcher = _Watcher()
_register_classes, _unregister_classes = bpy.utils.register_classes_factory((WARPATH_RENDER_PT_warnings,))


def register() -> None:
    _register_classes()
    bpy.app.handlers.render_init.append(_forget_warnings)
    bpy.app.timers.register(_watcher, first_interval=WATCH_SECONDS, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(_watcher):
        bpy.app.timers.unregister(_watcher)
    bpy.app.handlers.render_init.remove(_forget_warnings)
    _unregister_classes()
