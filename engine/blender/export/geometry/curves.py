"""Curves objects and point clouds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....scene.arrays import Floats, Ints
from ....scene.geometry import Attribute, AttributeKey, AttributeKind, Curves, Domain, Mesh, Shape
from ..util.arrays import read_array
from ..util.cycles_settings import cycles_settings
from ..util.hashing import index_randoms
from .attributes import layer_values

CURVE_DEFAULTS = {"shape": "RIBBONS", "subdivisions": 2}
_SHAPES = {"RIBBONS": Shape.RIBBON, "THICK": Shape.ROUND, "THICK_LINEAR": Shape.LINEAR}
_POLY_CURVE, _Z_UP, _FREE = 1, 1, 2
_CURVE_RADIUS, _POINT_RADIUS = 0.005, 0.01  # where there is no such attribute


@dataclass(frozen=True)
class HairStyle:
    """The scene's shape and subdivision of curves."""

    shape: Shape
    subdivisions: int

    @staticmethod
    def of(scene: Any) -> "HairStyle":
        settings = cycles_settings(scene, CURVE_DEFAULTS, "cycles_curves")
        return HairStyle(_SHAPES[settings["shape"]], settings["subdivisions"])


@dataclass(frozen=True, eq=False)
class Polylines:
    """The control points of curves, as Blender gives them."""

    positions: Floats
    starts: Ints  # each curve's first point, and then the number of points

    def point_curves(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    def measure(self) -> tuple[Floats, Floats]:
        """The share of its curve that lies before each point, and the length of each curve."""
        curves = self.point_curves()
        with np.errstate(all="ignore"):
            steps = np.linalg.norm(np.diff(self.positions.astype(np.float64), axis=0, prepend=0), axis=1)
        steps[self.starts[curves] == np.arange(len(curves))] = 0
        steps[~(steps < np.finfo(np.float32).max ** 0.25)] = 0  # a wild point must not spoil the running sum
        lengths, travelled = np.bincount(curves, steps, len(self.starts) - 1), np.cumsum(steps)
        shares = (travelled - travelled[self.starts[curves]]) / np.maximum(lengths[curves], 1e-30)
        return shares.clip(0, 1).astype(np.float32), lengths.astype(np.float32)

    def mesh(self, name: str, radii: Floats, materials: Ints, style: HairStyle, keys: Iterable[AttributeKey]) -> Mesh:
        """With those of the attributes that follow from the shape of the curves."""
        curves = self.point_curves()
        points = np.flatnonzero(curves[:-1] == curves[1:]).astype(np.int32)
        attributes = {}
        for key in keys:
            match key.kind:
                case AttributeKind.RADIUS:
                    attributes[key] = Attribute(Domain.POINT, radii[:, None])
                case AttributeKind.CURVE_INTERCEPT:
                    attributes[key] = Attribute(Domain.POINT, self.measure()[0][:, None])
                case AttributeKind.CURVE_LENGTH:
                    attributes[key] = Attribute(Domain.FACE, self.measure()[1][:, None])
                case AttributeKind.CURVE_RANDOM:
                    attributes[key] = Attribute(Domain.FACE, index_randoms(np.arange(len(materials)))[:, None])
        segments = Curves(style.shape, radii, points, curves[points], style.subdivisions)
        return _curve_mesh(name, self.positions, materials, segments, attributes)


def export_curves(name: str, data: Any, material: int, style: HairStyle, keys: list[AttributeKey]) -> Mesh:
    curves = Polylines(_positions(data), read_array(data.curve_offset_data, "value", np.int32))
    types = data.attributes.get("curve_type")
    if types is not None and types.data[0].value == _POLY_CURVE:
        style = replace(style, shape=Shape.LINEAR)  # Cycles goes by the first curve
    radii = _named(data, "radius") or Attribute(Domain.FACE, np.full((len(data.curves), 1), _CURVE_RADIUS, np.float32))
    point_radii = radii.values[:, 0] if radii.domain == Domain.POINT else radii.values[curves.point_curves(), 0]
    mesh = curves.mesh(name, point_radii, np.full(len(data.curves), material, np.int32), style, keys)
    attributes = dict(mesh.attributes)
    for key in keys:
        if key == AttributeKey(AttributeKind.UV):
            pairs = (each.name for each in data.attributes if (each.data_type, each.domain) == ("FLOAT2", "CURVE"))
            found = _named(data, next(pairs, ""))
        elif key.kind == AttributeKind.CURVE_NORMAL:
            found = Attribute(Domain.POINT, _normals(data, curves))
        else:
            found = _by_name(data, key)
        if found:
            attributes[key] = found
    return replace(mesh, attributes=attributes)


def _normals(data: Any, curves: Polylines) -> Floats:
    """Blender's own are not safe to read: it frees them first."""
    owners = curves.point_curves()
    steps = _unit(np.diff(curves.positions, axis=0)) * (owners[:-1] == owners[1:])[:, None]
    tangents = _unit(np.pad(steps, ((1, 0), (0, 0))) + np.pad(steps, ((0, 1), (0, 0))))
    normals = _unit(tangents[:, [1, 0, 2]] * np.array([1, -1, 0], np.float32))
    normals[np.abs(tangents[:, :2]).sum(1) < 1e-4] = (1, 0, 0)
    modes = _named(data, "normal_mode")
    twistless = np.flatnonzero(modes.values[:, 0] != _Z_UP) if modes else np.arange(len(data.curves))
    points, ends = curves.starts[twistless], curves.starts[twistless + 1]
    while (more := points + 1 < ends).any():
        points, ends = points[more] + 1, ends[more]
        # For a vector across the tangent, this reflection is the least rotation onto the next tangent.
        halfway, before = _unit(tangents[points - 1] + tangents[points]), normals[points - 1]
        normals[points] = before - 2 * halfway * (before * halfway).sum(1, keepdims=True)
    if modes and (free := _named(data, "custom_normal")) and free.values.shape == normals.shape:
        normals = np.where(modes.values[owners] == _FREE, _unit(free.values), normals)
    if tilts := _named(data, "tilt"):
        angles = tilts.values if tilts.domain == Domain.POINT else tilts.values[owners]
        along = tangents * (tangents * normals).sum(1, keepdims=True)  # a free normal need not be across the curve
        normals = along + (normals - along) * np.cos(angles) + np.cross(tangents, normals) * np.sin(angles)
    return normals


def _unit(vectors: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30), np.float32)


