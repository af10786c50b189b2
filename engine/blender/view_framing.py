"""What a 3D view looks at, and which part of its region shows that."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..render.viewport.progressive import View
from ..scene.camera import Camera
from ..scene.settings import Film, Region
from .export.settings.camera import export_camera
from .export.util.arrays import affine

Box = NDArray[np.float64]  # [[left, bottom], [right, top]]
_WHOLE = np.array([[0.0, 0.0], [1.0, 1.0]])


@dataclass(frozen=True, eq=False)
class Framing:
    """A 3D view's camera, and the part of its region that shows the picture."""

    view: View
    place: Region  # in the pixels of the 3D view's region


def frame_view(context: Any, depsgraph: Any, pixel_size: int) -> Framing | None:
    """None if all that is to be rendered is out of sight."""
    space, region_3d, scene = context.space_data, context.region_data, depsgraph.scene_eval
    size = np.array([context.region.width, context.region.height])
    window = _window(np.array(region_3d.window_matrix, np.float64), region_3d.is_perspective)
    holder = space.camera if space.use_local_camera else scene.camera
    if not (region_3d.view_perspective == "CAMERA" and holder and holder.type == "CAMERA"):
        border = _border(space, "render_border") if space.use_render_border else _WHOLE
        return _framing(_free_camera(space, region_3d, window), _WHOLE, border, size, pixel_size)

    render, holder = scene.render, holder.evaluated_get(depsgraph)
    stage = _Stage(scene.name, holder, render)
    camera = export_camera(stage, Film(render.resolution_x, render.resolution_y))
    if not (render.use_border or holder.data.type == "PANO"):
        return _framing(replace(camera, window=_flat(window)), _WHOLE, _WHOLE, size, pixel_size)
    corners = np.array(holder.data.view_frame(scene=scene))
    corners = corners[:, :2] if camera.orthographic else corners[:, :2] / -corners[:, 2:]
    frame = (np.array([corners.min(0), corners.max(0)]) - window[0]) / (window[1] - window[0])
    return _framing(camera, frame, _border(render, "border") if render.use_border else _WHOLE, size, pixel_size)


@dataclass(frozen=True)
class _Stage:
    """A scene, as far as the export of its camera needs one."""

    name: str
    camera: Any
    render: Any


def _framing(camera: Camera, frame: Box, border: Box, size: NDArray[Any], pixel_size: int) -> Framing | None:
    """`frame` is the camera's, in shares of the region, and `border` is in shares of the frame."""
    origin, extent = frame[0] * size, (frame[1] - frame[0]) * size
    shown = np.rint(origin + border * extent).clip(0, size)
    if (shown[1] <= shown[0]).any():
        return None
    film = np.maximum(np.rint(extent / pixel_size), 1)
    rendered = np.rint((shown - origin) / extent * film).clip(0, film)
    if (rendered[1] <= rendered[0]).any():
        return None
    return Framing(View(camera, int(film[0]), int(film[1]), _region(rendered)), _region(shown))


def _free_camera(space: Any, region_3d: Any, window: Box) -> Camera:
    transform, flat = affine(region_3d.view_matrix.inverted_safe()), not region_3d.is_perspective
    # An orthographic view reaches as far behind its position as ahead.
    start, end = (-space.clip_end / 2, space.clip_end / 2) if flat else (space.clip_start, space.clip_end)
    return Camera(transform, _flat(window), orthographic=flat, clip_start=start, clip_end=end)


def _window(projection: NDArray[np.float64], perspective: bool) -> Box:
    """What the projection takes to the edges of the region."""
    offset = projection[:2, 2] if perspective else -projection[:2, 3]
    return np.asarray((np.array([[-1], [1]]) + offset) / projection.diagonal()[:2])


def _border(owner: Any, name: str) -> Box:
    return np.array([[getattr(owner, f"{name}_{end}_{axis}") for axis in "xy"] for end in ("min", "max")])


def _flat(box: Box) -> tuple[float, float, float, float]:
    left, bottom, right, top = box.ravel().tolist()
    return left, bottom, right, top


def _region(box: Box) -> Region:
    left, bottom, right, top = map(int, box.ravel())
    return Region(left, bottom, right - left, top - bottom)
