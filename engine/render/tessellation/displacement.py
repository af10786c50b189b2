"""True displacement: moves the points of meshes by their materials' graphs, and mends their normals."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.geometry import Attribute, AttributeKey, AttributeKind, Domain, Mesh
from ..geometry.attributes import indexed_domains, upload_attributes
from ..geometry.buffers import MeshOffsets, Triangles, upload_instances, upload_triangles
from ..geometry.instancing import SceneInstances
from ..materials.evaluator import Evaluator
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..structs.general import Measurement
from ..structs.geometry import MATERIAL_SHIFT
from ..structs.subdivision import TAG_DISPLACES, TAG_RENORMALISES
from .tangents import with_tangents

POINTS_PER_LAUNCH = 1 << 20


def displace(
    device: Device,
    builder: Module,
    evaluator: Evaluator,
    placed: SceneInstances,
    materials: MaterialSet,
    globals_: NDArray[np.void],
    monitor: Monitor,
) -> SceneInstances:
    """A mesh is displaced once, as its first instance sees the graph. `globals_` has the materials already."""
    displacing = materials.displacing
    tags = np.arange(len(materials.materials), dtype=np.uint32) << np.uint32(MATERIAL_SHIFT)
    tags[displacing] |= TAG_DISPLACES
    # Materials that also bump keep their normals, since the bump tilts those.
    tags[[i for i in displacing if materials.materials[i].displacement_method == "DISPLACEMENT"]] |= TAG_RENORMALISES
    chosen = [
        index
        for index, used in enumerate(materials.of_meshes)
        if (tags[used] & TAG_DISPLACES).any() and not (placed.meshes[index].curves or placed.meshes[index].grids)
    ]
    if not chosen:
        return placed
    stage = placed.first_instances(chosen, [_smoothed(device, builder, placed.meshes[index]) for index in chosen])
    offsets, meshes = MeshOffsets(stage), list(placed.meshes)
    ends = offsets.domains[Domain.POINT].tolist()
    with device.scratch():
        has_corners = Domain.CORNER in indexed_domains(stage, materials.attributes, of_curves=False)
        triangles = upload_triangles(device, builder, stage, offsets, tags, keeps_corners=has_corners)
        moved = _evaluate(device, builder, evaluator, stage, triangles, materials, globals_, monitor)
        normals_at = partial(_point_normals, device, builder, triangles.points, ends[-1])
        domains = {normals.domain for index in chosen if (normals := meshes[index].normals)}
        found = {
            each: normals_at(moved, triangles.tags)
            if each is Domain.POINT
            else normals_at(moved) - normals_at(triangles.positions)
            for each in domains
        }
        positions = device.download(moved).reshape(-1, 3)
        device.free(triangles.points)
    for index, (first, end) in zip(chosen, itertools.pairwise(ends), strict=True):
        monitor.raise_if_cancelled()
        meshes[index] = _moved(meshes[index], positions[first:end], {key: it[first:end] for key, it in found.items()})
    return with_tangents(device, builder, placed.with_meshes(meshes), monitor)


def _evaluate(
    device: Device,
    builder: Module,
    evaluator: Evaluator,
    stage: SceneInstances,
    triangles: Triangles,
    materials: MaterialSet,
    globals_: NDArray[np.void],
    monitor: Monitor,
) -> Buffer:
    """The displaced points, as scratch. It frees the triangles' shading and corners."""
    offsets, globals_, tags = MeshOffsets(stage), globals_.copy(), triangles.tags
    points = int(offsets.domains[Domain.POINT][-1])
    moved = device.empty(np.float32, 3 * points, Category.SCRATCH, "displacement")
    device.copy(moved, triangles.positions, moved.count)
    with device.scratch():
        instances = upload_instances(device, builder, stage)
        buffers = {
            "instances": instances,
            "triangle_shading": triangles.shading,
            "triangle_points": triangles.points,
            "triangle_corners": triangles.corners,
        }
        for field, buffer in buffers.items():
            globals_[field] = buffer.address
        attributes = upload_attributes(device, stage, offsets, materials.attributes, globals_)
        firsts = device.zeros(np.uint32, points, Category.SCRATCH, "displacement")
        builder.launch("choose_probes", tags.count, tags.count, triangles.points, tags, firsts)
        meshes = device.upload(offsets.triangles[:-1].astype(np.uint32), Category.SCRATCH, "displacement")
        probes = device.empty(np.uint32, 4 * min(points, POINTS_PER_LAUNCH), Category.SCRATCH, "displacement")
        for first in range(0, points, POINTS_PER_LAUNCH):
            monitor.raise_if_cancelled()
            count = min(points - first, POINTS_PER_LAUNCH)
            builder.launch("make_probes", count, count, firsts.after(first), tags, meshes.count, meshes, probes)
            inputs = moved.after(3 * first), probes, triangles.positions
            evaluator.measure(Measurement.DISPLACEMENT, count, globals_, *inputs)
        device.free(instances, triangles.shading, triangles.corners, *attributes)
    return moved


