"""Warpath's own panels."""

from typing import Any

import bpy

from ..engine.blender.settings import addon_preferences
from .cycles_panels import can_edit_shared_settings
from .layout import Panel, form, paragraph
from .preferences import draw_device


class WARPATH_RENDER_PT_engine(Panel, bpy.types.Panel):
    bl_label = "Warpath"

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        if preferences := addon_preferences():
            draw_device(layout, preferences)
        layout.prop(context.scene.render, "use_persistent_data", text="Persistent Data")
        if not can_edit_shared_settings(context):
            paragraph(layout, context, "Enable the Cycles add-on to edit sampling, lights and materials")


class WARPATH_RENDER_PT_advanced(Panel, bpy.types.Panel):
    bl_label = "Advanced"
    bl_parent_id = WARPATH_RENDER_PT_engine.__name__
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        layout.prop(context.scene.warpath, "scheduler")
        layout.prop(context.scene.warpath, "specialization")
        layout.prop(context.scene.warpath, "tracer")


register, unregister = bpy.utils.register_classes_factory((WARPATH_RENDER_PT_engine, WARPATH_RENDER_PT_advanced))
