"""The scene's camera. Blender has already switched it to the one that a marker binds."""

import math
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ....render.monitor import RenderError
from ....scene.arrays import Floats
from ....scene.camera import Camera, Eye, Projection
from ....scene.settings import Film
from ..util.arrays import affine

_SMALLEST_FSTOP = 1e-5
_NEAREST_FOCUS = 1e-5
_WIDEST_FISHEYE = 2 * math.pi  # the equisolid mapping folds back beyond it
_HALF_SPOT_SENSOR = 16  # millimetres that the half of a spot's cone takes
_HEMISPHERE_LENS = 50.0  # Cycles' choice for a cone of 180 degrees


@dataclass(frozen=True)
class View:
    """What Blender makes of the camera for one of several views."""

    matrix: Any
    shift_x: float
    side: int  # in spherical stereo, -1 for the left eye and 1 for the right; else 0


@dataclass(frozen=True)
class _PlainLens:
    """The camera data of an object that has none. Lengths on the sensor are in millimetres."""

    lens: float = 35.0
    type: str = "PERSP"
    sensor_fit: str = "AUTO"
    sensor_width: float = 36.0
    shift_x: float = 0.0
    shift_y: float = 0.0
    clip_start: float = 1e-5
    clip_end: float = 1e5


def export_camera(scene: Any, film: Film, view: View | None = None, holder: Any = None) -> Camera:
    holder = holder or scene.camera
    if holder is None:
        raise RenderError(f'Scene "{scene.name}" has no camera. Add one, and choose it in the scene properties.')
    data = lens_of(holder)
    if data.type not in ("PERSP", "ORTHO", "PANO"):
        raise RenderError(f'Camera "{holder.name}" is a custom one, and Warpath does not run OSL scripts.')

    view = view or View(holder.matrix_world, data.shift_x, 0)
    aspect = film.width * scene.render.pixel_aspect_x / (film.height * scene.render.pixel_aspect_y)
    sensor, shift = _sensor(data, aspect), (view.shift_x, data.shift_y)
    camera = Camera(
        transform=_unscaled_transform(holder.name, view.matrix),
        window=_window(data, sensor, shift),
        orthographic=data.type == "ORTHO",
        clip_start=data.clip_start,
        clip_end=data.clip_end,
        eye=_eye(data.stereo, view.side) if view.side else None,
    )
    if data.type == "PANO":
        camera = as_panorama(camera, data, sensor, shift)
    return _with_depth_of_field(camera, data) if holder.type == "CAMERA" and data.dof.use_dof else camera


def lens_of(holder: Any) -> Any:
    """The camera's data, or what stands for it where the view is from another kind of object."""
    if holder.type == "CAMERA":
        return holder.data
    if holder.type != "LIGHT":
        return _PlainLens()
    # Other lamps have a cone too, but Blender does not give it out.
    usual = bpy.types.SpotLight.bl_rna.properties["spot_size"].default
    lens = _HALF_SPOT_SENSOR / math.tan(getattr(holder.data, "spot_size", usual) / 2)
    return _PlainLens(lens if lens > 0 else _HEMISPHERE_LENS)


def _unscaled_transform(name: str, matrix: Any) -> Floats:
    """Each axis keeps its direction, so a mirrored camera mirrors the picture."""
    transform = affine(matrix)
    lengths = np.linalg.norm(transform[:, :3].astype(np.float64), axis=0)
    if not (np.isfinite(transform).all() and lengths.all()):
        raise RenderError(f'Camera "{name}" has a scale of zero or a transform that is not finite.')
    transform[:, :3] /= lengths
    return transform


def _fitted_side(data: Any) -> float:
    return float(data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width)


def _sensor(data: Any, aspect: float) -> tuple[float, float]:
    """The frame's width and height in millimetres."""
    side = _fitted_side(data)
    spans_width = aspect > 1 if data.sensor_fit == "AUTO" else data.sensor_fit == "HORIZONTAL"
    return (side, side / aspect) if spans_width else (side * aspect, side)


