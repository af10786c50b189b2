"""What the kernels need to know of the camera, to tell how long a diced edge should be."""

import math

import numpy as np
from numpy.typing import NDArray

from ...scene.camera import Camera, Projection
from ...scene.scene import Scene
from ..geometry.buffers import as_transforms
from ..structs.subdivision import DICING_VIEW

FINEST_RATE = 0.1  # pixels


def dicing_view(scene: Scene, index: int) -> NDArray[np.void]:
    """For one of the scene's meshes."""
    dicing, adaptive = scene.dicing, scene.meshes[index].adaptive
    assert dicing and adaptive
    length = adaptive.edge_length * dicing.rate
    view = DICING_VIEW(to_camera=as_transforms(np.eye(3, 4)), segment_length=length, most_segments=2**dicing.max_level)
    if not adaptive.in_pixels:
        return view
    camera = dicing.camera or scene.camera
    size = dicing.size if dicing.camera or scene.bake else (scene.film.width, scene.film.height)
    placement = dicing.transforms[index].astype(np.float64)
    placement[:, 3] -= camera.transform[:, 3]
    with np.errstate(all="ignore"):
        view["to_camera"] = as_transforms(np.linalg.pinv(camera.transform[:, :3].astype(np.float64)) @ placement)
    view["window"], view["perspective"] = camera.window, not camera.orthographic
    view["segment_length"] = max(length, FINEST_RATE) * _pixel_size(camera, *size)
    if camera.projection is Projection.FLAT:
        reach = math.hypot(*camera.window[2:]) / math.sqrt(2) if camera.orthographic else 1
        view["offscreen_growth"] = (dicing.offscreen_scale - 1) / max(reach, 1e-20)
    return view


def _pixel_size(camera: Camera, width: int, height: int) -> float:
    """In the middle of the frame: a length if the camera is orthographic, and else an angle."""
    left, bottom, right, top = camera.window
    across, up = abs(right - left) / width, abs(top - bottom) / height
    if camera.orthographic:
        return min(across, up)
    if camera.projection is Projection.FLAT:
        ahead = np.array([(left + right) / 2, (bottom + top) / 2, 1])
        step = (across, 0, 0) if across < up * (1 - 1e-6) else (0, up, 0)
        return float(np.linalg.norm(np.cross(ahead, step)) / (ahead @ ahead))
    angle_of_unit = {
        Projection.MIRRORBALL: 2.0,
        Projection.FISHEYE_EQUISOLID: 2.0,
        Projection.FISHEYE_LENS_POLYNOMIAL: abs(camera.fisheye_polynomial[1]),
    }
    return angle_of_unit.get(camera.projection, 1.0) * (across + up) / 2
