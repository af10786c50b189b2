"""Refines a batch of cages on the device. See kernels/subdivision."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.arrays import Bools, Floats, Ints
from ...scene.geometry import Domain
from ...scene.subdivision import Subdivision
from ..geometry.buffers import starts
from ..structs.subdivision import CONTROL_CORNER, CONTROL_MESH, SHADED_FLAT, SHADED_SHARP


@dataclass(frozen=True)
class Channel:
    """Values on the corners of all the cages, with each corner's interpolation, and the edges at which they part."""

    values: Floats
    interpolation: NDArray[Any] | int
    seams: Bools | bool = False


@dataclass(frozen=True)
class Shape:
    """The surfaces at one time, mesh by mesh."""

    positions: list[Floats]
    normals: list[Floats] | None
    triangle_corners: list[Ints]


class Refinement:
    """The topology of cages that have the same levels. Its buffers are scratch."""

    def __init__(self, device: Device, kernels: Module, cages: Sequence[Subdivision], flat_faces: Bools) -> None:
        self._device, self._kernels, self._rules = device, kernels, cages[0]
        self._depth = self._rules.depth
        self._meshes = _mesh_tables(cages)
        firsts, sizes = self._meshes[0]["first_corner"], np.concatenate([np.diff(it.face_starts) for it in cages])
        self.face_starts = np.r_[0, np.cumsum(sizes)].astype(np.int32)
        pairs = zip(cages, firsts.tolist(), strict=True)
        self.twins = np.concatenate([np.where(cage.twins < 0, -1, cage.twins + first) for cage, first in pairs])
        self._sharpness = np.concatenate([cage.sharpness for cage in cages])
        self._shading = flat_faces.repeat(sizes) * (SHADED_FLAT | SHADED_SHARP)
        if self._rules.shaded_sharp is not None:
            self._shading |= np.concatenate([np.asarray(cage.shaded_sharp) for cage in cages]) * SHADED_SHARP
        self._faces = self._upload(face_table(self.face_starts))
        last = self._meshes[-1]
        self._ends = {Domain.POINT: starts(last["points"].tolist()), Domain.CORNER: starts(4 * last["faces"])}
        self._last_meshes = self._upload(last)
        self._all_points, self._owners = self._empty(np.uint32, Domain.CORNER), self._empty(np.uint32, Domain.POINT)
        self.corner_points = self._number(np.concatenate([cage.numbers for cage in cages]))

    def values(self, channel: Channel, domain: Domain) -> list[Floats]:
        width = channel.values.shape[1]
        with self._device.scratch():
            values = self._final_values(self._refined(channel), domain, width)
            return self._download(values, self._ends[domain], width)

    def shape(self, channel: Channel, normals_on: Domain | None) -> Shape:
        quad_ends, normals = self._ends[Domain.CORNER] // 4, None
        with self._device.scratch():
            corners = self._refined(channel)
            positions = self._final_values(corners, Domain.POINT, 3)
            if normals_on:
                found, count = self._empty(np.float32, normals_on, 3), self._count(normals_on)
                inputs = self._owners_on(normals_on), corners, self._all_points, positions
                self._kernels.launch("final_normals", count, count, *inputs, found)
                normals = self._download(found, self._ends[normals_on], 3)
            self._device.free(corners)
            count = int(quad_ends[-1])
            triangles = self._device.empty(np.int32, 6 * count, Category.SCRATCH, "subdivision")
            meshes = self._last_meshes.count, self._last_meshes
            self._kernels.launch("cut_quads", count, count, *meshes, self._all_points, positions, triangles)
            return Shape(
                self._download(positions, self._ends[Domain.POINT], 3),
                normals,
                self._download(triangles, 2 * quad_ends, 3),
            )

    def _number(self, of_cages: Ints) -> list[Ints]:
        device = self._device
        with device.scratch():
            corners, numbers = (
                self._corners(Channel(np.zeros((len(of_cages), 1), np.float32), 0)),
                self._upload(of_cages),
            )
            for level, meshes in enumerate(self._meshes[:-1]):
                if level:
                    corners = self._refine(corners, level - 1)
                children = device.empty(np.uint32, 4 * numbers.count, Category.SCRATCH, "subdivision")
                inputs = corners, self._faces_of(level), len(meshes), self._upload(meshes), numbers
                self._kernels.launch("refine_numbers", corners.count, corners.count, *inputs, children)
                numbers = children
            points, count = self._empty(np.int32, Domain.CORNER), self._count(Domain.CORNER)
            device.clear(self._owners)
            outputs = points, self._all_points, self._owners
            self._kernels.launch(
                "find_points", count, count, self._last_meshes.count, self._last_meshes, numbers, *outputs
            )
            return [each[:, 0] for each in self._download(points, self._ends[Domain.CORNER], 1)]

    def _corners(self, channel: Channel) -> Buffer:
        corners = CONTROL_CORNER.columns(
            len(self.twins),
            point_sharpness=self._sharpness[:, 0],
            edge_sharpness=self._sharpness[:, 1],
            twin=np.where(channel.seams, -1, self.twins).astype(np.uint32),
            flags=self._shading | channel.interpolation,
        )
        corners["value"][:, : channel.values.shape[1]] = channel.values
        return self._upload(corners)

    def _refined(self, channel: Channel) -> Buffer:
        corners = self._corners(channel)
        for level in range(self._rules.levels):
            corners = self._refine(corners, level)
        return corners

    def _refine(self, corners: Buffer, level: int, keep: bool = False) -> Buffer:
        children = self._device.empty(CONTROL_CORNER.dtype, 4 * corners.count, Category.SCRATCH, "subdivision")
        self._kernels.launch("refine", corners.count, corners.count, corners, self._faces_of(level), children)
        if not keep:
            self._device.free(corners)
        return children

    def _final_values(self, corners: Buffer, domain: Domain, width: int) -> Buffer:
        levels, count, values = self._rules.levels, self._count(domain), self._empty(np.float32, domain, width)
        to_limit = int(self._rules.limit_level is not None)
        with self._device.scratch():
            for level in range(levels, self._depth):
                corners = self._refine(corners, level, keep=level == levels)
            inputs = self._owners_on(domain), corners, self._depth - levels, to_limit, width
            self._kernels.launch("final_values", count, count, *inputs, values)
        return values

    def _faces_of(self, level: int) -> Buffer:
        return self._faces.null() if level else self._faces

    def _owners_on(self, domain: Domain) -> Buffer:
        return self._owners if domain is Domain.POINT else self._owners.null()

    def _count(self, domain: Domain) -> int:
        return int(self._ends[domain][-1])

    def _empty(self, dtype: DTypeLike, domain: Domain, width: int = 1) -> Buffer:
        return self._device.empty(dtype, width * self._count(domain), Category.SCRATCH, "subdivision")

    def _upload(self, array: NDArray[Any]) -> Buffer:
        return self._device.upload(array, Category.SCRATCH, "subdivision")

    def _download(self, buffer: Buffer, ends: NDArray[np.int64], width: int) -> list[NDArray[Any]]:
        """Each mesh gets memory of its own, so that one that is kept does not hold its whole batch."""
        parts = itertools.pairwise((width * ends).tolist())
        return [self._device.download(buffer.after(first), end - first).reshape(-1, width) for first, end in parts]


def face_table(face_starts: Ints) -> NDArray[np.uint32]:
    """(corners, 3): the first corner, the size and the number of each one's face."""
    sizes = np.diff(face_starts)
    return np.column_stack([face_starts[:-1], sizes, np.arange(len(sizes))]).astype(np.uint32).repeat(sizes, 0)


def _mesh_tables(cages: Sequence[Subdivision]) -> list[NDArray[np.void]]:
    """For the cages, and for each level."""
    points, edges = np.array([cage.numbers.max(0) + 1 for cage in cages], np.int64).T
    faces, corners = np.array([(len(cage.face_starts) - 1, len(cage.twins)) for cage in cages], np.int64).T
    tables = []
    for _ in range(cages[0].levels + 1):
        firsts = {
            f"first_{name}": np.cumsum(counts) - counts
            for name, counts in (("corner", corners), ("face", faces), ("point", points))
        }
        tables.append(CONTROL_MESH.columns(len(cages), points=points, edges=edges, faces=faces, **firsts))
        points, edges, faces, corners = points + faces + edges, 2 * edges + corners, corners, 4 * corners
    return tables
