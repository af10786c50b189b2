"""Warpath's own panels."""

from typing import Any

import bpy

from ..engine.blender.settings import addon_preferences
from .cycles_panels import can_edit_shared_settings
from .layout import Panel, form
from .preferences import draw_device


class WARPATH_RENDER_PT_engine(Panel, bpy.types.Panel):
    bl_label = "Warpath"

    def draw(self, context: Any) -> None:
        layout = form(self.layout)
        if preferences := addon_preferences():
            draw_device(layout, preferences)
        layout.prop(context.scene.warpath, "scheduler")
        layout.prop(context.scene.warpath, "specialization")
        layout.prop(context.scene.render, "use_persistent_data", text="Persistent Data")
        if not can_edit_shared_settings(context):
            layout.label(text="Enable the Cycles add-on to edit sampling, lights and materials", icon="INFO")


class WARPATH_RENDER_PT_sampling(Panel, bpy.types.Panel):
    """The sampling settings of Cycles that matter to Warpath."""

    bl_label = "Sampling"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return can_edit_shared_settings(context)

    def draw(self, context: Any) -> None:
        layout, shared = form(self.layout), context.scene.cycles
        amount = layout.column(align=True)
        amount.prop(shared, "samples", text="Samples")
        amount.prop(shared, "time_limit")
        seed = layout.row(align=True)
        seed.prop(shared, "seed")
        seed.prop(shared, "use_animated_seed", text="", icon="TIME")
        _draw_subset(layout, shared)
        roulette = layout.column(align=True)
        roulette.prop(shared, "min_light_bounces")
        roulette.prop(shared, "min_transparent_bounces")
        if any(layer.samples for layer in context.scene.view_layers):
            layout.prop(shared, "use_layer_samples")
        adaptive = layout.column(heading="Noise Threshold", align=True)
        _switched(adaptive, shared, "use_adaptive_sampling", "adaptive_threshold")
        least = adaptive.row()
        least.active = shared.use_adaptive_sampling
        least.prop(shared, "adaptive_min_samples", text="Min Samples")
        _switched(layout.column(heading="Denoise"), shared, "use_denoising", "denoising_input_passes")
        viewport = layout.column(align=True)
        viewport.prop(shared, "preview_samples", text="Viewport Samples")
        viewport.prop(context.scene.render, "preview_pixel_size", text="Pixel Size")
        viewport.prop(shared, "use_preview_denoising", text="Denoise Viewport")


def _draw_subset(layout: Any, shared: Any) -> None:
    if not hasattr(shared, "use_sample_subset"):  # before Blender 4.4
        layout.prop(shared, "sample_offset")
        return
    layout.prop(shared, "use_sample_subset", text="Sample Subset")
    if shared.use_sample_subset:
        subset = layout.column(align=True)
        subset.prop(shared, "sample_offset", text="Offset")
        subset.prop(shared, "sample_subset_length", text="Length")


def _switched(layout: Any, owner: Any, switch: str, value: str) -> None:
    row = layout.row()
    row.prop(owner, switch, text="")
    field = row.row()
    field.active = getattr(owner, switch)
    field.prop(owner, value, text="")


register, unregister = bpy.utils.register_classes_factory((WARPATH_RENDER_PT_engine, WARPATH_RENDER_PT_sampling))
