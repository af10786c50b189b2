"""The table of volumes, and the grids of majorants by which rays step through those that vary."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.geometry import FLOW
from ...scene.scene import Scene
from ...shading.program import compile_material
from ..geometry.buffers import as_transforms
from ..geometry.instancing import SceneInstances
from ..materials.materials import MaterialSet
from ..structs.geometry import NONE
from ..structs.volumes import STEPS_PER_DEPTH, VOLUME

Indices = NDArray[np.int64]
Matrices = NDArray[np.float64]

CELLS_A_SIDE = {False: 20, True: 64}  # by whether there are voxel grids, whose features can be thin
MAX_CELLS = 1 << 21
# The fewest evaluations on the way across a volume's bounds, however thin its medium.
MIN_STEPS, MIN_EMISSIVE_STEPS = 8, 32
MAX_COMPARED = 2048  # volumes whose overlaps are counted pair by pair


@dataclass(frozen=True, eq=False)
class VolumeSet:
    """The volumes of a scene.

    One row for each material with a volume in each instance, in that order; then the world's, with NONE.
    """

    instances: Indices
    materials: Indices
    varying: NDArray[np.bool_]
    overlap: int  # the most that can be around one point
    flow_slot: int

    @staticmethod
    def of(placed: SceneInstances, materials: MaterialSet) -> "VolumeSet":
        with_volume, programs = set(materials.with_volume), materials.programs
        parts = [np.zeros((0, 3), np.int64)]
        for index, used in enumerate(materials.of_meshes if with_volume else ()):
            for material in with_volume.intersection(used.tolist()):
                users = np.flatnonzero(placed.instances.meshes == index)
                varies = programs[material].volume_varies or bool(placed.meshes[index].grids)
                parts.append(np.column_stack(np.broadcast_arrays(users, material, varies)))
        overlap = _overlap(placed.bounds[np.concatenate(parts)[:, 0]])
        world = [index for index in materials.on_world if index in with_volume]
        rows = np.concatenate([*parts, *([[NONE, index, programs[index].volume_varies]] for index in world)])
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        flow_slot = materials.attributes.index(FLOW) if FLOW in materials.attributes else NONE
        return VolumeSet(rows[:, 0], rows[:, 1], rows[:, 2] > 0, overlap + len(world), flow_slot)


def _overlap(bounds: NDArray[np.float32]) -> int:
    """The most boxes that any one box meets, itself included."""
    if len(bounds) > MAX_COMPARED:
        return len(bounds)
    apart = (bounds[:, None, 0] > bounds[None, :, 1]).any(2)
    return int((~(apart | apart.T)).sum(1).max(initial=0))


def upload_volumes(
    device: Device,
    scene: Scene,
    placed: SceneInstances,
    volumes: VolumeSet,
    instances: NDArray[np.void],
    measure: Module | None,
    globals_: NDArray[np.void],
) -> None:
    in_mesh = volumes.instances != NONE
    records = VOLUME.columns(
        len(in_mesh), instance=volumes.instances, material=volumes.materials, majorants=NONE, density=1, visibility=NONE
    )
    owners = instances[volumes.instances[in_mesh]]
    records["density"][in_mesh], records["visibility"][in_mesh] = owners["volume_density"], owners["visibility"]
    table = device.upload(records, Category.VOLUMES, "volumes")
    globals_["volumes"], globals_["volume_count"] = table.address, len(records)
    globals_["world_volume"] = NONE if in_mesh.all() else len(records) - 1
    flow_time = scene.shutter.flow_time if scene.shutter else 0.0
    globals_["flow_slot"], globals_["flow_time"] = volumes.flow_slot, flow_time
    varying = np.flatnonzero(volumes.varying)
    if not (len(varying) and measure):
        return

    side = CELLS_A_SIDE[any(mesh.grids for mesh in placed.meshes)]
    globals_["majorant_side"] = side = max(1, min(side, int((MAX_CELLS / len(varying)) ** (1 / 3))))
    to_world, to_bounds = _grid_transforms(scene, placed, volumes.instances[varying], side)
    from_grids = to_world @ to_bounds
    cells = len(varying) * side**3
    with device.scratch():
        inputs = [
            device.upload(array, Category.SCRATCH, "volumes")
            for array in (varying.astype(np.uint32), as_transforms(from_grids[:, :3]))
        ]
        peaks = device.empty(np.float32, 2 * cells, Category.SCRATCH, "volumes")
        measure.set_global("globals", globals_)
        measure.launch("measure_volumes", cells, cells, *inputs, peaks)
        found = device.download(peaks).reshape(-1, side, side, side, 2)
    diagonals = np.linalg.norm(from_grids[:, :3, :3], axis=(1, 2)) * side
    for row in np.flatnonzero(np.isin(volumes.instances[varying], np.flatnonzero(placed.moving))):
        instance, material = volumes.instances[varying[row]], scene.materials[volumes.materials[varying[row]]]
        if flow := placed.meshes[placed.instances.meshes[instance]].grids.get(FLOW):
            reach = flow.longest * (0.5 + abs(0.5 - flow_time))
            found[row] = _dilated(found[row], np.ceil(reach / to_bounds[row].diagonal()[:3]).clip(0, side))
        if placed.instances.pose_counts[instance]:
            from_grids[row] = to_bounds[row]
            if compile_material(material).volume_varies:  # its pattern may stay behind in the world
                found[row] = found[row].max((0, 1, 2))
    globals_["majorants"] = device.upload(_majorants(found, diagonals), Category.VOLUMES, "majorants").address
    records["majorants"][varying] = side**3 * np.arange(len(varying))
    records["to_grid"][varying] = as_transforms(np.linalg.pinv(from_grids)[:, :3])
    device.write(table, records)


def _grid_transforms(scene: Scene, placed: SceneInstances, instances: Indices, side: int) -> tuple[Matrices, Matrices]:
    """From objects to the world, and from cells to objects. The world's own grid spans the scene and the camera."""
    in_mesh = instances != NONE
    to_world = np.tile(np.eye(4), (len(instances), 1, 1))
    to_world[in_mesh, :3] = placed.instances.transforms[instances[in_mesh]]
    everything = np.concatenate([placed.bounds.reshape(-1, 3), scene.camera.transform[:, 3] + [[-1], [1]]])
    bounds = np.tile([everything.min(0), everything.max(0)], (len(instances), 1, 1))
    bounds[in_mesh] = placed.mesh_corners[placed.instances.meshes[instances[in_mesh]]][:, [0, 7]]
    size = bounds[:, 1] - bounds[:, 0]
    to_bounds = np.tile(np.eye(4), (len(instances), 1, 1))
    to_bounds[:, range(3), range(3)] = np.maximum(size, 1e-3 * size.max(1, keepdims=True)) / side
    to_bounds[:, :3, 3] = bounds[:, 0]
    return to_world, to_bounds


def _dilated(peaks: NDArray[np.float32], reach: Iterable[float]) -> NDArray[np.float32]:
    """The highest of (..., z, y, x, 2) within so many cells along x, y and z."""
    for axis, cells in zip((-2, -3, -4), map(int, reach), strict=True):
        places, covered = np.arange(peaks.shape[axis]), 0
        while step := min(2 * covered + 1, cells - covered):
            before, after = (peaks.take(places + shift, axis, mode="clip") for shift in (-step, step))
            peaks, covered = np.maximum(peaks, np.maximum(before, after)), covered + step
    return peaks


def _majorants(peaks: NDArray[np.float32], diagonals: NDArray[np.float64]) -> NDArray[np.float32]:
    """A cell next to an occupied one is not trusted to be empty: the probes may have missed the medium's fringe."""
    near = _dilated(peaks, (1, 1, 1))
    steps = np.where(near[..., 1] > 0, MIN_EMISSIVE_STEPS, MIN_STEPS * (near[..., 0] > 0))
    least = np.maximum(steps / STEPS_PER_DEPTH / diagonals[:, None, None, None], near[..., 0] / 8)
    return np.maximum(peaks[..., 0], least).astype(np.float32)
