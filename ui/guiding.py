"""The contents of Cycles' Path Guiding panel, without its note on Cycles' tiles."""

from typing import Any

from .layout import form


def draw_guiding(panel: Any, context: Any) -> None:
    layout, settings = form(panel.layout), context.scene.cycles
    layout.active = settings.use_guiding
    layout.prop(settings, "guiding_training_samples")
    layout.prop(settings, "use_surface_guiding", text="Surface")
