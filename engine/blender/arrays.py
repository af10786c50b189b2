"""Renders a scene to arrays, for scripts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..scene.cryptomatte import named_ids
from .framing import rendered_views
from .last_reports import last_reports
from .render_engine import ENGINE_ID
from .request import RenderRequest, requesting

_SETTINGS = {"engine": ENGINE_ID, "use_compositing": False, "use_sequencer": False, "use_freestyle": False}


_reported: set[str] = set()  # by any call


class Passes(dict[str, Any]):
    """The passes of one render by their names, with what else it found."""

    cryptomatte: dict[str, dict[str, float]]  # for each kind of matte, the id of each name
    warnings: list[str]
    report: dict[str, Any]


@contextmanager
def _changed(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Setting the engine frees Persistent Data even if it stays the same, so what is right already is left alone."""
    before = getattr(owner, name)
    if before != value:
        setattr(owner, name, value)
    try:
        yield
    finally:
        if before != value:
            setattr(owner, name, before)


def render_passes(scene: Any, layer_name: str | None, view_name: str | None) -> Passes:
    """Each is (height, width, channels), bottom row first."""
    layers = [layer for layer in scene.view_layers if layer.use] or scene.view_layers
    layer_name = layer_name or layers[0].name
    if layer_name not in scene.view_layers:
        raise ValueError(f'Scene "{scene.name}" has no view layer "{layer_name}"')
    views = [view.name for view in rendered_views(scene)] or [""]
    if view_name is not None and view_name not in views:
        raise ValueError(f'Scene "{scene.name}" renders no view "{view_name}"')

    passes = Passes()
    request = RenderRequest(only_view=view_name or views[0], receiver=passes.update, reported=_reported)
    with ExitStack() as stack:
        for name, value in _SETTINGS.items():
            stack.enter_context(_changed(scene.render, name, value))
        for layer in scene.view_layers:
            stack.enter_context(_changed(layer, "use", layer.name == layer_name))
        stack.enter_context(requesting(scene.name, request))
        bpy.ops.render.render(scene=scene.name, layer=layer_name)
    if not passes:
        raise RuntimeError("Warpath: the render was cancelled")
    reports = last_reports[scene.name]
    passes.warnings, passes.report = list(reports.warnings), reports.as_json()
    passes.cryptomatte = {name.removeprefix(f"{layer_name}."): ids for name, ids in named_ids(request.metadata).items()}
    return passes