def export_point_cloud(name: str, data: Any, material: int, keys: list[AttributeKey]) -> Mesh:
    positions = _positions(data)
    points = np.arange(len(positions), dtype=np.int32)
    radii = _named(data, "radius") or Attribute(Domain.POINT, np.full((len(points), 1), _POINT_RADIUS, np.float32))
    attributes = {}
    for key in keys:
        if key.kind == AttributeKind.RADIUS:
            attributes[key] = radii
        elif key.kind == AttributeKind.SPHERE_CENTER:
            attributes[key] = Attribute(Domain.POINT, positions)
        elif key.kind == AttributeKind.SPHERE_RANDOM:
            attributes[key] = Attribute(Domain.POINT, index_randoms(points)[:, None])
        elif found := _by_name(data, key):
            attributes[key] = found
    curves = Curves(Shape.SPHERE, radii.values[:, 0], points, points)
    return _curve_mesh(name, positions, np.full(len(points), material, np.int32), curves, attributes)


def _curve_mesh(
    name: str, positions: Floats, materials: Ints, curves: Curves, attributes: dict[AttributeKey, Attribute]
) -> Mesh:
    none, flat = np.zeros(0, np.int32), np.zeros(len(materials), np.bool_)
    return Mesh(name, positions, none, none.reshape(0, 3), none, materials, flat, None, attributes, curves=curves)


def _positions(data: Any) -> Floats:
    return read_array(data.attributes["position"].data, "vector", np.float32, 3)


def _by_name(data: Any, key: AttributeKey) -> Attribute | None:
    if key.kind not in (AttributeKind.NAMED, AttributeKind.COLOR, AttributeKind.UV):
        return None
    return _named(data, key.name) or (_named(data, "position") if key.name == "P" else None)


def _named(data: Any, name: str) -> Attribute | None:
    layer = data.attributes.get(name)
    values = None if layer is None else layer_values(layer)
    return None if values is None else Attribute(Domain.FACE if layer.domain == "CURVE" else Domain.POINT, values)
