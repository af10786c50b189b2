"""Turns a cage's subpatches into a mesh. See kernels/subdivision/dice.cuh."""

from dataclasses import replace

import numpy as np

from ...device.base import Buffer
from ...scene.arrays import Floats
from ...scene.geometry import NORMALS, Attribute, AttributeKey, AttributeKind, Deformation, Domain, Mesh
from ...scene.subdivision import Interpolation, Subdivision
from ..structs.subdivision import PATCH_PLACE
from .splitting import Splitter, Subpatches
from .subdivision import changes
from .surface import Scratch


class Dicer:
    """The mesh keeps the cage's faces, so their materials, flags and attributes stay as they are.

    A simple cage must have its normals.
    """

    def __init__(self, scratch: Scratch, mesh: Mesh, cage: Subdivision, splitter: Splitter, parts: Subpatches) -> None:
        self._scratch, self._mesh, self._cage, self._splitter, self._parts = scratch, mesh, cage, splitter, parts
        self._surfaces, self._known_uvs = splitter.surfaces, list[tuple[Floats, Floats]]()
        on_edges = scratch.empty(np.uint32, parts.edges.count)
        scratch.run("size_edges", on_edges.count, parts.edges, on_edges)
        counts = scratch.device.download(on_edges)
        ends = splitter.cage_points + np.cumsum(counts, dtype=np.uint32)
        scratch.device.write(on_edges, ends - counts)
        totals = np.cumsum(parts.sizes, 0, np.uint32)
        totals[:, 1] += ends[-1]
        corners, points, _ = totals[-1].tolist()
        self._firsts = scratch.upload(totals - parts.sizes)
        self._places, self._corner_points = scratch.empty(PATCH_PLACE.dtype, corners), scratch.empty(np.int32, corners)
        self._owners = scratch.zeros(np.uint32, points)
        inputs = parts.records, parts.edges, self._firsts, on_edges, splitter.cage_points
        scratch.run("lay_corners", parts.records.count, *inputs, self._places, self._corner_points, self._owners)

    def mesh(self) -> Mesh:
        scratch, device, parts, cage = self._scratch, self._scratch.device, self._parts, self._mesh
        with device.scratch():
            positions, normals = self._shape(self._splitter.surface, cage.normals)
            triangles, faces = scratch.empty(np.int32, 3 * parts.triangles), scratch.empty(np.int32, parts.triangles)
            inputs = parts.records, parts.edges, self._firsts, self._surfaces.faces, self._corner_points, positions
            scratch.run("stitch_subpatches", parts.records.count, *inputs, triangles, faces)
            diced = replace(
                cage,
                positions=self._download(positions, 3),
                corner_points=device.download(self._corner_points),
                triangle_corners=device.download(triangles).reshape(-1, 3),
                triangle_faces=device.download(faces),
                normals=normals,
                subdivision=None,
            )
        return replace(
            diced,
            attributes={key: self._attribute(key, each, diced) for key, each in cage.attributes.items()},
            tangent_maps={key: None if uvs is None else self._uvs(uvs) for key, uvs in cage.tangent_maps.items()},
            deformation=cage.deformation and self._deformation(cage.deformation, diced.positions, normals),
        )

    def _shape(self, surface: Buffer, of_cage: Attribute | None) -> tuple[Buffer, Attribute]:
        """The positions and the normals. As in Cycles, a simple surface blends its cage's normals."""
        if self._cage.surface is not Interpolation.LINEAR:
            normals = self._scratch.empty(np.float32, 3 * self._owners.count)
            positions = self._evaluate(surface, Domain.POINT, 3, normals)
            return positions, Attribute(Domain.POINT, self._download(normals, 3))
        assert of_cage
        normals = self._evaluate(self._surfaces.linear(self._on_corners(of_cage)), Domain.POINT, 3)
        self._scratch.run("normalize_vectors", normals.count // 3, normals)
        return self._evaluate(surface, Domain.POINT, 3), Attribute(Domain.POINT, self._download(normals, 3))

    def _attribute(self, key: AttributeKey, attribute: Attribute, diced: Mesh) -> Attribute:
        domain, width = attribute.domain, attribute.values.shape[1]
        if domain is Domain.FACE:
            return attribute
        if key == NORMALS and diced.normals:
            return diced.normals
        if attribute.values is self._mesh.positions:
            return Attribute(domain, diced.positions)
        if domain is Domain.CORNER and width == 2:
            return Attribute(domain, self._uvs(attribute.values))
        surface = self._surfaces.like_positions if key.kind is AttributeKind.GENERATED else self._surfaces.linear
        with self._scratch.device.scratch():
            values = self._evaluate(surface(self._on_corners(attribute)), domain, width)
            if attribute.srgb_primaries is not None:
                primaries = self._scratch.upload(attribute.srgb_primaries)
                self._scratch.run("decode_colors", values.count // 4, primaries, values)
            return Attribute(domain, self._download(values, width))

    def _uvs(self, uvs: Floats) -> Floats:
        """One map often serves as several attributes, and for the tangents too."""
        for known, diced in self._known_uvs:
            if np.array_equal(known, uvs):
                return diced
        with self._scratch.device.scratch():
            diced = self._download(self._evaluate(self._surfaces.like_uvs(uvs), Domain.CORNER, 2), 2)
        self._known_uvs.append((uvs, diced))
        return diced

    def _deformation(self, of_cage: Deformation, positions: Floats, normals: Attribute) -> Deformation:
        cage, moved, turned = self._mesh, [], []
        for step in range(of_cage.positions.shape[1]):
            points, at_step = (cage.positions + of_cage.positions[:, step])[cage.corner_points], cage.normals
            if at_step and of_cage.normals is not None:
                at_step = replace(at_step, values=at_step.values + of_cage.normals[:, step])
            with self._scratch.device.scratch():
                shape = self._shape(self._surfaces.like_positions(points), at_step)
                moved.append(self._download(shape[0], 3))
                turned.append(shape[1].values)
        return Deformation(changes(positions, moved), changes(normals.values, turned))

    def _on_corners(self, attribute: Attribute) -> Floats:
        return attribute.values[self._mesh.corner_points] if attribute.domain is Domain.POINT else attribute.values

    def _evaluate(self, surface: Buffer, domain: Domain, width: int, normals: Buffer | None = None) -> Buffer:
        owners = self._owners if domain is Domain.POINT else self._owners.null()
        count = owners.count or self._places.count
        values = self._scratch.empty(np.float32, width * count)
        inputs = owners, self._places, surface, width
        self._scratch.run("evaluate_places", count, *inputs, values, normals or values.null())
        return values

    def _download(self, values: Buffer, width: int) -> Floats:
        return self._scratch.device.download(values).reshape(-1, width)
