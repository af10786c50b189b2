"""The Simplify panel's camera and distance culling."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from ....scene.arrays import Bools, Floats
from ....scene.camera import Camera, Projection
from ....scene.scene import Scene
from ..util.cycles_settings import CULLING_DEFAULTS, SCENE_DEFAULTS, cycles_settings
from .walk import DepsgraphInstances, Prototype


def culled(scene: Scene, walked: DepsgraphInstances, depsgraph: Any) -> Scene:
    """An object that asks for both kinds of culling goes only if both would take it. The viewport culls nothing."""
    render, camera = depsgraph.scene_eval.render, scene.camera
    cycles = cycles_settings(depsgraph.scene_eval, SCENE_DEFAULTS)
    kinds = np.array([cycles["use_camera_cull"], cycles["use_distance_cull"] and cycles["distance_cull_margin"] > 0])
    flat = camera.projection is Projection.FLAT and not render.use_multiview
    if not (depsgraph.mode == "RENDER" and render.use_simplify and flat and kinds.any() and walked.prototypes):
        return scene
    asked = kinds & np.array([_switches(prototype) for prototype in walked.prototypes])
    boxes = np.zeros((len(asked), 8, 3), np.float32)
    for index in np.flatnonzero(asked.any(1)):
        boxes[index] = _box(walked.prototypes[index], scene)

    prototypes = walked.meshes.prototypes
    rows = np.flatnonzero(asked.any(1)[prototypes])
    transforms = scene.instances.transforms[rows]
    with np.errstate(all="ignore"):
        corners = boxes[prototypes[rows]] @ transforms[:, :, :3].transpose(0, 2, 1) + transforms[:, None, :, 3]
        corners -= camera.transform[:, 3]
        distances = np.linalg.norm(np.clip(0, corners.min(1), corners.max(1)), axis=1)
        unseen = _out_of_view(corners, camera, cycles["camera_cull_margin"])
    taken = np.column_stack([unseen, distances > cycles["distance_cull_margin"]])
    visibility = scene.instances.visibility.copy()
    visibility[rows[(taken | ~asked[prototypes[rows]]).all(1)]] = 0
    return replace(scene, instances=replace(scene.instances, visibility=visibility))


def _switches(prototype: Prototype) -> tuple[bool, bool]:
    settings = cycles_settings(prototype.source, CULLING_DEFAULTS)
    return settings["use_camera_cull"], settings["use_distance_cull"]


def _box(prototype: Prototype, scene: Scene) -> Floats:
    """Its corners. What nodes have made has no object of its own to ask."""
    if prototype.mesh is None or prototype.is_own_data:
        return np.array(prototype.source.bound_box, np.float32)
    positions = scene.meshes[prototype.mesh].positions
    ends = [(column.min(), column.max()) if len(column) else (0, 0) for column in positions.T]
    return np.array(list(itertools.product(*ends)), np.float32)


def _out_of_view(corners: Floats, camera: Camera, margin: float) -> Bools:
    """`corners` is (boxes, 8, 3), from the camera's position. As in Cycles, one behind it is mirrored."""
    local = corners @ np.linalg.inv(camera.transform[:, :3]).T
    depth, low, high = -local[..., 2:], np.array(camera.window[:2]), np.array(camera.window[2:])
    places = (local[..., :2] / (1 if camera.orthographic else depth) - low) / (high - low)
    ahead = depth if camera.orthographic else (depth - camera.clip_start) * camera.clip_end
    ahead = ahead / max(camera.clip_end - camera.clip_start, 1e-6)
    places = np.where(ahead < 0, 1 - places, places)
    beside = (places.min(1) >= 1 + margin) | (places.max(1) <= -margin)
    return np.asarray((ahead < -margin).all((1, 2)) | beside.any(1))
