"""Has the device work out the normals of smooth meshes' points, as Blender would."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.geometry import Attribute, Domain, Mesh
from ..geometry.buffers import Offsets, starts, upload_joined


def with_normals(device: Device, kernels: Module, meshes: Sequence[Mesh]) -> Iterator[Mesh]:
    """Either none of them deforms, or all do in as many steps."""

    def joined(parts: Sequence[NDArray[Any]], dtype: DTypeLike, offsets: Offsets | None = None) -> Buffer:
        return upload_joined(device, parts, dtype, Category.SCRATCH, "normals", offsets)

    ends = starts(len(mesh.positions) for mesh in meshes)
    faces = joined([mesh.triangle_faces for mesh in meshes], np.int32, starts(len(it.face_smooth) for it in meshes))
    points = joined([mesh.corner_points for mesh in meshes], np.int32, ends)

    def normals_at(positions: Sequence[Floats]) -> Floats:
        with device.scratch():
            values, count = joined(positions, np.float32), int(ends[-1])
            sums = device.zeros(np.int64, 3 * count, Category.SCRATCH, "normals")
            kernels.launch("sum_polygon_normals", faces.count, faces.count, faces, points, values, sums)
            kernels.launch("finish_point_normals", count, count, sums, values)
            return device.download(values).reshape(-1, 3)

    normals = normals_at([mesh.positions for mesh in meshes])
    tracks = [(mesh.positions + mesh.deformation.positions.swapaxes(0, 1)) for mesh in meshes if mesh.deformation]
    turns = [normals_at(step) - normals for step in zip(*tracks, strict=True)]
    for mesh, (first, end) in zip(meshes, itertools.pairwise(ends.tolist()), strict=True):
        motion = mesh.deformation and replace(mesh.deformation, normals=np.stack([it[first:end] for it in turns], 1))
        # A copy, so that a mesh that is kept does not hold its whole batch.
        yield replace(mesh, normals=Attribute(Domain.POINT, normals[first:end].copy()), deformation=motion)
