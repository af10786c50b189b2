"""Cycles' Sample Subset: some of a frame's samples, to be merged with the others later."""

from dataclasses import replace
from typing import Any

import bpy

from ..render.monitor import Monitor, RenderError
from ..scene.scene import Scene
from .export.settings.render import export_sampling
from .export.util.cycles_settings import cycles_settings

SUBSET_DEFAULTS = {"use_sample_subset": False, "sample_offset": 0, "sample_subset_length": 2048}


def stored_subset(scene: Any) -> range | None:
    cycles = cycles_settings(scene, SUBSET_DEFAULTS)
    first = cycles["sample_offset"]
    return range(first, first + cycles["sample_subset_length"]) if cycles["use_sample_subset"] else None


def most_samples(scene: Any) -> int:
    """Among the view layers that are rendered."""
    layers = [layer for layer in scene.view_layers if layer.use] or scene.view_layers
    return max(export_sampling(scene, layer).samples for layer in layers)


def with_subset(exported: Scene, scene: Any, subset: range | None, monitor: Monitor) -> Scene:
    """A view layer with fewer samples than the others can be left with none."""
    sampling, film = exported.sampling, exported.film
    if subset is None:
        if bpy.app.version < (4, 4) and cycles_settings(scene, SUBSET_DEFAULTS)["sample_offset"]:
            monitor.warn(f'Scene "{scene.name}": Sample Offset is ignored. Sample subsets need Blender 4.4.')
        return exported
    if subset.start >= (most := most_samples(scene)):
        raise RenderError(f"The sample subset begins at {subset.start}, and the samples go from 0 to {most - 1}")
    sampling = replace(sampling, subset=subset)
    if len(sampling.taken) < sampling.samples:
        # Either would leave samples out that the merge counts on.
        for setting, on in {"noise threshold": film.adaptive, "time limit": sampling.time_limit}.items():
            if on:
                monitor.warn(f'Scene "{scene.name}": a sample subset takes all its samples, whatever the {setting}.')
        film, sampling = replace(film, adaptive=None), replace(sampling, time_limit=0)
    return replace(exported, film=film, sampling=sampling)
