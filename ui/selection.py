"""Buttons that select what a warning or a report names."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..engine.blender.subjects import objects_showing, subject_of

ICONS = {"MATERIAL": "MATERIAL", "IMAGE": "IMAGE_DATA", "LIGHT": "LIGHT", "COLLECTION": "OUTLINER_COLLECTION"}


class WARPATH_OT_select_subject(bpy.types.Operator):
    bl_idname = "warpath.select_subject"
    bl_label = "Select"
    bl_description = "Select this object, or the objects that use this material or image"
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


def draw_select_button(layout: Any, kind: str, name: str) -> None:
    """`kind` is "object", "material" or "image"."""
    icon = ICONS.get(kind.upper(), "OBJECT_DATA")
    button = layout.operator(WARPATH_OT_select_subject.bl_idname, text=name, icon=icon, translate=False)
    button.warning = f'{kind.title()} "{name}"'


register, unregister = bpy.utils.register_classes_factory((WARPATH_OT_select_subject,))
