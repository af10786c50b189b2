"""Turns control cages into the meshes that Blender's Subdivision Surface modifier would give."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...device.base import Device, Module
from ...scene.arrays import Bools, Floats, Ints
from ...scene.geometry import Attribute, AttributeKey, AttributeKind, Deformation, Domain, Mesh
from ...scene.subdivision import Interpolation, Subdivision, next_corners
from .refinement import Channel, Refinement

SAME_UV = 1e-4  # the distance within which Blender joins UVs


def subdivided(device: Device, kernels: Module, cages: Sequence[Mesh]) -> Iterator[Mesh]:
    """They must all take the same steps."""
    return _Batch(device, kernels, cages).surfaces()


def subdivision_steps(cage: Mesh) -> Hashable:
    rules = _rules(cage)
    return (
        (rules.levels, rules.depth, rules.limit_level is None, rules.shaded_sharp is None, _normals_domain(cage)),
        frozenset((key, each.domain, each.values.shape[1]) for key, each in cage.attributes.items()),
        frozenset((key, uvs is None) for key, uvs in cage.tangent_maps.items()),
    )


def _rules(cage: Mesh) -> Subdivision:
    assert cage.subdivision
    return cage.subdivision


def _normals_domain(cage: Mesh) -> Domain | None:
    return None if not cage.face_smooth.any() else Domain.POINT if _rules(cage).shaded_sharp is None else Domain.CORNER


class _Batch:
    """Cages that are subdivided together. Each result is a list, with an item for each."""

    def __init__(self, device: Device, kernels: Module, cages: Sequence[Mesh]) -> None:
        self._cages, rules = cages, list(map(_rules, cages))
        self._refinement = Refinement(device, kernels, rules, ~np.concatenate([cage.face_smooth for cage in cages]))
        corners = [len(cage.corner_points) for cage in cages]
        self._as_surface = np.repeat([int(each.surface) for each in rules], corners)
        self._as_uvs = np.repeat([int(each.uvs) for each in rules], corners)
        self._normals_on = _normals_domain(cages[0])
        self._smoothed_uvs: list[tuple[Floats, list[Floats]]] = []

    def surfaces(self) -> Iterator[Mesh]:
        cages, normals_on = self._cages, self._normals_on
        positions = self._on_corners([cage.positions for cage in cages])
        shape = self._refinement.shape(Channel(positions, self._as_surface), normals_on)
        attributes = {key: self._attribute(key) for key in cages[0].attributes}
        tangent_maps = {
            key: None if uvs is None else self._uvs([np.asarray(cage.tangent_maps[key]) for cage in cages])
            for key, uvs in cages[0].tangent_maps.items()
        }
        deformations = self._deformations(positions, shape.positions, shape.normals)
        for index, cage in enumerate(cages):
            quads = _rules(cage).quads
            yield replace(
                cage,
                positions=shape.positions[index],
                corner_points=self._refinement.corner_points[index],
                triangle_corners=shape.triangle_corners[index],
                triangle_faces=np.arange(2 * quads, dtype=np.int32) >> 1,
                face_materials=cage.face_materials.repeat(_quads_of_faces(cage)),
                face_smooth=np.full(quads, normals_on is not None),
                normals=Attribute(normals_on, shape.normals[index]) if normals_on and shape.normals else None,
                attributes={
                    key: Attribute(each.domain, attributes[key][index]) for key, each in cage.attributes.items()
                },
                tangent_maps={key: uvs[index] if uvs else None for key, uvs in tangent_maps.items()},
                deformation=deformations[index],
                subdivision=None,
            )

    def _on_corners(self, of_points: Sequence[Floats]) -> Floats:
        pairs = zip(self._cages, of_points, strict=True)
        return np.concatenate([values.take(cage.corner_points, 0) for cage, values in pairs])

    def _attribute(self, key: AttributeKey) -> list[Floats]:
        domain, values = self._cages[0].attributes[key].domain, [cage.attributes[key].values for cage in self._cages]
        if domain is Domain.FACE:
            return [each.repeat(_quads_of_faces(cage), 0) for cage, each in zip(self._cages, values, strict=True)]
        if domain is Domain.CORNER and values[0].shape[1] == 2:
            return self._uvs(values)
        joined = self._on_corners(values) if domain is Domain.POINT else np.concatenate(values)
        if key.kind is AttributeKind.GENERATED:
            return self._refinement.values(Channel(joined, self._as_surface), domain)
        return self._refinement.values(Channel(joined, Interpolation.LINEAR, domain is Domain.CORNER), domain)

    def _uvs(self, of_cages: Sequence[Floats]) -> list[Floats]:
        """One map often serves as several attributes, and for the tangents too."""
        uvs, refinement = np.concatenate(of_cages), self._refinement
        for known, smoothed in self._smoothed_uvs:
            if np.array_equal(known, uvs):
                return smoothed
        channel = Channel(uvs, self._as_uvs, _seams(uvs, refinement.face_starts, refinement.twins))
        self._smoothed_uvs.append((uvs, refinement.values(channel, Domain.CORNER)))
        return self._smoothed_uvs[-1][1]

    def _deformations(
        self, on_corners: Floats, positions: list[Floats], normals: list[Floats] | None
    ) -> Sequence[Deformation | None]:
        if not self._cages[0].deformation:
            return [None] * len(self._cages)
        shifts = self._on_corners([cage.deformation.positions for cage in self._cages if cage.deformation])
        channels = (Channel(on_corners + shift, self._as_surface) for shift in shifts.swapaxes(0, 1))
        steps = [self._refinement.shape(channel, self._normals_on) for channel in channels]
        return [
            Deformation(
                changes(positions[index], [step.positions[index] for step in steps]),
                changes(normals[index], [step.normals[index] for step in steps if step.normals]) if normals else None,
            )
            for index in range(len(self._cages))
        ]


def changes(middle: Floats, steps: list[Floats]) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nan_to_num(np.stack(steps, 1) - middle[:, None], posinf=0, neginf=0))


def _quads_of_faces(cage: Mesh) -> Ints:
    return np.diff(_rules(cage).face_starts) << 2 * (_rules(cage).levels - 1)


def _seams(uvs: Floats, face_starts: Ints, twins: Ints) -> Bools:
    """The edges at which the UVs part, or the map folds over."""
    following = next_corners(face_starts)
    with np.errstate(all="ignore"):
        ends = uvs[following]
        areas = np.add.reduceat((uvs[:, 0] - ends[:, 0]) * (uvs[:, 1] + ends[:, 1]), face_starts[:-1])
        mirrored = (areas < 0).repeat(np.diff(face_starts))
        joined = (np.abs(uvs - ends[twins]) < SAME_UV).all(1)
    return np.asarray(~(joined & joined[twins]) | (mirrored != mirrored[twins]))
