"""Puts the motion of instances and of their points on the device."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.geometry import Domain
from ..structs.geometry import MOTION, POSE, SWEEP
from .buffers import MeshOffsets, join
from .instancing import SceneInstances
from .poses import pose_records

ROUNDING = 1e-5  # of the size of a box's coordinates


def motion_bytes(placed: SceneInstances) -> int:
    """What `upload_motions` takes."""
    deformations = [mesh.deformation for mesh in placed.meshes if mesh.deformation]
    shifts = sum(each.positions.nbytes + (0 if each.normals is None else each.normals.nbytes) for each in deformations)
    if placed.instances.tracks is None and not deformations:
        return 0
    poses = int(placed.instances.pose_counts.sum()) * POSE.dtype.itemsize
    return shifts + poses + len(placed.instanced) * MOTION.dtype.itemsize


def upload_sweeps(device: Device, placed: SceneInstances, of_points: bool = True) -> dict[str, int]:
    """The fields of the BVH builder's input that bound what moves."""
    arrays, moving = {}, placed.moving
    if moving.any():
        low, high = placed.bounds[:, 0], placed.bounds[:, 1]
        margins = ROUNDING * np.abs(placed.bounds).max((1, 2))[:, None]
        arrays["instance_sweeps"] = SWEEP.columns(len(moving), low=low - margins, high=high + margins, moves=moving)
    if of_points and placed.deforming.any():
        arrays["point_sweeps"] = join([mesh.point_sweeps() for mesh in placed.meshes], np.float32)
    return {field: device.upload(array, Category.SCRATCH, "BVH").address for field, array in arrays.items()}


def upload_motions(device: Device, placed: SceneInstances, offsets: MeshOffsets, globals_: NDArray[np.void]) -> None:
    instances = placed.instances
    if not motion_bytes(placed):
        return
    of_meshes, shifts = _deformations(placed, offsets)
    motions = of_meshes[instances.meshes]
    if placed.blurs:
        motions[~placed.deforming] = MOTION()
    poses = POSE.zeros(int(instances.pose_counts.sum()))
    motions["poses"] = counts = instances.pose_counts
    motions["first_pose"] = firsts = np.cumsum(counts) - counts
    for rows, tracks in instances.by_pose_count():
        poses[(firsts[rows, None] + np.arange(tracks.shape[1])).ravel()] = pose_records(tracks)
    for field, array in {"motions": motions, "poses": poses, "shifts": shifts}.items():
        globals_[field] = device.upload(array, Category.GEOMETRY, "motion").address


def _deformations(placed: SceneInstances, offsets: MeshOffsets) -> tuple[NDArray[np.void], NDArray[np.float32]]:
    records = MOTION.zeros(len(placed.meshes))
    parts: list[NDArray[np.float32]] = []
    total = 0

    def add(shifts: NDArray[np.float32], domain: Domain, mesh: int) -> int:
        nonlocal total
        first = total - int(offsets.domains[domain][mesh]) * shifts.shape[1]
        parts.append(shifts)
        total += shifts.size // 3
        return int(first % (1 << 32))  # the kernels' sum wraps back

    for index, mesh in enumerate(placed.meshes):
        if deformation := mesh.deformation:
            records["steps"][index] = deformation.positions.shape[1]
            records["point_shifts"][index] = add(deformation.positions, Domain.POINT, index)
            if mesh.normals and deformation.normals is not None:
                records["normal_domain"][index] = mesh.normals.domain
                records["normal_shifts"][index] = add(deformation.normals, mesh.normals.domain, index)
    return records, join(parts, np.float32)
