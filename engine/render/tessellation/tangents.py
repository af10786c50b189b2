"""Has the device work out MikkTSpace tangents, for many meshes at a time.

Blender's own `calc_tangents` refuses n-gons and meshes without UVs, and works on quads where Cycles works on triangles.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.geometry import Attribute, AttributeKey, Domain, Mesh, Packing
from ..accel.sort import sort_keys
from ..geometry.buffers import MeshOffsets, upload_joined, upload_triangles
from ..geometry.instancing import SceneInstances
from ..monitor import Monitor
from ..structs.geometry import TANGENT_INPUT

BATCH_TRIANGLES = 1 << 21  # each takes about 190 bytes of scratch

_finished = WeakKeyDictionary[Mesh, Mesh]()


def with_tangents(device: Device, kernels: Module, placed: SceneInstances, monitor: Monitor) -> SceneInstances:
    """Its meshes have an attribute for each of their `tangent_maps`."""
    wanted = {
        index: keys
        for index, mesh in enumerate(placed.meshes)
        if mesh not in _finished and (keys := [key for key in mesh.tangent_maps if key not in mesh.attributes])
    }
    found: dict[int, dict[AttributeKey, Attribute]] = {index: {} for index in wanted}
    for turn in range(max(map(len, wanted.values()), default=0)):
        chosen = [index for index, keys in wanted.items() if turn < len(keys)]
        batches = np.cumsum(placed.triangle_counts[chosen]) // BATCH_TRIANGLES
        for batch in np.split(chosen, np.flatnonzero(np.diff(batches)) + 1):
            monitor.raise_if_cancelled()
            indices = batch.tolist()
            stage = placed.first_instances(indices, [placed.meshes[index] for index in indices])
            maps = [placed.meshes[index].tangent_maps[wanted[index][turn]] for index in indices]
            for index, values in zip(indices, _corner_tangents(device, kernels, stage, maps), strict=True):
                found[index][wanted[index][turn]] = Attribute(Domain.CORNER, values, packing=Packing.TANGENT)
    for index, tangents in found.items():
        mesh = placed.meshes[index]
        _finished[mesh] = replace(mesh, attributes={**mesh.attributes, **tangents})
    meshes = tuple(_finished.get(mesh, mesh) for mesh in placed.meshes)
    return placed if meshes == placed.meshes else replace(placed, meshes=meshes)


def _corner_tangents(
    device: Device, kernels: Module, stage: SceneInstances, maps: Sequence[Floats | None]
) -> list[NDArray[np.uint32]]:
    """(corners, 1) for each mesh."""
    offsets = MeshOffsets(stage)
    wedges, ends = 3 * int(offsets.triangles[-1]), offsets.domains[Domain.CORNER].tolist()
    uvs = [np.zeros((count, 2)) if each is None else each for each, count in zip(maps, np.diff(ends), strict=True)]
    meshes = np.column_stack([offsets.triangles[:-1], [each is not None for each in maps]]).astype(np.uint32)
    no_tags = np.zeros(max(mesh.face_materials.max() for mesh in stage.meshes) + 1, np.uint32)

    def scratch(dtype: type, count: int) -> Buffer:
        return device.zeros(dtype, count, Category.SCRATCH, "tangents")

    with device.scratch():
        triangles = upload_triangles(device, kernels, stage, offsets, no_tags)
        record = TANGENT_INPUT(
            positions=triangles.positions.address,
            points=triangles.points.address,
            corners=triangles.corners.address,
            vertices=scratch(np.uint32, wedges).address,
            shading=triangles.shading.address,
            uvs=upload_joined(device, uvs, np.float32, Category.SCRATCH, "tangents").address,
            owners=scratch(np.uint32, ends[-1]).address,
            meshes=device.upload(meshes, Category.SCRATCH, "tangents").address,
            mesh_count=len(meshes),
        )
        inputs, keys = device.upload(record, Category.SCRATCH, "tangents"), scratch(np.uint64, wedges)
        kernels.launch("choose_corner_owners", wedges, wedges, inputs)
        kernels.launch("hash_wedges", wedges, wedges, inputs, keys)
        order, tangents = sort_keys(device, kernels, keys), scratch(np.uint32, ends[-1])
        kernels.launch("sum_tangents", wedges, wedges, inputs, keys, order, tangents)
        values = device.download(tangents).reshape(-1, 1)
        device.free(triangles.shading, triangles.points, triangles.corners)
    return [values[first:end] for first, end in itertools.pairwise(ends)]