def _window(data: Any, sensor: tuple[float, float], shift: tuple[float, float]) -> tuple[float, float, float, float]:
    side = _fitted_side(data)
    scale = data.ortho_scale / side if data.type == "ORTHO" else 1 / data.lens
    (x, y), (right, top) = (each * side * scale for each in shift), (each / 2 * scale for each in sensor)
    return x - right, y - top, x + right, y + top


def _eye(stereo: Any, side: int) -> Eye:
    eye = Eye(
        offset=side * stereo.interocular_distance / 2,
        convergence=math.inf if stereo.convergence_mode == "PARALLEL" else stereo.convergence_distance,
    )
    merges = stereo.use_pole_merge and stereo.pole_merge_angle_to > 0
    return replace(eye, pole_merge=(stereo.pole_merge_angle_from, stereo.pole_merge_angle_to)) if merges else eye


def _with_depth_of_field(camera: Camera, data: Any) -> Camera:
    dof = data.dof
    focal_length = 1.0 if camera.orthographic else data.lens / 1000  # metres
    return replace(
        camera,
        aperture_radius=focal_length / (2 * max(dof.aperture_fstop, _SMALLEST_FSTOP)),
        focus_distance=max(_focus_distance(camera, dof), _NEAREST_FOCUS),
        aperture_blades=dof.aperture_blades,
        aperture_rotation=dof.aperture_rotation,
        aperture_ratio=dof.aperture_ratio,
    )


def _focus_distance(camera: Camera, dof: Any) -> float:
    target = dof.focus_object
    if target is None:
        return float(dof.focus_distance)
    matrix = target.matrix_world
    if target.pose and dof.focus_subtarget in target.pose.bones:
        matrix = matrix @ target.pose.bones[dof.focus_subtarget].matrix
    return abs(float(camera.transform[:, 2] @ (affine(matrix)[:, 3] - camera.transform[:, 3])))


def as_panorama(camera: Camera, data: Any, sensor: tuple[float, float], shift: tuple[float, float]) -> Camera:
    """`sensor` is the frame's size in millimetres."""
    projection, view = Projection[data.panorama_type], data.fisheye_fov
    if projection is Projection.FISHEYE_EQUISOLID and view > _WIDEST_FISHEYE:
        view = 4 * math.asin(max(math.sin(view / 4), 0))
    left, bottom, right, top = _panorama_window(projection, data, *sensor)
    x, y = shift[0] * (right - left), shift[1] * (top - bottom)
    return replace(
        camera,
        projection=projection,
        window=(left + x, bottom + y, right + x, top + y),
        fisheye_view=view,
        fisheye_polynomial=tuple(getattr(data, f"fisheye_polynomial_k{power}") for power in range(5)),
        panorama_shift=shift,
    )


def _panorama_window(
    projection: Projection, data: Any, width: float, height: float
) -> tuple[float, float, float, float]:
    match projection:
        case Projection.EQUIRECTANGULAR:
            return data.longitude_min, data.latitude_min, data.longitude_max, data.latitude_max
        case Projection.CENTRAL_CYLINDRICAL:
            radius = data.central_cylindrical_radius
            bottom, top = data.central_cylindrical_range_v_min / radius, data.central_cylindrical_range_v_max / radius
            return data.central_cylindrical_range_u_min, bottom, data.central_cylindrical_range_u_max, top
        case Projection.EQUIANGULAR_CUBEMAP_FACE:
            width = height = math.pi / 2
        case Projection.MIRRORBALL:
            width = height = 2
        case Projection.FISHEYE_EQUIDISTANT:
            width = height = data.fisheye_fov
        case Projection.FISHEYE_EQUISOLID:
            width, height = width / (2 * data.fisheye_lens), height / (2 * data.fisheye_lens)
    return -width / 2, -height / 2, width / 2, height / 2
