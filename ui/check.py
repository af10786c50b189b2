"""Check Scene: whether the frame fits on a card, and advice with buttons that follow it."""

from dataclasses import replace
from typing import Any

import bpy
from bpy.props import IntProperty

from ..engine.blender.last_reports import last_reports
from ..engine.blender.remedies import NoRemedy, follow
from ..engine.blender.render_engine import ENGINE_ID
from ..engine.device.cards import USUAL_CARD, find_card
from ..engine.device.gpus import own_card
from ..engine.render.monitor import RenderError
from ..engine.render.report import Advice
from ..engine.render.reports.text import advice_effect
from .jobs import Job, JobOperator, Work
from .layout import form, paragraph


class WARPATH_OT_estimate_memory(JobOperator, bpy.types.Operator):
    bl_idname = "warpath.estimate_memory"
    bl_label = "Check Scene"
    bl_description = "Work out whether this frame fits on the card, and how to make it smaller, without rendering it"

    @staticmethod
    def begin(job: Job, context: Any) -> Work:
        from ..engine.blender.missing_files import missing_files
        from ..engine.blender.snapshot import rendered_layers
        from ..engine.render.diagnosis.check import SceneCheck

        job.layers = rendered_layers(context.scene, context.view_layer)
        if not job.layers:
            raise RenderError("No view layer is used for rendering")
        card = job.card or (None if job.device == "cpu" else own_card() or find_card(USUAL_CARD))
        job.export_monitor = check = SceneCheck(card, job)
        for warning in missing_files(context.scene):
            check.missing(warning)

        def check_layer(job: Job) -> None:
            check.add(job.layer, job.scene, job.options, job.persistent)
            if not job.layers:
                job.last_reports.show_check(check.report())
                job.warnings |= job.last_reports.warnings

        return check_layer


def _advice_of(context: Any) -> tuple[Advice, ...]:
    check = last_reports[context.scene.name].check
    return check.advice if check else ()


class WARPATH_OT_apply_advice(bpy.types.Operator):
    bl_idname = "warpath.apply_advice"
    bl_label = "Apply"
    bl_description = "Make this change. Undo takes it back"
    bl_options = {"INTERNAL", "UNDO"}
    index: IntProperty(min=0)

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Only in Object Mode, while nothing is rendered or checked")
        return context.mode == "OBJECT" and JobOperator.poll(context)

    def execute(self, context: Any) -> set[str]:
        reports, advice = last_reports[context.scene.name], list(_advice_of(context))
        if not reports.check or self.index >= len(advice):
            self.report({"ERROR"}, "There is no such advice: check the scene again")
            return {"CANCELLED"}
        chosen = advice.pop(self.index)
        try:
            follow(chosen, context.scene)
        except NoRemedy as obstacle:
            self.report({"ERROR"}, f"Nothing was changed: {obstacle}")
            return {"CANCELLED"}
        reports.check = replace(reports.check, advice=tuple(advice))
        self.report({"INFO"}, f"{advice_effect(chosen)} Check the scene again for the new figures")
        return {"FINISHED"}


def draw_advice(layout: Any, context: Any) -> None:
    for index, advice in enumerate(_advice_of(context)):
        box = layout.box()
        paragraph(box, context, f"{advice.text}. {advice_effect(advice)}", "LIGHT", boxed=True)
        box.operator(WARPATH_OT_apply_advice.bl_idname, icon="CHECKMARK").index = index


class WARPATH_IMAGE_PT_limit(bpy.types.Panel):
    bl_space_type = "IMAGE_EDITOR"
    bl_region_type = "UI"
    bl_category = "Image"
    bl_label = "Warpath"

    @classmethod
    def poll(cls, context: Any) -> bool:
        image = getattr(context.space_data, "image", None)
        return context.engine == ENGINE_ID and image is not None and image.source != "VIEWER"

    def draw(self, context: Any) -> None:
        form(self.layout).prop(context.space_data.image.warpath, "size_limit")


register, unregister = bpy.utils.register_classes_factory(
    (WARPATH_OT_estimate_memory, WARPATH_OT_apply_advice, WARPATH_IMAGE_PT_limit)
)
