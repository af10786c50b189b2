"""The last render's warnings, each with a button that selects what it is about."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..engine.blender.last_reports import last_reports
from ..engine.blender.subjects import objects_showing, subject_of
from .layout import Panel, paragraph, redraw_panels

MAX_SHOWN = 50
WATCH_SECONDS = 0.5
ICONS = {"MATERIAL": "MATERIAL", "IMAGE": "IMAGE_DATA", "LIGHT": "LIGHT", "COLLECTION": "OUTLINER_COLLECTION"}


class WARPATH_OT_select_subject(bpy.types.Operator):
    bl_idname = "warpath.select_subject"
    bl_label = "Select"
    bl_description = "Select the object that this warning is about, or the objects that use its material or image"
    bl_options = {"INTERNAL", "UNDO"}
    warning: StringProperty()

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Only in Object Mode")
        return bool(context.mode == "OBJECT")

    def execute(self, context: Any) -> set[str]:
        layer, subject = context.view_layer, subject_of(self.warning)
        found = objects_showing(subject, layer) if subject else []
        if not found:
            self.report({"WARNING"}, "No object of this view layer shows it")
            return {"CANCELLED"}
        for each in list(layer.objects.selected):
            each.select_set(False, view_layer=layer)
        for each in found:
            each.select_set(True, view_layer=layer)
        selected = [each for each in found if each.select_get(view_layer=layer)]
        active = layer.objects.active = (selected or found)[0]
        for index, slot in enumerate(active.material_slots):
            if slot.material == subject:
                active.active_material_index = index
        if len(selected) < len(found):
            self.report({"INFO"}, f"{len(found) - len(selected)} of the objects are hidden or cannot be selected")
        return {"FINISHED"}


class WARPATH_RENDER_PT_warnings(Panel, bpy.types.Panel):
    bl_label = "Warnings"
    bl_parent_id = "WARPATH_RENDER_PT_engine"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(last_reports[context.scene.name].warnings)

    def draw(self, context: Any) -> None:
        warnings = list(last_reports[context.scene.name].warnings)  # a render may be adding to them
        for warning in warnings[:MAX_SHOWN]:
            box = self.layout.box()
            paragraph(box, context, warning)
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
        if warnings != self._seen:
            self._seen = warnings
            redraw_panels(bpy.context)
        return WATCH_SECONDS


_watcher = _Watcher()
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (WARPATH_OT_select_subject, WARPATH_RENDER_PT_warnings)
)


def register() -> None:
    _register_classes()
    bpy.app.handlers.render_init.append(_forget_warnings)
    bpy.app.timers.register(_watcher, first_interval=WATCH_SECONDS, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(_watcher):
        bpy.app.timers.unregister(_watcher)
    bpy.app.handlers.render_init.remove(_forget_warnings)
    _unregister_classes()
