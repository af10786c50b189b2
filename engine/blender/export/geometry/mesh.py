"""Meshes: triangles, materials and normals."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bmesh
import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Bools, Ints
from ....scene.geometry import Attribute, AttributeKey, AttributeKind, Domain, Mesh
from ..util.arrays import read_array
from .attributes import export_attributes, packed_colors, tangent_maps, texture_space
from .vertex_groups import group_weights


def has_faces(data: Any) -> bool:
    """To ask for the truth of `polygons` would have Blender copy them."""
    return bool(len(data.polygons) or (data.is_editmode and bmesh.from_edit_mesh(data).faces))


@contextmanager
def readable(data: Any, holder: Any) -> Iterator[Any]:
    """A mesh in Edit Mode has no arrays until it is copied. `holder` is an object or an instance that shows it."""
    if not getattr(data, "is_editmode", False):
        yield data
        return
    try:
        yield holder.to_mesh()
    finally:
        holder.to_mesh_clear()


@contextmanager
def holder_of(data: Any, source: Any, depsgraph: Any) -> Iterator[Any]:
    """What `readable` needs. Nodes that instance a mesh in Edit Mode pass that mode on to their own meshes."""
    if not getattr(data, "is_editmode", False) or data == source.data:
        yield source
        return
    items = iter(depsgraph.object_instances)  # an instance lasts only as long as this
    yield next(item.object for item in items if item.object.data == data)


def export_mesh(
    name: str, data: Any, slots: tuple[int, ...], keys: list[AttributeKey], groups: list[str], monitor: Monitor
) -> Mesh:
    """`groups` are the names of its vertex groups."""
    colors = packed_colors(data, keys)
    others = [key for key in keys if key not in colors]
    mesh = export_faces(name, data, slots, others, groups, *_shading_normals(data), monitor)
    return replace(mesh, attributes={**mesh.attributes, **colors}) if colors else mesh


def export_faces(
    name: str,
    data: Any,
    slots: tuple[int, ...],
    keys: list[AttributeKey],
    groups: list[str],
    face_smooth: Bools,
    normals: Attribute | None,
    monitor: Monitor,
) -> Mesh:
    mesh = Mesh(
        name=name,
        positions=read_array(data.attributes["position"].data, "vector", np.float32, 3),
        corner_points=read_array(data.attributes[".corner_vert"].data, "value", np.int32),
        triangle_corners=read_array(data.loop_triangles, "loops", np.uint32, 3).view(np.int32),
        triangle_faces=read_array(data.loop_triangle_polygons, "value", np.int32),
        face_materials=_face_materials(data, slots),
        face_smooth=face_smooth,
        normals=normals,
        texture_space=texture_space(data) if AttributeKey(AttributeKind.GENERATED) in keys else None,
        tangent_maps=tangent_maps(data, keys),
    )
    attributes = group_weights(data, groups, keys, monitor) | export_attributes(data, mesh, keys, monitor)
    return replace(mesh, attributes=attributes) if attributes else mesh


def _face_materials(data: Any, slots: tuple[int, ...]) -> Ints:
    layer = data.attributes.get("material_index")
    if layer is None or len(slots) == 1:
        return np.full(len(data.polygons), slots[0], np.int32)
    return np.array(slots, np.int32).take(read_array(layer.data, "value", np.int32), mode="clip")


def smooth_faces(data: Any) -> Bools:
    sharp = data.attributes.get("sharp_face")
    if sharp is None:
        return np.full(len(data.polygons), data.normals_domain != "FACE")
    return ~read_array(sharp.data, "value", np.bool_)


def _shading_normals(data: Any) -> tuple[Bools, Attribute | None]:
    if data.normals_domain == "CORNER":
        # Flat faces count as smooth here: their corners hold the normal of the whole polygon.
        normals = read_array(data.corner_normals, "vector", np.float32, 3)
        return np.ones(len(data.polygons), np.bool_), Attribute(Domain.CORNER, normals)
    smooth = smooth_faces(data)
    return smooth, custom_point_normals(data) if smooth.any() else None


def custom_point_normals(data: Any) -> Attribute | None:
    """Any others, the device works out."""
    if not data.has_custom_normals:
        return None
    return Attribute(Domain.POINT, read_array(data.vertex_normals, "vector", np.float32, 3))
