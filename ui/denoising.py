"""The Denoise panels. Cycles' own contents hide and grey out settings by its denoisers and its devices."""

from typing import Any

import bpy

from .layout import Panel, form, paragraph

_FILTER_SETTINGS = {"input_passes": "Passes", "prefilter": "Prefilter", "quality": "Quality"}


def draw_render_denoising(panel: Any, context: Any) -> None:
    scene = context.scene
    _draw(panel.layout, scene.cycles, "", scene.warpath)


def draw_viewport_denoising(panel: Any, context: Any) -> None:
    scene = context.scene
    _draw(panel.layout, scene.cycles, "preview_", scene.cycles)


def _draw(layout: Any, cycles: Any, prefix: str, owner_of_use_gpu: Any) -> None:
    column = form(layout).column()
    column.active = getattr(cycles, f"use_{prefix}denoising")
    for name, text in _FILTER_SETTINGS.items():
        column.prop(cycles, f"{prefix}denoising_{name}", text=text)
    column.prop(owner_of_use_gpu, f"{prefix}denoising_use_gpu", text="Use GPU")


class WARPATH_RENDER_PT_bake_denoise(Panel, bpy.types.Panel):
    bl_label = "Denoise Light Maps"
    bl_parent_id = "WARPATH_RENDER_PT_bake"

    @classmethod
    def poll(cls, context: Any) -> bool:
        scene = context.scene
        is_light_map = (
            super().poll(context)
            and hasattr(scene, "cycles")
            and scene.cycles.bake_type in ("AO", "DIFFUSE", "GLOSSY", "TRANSMISSION")
        )
        return bool(is_light_map and scene.render.bake.target == "IMAGE_TEXTURES")

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.warpath, "denoise_light_maps", text="")

    def draw(self, context: Any) -> None:
        scene = context.scene
        if scene.warpath.denoise_light_maps and not (
            scene.cycles.use_denoising and context.view_layer.cycles.use_denoising
        ):
            paragraph(self.layout, context, "Denoising is off under Sampling > Render, or for the view layer")
