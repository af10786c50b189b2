"""The attributes of a mesh that its materials read."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....render.monitor import Monitor, run_cancellable
from ....scene.arrays import Floats, Ints
from ....scene.geometry import NORMALS, Attribute, AttributeKey, AttributeKind, Domain, Instances, Mesh, Packing
from ..images.colorspace import from_rec709
from ..util.arrays import read_array
from ..util.hashing import single_randoms

# Data type: the field that holds it, that field's own dtype, and its width.
LAYOUTS: dict[str, tuple[str, type, int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int8, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT4": ("vector", np.float32, 4),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
}
_WELD_DISTANCE = 3 * np.finfo(np.float32).eps  # Cycles' tolerance, summed over the axes
_WELD_CELL, _WELD_AXIS = 2**-11, (1, 2**0.5, 3**0.5)  # points are sorted by cell, and then along an oblique line


def export_attributes(
    data: Any, mesh: Mesh, required: Iterable[AttributeKey], monitor: Monitor
) -> dict[AttributeKey, Attribute]:
    attributes = {}
    for key in required:
        monitor.raise_if_cancelled()
        attribute = _export_attribute(data, mesh, key, monitor)
        if attribute is not None:
            attributes[key] = attribute
    return attributes


def with_world_normals(meshes: tuple[Mesh, ...], instances: Instances) -> tuple[Mesh, ...]:
    """Cycles moves a mesh that is placed only once into world space, and its attribute "N" with it."""
    chosen = [index for index, mesh in enumerate(meshes) if NORMALS in mesh.attributes and not mesh.curves]
    if not chosen:
        return meshes
    moved, users = list(meshes), np.bincount(instances.meshes, minlength=len(meshes))
    rows = np.zeros(len(meshes), np.intp)
    rows[instances.meshes] = np.arange(len(instances.meshes))
    for index in chosen:
        if users[index] == 1:
            mesh, axes = meshes[index], np.nan_to_num(instances.transforms[rows[index], :, :3])
            normals = mesh.attributes[NORMALS]
            in_world = replace(normals, values=_unit(normals.values @ np.linalg.pinv(axes)))
            moved[index] = replace(mesh, attributes={**mesh.attributes, NORMALS: in_world})
    return tuple(moved)


def layer_values(layer: Any) -> Floats | None:
    """(elements, 1 to 4), or None for a type that shaders cannot read."""
    if layer.data_type not in LAYOUTS:
        return None
    return read_array(layer.data, *LAYOUTS[layer.data_type]).astype(np.float32, copy=False)


def _export_attribute(data: Any, mesh: Mesh, key: AttributeKey, monitor: Monitor) -> Attribute | None:
    match key.kind:
        case AttributeKind.UV:
            return _named(data, key.name or render_uv_name(data))
        case AttributeKind.COLOR:
            return _named(data, key.name or data.attributes.default_color_name)
        case AttributeKind.NAMED if key == NORMALS:
            return mesh.normals or Attribute(Domain.POINT, read_array(data.vertex_normals, "vector", np.float32, 3))
        case AttributeKind.NAMED if key.name == "P" and "P" not in data.attributes:
            return Attribute(Domain.POINT, mesh.positions)
        case AttributeKind.NAMED:
            return _named(data, key.name)
        case AttributeKind.GENERATED:
            undeformed = read_array(data.vertices, "undeformed_co", np.float32, 3)
            return Attribute(Domain.POINT, in_texture_space(data, undeformed))
        case AttributeKind.POINTINESS:
            work = partial(pointiness, mesh, _edges(data), read_array(data.vertex_normals, "vector", np.float32, 3))
            return Attribute(Domain.POINT, run_cancellable(work, len(mesh.corner_points), monitor))
        case AttributeKind.ISLAND_RANDOM:
            work = partial(island_randoms, mesh, _edges(data))
            return Attribute(Domain.FACE, run_cancellable(work, len(mesh.corner_points), monitor))
    return None


def render_uv_name(data: Any) -> str:
    return next((layer.name for layer in data.uv_layers if layer.active_render), "")


def layer_name(data: Any, key: AttributeKey) -> str | None:
    match key.kind:
        case AttributeKind.UV | AttributeKind.TANGENT | AttributeKind.UNDISPLACED_TANGENT:
            return key.name or render_uv_name(data)
        case AttributeKind.COLOR:
            return key.name or str(data.attributes.default_color_name)
    return key.name if key.kind is AttributeKind.NAMED else None


def byte_color_layers(data: Any, keys: Iterable[AttributeKey]) -> dict[AttributeKey, Any]:
    named = [key for key in keys if key.kind in (AttributeKind.COLOR, AttributeKind.NAMED) and key != NORMALS]
    layers = {key: data.attributes.get(layer_name(data, key) or "") for key in named}
    return {key: layer for key, layer in layers.items() if layer and layer.data_type == "BYTE_COLOR"}


def packed_colors(data: Any, keys: Iterable[AttributeKey]) -> dict[AttributeKey, Attribute]:
    """The colours that can stay bytes, which kernels decode to Rec. 709."""
    packed = {}
    for key, layer in byte_color_layers(data, keys).items():
        if layer.domain in ("POINT", "CORNER") and from_rec709() is None:
            levels = np.rint(255 * read_array(layer.data, "color_srgb", np.float32, 4)).astype(np.uint8)
            packed[key] = Attribute(Domain[layer.domain], levels.view(np.uint32), packing=Packing.SRGB_BYTES)
    return packed


def _named(data: Any, name: str) -> Attribute | None:
    layer = data.attributes.get(name)
    values = None if layer is None else layer_values(layer)
    if values is None:
        return None
    if layer.domain == "EDGE":
        return Attribute(Domain.POINT, _edges_to_points(data, values, layer.data_type))
    return Attribute(Domain[layer.domain], values)


def point_values(data: Any, name: str) -> Floats | None:
    """An attribute of a mesh, of curves or of a point cloud, with each point taking the mean of what is around it."""
    layer = data.attributes.get(name)
    values = None if layer is None else layer_values(layer)
    if values is None or layer.domain == "POINT":
        return values
    if layer.domain == "CURVE":
        return values.repeat(np.diff(read_array(data.curve_offset_data, "value", np.int32)), 0)
    if layer.domain == "EDGE":
        return _edges_to_points(data, values, layer.data_type)
    if layer.domain == "FACE":
        values = values.repeat(read_array(data.polygons, "loop_total", np.int32), 0)
    corners = read_array(data.attributes[".corner_vert"].data, "value", np.int32)
    counts = np.bincount(corners, minlength=len(data.vertices))
    return np.asarray(_sums(corners, values, len(counts)) / np.maximum(counts, 1)[:, None], np.float32)


def _edges(data: Any) -> Ints:
    return read_array(data.attributes[".edge_verts"].data, "value", np.int32, 2)


def _edges_to_points(data: Any, values: Floats, data_type: str) -> Floats:
    """Each point takes the mean of its edges, in the layer's own type."""
    ends = _edges(data).ravel()
    points = len(data.vertices)
    sums = np.stack([np.bincount(ends, column.repeat(2), points) for column in values.T], axis=1)
    means = sums / np.maximum(np.bincount(ends, minlength=points), 1)[:, None]
    if data_type == "BOOLEAN":
        means = np.ceil(means)
    elif data_type in ("INT", "INT8"):
        means = np.trunc(means + np.copysign(0.5, means))
    return np.asarray(means, np.float32)


