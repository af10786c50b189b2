"""Puts the table of volumes on the device, with the majorants of those that vary."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.scene import Scene
from ..geometry.buffers import as_transforms
from ..geometry.instancing import SceneInstances
from ..materials.evaluator import Evaluator
from ..monitor import Monitor
from ..structs.geometry import NONE
from ..structs.volumes import VOLUME
from .domains import Domains
from .majorants import majorant_nodes, probe
from .subdivision import subdivide
from .table import VolumeSet

# Top-level cells along each side.
GRAPH_SIDE, VOXEL_SIDE, WORLD_SIDE = 20, 32, 8
MAX_TOP_CELLS, MAX_ADDED_CELLS = 1 << 17, 1 << 17  # of all volumes


def upload_volumes(
    device: Device,
    scene: Scene,
    placed: SceneInstances,
    volumes: VolumeSet,
    measure: Evaluator | None,
    globals_: NDArray[np.void],
    monitor: Monitor,
) -> None:
    in_mesh = volumes.instances != NONE
    records = VOLUME.columns(
        len(in_mesh), instance=volumes.instances, material=volumes.materials, majorants=NONE, density=1, visibility=NONE
    )
    owners = volumes.instances[in_mesh]
    records["density"][in_mesh] = _densities(placed, owners)
    records["visibility"][in_mesh] = placed.instances.visibility[owners]
    table = device.upload(records, Category.VOLUMES, "volumes")
    globals_["volumes"], globals_["volume_count"] = table.address, len(records)
    globals_["world_volume"] = NONE if in_mesh.all() else len(records) - 1
    globals_["flow_slot"], globals_["flow_time"] = volumes.flow_slot, scene.shutter.flow_time if scene.shutter else 0
    varying = int(volumes.varying.sum())
    if not (varying and measure):
        return

    groups = _groups(placed, volumes)
    nodes: list[NDArray[np.void]] = []
    count, budget = 0, MAX_ADDED_CELLS
    for number, ((material, side, _), rows) in enumerate(groups.items()):
        side = max(1, min(side, int((MAX_TOP_CELLS / varying) ** (1 / 3))))
        domains = Domains(scene, placed, material, volumes.instances[rows], records["density"][rows], side)
        cells = subdivide(domains, budget // (len(groups) - number), monitor)
        nodes.append(majorant_nodes(domains, cells, probe(measure, globals_, domains, rows, cells), count))
        records["majorants"][rows], records["side"][rows] = count + side**3 * np.arange(len(rows)), side
        records["to_grid"][rows] = as_transforms(domains.to_grid())
        count, budget = count + len(nodes[-1]), budget - (len(nodes[-1]) - len(rows) * side**3)
    globals_["majorants"] = device.upload(np.concatenate(nodes), Category.VOLUMES, "majorants").address
    device.write(table, records)


def _densities(placed: SceneInstances, rows: NDArray[np.integer]) -> NDArray[np.floating]:
    """What scales the coefficients of the volumes inside these instances."""
    in_object_space = np.array([mesh.density_in_object_space for mesh in placed.meshes], bool)
    diagonals = np.linalg.norm(placed.instances.transforms[rows, :, :3].sum(2), axis=1)
    return np.where(in_object_space[placed.instances.meshes[rows]], np.sqrt(3) / np.maximum(diagonals, 1e-30), 1)


def _groups(placed: SceneInstances, volumes: VolumeSet) -> dict[tuple[int, int, int], NDArray[np.int64]]:
    """The rows of the varying volumes, by their material, their cells a side, and their mesh if that has grids."""
    rows = np.flatnonzero(volumes.varying)
    in_mesh = volumes.instances[rows] != NONE
    with_grids = np.array([index if mesh.grids else -1 for index, mesh in enumerate(placed.meshes)], np.int64)
    meshes = np.full(len(rows), -1)
    meshes[in_mesh] = with_grids[placed.instances.meshes[volumes.instances[rows[in_mesh]]]]
    sides = np.where(in_mesh, np.where(meshes < 0, GRAPH_SIDE, VOXEL_SIDE), WORLD_SIDE)
    keys, numbers = np.unique(np.column_stack([volumes.materials[rows], sides, meshes]), axis=0, return_inverse=True)
    order = np.argsort(numbers.ravel(), kind="stable")
    members = np.split(rows[order], np.cumsum(np.bincount(numbers.ravel()))[:-1])
    return dict(zip(map(tuple, keys.tolist()), members, strict=True))
