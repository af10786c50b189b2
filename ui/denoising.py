"""The contents of the two Denoise panels. Cycles' own hide and grey out settings by its denoisers and its devices."""

from typing import Any

from .layout import form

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
