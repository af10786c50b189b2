"""Puts the geometry on the device, with its BVH and attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.geometry import Domain
from ...scene.grid import Grid
from ..accel.bvh import BvhBuilder, TreeSelection, mesh_trees
from ..device_cache import PersistentUploadCache
from ..geometry.attributes import AttributeValues, upload_attributes, upload_grids, upload_layouts
from ..geometry.buffers import MeshOffsets, instance_records, upload_segments, upload_triangles
from ..geometry.instancing import SceneInstances
from ..geometry.motion import upload_motions, upload_sweeps
from ..lights.mesh_lights import Emitters, find_emitters
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..structs.geometry import BUILD_INPUT, PrimitiveFlag
from .mesh_store import MeshAllocation, MeshStore, StoredOffsets, curve_sets


@dataclass(frozen=True)
class UploadedGeometry:
    instances: NDArray[np.void]
    emitters: Emitters
    stack_depth: int


def linked_instances(
    placed: SceneInstances, roots: NDArray[np.int64], mesh_tags: NDArray[np.uint32], emitters: Emitters
) -> NDArray[np.void]:
    """The records of the instances, with what leads from them to their trees and their emitters."""
    records, meshes = instance_records(placed), placed.instances.meshes
    records["root"], records["first_emitter"] = roots[meshes], emitters.firsts
    records["visibility"] |= mesh_tags[meshes] & np.uint32(PrimitiveFlag.BOUNDARY)
    return records


def upload_geometry(
    device: Device,
    builder: Module,
    placed: SceneInstances,
    materials: MaterialSet,
    globals_: NDArray[np.void],
    monitor: Monitor,
) -> UploadedGeometry:
    """Fills in the geometry's fields of the globals. Those of the materials are there already."""
    offsets, tags, mesh_tags = MeshOffsets(placed), materials.primitive_tags(), materials.mesh_tags(placed)
    emitters = find_emitters(placed, offsets, materials, monitor)
    records = linked_instances(placed, mesh_trees(placed), mesh_tags, emitters)
    instances = device.upload(records, Category.GEOMETRY, "instances")
    # The indices of triangles and segments stay only where an attribute is looked up through them.
    keys = set(materials.attributes)
    indexed = {
        (mesh.curves is None, attribute.domain)
        for mesh in placed.meshes
        for key, attribute in mesh.attributes.items()
        if key in keys
    }
    indexed |= {(mesh.curves is None, domain) for mesh in placed.meshes for domain in mesh.deformed_domains}
    with device.scratch():
        triangles = upload_triangles(device, builder, placed, offsets, tags)
        monitor.raise_if_cancelled()
        if (True, Domain.CORNER) not in indexed:
            device.free(triangles.corners)
        segments = upload_segments(device, placed, offsets, tags)
        addresses = BUILD_INPUT(
            positions=triangles.positions.address,
            instances=instances.address,
            triangle_points=triangles.points.address,
            triangle_tags=triangles.tags.address,
            curve_sets=segments.sets.address,
            segments=segments.records.address,
            radii=segments.radii.address,
            curve_tags=segments.tags.address,
            meshes=len(placed.meshes),
            segment_count=segments.records.count,
            **upload_sweeps(device, placed),
        )
        build_input = device.upload(addresses, Category.SCRATCH, "BVH")
        bvh = BvhBuilder(device, builder, monitor).build(placed, offsets, build_input, instances, mesh_tags)
    if (True, Domain.POINT) not in indexed:
        device.free(triangles.points)
    if all(of_triangles for of_triangles, _ in indexed):
        device.free(segments.records)
    upload_attributes(device, placed, offsets, materials.attributes, globals_)
    upload_motions(device, placed, offsets, globals_)
    buffers = {
        "nodes": bvh.nodes,
        "primitives": bvh.primitives,
        "instances": instances,
        "triangle_shading": triangles.shading,
        "triangle_points": triangles.points,
        "triangle_corners": triangles.corners,
        "curve_sets": segments.sets,
        "segments": segments.records,
    }
    for field, buffer in buffers.items():
        globals_[field] = buffer.address
    globals_["boundary_root"] = bvh.boundary_root
    return UploadedGeometry(records, emitters, bvh.stack_depth)


class PersistentScene:
    def __init__(self, device: Device) -> None:
        self.parts = PersistentUploadCache(device)
        self._store = MeshStore(self.parts)

    def upload_geometry(
        self,
        builder: Module,
        placed: SceneInstances,
        materials: MaterialSet,
        globals_: NDArray[np.void],
        monitor: Monitor,
    ) -> UploadedGeometry:
        slots = self._store.hold(builder, placed, materials, monitor)
        grids = upload_grids(self.parts.device, placed, materials.attributes, self.parts)
        geometry = self.parts.get(
            "instances",
            lambda: self._place(builder, placed, materials, slots, grids, globals_, monitor),
            lambda: (self._store.version, placed, materials.attributes, materials.emitting),
        )
        self._store.shrink()
        self._point_at_store(globals_)
        return geometry

    def _point_at_store(self, globals_: NDArray[np.void]) -> None:
        store = self._store
        arrays = {
            "nodes": store.nodes,
            "primitives": store.primitives,
            "triangle_shading": store.shading,
            "triangle_points": store.points,
            "triangle_corners": store.corners,
            "segments": store.segments,
            "attribute_values": store.values,
        }
        for field, array in arrays.items():
            globals_[field] = array.buffer.address

    def _place(
        self,
        builder: Module,
        placed: SceneInstances,
        materials: MaterialSet,
        slots: Sequence[MeshAllocation],
        grids: Mapping[Grid, NDArray[np.void]],
        globals_: NDArray[np.void],
        monitor: Monitor,
    ) -> UploadedGeometry:
        """Uploads the instances, and builds the trees that hold them or their copied primitives."""
        store, device = self._store, self._store.device
        store.cut()
        offsets, mesh_tags = StoredOffsets(placed.meshes, slots, store.shading.count), materials.mesh_tags(placed)
        emitters = find_emitters(placed, offsets, materials, monitor)
        records = linked_instances(placed, np.array([slot.root for slot in slots], np.int64), mesh_tags, emitters)
        instances = device.upload(records, Category.GEOMETRY, "instances")
        boundaries = mesh_trees(placed).max(initial=0) + 1
        subset = TreeSelection(np.array([0, boundaries]), store.nodes.count, store.primitives.count)
        with device.scratch():
            sweeps = upload_sweeps(device, placed, of_points=False)
            build_input = store.build_input(slots, instances=instances.address, **sweeps)
            bvh = BvhBuilder(device, builder, monitor).build(placed, offsets, build_input, instances, mesh_tags, subset)
        device.copy(store.nodes.buffer, bvh.nodes, 1)
        store.nodes.append(bvh.nodes)
        store.primitives.append(bvh.primitives)

        values, of_meshes = AttributeValues(store.values.count), [slot.layouts for slot in slots]
        upload_layouts(device, placed, materials.attributes, of_meshes, grids, values, globals_)
        store.values.append(values.joined())
        upload_motions(device, placed, offsets, globals_)
        globals_["instances"], globals_["boundary_root"] = instances.address, bvh.boundary_root
        globals_["curve_sets"] = device.upload(curve_sets(slots), Category.GEOMETRY, "hair segments").address
        return UploadedGeometry(records, emitters, bvh.stack_depth + max((slot.levels for slot in slots), default=0))
