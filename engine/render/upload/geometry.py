"""Puts the geometry on the device, with its BVH and attributes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Module
from ...device.ledger import Category
from ..accel.bvh import BvhBuilder
from ..accel.optix_trees import OptixTrees
from ..device_cache import UploadCache
from ..geometry.attributes import upload_grids, upload_layouts
from ..geometry.buffers import upload_instances
from ..geometry.instancing import SceneInstances
from ..geometry.motion import upload_motions
from ..lights.mesh_lights import Emitters, find_emitters
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..structs.geometry import GLOBAL_FIELDS, PrimitiveFlag
from .mesh_store import MeshStore, StoredOffsets, curve_sets


@dataclass(frozen=True)
class UploadedGeometry:
    """What the host keeps of the geometry, for the lights, the tracers and a bake."""

    emitters: Emitters
    stack_depth: int
    first_triangles: NDArray[np.int64]  # of each mesh
    optix_trees: OptixTrees


def upload_geometry(
    store: MeshStore,
    cache: UploadCache,
    builder: Module,
    placed: SceneInstances,
    materials: MaterialSet,
    globals_: NDArray[np.void],
    monitor: Monitor,
    cuts: bool,
) -> UploadedGeometry:
    """Fills in the geometry's fields of the globals. Those of the materials are there already."""
    device, attributes = store.device, materials.attributes

    def place_instances() -> UploadedGeometry:
        offsets, mesh_tags = StoredOffsets(placed.meshes, allocations, store.shading.count), materials.mesh_tags(placed)
        emitters = find_emitters(placed, offsets, materials, monitor)
        boundaries = mesh_tags & np.uint32(PrimitiveFlag.BOUNDARY)
        of_meshes = np.column_stack([store.roots(placed, allocations), boundaries])
        instances = upload_instances(
            device, builder, placed, of_meshes, emitters.firsts if len(emitters.records) else None
        )
        globals_["instances"], globals_["instance_count"] = instances.address, instances.count
        globals_["boundary_root"], stack_depth = store.build_scene_trees(
            BvhBuilder(device, builder, monitor, cuts), placed, allocations, instances, mesh_tags
        )
        store.trim(placed, attributes)
        store.upload_packed(globals_)
        values = store.pending_values()
        upload_layouts(device, placed, attributes, [each.layouts for each in allocations], grids, values, globals_)
        store.values.append(values.joined())
        upload_motions(device, placed, offsets, globals_)
        globals_["curve_sets"] = device.upload(curve_sets(allocations), Category.GEOMETRY, "hair segments").address
        return UploadedGeometry(emitters, stack_depth, offsets.triangles, OptixTrees(device, placed, offsets))

    allocations = store.hold(builder, placed, materials, monitor)
    monitor.raise_if_cancelled()
    grids = upload_grids(device, placed, attributes, cache)
    geometry = cache.get(
        "instances",
        place_instances,
        lambda: (store.version, placed, attributes, materials.emitting, cuts),
        GLOBAL_FIELDS,
    )
    store.set_globals(globals_)
    return geometry
