"""Adaptive subdivision, by the one level that meets the dicing rate everywhere in view."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ..util.arrays import affine, read_array
from ..util.cycles_settings import cycles_settings

DICING_DEFAULTS = {"dicing_rate": 1.0, "max_subdivisions": 12, "dicing_camera": None, "offscreen_dicing_scale": 4.0}
MAX_FACES = 1 << 21  # of one mesh: about 400 MiB on the device
_TRIAL_FACES = 1 << 12  # on which edges are measured


def adaptive_modifier(source: Any, scene: Any) -> Any | None:
    last = source.modifiers[-1] if source.type == "MESH" and source.modifiers else None
    if last is None or last.type != "SUBSURF" or not last.show_render:
        return None
    if hasattr(last, "use_adaptive_subdivision"):  # from Blender 5.0
        return last if last.use_adaptive_subdivision else None
    experimental = cycles_settings(scene, {"feature_set": "SUPPORTED"})["feature_set"] == "EXPERIMENTAL"
    wanted = cycles_settings(source, {"use_adaptive_subdivision": False})["use_adaptive_subdivision"]
    return last if experimental and wanted else None


@contextmanager
def diced(source: Any, modifier: Any, depsgraph: Any, monitor: Monitor) -> Iterator[Any]:
    """The object's mesh at a finer level. Only the depsgraph's copy of the modifier is touched."""
    field = "render_levels" if depsgraph.mode == "RENDER" else "levels"
    scene, stored = depsgraph.scene_eval, getattr(modifier, field)
    settings = cycles_settings(scene, DICING_DEFAULTS)

    def subdivided(level: int) -> Any:
        setattr(modifier, field, level)
        return source.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)

    try:
        quads = len(subdivided(1).polygons)
        trial, affordable = (1 + int(math.log(max(faces / quads, 1), 4)) for faces in (_TRIAL_FACES, MAX_FACES))
        steps = math.log2(max(_longest_edge(source, subdivided(trial), modifier, scene, settings), 1e-9))
        wanted = max(min(trial + math.ceil(steps), settings["max_subdivisions"]), 1)
        level = min(wanted, affordable)
        if level < wanted:
            monitor.warn(
                f'Object "{source.name}": adaptive subdivision stops at level {level}, not {wanted}, to save memory.'
            )
        yield subdivided(level)
    finally:
        setattr(modifier, field, stored)
        source.to_mesh_clear()


def _longest_edge(source: Any, data: Any, modifier: Any, scene: Any, settings: dict[str, Any]) -> float:
    """In units of the length that the settings ask for."""
    positions = read_array(data.attributes["position"].data, "vector", np.float32, 3)
    ends = positions[read_array(data.attributes[".edge_verts"].data, "value", np.int32, 2)]
    if getattr(modifier, "adaptive_space", "PIXEL") == "OBJECT":
        allowed = np.full(len(ends), modifier.adaptive_object_edge_length * settings["dicing_rate"])
    else:
        to_world = affine(source.matrix_world)
        ends = ends @ to_world[:, :3].T + to_world[:, 3]
        pixels = getattr(modifier, "adaptive_pixel_size", None)
        pixels = pixels or cycles_settings(source, {"dicing_rate": 1.0})["dicing_rate"]
        allowed = max(pixels * settings["dicing_rate"], 0.1) * _pixel_widths(ends.mean(1), scene, settings)
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / allowed
    return float(lengths[np.isfinite(lengths)].max(initial=0))


def _pixel_widths(points: Floats, scene: Any, settings: dict[str, Any]) -> Floats:
    """In the world, at each point. They grow with the distance from the view."""
    camera, render = settings["dicing_camera"] or scene.camera, scene.render
    columns = render.resolution_x * render.resolution_percentage / 100
    to_camera = affine(camera.matrix_world.normalized().inverted_safe())
    seen = points @ to_camera[:, :3].T + to_camera[:, 3]
    distances = np.linalg.norm(seen, axis=1)
    if camera.type != "CAMERA" or camera.data.type not in ("PERSP", "ORTHO"):
        return np.asarray(distances * math.tau / columns)
    frame = np.array(camera.data.view_frame(scene=scene))
    perspective = camera.data.type == "PERSP"
    window = frame[:, :2] / -frame[:, 2:] if perspective else frame[:, :2]
    width, reach = np.ptp(window[:, 0]) / columns, np.maximum(-seen[:, 2:], 0) if perspective else 1
    nearest = seen[:, :2].clip(window.min(0) * reach, window.max(0) * reach)
    outside = np.hypot(np.linalg.norm(seen[:, :2] - nearest, axis=1), np.maximum(seen[:, 2], 0))
    coarsening = outside * (settings["offscreen_dicing_scale"] - 1)
    return np.asarray(width * (distances + coarsening if perspective else 1 + coarsening / np.abs(window).max()))
