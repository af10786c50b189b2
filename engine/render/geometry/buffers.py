"""Joins the meshes into the device's flat arrays."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.arrays import Bools
from ...scene.geometry import AttributeKey, AttributeKind, Domain
from ..structs.geometry import (
    CURVE_PRIMITIVE,
    CURVE_SET,
    FACE_SMOOTH,
    FACE_STRETCHED,
    INSTANCE,
    SEGMENT,
    SHAPE_SHIFT,
    TRANSFORM,
    TRIANGLE_SHADING,
    PrimitiveFlag,
)
from .curves import is_hair, subsegment_bits
from .instancing import SceneInstances, stretched

Offsets = NDArray[np.int64]
JOINED_ELEMENTS = 1 << 19  # that are uploaded at once: they stay in the cache


def starts(counts: Iterable[int]) -> Offsets:
    """Where each of several runs begins, and then where the last ends."""
    return np.fromiter(itertools.chain((0,), counts), np.int64).cumsum()


def as_transforms(matrices: NDArray[Any]) -> NDArray[np.void]:
    return np.ascontiguousarray(matrices, np.float32).reshape(-1, 12).view(TRANSFORM.dtype)[:, 0]


class MeshOffsets:
    """Where each mesh's elements begin in the joined arrays."""

    def __init__(self, placed: SceneInstances, first_point: int = 0) -> None:
        meshes = placed.meshes
        self.triangles = starts(placed.triangle_counts)
        self.subsegments = starts(placed.primitive_counts - placed.triangle_counts)
        kinds = np.array(
            [CURVE_PRIMITIVE | mesh.curves.shape << SHAPE_SHIFT if mesh.curves else 0 for mesh in meshes], np.int64
        )
        self.first_primitives = np.where(kinds, kinds | self.subsegments[:-1], self.triangles[:-1])
        self.point_counts = np.array([len(mesh.positions) for mesh in meshes], np.int64)
        self.domains = {
            Domain.POINT: first_point + starts(self.point_counts),
            Domain.CORNER: starts(len(mesh.corner_points) for mesh in meshes),
            Domain.FACE: starts(len(mesh.face_materials) for mesh in meshes),
        }
        self.first_bounds = self.domains[Domain.POINT][-1] + 8 * np.arange(len(meshes))  # among the positions


@dataclass(frozen=True)
class Triangles:
    """The device buffers of a batch of triangle meshes."""

    shading: Buffer
    points: Buffer
    corners: Buffer
    positions: Buffer  # scratch; the corners of each mesh's bounds follow the points
    tags: Buffer  # scratch


@dataclass(frozen=True)
class Segments:
    """The device buffers of a batch of curves and points."""

    sets: Buffer
    records: Buffer
    radii: Buffer  # scratch
    tags: Buffer  # scratch


def join(parts: Sequence[NDArray[Any]], dtype: DTypeLike, offsets: Offsets | None = None) -> NDArray[Any]:
    if len(parts) == 1 and (offsets is None or not offsets[0]):
        return np.asarray(parts[0], dtype).reshape(-1)
    if not len(parts):
        return np.empty(0, dtype)
    if offsets is None:
        return np.concatenate(parts, axis=None, dtype=dtype, casting="unsafe")
    ends = starts([part.size for part in parts]).tolist()
    joined = np.empty(ends[-1], dtype)
    for part, offset, first, end in zip(parts, offsets.tolist(), ends, ends[1:], strict=False):
        np.add(part.reshape(-1), offset, out=joined[first:end], casting="unsafe")
    return joined


