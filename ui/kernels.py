"""The panels that show each kernel's registers, and set its limits."""

import itertools
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import bpy

from ..engine.blender.last_reports import last_reports
from ..engine.blender.settings import kernel_options
from ..engine.device.ledger import size_text
from ..engine.render.codegen.modules import OPTIX_PROGRAMS
from ..engine.render.options import DEFAULT_REGISTERS, Options
from ..engine.render.report import KernelFigures, KernelReport, Timing
from ..engine.render.reports.text import (
    MOST_CAUSES,
    causes_text,
    feature_cost_text,
    figure,
    follows_paths,
    kernel_verdict,
    kernels_text,
    spills,
    title,
    tracer_text,
    tuning_summary,
)
from .jobs import WARPATH_OT_compile_kernels, WARPATH_OT_tune, draw_job_button
from .layout import Panel, cells, paragraph, table
from .selection import draw_select_button

ORIGINS = {
    "chosen": "set by you",
    "general": "fixed",
    "tuned": "tuned",
    "measured default": "default",
    "unmeasured default": "not tuned",
}
MOST_MATERIALS = 10
LIMIT_COLUMNS = (7, 6, 5, 6)


def draw_limits(layout: Any, context: Any, limits: Any, options: Options) -> None:
    """`limits` is the scene's or the preferences', and `options` is what they result in."""
    table(layout, [["Kernel", "Registers", "Block", "Helpers"]], LIMIT_COLUMNS, align="CENTER")
    body = layout.column(align=True)
    body.use_property_split = False
    for kernel in DEFAULT_REGISTERS:
        name, registers, block, inlining = cells(body.row(align=True), LIMIT_COLUMNS)
        bounds = getattr(limits, kernel)
        stem, _, variant = kernel.partition("_")
        name.label(text=f"   {title(variant)}" if variant else title(stem))  # it follows its stem's row
        registers.alert = bool(options.problem(kernel))
        registers.active = not options.register_limit
        registers.prop(bounds, "registers", text="")
        block.prop(bounds, "block", text="")
        inlining.prop(bounds, "inlining", text="")
    paragraph(layout, context, "0 registers is Auto")
    for problem in options.problems()[:1]:
        paragraph(layout, context, problem, "ERROR")


def _draw_kernel(layout: Any, kernel: KernelFigures) -> None:
    box = layout.box().column(align=True)
    box.label(text=title(kernel.name), translate=False)
    if kernel.share is not None:
        box.progress(text=f"{kernel.share:.0%} of the render", factor=kernel.share)
    rows = []
    if kernel.register_limit:
        rows.append(["Limit", f"{kernel.register_limit}, {ORIGINS[kernel.limit_origin]}"])
    if kernel.module == OPTIX_PROGRAMS:
        rows += [
            ["Registers", figure(kernel.registers)],
            ["Stack", figure(kernel.stack_bytes, "", " B")],
            ["Spills", figure(kernel.spill_store_bytes, "", " B")],
        ]
    elif kernel.registers is not None:
        rows += [
            ["Registers", str(kernel.registers)],
            ["Block", f"{kernel.block} threads"],
            ["Frame", f"{kernel.stack_bytes} B"],
            ["Shared", f"{kernel.shared_bytes} B"],
            ["Spills", figure(kernel.spill_store_bytes, "", " B out, ") + figure(kernel.spill_load_bytes, "", " B in")],
            ["Occupancy", f"{kernel.occupancy:.0%}, by {kernel.occupancy_bound}"],
        ]
    table(box, [*rows, ["Compile", figure(kernel.compile_seconds, ".1f", " s")]], (2, 3), headed=False, align="LEFT")


def _draw_materials(layout: Any, context: Any, report: KernelReport) -> None:
    """By their time if a render has measured that, and else by their frames."""
    costs, shares = (
        {each.name: each for each in (report.costs.materials if report.costs else ())},
        report.shading_shares,
    )
    for name in list(dict.fromkeys([*shares, *costs]))[:MOST_MATERIALS]:
        box = layout.box().column(align=True)
        draw_select_button(box, "material", name)
        if name in shares:
            box.progress(text=f"{shares[name]:.0%} of shading time", factor=shares[name])
        if cost := costs.get(name):
            rows = [
                ["Registers", f"{cost.registers} (+{cost.added_registers})"],
                ["Frame", f"{cost.stack_bytes} B (+{cost.added_stack_bytes})"],
                ["Stack", f"+{size_text(cost.added_reservation)}"],
            ]
            table(box, rows + [["Costly node", cost.node or ""]] * bool(cost.node), (2, 3), headed=False, align="LEFT")
    if not costs:
        paragraph(layout, context, "Compile Kernels shows what each adds to the stack")
    if hasattr(passes := getattr(context.view_layer, "cycles", None), "pass_render_time"):
        layout.prop(passes, "pass_render_time", text="Render Time Pass")  # which Cycles' panel locks on a GPU
        if not shares:
            paragraph(layout, context, "A render with this pass shows each one's share of the time")


