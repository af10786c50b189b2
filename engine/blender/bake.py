"""Bakes one object into one target. Blender finds the points, also from the selected objects to the active one, and
afterwards converts the normals and fills the margin."""

from dataclasses import replace
from functools import partial
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..device.other_gpus import other_gpus
from ..device.select import open_device
from ..render.film.bake_types import BakeType
from ..render.film.light_maps import denoised_light
from ..render.final.session import sample_frame
from ..render.monitor import Monitor
from ..scene.arrays import Floats
from ..scene.bake import Bake, BakeFilter
from .bake_call import KeptScene, kept_scene
from .export.bake import export_bake
from .export.settings.render import export_denoising
from .settings import device_choice, gpus_wanted, obey_thread_count, render_options

ROW_OF_CORNERS = 1024  # a colour attribute comes as one row, which may be longer than a film can be


def bake(engine: Any, depsgraph: Any, baked: Any, kind: BakeType, size: tuple[int, int], monitor: Monitor) -> None:
    name, scene = f"bake {next(engine.bake_targets)}", depsgraph.scene
    obey_thread_count(scene)
    result = engine.begin_result(0, 0, *size, layer=name)
    try:
        passes = result.layers[0].passes
        points = _points(passes, size, kind, scene.render.bake.view_from == "ACTIVE_CAMERA")
        with kept_scene(depsgraph, baked, kind) as kept:
            if points.triangles.max() >= 0:
                image = _sampled(depsgraph, baked, kind, points, kept, monitor).reshape(-1, 4)[: size[0] * size[1]]
                monitor.raise_if_cancelled()
                passes["Combined"].rect.foreach_set(image[:, : passes["Combined"].channels].ravel())
    except BaseException:
        engine.end_result(result, cancel=True)
        raise
    engine.end_result(result)


def bake_type(name: str, pass_filter: int) -> BakeType:
    bits = bpy.types.BakeSettings.bl_rna.properties["pass_filter"].enum_items
    return BakeType(name, BakeFilter(sum(each for each in BakeFilter if pass_filter & bits[each.name].value)))


def _points(passes: Any, size: tuple[int, int], kind: BakeType, from_camera: bool) -> Bake:
    of_corners, (width, height) = "BakeSeed" in passes, size

    def read(name: str) -> NDArray[np.int32]:
        words = np.empty((width * height, passes[name].channels), np.int32)
        passes[name].rect.foreach_get(words.view(np.float32).ravel())
        if not of_corners:
            return words.reshape(height, width, -1)
        row = min(len(words), ROW_OF_CORNERS)
        return np.pad(words, [(0, -len(words) % row), (0, 0)], constant_values=-1).reshape(-1, row, words.shape[1])

    points, slopes = read("BakePrimitive"), read("BakeDifferential").view(np.float32)
    return Bake(
        triangles=points[..., 2],
        weights=points.view(np.float32)[..., :2],
        slopes=slopes.reshape(*slopes.shape[:2], 2, 2),
        triangle_count=0,
        output=kind.output,
        kept=kind.kept,
        from_camera=from_camera,
        seeds=read("BakeSeed")[..., 0] if of_corners else None,
    )


def _sampled(depsgraph: Any, baked: Any, kind: BakeType, points: Bake, kept: KeptScene, monitor: Monitor) -> Floats:
    (libraries, data), options = kept, render_options(depsgraph.scene)
    is_image = points.seeds is None
    wanted = is_image and depsgraph.scene.warpath.denoise_light_maps and kind.is_light_map
    denoising = export_denoising(depsgraph.scene_eval, depsgraph.view_layer_eval) if wanted else None
    film = partial(kind.film, shape=points.triangles.shape, is_image=is_image, of_light_map=denoising)
    scene = export_bake(depsgraph, baked, points, film, libraries, monitor)
    scene = replace(scene, light_paths=kind.light_paths(scene.light_paths))
    with data.device(open_device, device_choice()) as device, other_gpus(device, gpus_wanted()) as others:
        if device.note:
            monitor.inform(device.note)
        frame = sample_frame(scene, device, monitor, options, others)
        with frame.pictures(monitor) as (_, finished):
            if not denoising:
                return kind.image(finished)
            denoiser, covered = frame.loaded_scene.denoiser, points.triangles >= 0
            return kind.image(finished, partial(denoised_light, denoiser, denoising, finished, covered, monitor))