def _moved(mesh: Mesh, positions: Floats, found: Mapping[Domain, Floats]) -> Mesh:
    """`found` is on the points: their new normals or zero, and for normals on corners the change in those."""
    normals = mesh.normals
    attributes = {
        **mesh.attributes,
        AttributeKey(AttributeKind.UNDISPLACED_POSITION): Attribute(Domain.POINT, mesh.positions),
    }
    if normals:
        attributes[AttributeKey(AttributeKind.UNDISPLACED_NORMAL)] = normals
    if normals and normals.domain == Domain.CORNER:
        normals = Attribute(Domain.CORNER, _unit(normals.values + found[Domain.CORNER][mesh.corner_points]))
    elif normals:
        fresh = found[Domain.POINT]
        kept = np.flatnonzero(np.einsum("ij,ij->i", fresh, fresh) == 0)
        fresh[kept] = normals.values[kept]
        normals = Attribute(Domain.POINT, fresh)
    for key, uvs in mesh.tangent_maps.items():
        if key.kind is AttributeKind.TANGENT and uvs is not None:
            del attributes[key]  # to be made again
    return replace(mesh, positions=positions, normals=normals, attributes=attributes)


def _smoothed(device: Device, kernels: Module, mesh: Mesh) -> Mesh:
    """Even flat faces move along the normals of their points, or the mesh would tear."""
    normals = mesh.normals
    if not normals:
        with device.scratch():
            arrays = mesh.corner_points.take(mesh.triangle_corners), mesh.positions
            points, positions = (device.upload(each, Category.SCRATCH, "displacement") for each in arrays)
            values = _point_normals(device, kernels, points, len(mesh.positions), positions, by_angle=True)
        normals = Attribute(Domain.POINT, values)
    return replace(mesh, normals=normals, face_smooth=np.ones_like(mesh.face_smooth))


def _point_normals(
    device: Device,
    kernels: Module,
    triangle_points: Buffer,
    count: int,
    positions: Buffer,
    tags: Buffer | None = None,
    by_angle: bool = False,
) -> Floats:
    """The mean of the unit normals of the triangles around each point, or zero. Blender weights them by angle."""
    with device.scratch():
        triangles, inputs = triangle_points.count // 3, (triangle_points, tags or triangle_points.null(), positions)
        sums = device.zeros(np.int64, 3 * count, Category.SCRATCH, "displacement")
        normals = device.empty(np.float32, 3 * count, Category.SCRATCH, "displacement")
        kernels.launch("sum_point_normals", triangles, triangles, *inputs, int(by_angle), sums)
        kernels.launch("finish_point_normals", count, count, sums, normals)
        return device.download(normals).reshape(-1, 3)


def _unit(vectors: NDArray[Any]) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-30)[..., None], np.float32)