class WARPATH_RENDER_PT_kernels(Panel, bpy.types.Panel):
    bl_label = "Kernels"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        draw_job_button(self.layout, WARPATH_OT_compile_kernels, "FILE_REFRESH")
        if not (report := last_reports[context.scene.name].kernels):
            paragraph(self.layout, context, "Render or compile to see each kernel's figures")
            return
        if verdict := kernel_verdict(report):
            paragraph(self.layout, context, verdict)
        kind = f"{kernels_text(report)}: {report.architecture}, {report.compiler}, {report.scheduler.lower()} scheduler"
        paragraph(self.layout, context, kind, "SETTINGS")
        if any(kernel.share for kernel in report.kernels):  # only a render chooses
            paragraph(self.layout, context, tracer_text(report), "OUTLINER_DATA_LIGHTPROBE")


class _KernelsSubpanel(Panel):
    bl_parent_id = WARPATH_RENDER_PT_kernels.__name__
    bl_options = {"DEFAULT_CLOSED"}


class _ReportSubpanel(_KernelsSubpanel):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and last_reports[context.scene.name].kernels is not None


def _drawing(draw_report: Callable[[Any, Any, KernelReport], None]) -> Callable[[Any, Any], None]:
    def draw(panel: Any, context: Any) -> None:
        if report := last_reports[context.scene.name].kernels:
            draw_report(panel.layout, context, report)

    return draw


def _draw_path_kernels(layout: Any, _context: Any, report: KernelReport) -> None:
    for kernel in report.kernels:
        if follows_paths(kernel):
            _draw_kernel(layout, kernel)


def _draw_other_kernels(layout: Any, _context: Any, report: KernelReport) -> None:
    rows = [
        [kernel.entry.replace("_", " "), figure(kernel.registers), figure(kernel.share, ".0%")]
        for kernel in report.kernels
        if not follows_paths(kernel)
    ]
    table(layout, [["Kernel", "Regs", "Share"], *rows], (3, 1, 1))


def _draw_features(layout: Any, context: Any, report: KernelReport) -> None:
    for feature, causes in report.feature_causes.items():
        box = layout.box().column(align=True)
        box.label(text=title(feature), translate=False)
        paragraph(box, context, f"For {causes_text(causes, MOST_CAUSES)}", "DOT", boxed=True)
        if cost := feature_cost_text(report, feature):
            paragraph(box, context, f"Costs {cost}", "DOT", boxed=True)


class WARPATH_RENDER_PT_material_costs(_ReportSubpanel, bpy.types.Panel):
    bl_label = "Materials"
    bl_options: set[str] = set()
    draw = _drawing(_draw_materials)


class WARPATH_RENDER_PT_features(_ReportSubpanel, bpy.types.Panel):
    bl_label = "Features"
    draw = _drawing(_draw_features)


class WARPATH_RENDER_PT_path_kernels(_ReportSubpanel, bpy.types.Panel):
    bl_label = "Path Kernels"
    draw = _drawing(_draw_path_kernels)


class WARPATH_RENDER_PT_other_kernels(_ReportSubpanel, bpy.types.Panel):
    bl_label = "Set-up and Queue Kernels"
    draw = _drawing(_draw_other_kernels)


class WARPATH_RENDER_PT_kernel_limits(_KernelsSubpanel, bpy.types.Panel):
    bl_label = "Limits"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.warpath
        layout.prop(settings, "register_limit", text="All Kernels' Registers")
        draw_limits(layout, context, settings.kernels, kernel_options(context.scene))
        caps = layout.column(align=True)
        caps.prop(settings, "closure_limit")
        caps.prop(settings, "volume_stack_limit")


def _draw_timing(layout: Any, timing: Timing) -> None:
    """In two lines, since one would be cut off in an editor of the default width."""
    bounds, figures = timing.bounds, timing.figures
    setting, time = cells(layout.row(align=True), (2, 1))
    text = f"{bounds.registers} / {bounds.block}{', inlined' * bool(bounds.inline_helpers)}"
    setting.label(text=text, icon="CHECKMARK" if timing.won else "BLANK1", translate=False)
    time.alignment = "RIGHT"
    time.label(text=figure(1000 * timing.seconds, ".1f", " ms"), translate=False)
    details = layout.row()
    details.active = False
    text = f"{figure(figures.occupancy, '.0%')} occupied, spills {spills(figures)}"
    details.label(text=text, icon="BLANK1", translate=False)


class WARPATH_RENDER_PT_tuner(_KernelsSubpanel, bpy.types.Panel):
    bl_label = "Tuner"

    def draw(self, context: Any) -> None:
        draw_job_button(self.layout, WARPATH_OT_tune, "TIME")
        if outcome := last_reports[context.scene.name].tuning:
            paragraph(self.layout, context, f"{tuning_summary(outcome)}. Rows are limit / block; the ticked ones won")
            for (kernel, compiler), timings in itertools.groupby(outcome.timings, attrgetter("kernel", "compiler")):
                box = self.layout.box().column(align=True)
                box.label(text=f"{title(kernel)}, {compiler}", translate=False)
                for timing in timings:
                    _draw_timing(box, timing)
        else:
            paragraph(
                self.layout, context, "Takes a few minutes and a GPU. Renders with the same features reuse the result"
            )


register, unregister = bpy.utils.register_classes_factory(
    (
        WARPATH_RENDER_PT_kernels,
        WARPATH_RENDER_PT_material_costs,
        WARPATH_RENDER_PT_features,
        WARPATH_RENDER_PT_path_kernels,
        WARPATH_RENDER_PT_other_kernels,
        WARPATH_RENDER_PT_kernel_limits,
        WARPATH_RENDER_PT_tuner,
    )
)