def texture_space(data: Any) -> Floats:
    """The (3, 4) transform that takes the mesh's texture space to the unit cube."""
    centre, half_size = np.array(data.texspace_location), np.array(data.texspace_size)
    scale = np.divide(0.5, half_size, out=np.zeros(3), where=half_size != 0)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.column_stack([np.diag(scale), 0.5 - centre * scale]).astype(np.float32)


def in_texture_space(data: Any, positions: Floats) -> Floats:
    to_unit_cube = texture_space(data)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(positions * to_unit_cube.diagonal() + to_unit_cube[:, 3])


def tangent_maps(data: Any, required: Iterable[AttributeKey]) -> dict[AttributeKey, Floats | None]:
    maps: dict[AttributeKey, Floats | None] = {}
    for key in required:
        if key.kind in (AttributeKind.TANGENT, AttributeKind.UNDISPLACED_TANGENT):
            uvs = _named(data, key.name or render_uv_name(data))
            if uvs is not None and uvs.domain == Domain.CORNER and uvs.values.shape[1] == 2:
                maps[key] = uvs.values
            elif not key.name:
                maps[key] = None
    return maps


def pointiness(mesh: Mesh, edges: Ints, point_normals: Floats) -> Floats:
    """The angle from each point's normal to the mean of its edges, over pi, blurred once. Coincident points are one."""
    firsts, welded = _weld(mesh.positions)
    count, positions = len(firsts), mesh.positions[firsts]
    ends = np.sort(welded[edges], axis=1).astype(np.int64)
    low, high = np.divmod(np.unique(ends[:, 0] * count + ends[:, 1]), count)
    own, other = np.concatenate([low, high]), np.concatenate([high, low])
    neighbours = np.bincount(own, minlength=count)
    with np.errstate(all="ignore"):
        normals = _unit(_sums(welded, point_normals, count))
        towards = _sums(own, _unit(positions[other] - positions[own]), count) / np.maximum(neighbours, 1)[:, None]
        angles = np.arccos((normals * towards).sum(1).clip(-1, 1)) / np.pi * (neighbours > 0)
    blurred = (angles + np.bincount(own, angles[other], count)) / (neighbours + 1)
    return np.asarray(blurred[welded, None], np.float32)


