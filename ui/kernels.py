"""The panels that show each kernel's registers, and set its limits."""

import itertools
from typing import Any

import bpy

from ..engine.blender.last_reports import last_reports
from ..engine.blender.settings import kernel_options
from ..engine.render.options import DEFAULT_REGISTERS, Options
from ..engine.render.report import KernelFigures, KernelReport, Timing
from ..engine.render.reports.text import figure, kernels_text, spills, tuning_summary
from .jobs import WARPATH_OT_compile_kernels, WARPATH_OT_tune, draw_job_button
from .layout import Panel, cells, form, paragraph, table

ORIGINS = {
    "chosen": "set by you",
    "general": "of the general kernel",
    "tuned": "tuned on this GPU",
    "measured default": "default, measured on {}",
    "unmeasured default": "default, not measured on {}",
}
LIMIT_COLUMNS = (3, 2, 2, 2)


def _title(name: str) -> str:
    return name.replace("_", " ").title()


def draw_limits(layout: Any, context: Any, limits: Any, options: Options) -> None:
    """`limits` is the scene's or the preferences', and `options` is what they result in."""
    table(layout, [["Kernel", "Registers", "Block", "Helpers"]], LIMIT_COLUMNS, align="CENTER")
    body = layout.column(align=True)
    body.use_property_split = False
    for kernel in DEFAULT_REGISTERS:
        name, registers, block, inlining = cells(body.row(align=True), LIMIT_COLUMNS)
        bounds = getattr(limits, kernel)
        name.label(text=_title(kernel))
        registers.alert = bool(options.problem(kernel))
        registers.active = not options.register_limit
        registers.prop(bounds, "registers", text="" if bounds.registers else "Auto")
        block.prop(bounds, "block", text="")
        inlining.prop(bounds, "inlining", text="")
    for problem in options.problems()[:1]:
        paragraph(layout, context, problem, "ERROR")


def _draw_kernel(layout: Any, kernel: KernelFigures, report: KernelReport) -> None:
    box = layout.box().column(align=True)
    heading, share = cells(box.row(), (3, 2))
    heading.label(text=_title(kernel.name), translate=False)
    if kernel.share is not None:
        share.progress(text=f"{kernel.share:.0%} of the render", factor=kernel.share)
    rows = []
    if kernel.register_limit:
        origin = ORIGINS[kernel.limit_origin].format(report.architecture)
        rows.append(["Limit", f"{kernel.register_limit} ({origin})"])
    if kernel.registers is not None:
        rows += [
            ["Registers", f"{kernel.registers} used, in blocks of {kernel.block}"],
            ["Frame", f"{kernel.stack_bytes} B of stack, {kernel.shared_bytes} B shared"],
            [
                "Spills",
                figure(kernel.spill_store_bytes, "", " B stored, ") + figure(kernel.spill_load_bytes, "", " B loaded"),
            ],
            ["Occupancy", f"{kernel.occupancy:.0%}, bound by {kernel.occupancy_bound}"],
        ]
    table(box, [*rows, ["Compile", figure(kernel.compile_seconds, ".1f", " s")]], (1, 3), headed=False, align="LEFT")


class WARPATH_RENDER_PT_kernels(Panel, bpy.types.Panel):
    bl_label = "Kernels"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        draw_job_button(self.layout, WARPATH_OT_compile_kernels, "FILE_REFRESH")
        if not (report := last_reports[context.scene.name].kernels):
            paragraph(self.layout, context, "Render or compile to see each kernel's figures")
            return
        self.layout.label(text=f"{report.architecture}, {report.compiler}, {report.scheduler.lower()} scheduler")
        self.layout.label(text=kernels_text(report))
        for kernel in report.kernels:
            if kernel.module in DEFAULT_REGISTERS:
                _draw_kernel(self.layout, kernel, report)


class _KernelsSubpanel(Panel):
    bl_parent_id = WARPATH_RENDER_PT_kernels.__name__
    bl_options = {"DEFAULT_CLOSED"}


class WARPATH_RENDER_PT_other_kernels(_KernelsSubpanel, bpy.types.Panel):
    bl_label = "Set-up and Queue Kernels"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and last_reports[context.scene.name].kernels is not None

    def draw(self, context: Any) -> None:
        report = last_reports[context.scene.name].kernels
        rows = [
            [
                kernel.entry.replace("_", " "),
                *map(figure, (kernel.registers, kernel.stack_bytes)),
                spills(kernel),
                *(figure(each, ".0%") for each in (kernel.occupancy, kernel.share)),
            ]
            for kernel in (report.kernels if report else ())
            if kernel.module not in DEFAULT_REGISTERS
        ]
        table(self.layout, [["Kernel", "Regs", "Frame", "Spills", "Occup.", "Share"], *rows], (5, 2, 2, 2, 2, 2))


class WARPATH_RENDER_PT_kernel_limits(_KernelsSubpanel, bpy.types.Panel):
    bl_label = "Limits"

    def draw(self, context: Any) -> None:
        layout, settings = form(self.layout), context.scene.warpath
        layout.prop(settings, "register_limit", text="All Kernels' Registers")
        draw_limits(layout, context, settings.kernels, kernel_options(context.scene))
        caps = layout.column(align=True)
        caps.prop(settings, "closure_limit")
        caps.prop(settings, "volume_stack_limit")


class WARPATH_RENDER_PT_features(_KernelsSubpanel, bpy.types.Panel):
    bl_label = "Features"

    def draw(self, context: Any) -> None:
        if not (report := last_reports[context.scene.name].kernels):
            paragraph(self.layout, context, "Render or compile to see what this scene switches on")
            return
        rows = [[_title(feature), reason] for feature, reason in report.feature_reasons.items()]
        table(self.layout, [["Compiled in", "Because of"], *rows], (1, 1), align="LEFT")


def _timing_row(timing: Timing) -> list[str]:
    bounds, version = timing.bounds, timing.compiler.removeprefix("NVRTC ")
    setting = f"{'* ' * timing.won}{bounds.registers} / {bounds.block} / {version}"
    return [
        setting + " / inlined" * bool(bounds.inline_helpers),
        spills(timing.figures),
        figure(timing.figures.occupancy, ".0%"),
        figure(1000 * timing.seconds, ".1f", " ms"),
    ]


class WARPATH_RENDER_PT_tuner(_KernelsSubpanel, bpy.types.Panel):
    bl_label = "Tuner"

    def draw(self, context: Any) -> None:
        draw_job_button(self.layout, WARPATH_OT_tune, "TIME")
        if outcome := last_reports[context.scene.name].tuning:
            paragraph(self.layout, context, f"{tuning_summary(outcome)}. Rows are limit / block / NVRTC; * won")
            for kernel, timings in itertools.groupby(outcome.timings, lambda timing: timing.kernel):
                rows = [[_title(kernel), "Spills", "Occup.", "Time"], *map(_timing_row, timings)]
                table(self.layout.box(), rows, (7, 3, 2, 3))
        else:
            paragraph(
                self.layout, context, "Takes a few minutes and a GPU. Renders with the same features reuse the result"
            )


register, unregister = bpy.utils.register_classes_factory(
    (
        WARPATH_RENDER_PT_kernels,
        WARPATH_RENDER_PT_other_kernels,
        WARPATH_RENDER_PT_kernel_limits,
        WARPATH_RENDER_PT_features,
        WARPATH_RENDER_PT_tuner,
    )
)
