"""Warnings for what Cycles would render and Warpath does not yet."""

from typing import Any

from ...render.monitor import Monitor
from .cycles_settings import SCENE_DEFAULTS, cycles_settings
from .passes import warn_of_passes


def warn_of_settings(scene: Any, view_layer: Any, monitor: Monitor) -> None:
    render, cycles = scene.render, cycles_settings(scene, SCENE_DEFAULTS)
    in_use = {
        "culling": render.use_simplify and (cycles["use_camera_cull"] or cycles["use_distance_cull"]),
        "a texture limit": render.use_simplify and cycles["texture_limit_render"] != "OFF",
    }
    for feature, used in in_use.items():
        if used:
            monitor.warn(f'Scene "{scene.name}": {feature} is not supported yet and is ignored.')
    warn_of_passes(view_layer, monitor)