def _weld(positions: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One point of each set that coincides but for rounding, and the set of each point."""
    with np.errstate(all="ignore"):
        cells = np.floor(positions.astype(np.float64) / _WELD_CELL + 1 / 3)  # no round number is on a boundary
        order = np.lexsort((positions @ np.array(_WELD_AXIS), *cells.T))
        starts = np.r_[True, ~(np.abs(np.diff(positions[order], axis=0)).sum(1) <= _WELD_DISTANCE)]
    welded = np.empty(len(order), np.intp)
    welded[order] = np.cumsum(starts) - 1
    return order[starts], welded


def island_randoms(mesh: Mesh, edges: Ints) -> Floats:
    """For each face, the hash of one point of its island.

    Cycles takes the root of a union by rank. That depends on the order of the edges, so they are joined in turn.
    """
    parents, ranks = list(range(len(mesh.positions))), bytearray(len(mesh.positions))
    for kept, joined in zip(*edges.T.tolist(), strict=True):
        first, second = kept, joined
        while parents[first] != first:
            first = parents[first]
        while parents[second] != second:
            second = parents[second]
        if first != second:
            if ranks[first] < ranks[second]:
                first, second = second, first
            parents[second] = first
            ranks[first] += ranks[first] == ranks[second]
    roots = np.array(parents)
    for _ in range(max(ranks, default=0).bit_length()):
        roots = roots[roots]
    face_roots = np.zeros(len(mesh.face_materials), np.int64)
    face_roots[mesh.triangle_faces] = roots[mesh.corner_points[mesh.triangle_corners[:, 0]]]
    return single_randoms(face_roots)[:, None]


def _sums(bins: NDArray[Any], vectors: NDArray[Any], count: int) -> NDArray[Any]:
    return np.stack([np.bincount(bins, column, count) for column in vectors.T], axis=1)


def _unit(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30))
