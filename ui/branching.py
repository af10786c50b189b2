"""The panels of the integrators, and the operator that takes its settings over from old files."""

from typing import Any

import bpy

from ..engine.blender.last_reports import last_reports
from ..engine.blender.old_branching import COUNTS, SWITCHES, has_old_settings, take_over
from ..engine.render.report import AutoChoice
from .layout import Panel, form, paragraph


class WARPATH_OT_take_over_branching(bpy.types.Operator):
    bl_idname = "warpath.take_over_branching"
    bl_label = "Take Over Old Settings"
    bl_description = "Copy the branched path settings of a file from Blender 2.7x to 2.93, with its lamps' and world's"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The scene holds no branched path settings")
        return has_old_settings(context.scene)

    def execute(self, context: Any) -> set[str]:
        for note in take_over(context.scene):
            self.report({"WARNING"}, note)
        return {"FINISHED"}


def describe_choice(choice: AutoChoice | None) -> list[str]:
    if not choice:
        return ["A long render learns whether to guide its paths"]
    if choice == AutoChoice():
        return ["The last render took plain paths"]
    return [
        f"The last render was guided, with camera rays for {choice.camera_rays:.0%} of its samples",
        f"Its trial had {choice.variance:.0%} of Path's variance, for {choice.work:.0%} of the work",
    ]


class WARPATH_RENDER_PT_branching(Panel, bpy.types.Panel):
    bl_label = "Integrator"

    def draw(self, context: Any) -> None:
        layout, settings = form(self.layout), context.scene.warpath
        layout.prop(settings, "integrator")
        if settings.integrator == "BRANCHED_PATH":
            counts = layout.column(align=True)
            for index, name in enumerate(COUNTS):
                label = name.replace("_", " ").title()
                counts.prop(settings, f"{name}_samples", text=label if index else f"Samples: {label}")
            lights = layout.column(heading="Sample All Lights", align=True)
            for name in SWITCHES:
                lights.prop(settings, name, text=name.rpartition("_")[2].title())
        elif settings.integrator == "AUTO":
            for text in describe_choice(last_reports[context.scene.name].branching):
                paragraph(layout, context, text)
        if has_old_settings(context.scene):
            layout.operator(WARPATH_OT_take_over_branching.bl_idname, icon="IMPORT")


def _draw_samples(layout: Any, context: Any, owner: Any) -> None:
    settings = context.scene.warpath
    sampled = settings.sample_all_lights_direct or settings.sample_all_lights_indirect
    row = form(layout).row()
    row.active = applies = settings.integrator == "BRANCHED_PATH" and sampled
    row.prop(owner.warpath, "samples")
    if not applies:
        paragraph(layout, context, "Used by Branched Path with Sample All Lights")


class WARPATH_LIGHT_PT_branching(Panel, bpy.types.Panel):
    bl_label = "Branched Path"
    bl_context = "data"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1  # after the light's own settings

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and getattr(context, "light", None) is not None

    def draw(self, context: Any) -> None:
        _draw_samples(self.layout, context, context.light)


class WARPATH_WORLD_PT_branching(Panel, bpy.types.Panel):
    bl_label = "Branched Path"
    bl_context = "world"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 1

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and context.world is not None

    def draw(self, context: Any) -> None:
        _draw_samples(self.layout, context, context.world)


register, unregister = bpy.utils.register_classes_factory(
    (
        WARPATH_OT_take_over_branching,
        WARPATH_RENDER_PT_branching,
        WARPATH_LIGHT_PT_branching,
        WARPATH_WORLD_PT_branching,
    )
)
