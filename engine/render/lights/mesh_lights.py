"""Finds the emissive triangles, and bounds them once their brightness is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Bools, Floats
from ...scene.material import EmissionSampling, Material
from ..geometry.affine import adjugate, components
from ..geometry.buffers import MeshOffsets
from ..geometry.instancing import SceneInstances
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..structs.geometry import NONE
from ..structs.lights import EMITTER, LightLink
from .bounds import LightBounds

MAX_EMITTERS = 1 << 22
WORTH_SAMPLING = 0.5  # the radiance above which Cycles' automatic setting samples a material
DIMMEST_SHARE = 0.05  # of its material's mean, for a triangle whose probes may have missed its bright spots


@dataclass(frozen=True)
class Emitters:
    """The emissive triangles of a scene."""

    records: NDArray[np.void]
    ranks: NDArray[np.uint32]  # of each triangle among the emitters of its mesh
    firsts: NDArray[np.uint32]  # each instance's first emitter, or NONE
    mirrored: Bools  # for each instance that has emitters


def find_emitters(placed: SceneInstances, offsets: MeshOffsets, materials: MaterialSet, monitor: Monitor) -> Emitters:
    emits = np.zeros(len(materials.materials), bool)
    emits[materials.emitting] = True
    instances = placed.instances
    ranks = np.zeros(offsets.triangles[-1] if materials.emitting else 0, np.uint32)
    firsts = np.full(len(instances.meshes), NONE, np.uint32)
    parts, total = [EMITTER.zeros(0)], 0
    for index, mesh in enumerate(placed.meshes if materials.emitting else ()):
        emissive_faces = emits[mesh.face_materials]
        if not emissive_faces.any():
            continue
        triangles, users = np.flatnonzero(emissive_faces[mesh.triangle_faces]), placed.users(index)
        if total + len(users) * len(triangles) > MAX_EMITTERS:
            monitor.warn(f'"{mesh.name}" lights the scene more noisily: over {MAX_EMITTERS:,} triangles emit light')
            continue
        ranks[offsets.triangles[index] + triangles] = np.arange(len(triangles))
        firsts[users] = total + len(triangles) * np.arange(len(users))
        points = mesh.positions[mesh.corner_points[mesh.triangle_corners[triangles]]].reshape(-1, 3)
        transforms = instances.transforms[users].transpose(0, 2, 1)
        a, b, c = (points @ transforms[:, :3] + transforms[:, 3:]).reshape(-1, 3, 3).transpose(1, 0, 2)
        parts.append(
            EMITTER.columns(
                len(a),
                a=a,
                b=b,
                c=c,
                triangle=np.tile(offsets.triangles[index] + triangles, len(users)),
                instance=np.repeat(users, len(triangles)),
                material=np.tile(mesh.face_materials[mesh.triangle_faces[triangles]], len(users)),
            )
        )
        total += len(a)
    mirrored, emitting = np.zeros(len(firsts), bool), firsts != NONE
    mirrored[emitting] = adjugate(components(instances.transforms[emitting])[:, :3])[1] < 0
    return Emitters(np.concatenate(parts), ranks, firsts, mirrored)


def emitter_bounds(emitters: Emitters, radiances: Floats, materials: Sequence[Material]) -> LightBounds:
    """`radiances` is (emitters, 2): the mean of the front and of the back."""
    records, material = emitters.records, emitters.records["material"]
    sampling = np.array([each.emission_sampling for each in materials], np.int64)[material]
    users = np.bincount(material, minlength=len(materials)).clip(1)
    means = np.stack([np.bincount(material, side, len(materials)) / users for side in radiances.T], 1)
    peaks = np.zeros(len(materials))
    np.maximum.at(peaks, material, radiances.max(1))
    automatic = np.where(peaks[material] > WORTH_SAMPLING, EmissionSampling.FRONT_BACK, EmissionSampling.NONE)
    sides = np.where(sampling == EmissionSampling.AUTO, automatic, sampling)[:, None] & [
        EmissionSampling.FRONT,
        EmissionSampling.BACK,
    ]
    front, back = (np.maximum(radiances, DIMMEST_SHARE * means[material]) * (sides > 0)).T

    corners = np.stack([records[corner] for corner in "abc"]).astype(np.float64)
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    double_area = np.linalg.norm(normal, axis=1)
    facing = np.where(emitters.mirrored[records["instance"]] != (back > front), -1, 1)
    center = corners.mean(0)
    return LightBounds(
        center=center,
        radius=np.linalg.norm(corners - center, axis=2).max(0),
        axis=normal * (facing / np.maximum(double_area, 1e-30))[:, None],
        reach=np.full(len(records), np.pi / 2),
        flat=np.ones(len(records), bool),
        intensity=np.maximum(front, back) * double_area / 2,
        link=np.arange(len(records)) | int(LightLink.TRIANGLES) | int(LightLink.TWO_SIDED) * ((front > 0) & (back > 0)),
    )
