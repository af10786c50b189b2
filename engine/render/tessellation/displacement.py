"""True displacement: moves the points of meshes by their materials' graphs, and mends their normals."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.arrays import Bools, Floats, Ints
from ...scene.geometry import Attribute, AttributeKey, AttributeKind, Domain, Mesh
from ..geometry.attributes import upload_attributes
from ..geometry.buffers import MeshOffsets, upload_instances, upload_triangles
from ..geometry.instancing import SceneInstances
from ..materials.evaluator import Evaluator
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..structs.general import Measurement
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
    displacing, renormalising = np.zeros((2, len(materials.materials)), bool)
    displacing[materials.displacing] = True
    renormalising[:] = displacing & [each.displacement_method == "DISPLACEMENT" for each in materials.materials]
    chosen = [
        index
        for index, used in enumerate(materials.of_meshes)
        if displacing[used].any() and not (placed.meshes[index].curves or placed.meshes[index].grids)
    ]
    if not chosen:
        return placed
    # Even flat faces move along the normals of their points, or the mesh would tear.
    point_normals = partial(_point_normals, device, builder)
    smooth = [_smoothed(placed.meshes[index], point_normals) for index in chosen]
    stage = placed.first_instances(chosen, smooth)
    offsets = MeshOffsets(stage)
    probes = [_probes(mesh, displacing) for mesh in smooth]
    rows = [
        np.column_stack([corners // 3 + offsets.triangles[index], corners % 3, np.full(len(corners), index), shaders])
        for index, (_, corners, shaders) in enumerate(probes)
    ]
    moves = _evaluate(device, builder, evaluator, stage, materials, globals_, np.concatenate(rows), monitor)
    meshes, first = list(placed.meshes), 0
    for index, before, (points, _, _) in zip(chosen, smooth, probes, strict=True):
        monitor.raise_if_cancelled()
        positions = before.positions.copy()
        positions[points] += moves[first : first + len(points)]
        first += len(points)
        meshes[index] = _moved(meshes[index], positions, renormalising, point_normals)
    return with_tangents(device, builder, placed.with_meshes(meshes), monitor)


def _probes(mesh: Mesh, displacing: Bools) -> tuple[NDArray[np.intp], NDArray[np.intp], Ints]:
    """The points that move; for each, its first corner of a displaced triangle, and that triangle's material."""
    shaders = mesh.face_materials[mesh.triangle_faces]
    corners = np.flatnonzero(displacing[shaders].repeat(3))
    firsts = np.full(len(mesh.positions), shaders.size * 3)
    np.minimum.at(firsts, _triangle_points(mesh).ravel()[corners], corners)
    points = np.flatnonzero(firsts < shaders.size * 3)
    return points, firsts[points], shaders[firsts[points] // 3]


def _evaluate(
    device: Device,
    builder: Module,
    evaluator: Evaluator,
    stage: SceneInstances,
    materials: MaterialSet,
    globals_: NDArray[np.void],
    probes: NDArray[Any],
    monitor: Monitor,
) -> Floats:
    offsets, globals_ = MeshOffsets(stage), globals_.copy()
    moves = [np.zeros(0, np.float32)]
    with device.scratch():
        triangles = upload_triangles(device, builder, stage, offsets, materials.primitive_tags())
        buffers = {
            "instances": upload_instances(device, builder, stage),
            "triangle_shading": triangles.shading,
            "triangle_points": triangles.points,
            "triangle_corners": triangles.corners,
        }
        for field, buffer in buffers.items():
            globals_[field] = buffer.address
        attributes = upload_attributes(device, stage, offsets, materials.attributes, globals_)
        for first in range(0, len(probes), POINTS_PER_LAUNCH):
            monitor.raise_if_cancelled()
            batch = probes[first : first + POINTS_PER_LAUNCH].astype(np.uint32)
            with device.scratch():
                results = device.empty(np.float32, 3 * len(batch), Category.SCRATCH, "displacement")
                uploaded = device.upload(batch, Category.SCRATCH, "displacement")
                evaluator.measure(
                    Measurement.DISPLACEMENT, len(batch), globals_, results, uploaded, triangles.positions
                )
                moves.append(device.download(results))
        device.free(*buffers.values(), *attributes)
    return np.concatenate(moves).reshape(-1, 3)


def _moved(mesh: Mesh, positions: Floats, renormalising: Bools, point_normals: Callable[..., Floats]) -> Mesh:
    """Materials that also bump keep their normals, since the bump tilts those."""
    normals, triangles = mesh.normals, _triangle_points(mesh)
    attributes = {
        **mesh.attributes,
        AttributeKey(AttributeKind.UNDISPLACED_POSITION): Attribute(Domain.POINT, mesh.positions),
    }
    if normals:
        attributes[AttributeKey(AttributeKind.UNDISPLACED_NORMAL)] = normals
    if normals and normals.domain == Domain.CORNER:
        change = point_normals(positions, triangles) - point_normals(mesh.positions, triangles)
        normals = Attribute(Domain.CORNER, _unit(normals.values + change[mesh.corner_points]))
    elif normals:
        fresh = point_normals(positions, triangles[renormalising[mesh.face_materials[mesh.triangle_faces]]])
        normals = Attribute(Domain.POINT, np.where(fresh.any(1, keepdims=True), fresh, normals.values))
    for key, uvs in mesh.tangent_maps.items():
        if key.kind is AttributeKind.TANGENT and uvs is not None:
            del attributes[key]  # to be made again
    return replace(mesh, positions=positions, normals=normals, attributes=attributes)


def _smoothed(mesh: Mesh, point_normals: Callable[..., Floats]) -> Mesh:
    normals = mesh.normals or Attribute(Domain.POINT, point_normals(mesh.positions, _triangle_points(mesh), True))
    return replace(mesh, normals=normals, face_smooth=np.ones_like(mesh.face_smooth))


def _triangle_points(mesh: Mesh) -> Ints:
    return mesh.corner_points.take(mesh.triangle_corners)


def _point_normals(
    device: Device, kernels: Module, positions: Floats, triangles: Ints, by_angle: bool = False
) -> Floats:
    """The mean of the unit normals of the triangles around each point, or zero. Blender weights them by angle."""
    with device.scratch():
        inputs = [device.upload(each, Category.SCRATCH, "displacement") for each in (triangles, positions)]
        sums = device.zeros(np.int64, positions.size, Category.SCRATCH, "displacement")
        kernels.launch("sum_point_normals", len(triangles), len(triangles), *inputs, int(by_angle), sums)
        kernels.launch("finish_point_normals", len(positions), len(positions), sums, inputs[1])
        return device.download(inputs[1]).reshape(-1, 3)


def _unit(vectors: NDArray[Any]) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-30)[..., None], np.float32)
