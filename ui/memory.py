"""The memory report, as the render properties and the preferences both show it."""

import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ..engine.blender.last_reports import last_reports
from ..engine.blender.settings import addon_preferences, memory_limit_override
from ..engine.device.ledger import Category, size_text
from ..engine.render.report import MemoryReport
from .jobs import WARPATH_OT_estimate_memory, draw_job_button
from .layout import Panel, bars, form, paragraph, table


class WARPATH_OT_save_report(ExportHelper, bpy.types.Operator):
    bl_idname = "warpath.save_report"
    bl_label = "Save Report"
    bl_description = "Write the memory, kernel and time figures as JSON"
    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return last_reports[context.scene.name].memory is not None

    def execute(self, context: Any) -> set[str]:
        draft = Path(f"{self.filepath}.{uuid.uuid4().hex[:8]}.draft")  # so that a full disk spares an earlier report
        try:
            draft.write_text(json.dumps(last_reports[context.scene.name].as_json(), indent=2) + "\n")
            draft.replace(self.filepath)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            self.report({"ERROR"}, f"Cannot write {self.filepath}: {error.strerror or error}")
            return {"CANCELLED"}
        return {"FINISHED"}


def _draw_overall_bar(layout: Any, report: MemoryReport) -> None:
    text = f"{'About ' if report.estimated else ''}{size_text(report.used)}"
    if report.free is not None and report.other_programs is not None:
        total = report.used + report.other_programs + report.free
        layout.progress(text=f"{text} of {size_text(total)}", factor=report.used / total)
    elif report.limit:
        layout.progress(text=f"{text} of a limit of {size_text(report.limit)}", factor=report.used / report.limit)
    else:
        layout.progress(text=f"{text}, with a peak of {size_text(report.peak)}", factor=report.used / report.peak)


def _draw_categories(layout: Any, report: MemoryReport) -> None:
    sizes = {name[0].upper() + name[1:]: size for name, size in report.categories.items() if size}
    sizes[f"{Category.SCRATCH.value.capitalize()} (freed)"] = report.peak_scratch
    bars(layout, sizes, size_text)
    totals = {
        "Warpath": report.used,
        "While denoising": report.denoising or None,
        "Peak": report.peak,
        "Other programs": report.other_programs,
        "Free": report.free,
    }
    table(layout, [[name, size_text(size)] for name, size in totals.items() if size is not None], (1, 1), headed=False)


def draw_memory(layout: Any, context: Any) -> None:
    if preferences := addon_preferences():
        override = memory_limit_override()
        row = form(layout).row()
        row.active = not override
        row.prop(preferences, "memory_limit")
        if override:
            paragraph(layout, context, f"Overridden by WARPATH_MEMORY_LIMIT_MB={override}")
    buttons = layout.row()
    draw_job_button(buttons, WARPATH_OT_estimate_memory, "MEMORY")
    buttons.operator(WARPATH_OT_save_report.bl_idname, icon="EXPORT")
    if not (report := last_reports[context.scene.name].memory):
        paragraph(layout, context, "Render or estimate to see where the memory goes")
        return
    layout.label(text=f"{'Estimate for' if report.estimated else 'Last render on'} {report.device}", translate=False)
    _draw_overall_bar(layout, report)
    _draw_categories(layout, report)
    if report.stack_frame:
        stack = f"Stack reservation: a frame of {report.stack_frame} B for each of {report.resident_threads:,} threads"
        paragraph(layout, context, stack)
    for measure in report.measures:
        paragraph(layout, context, measure[0].upper() + measure[1:], "ERROR")
    if report.largest:
        rows = [[each.name, each.kind, size_text(each.bytes)] for each in report.largest]
        table(layout.box(), [["Largest", "", ""], *rows], (5, 2, 3))


class WARPATH_RENDER_PT_memory(Panel, bpy.types.Panel):
    bl_label = "Memory"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        draw_memory(self.layout, context)


register, unregister = bpy.utils.register_classes_factory((WARPATH_OT_save_report, WARPATH_RENDER_PT_memory))
