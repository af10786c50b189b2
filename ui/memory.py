"""The Memory panel: the verdict and the advice first, and the figures below them."""

from typing import Any

import bpy

from ..engine.blender.last_reports import last_reports
from ..engine.blender.settings import addon_preferences, memory_limit_override
from ..engine.device.ledger import Category, size_text
from ..engine.render.report import MemoryReport
from ..engine.render.reports.text import consumer_details, memory_verdict, sentence_case
from .check import WARPATH_OT_estimate_memory, draw_advice
from .jobs import draw_job_button
from .layout import Panel, bars, cells, form, paragraph, table
from .save_report import WARPATH_OT_save_report
from .selection import draw_select_button

# Nothing in a scene changes these much.
FIXED = {each.value for each in (Category.CONTEXT, Category.CODE, Category.TABLES, Category.MATERIALS)}


def draw_memory_limit(layout: Any, context: Any, preferences: Any) -> None:
    override = memory_limit_override()
    row = form(layout).row()
    row.active = not override
    row.prop(preferences, "memory_limit")
    if override:
        paragraph(layout, context, f"Overridden by WARPATH_MEMORY_LIMIT_MB={override}")


def _memory_of(context: Any) -> MemoryReport | None:
    return last_reports[context.scene.name].memory


class WARPATH_RENDER_PT_memory(Panel, bpy.types.Panel):
    bl_label = "Memory"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, reports = self.layout, last_reports[context.scene.name]
        if preferences := addon_preferences():
            form(layout.column()).prop(preferences, "card", placeholder="This machine's")
        draw_job_button(layout, WARPATH_OT_estimate_memory, "MEMORY")
        report, check = reports.memory, reports.check
        if check and (not report or report.estimated):
            paragraph(layout, context, check.verdict, "CHECKMARK" if check.fits else "ERROR")
        elif report:
            paragraph(layout, context, memory_verdict(report), "ERROR" if report.moved_to_host else "CHECKMARK")
        else:
            paragraph(layout, context, "Render or check the scene to see where the memory goes")
            return
        for measure in report.measures if report else ():
            paragraph(layout, context, sentence_case(measure))
        draw_advice(layout, context)
        if report:
            sizes = {name: size for name, size in report.categories.items() if size and name not in FIXED}
            bars(layout, {sentence_case(name): size for name, size in sizes.items()}, size_text)
        layout.operator(WARPATH_OT_save_report.bl_idname, icon="EXPORT")


class _MemorySubpanel(Panel):
    bl_parent_id = WARPATH_RENDER_PT_memory.__name__


class WARPATH_RENDER_PT_largest(_MemorySubpanel, bpy.types.Panel):
    bl_label = "Largest"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool((report := _memory_of(context)) and report.largest)

    def draw(self, context: Any) -> None:
        for each in report.largest if (report := _memory_of(context)) else ():
            column = self.layout.column(align=True)
            name, size = cells(column.row(align=True), (7, 3))
            draw_select_button(name, each.kind, each.name)
            size.alignment = "RIGHT"
            size.label(text=size_text(each.bytes), translate=False)
            details = column.row()
            details.active = False
            details.label(text=consumer_details(each), translate=False)


class WARPATH_RENDER_PT_memory_details(_MemorySubpanel, bpy.types.Panel):
    bl_label = "Details"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        if preferences := addon_preferences():
            draw_memory_limit(self.layout.column(), context, preferences)
        if not (report := _memory_of(context)):
            return
        layers = last_reports[context.scene.name].layers
        sizes = {
            **{sentence_case(name): size or None for name, size in report.categories.items() if name in FIXED},
            "While sampling": report.used,
            "While denoising": report.denoising or None,
            "Build scratch (freed)": report.peak_scratch,
            "Peak": report.peak,
            **{f"Peak of {name}": each.memory.peak for name, each in layers.items() if len(layers) > 1},
            "Other programs": report.other_programs or None,
            "Free": report.free,
        }
        rows = [[name, size_text(size)] for name, size in sizes.items() if size is not None]
        table(self.layout, rows, (2, 1), headed=False)
        if report.stack_frame:
            stack = f"The stack is a frame of {report.stack_frame} B for each of {report.resident_threads:,} threads"
            paragraph(self.layout, context, stack)


register, unregister = bpy.utils.register_classes_factory(
    (WARPATH_RENDER_PT_memory, WARPATH_RENDER_PT_largest, WARPATH_RENDER_PT_memory_details)
)