def upload_joined(
    device: Device,
    parts: Sequence[NDArray[Any]],
    dtype: DTypeLike,
    category: Category,
    owner: str,
    offsets: Offsets | None = None,
) -> Buffer:
    """A few parts at a time, so that the host never holds a second copy of them all."""
    ends = starts([part.size for part in parts])
    buffer = device.empty(dtype, int(ends[-1]), category, owner)
    firsts = np.flatnonzero(np.diff(ends[:-1] // JOINED_ELEMENTS, prepend=-1)).tolist()
    for first, end in itertools.pairwise([*firsts, len(parts)]):
        joined = join(parts[first:end], dtype, None if offsets is None else offsets[first:end])
        device.write(buffer.after(int(ends[first])), joined)
    return buffer


def upload_triangles(
    device: Device,
    builder: Module,
    placed: SceneInstances,
    offsets: MeshOffsets,
    material_tags: NDArray[np.uint32],
    stretched_meshes: Bools | None = None,
    keeps_corners: bool = True,
) -> Triangles:
    """`stretched_meshes` is for a placed that lacks some of its meshes' instances."""
    meshes, count = placed.meshes, int(offsets.triangles[-1])

    def scratch(parts: Sequence[NDArray[Any]], dtype: DTypeLike, into: Domain | None = None) -> Buffer:
        return upload_joined(device, parts, dtype, Category.SCRATCH, "meshes", offsets.domains[into] if into else None)

    shading = device.empty(TRIANGLE_SHADING.dtype, count, Category.GEOMETRY, "normals")
    # The kernel writes a triangle's tag over its face, and its points over its corners unless those are kept.
    parts, firsts = [mesh.triangle_corners for mesh in meshes], offsets.domains[Domain.CORNER]
    owner = "triangle corners" if keeps_corners else "triangle points"
    corners = upload_joined(device, parts, np.uint32, Category.GEOMETRY, owner, firsts)
    points = device.empty(np.uint32, 3 * count, Category.GEOMETRY, "triangle points") if keeps_corners else corners
    tags = scratch([mesh.triangle_faces for mesh in meshes], np.uint32, Domain.FACE)
    normals = [mesh.normals.values for mesh in meshes if mesh.normals]
    normal_starts = np.zeros((len(meshes), 4), np.int64)
    normal_starts[:, 0] = offsets.triangles[:-1]
    normal_starts[:, 3] = FACE_SMOOTH | FACE_STRETCHED * (
        stretched_alone(placed) if stretched_meshes is None else stretched_meshes
    )
    first_normals = iter(starts(map(len, normals)))
    for index, mesh in enumerate(meshes):
        if mesh.normals:
            normal_starts[index, 1:3] = (
                mesh.normals.domain,
                next(first_normals) - offsets.domains[mesh.normals.domain][index],
            )
    with device.scratch():
        builder.launch(
            "pack_triangles",
            count,
            count,
            len(meshes),
            scratch([normal_starts.astype(np.uint32)], np.uint32),
            corners,
            scratch([mesh.corner_points for mesh in meshes], np.int32, Domain.POINT),
            tags,
            scratch([material_tags[mesh.face_materials] for mesh in meshes], np.uint32),
            scratch([mesh.face_smooth for mesh in meshes], np.uint8),
            scratch(normals, np.float32),
            points,
            shading,
            tags,
        )
    positions = scratch([*(mesh.positions for mesh in meshes), placed.mesh_corners], np.float32)
    kept = corners if keeps_corners else device.empty(np.uint32, 0, Category.GEOMETRY, "triangle corners")
    return Triangles(shading, points, kept, positions, tags)


def stretched_alone(placed: SceneInstances) -> Bools:
    """Cycles moves a mesh with one user to world space, if it is still and not displaced. That changes its normals."""
    instances, displaced = placed.instances, AttributeKey(AttributeKind.UNDISPLACED_POSITION)
    alone = placed.first_rows[placed.user_counts == 1]
    alone = alone[~placed.moving[alone]]
    transforms = instances.transforms[alone]
    found = np.zeros(len(placed.meshes), bool)
    found[instances.meshes[alone]] = stretched(transforms) & (np.linalg.det(transforms[:, :, :3]) != 0)
    found[[displaced in mesh.attributes for mesh in placed.meshes]] = False
    return found


def upload_segments(
    device: Device, placed: SceneInstances, offsets: MeshOffsets, material_tags: NDArray[np.uint32]
) -> Segments:
    hairy = {index: mesh.curves for index, mesh in enumerate(placed.meshes) if mesh.curves}
    rows, curves = list(hairy), list(hairy.values())
    points, faces = (offsets.domains[domain][rows] for domain in (Domain.POINT, Domain.FACE))
    of_hair = material_tags & ~np.uint32(PrimitiveFlag.BOUNDARY)
    tags = [
        (of_hair if is_hair(placed.meshes[row]) else material_tags)[placed.meshes[row].face_materials] for row in rows
    ]
    sets = CURVE_SET.zeros(len(placed.meshes) if hairy else 0)
    sets["first_subsegment"] = offsets.subsegments[: len(sets)]
    sets["first_segment"][rows] = starts(len(each.segment_points) for each in curves)[:-1]
    sets["subsegment_bits"][rows] = [subsegment_bits(each) for each in curves]
    sets["radius_shift"][rows] = starts(len(each.radii) for each in curves)[:-1] - points
    sets["tag_shift"][rows] = starts(map(len, tags))[:-1] - faces
    segment_points = join([each.segment_points for each in curves], np.int32, points)
    segment_faces = join([each.segment_faces for each in curves], np.int32, faces)
    records = SEGMENT.columns(len(segment_points), point=segment_points, face=segment_faces)
    return Segments(
        sets=device.upload(sets, Category.GEOMETRY, "hair segments"),
        records=device.upload(records, Category.GEOMETRY, "hair segments"),
        radii=upload_joined(device, [each.radii for each in curves], np.float32, Category.SCRATCH, "hair"),
        tags=upload_joined(device, tags, np.uint32, Category.SCRATCH, "hair"),
    )


def upload_instances(
    device: Device,
    builder: Module,
    placed: SceneInstances,
    of_meshes: NDArray[Any] | None = None,
    first_emitters: NDArray[np.uint32] | None = None,
) -> Buffer:
    """`of_meshes` is (meshes, 2): the root of each, and bits that are added to its instances' visibility."""
    instances, count = placed.instances, len(placed.instanced)
    records = device.empty(INSTANCE.dtype, count, Category.GEOMETRY, "instances")

    def scratch(array: NDArray[Any], dtype: DTypeLike) -> Buffer:
        return device.upload(array.astype(dtype, copy=False), Category.SCRATCH, "instances")

    with device.scratch():
        builder.launch(
            "pack_instances",
            count,
            count,
            scratch(instances.transforms, np.float32),
            scratch(instances.meshes, np.int32),
            scratch(instances.visibility, np.int32),
            scratch(instances.terminator_offsets, np.float32),
            records.null() if first_emitters is None else scratch(first_emitters, np.uint32),
            scratch(np.zeros((len(placed.meshes), 2)) if of_meshes is None else of_meshes, np.uint32),
            records,
        )
    return records
