"""The camera and its shutter, as the kernels read them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.camera import Camera, Eye, Projection
from ...scene.scene import Scene
from ...scene.shutter import Shutter
from ..geometry.affine import invert
from ..geometry.buffers import as_transforms
from ..geometry.poses import pose_records
from ..monitor import RenderError
from ..structs.film import CAMERA, SHUTTER, SHUTTER_TABLE_STEPS

# Shaders see a panorama's space with the axes of an environment texture. Z is flipped as for any camera.
_PANORAMA_AXES = np.array([[0, -1, 0], [0, 0, -1], [-1, 0, 0]], np.float32)
_MIRRORBALL_AXES = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)


def camera_record(camera: Camera) -> NDArray[np.void]:
    if not (
        np.isfinite(camera.transform).all()
        and np.isfinite(camera.window).all()
        and np.linalg.det(camera.transform[:, :3])
    ):
        raise RenderError("The camera's transform or lens is degenerate")
    transform, eye = camera.transform.copy(), camera.eye or Eye(0)
    if camera.projection is Projection.FLAT:
        pole = transform[2, :3] * np.sign(np.linalg.det(transform[:, :3]))  # the world's
    else:
        pole = np.array([0, 0, 1])
        axes = _MIRRORBALL_AXES if camera.projection is Projection.MIRRORBALL else _PANORAMA_AXES
        transform[:, :3] = transform[:, :3] @ axes
    return CAMERA(
        to_world=as_transforms(transform),
        to_camera=as_transforms(invert(transform[None])),
        window=camera.window,
        orthographic=camera.orthographic,
        clip_start=camera.clip_start,
        clip_length=max(camera.clip_end - camera.clip_start, 0),
        focus_distance=max(camera.focus_distance, 1e-5),
        aperture=(camera.aperture_radius / camera.aperture_ratio, camera.aperture_radius),
        blades=camera.aperture_blades if camera.aperture_blades >= 3 else 0,
        blade_rotation=camera.aperture_rotation % (2 * np.pi) - 2 * np.pi,
        projection=camera.projection,
        widest_angle=camera.fisheye_view / 2,
        shift=camera.panorama_shift,
        polynomial=camera.fisheye_polynomial,
        eye_offset=eye.offset,
        inverse_convergence=1 / max(eye.convergence, 1e-5),
        pole=pole,
        pole_merge=eye.pole_merge,
    )


def camera_and_shutter(device: Device, scene: Scene) -> dict[str, NDArray[np.void]]:
    """Those two fields of the globals. The camera is that of mid-shutter."""
    camera, shutter = scene.camera, scene.shutter
    if shutter is None:
        return {"camera": camera_record(camera)}
    track, (opening, zoom, closing) = shutter.camera_track, shutter.camera_zooms
    middle = track[len(track) // 2]
    left, bottom, right, top = (side * zoom for side in camera.window)
    record = camera_record(
        replace(camera, transform=_after(middle, camera.transform), window=(left, bottom, right, top))
    )
    to_world = np.stack([record["to_world"][row][0] for row in "xyz"])
    poses = pose_records(_after(track, _after(invert(middle[None])[0], to_world))[None])
    return {
        "camera": record,
        "shutter": SHUTTER(
            times=device.upload(_times(shutter), Category.TABLES, "shutter").address,
            row_delay=(shutter.row_exposure - 1) / scene.film.height,
            camera_poses=device.upload(poses, Category.TABLES, "shutter").address,
            camera_pose_count=len(poses),
            zooms=(opening / zoom, closing / zoom),
        ),
    }


def _after(second: NDArray[Any], first: NDArray[Any]) -> Floats:
    return np.asarray(second @ np.vstack([first, (0, 0, 0, 1)]), np.float32)


def _times(shutter: Shutter) -> Floats:
    """For the bottom row, which a rolling shutter exposes last."""
    openness = shutter.openness.astype(np.float64).clip(1e-9)
    light = np.concatenate([[0], np.cumsum(openness[1:] + openness[:-1])])
    shares = np.linspace(0, 1, SHUTTER_TABLE_STEPS + 1).clip(1e-6, 1 - 1e-6)  # so as to skip ends that are shut
    times = np.interp(shares * light[-1], light, np.linspace(0, 1, len(light)))
    return np.asarray(1 - (1 - times) * shutter.row_exposure, np.float32)
