"""A scene that stays on the device between edits or frames. Its meshes are kept, and only placed anew."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..device.base import Device, Module
from ..device.ledger import Category
from ..scene.grid import Grid
from .attributes import AttributeValues, upload_grids, upload_layouts
from .bvh import BvhBuilder, Subset, mesh_trees
from .emitters import find_emitters
from .kept_parts import KeptParts
from .materials import MaterialSet
from .mesh_store import MeshStore, Slot, StoredOffsets, strand_sets
from .monitor import Monitor
from .motion import upload_motions, upload_sweeps
from .placement import Placement
from .upload_geometry import UploadedGeometry, linked_instances


class KeptScene:
    def __init__(self, device: Device) -> None:
        self.parts = KeptParts(device)
        self._store = MeshStore(self.parts)

    def upload_geometry(
        self,
        builder: Module,
        placement: Placement,
        materials: MaterialSet,
        globals_: NDArray[np.void],
        monitor: Monitor,
    ) -> UploadedGeometry:
        slots = self._store.hold(builder, placement, materials, monitor)
        grids = upload_grids(self.parts.device, placement, materials.attributes, self.parts)
        geometry = self.parts.get(
            "instances",
            lambda: self._place(builder, placement, materials, slots, grids, globals_, monitor),
            lambda: (self._store.version, placement, materials.attributes, materials.emitting),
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
        placement: Placement,
        materials: MaterialSet,
        slots: Sequence[Slot],
        grids: Mapping[Grid, NDArray[np.void]],
        globals_: NDArray[np.void],
        monitor: Monitor,
    ) -> UploadedGeometry:
        """Uploads the instances, and builds the trees that hold them or their copied primitives."""
        store, device = self._store, self._store.device
        store.cut()
        offsets, mesh_tags = StoredOffsets(placement.meshes, slots, store.shading.count), materials.mesh_tags(placement)
        emitters = find_emitters(placement, offsets, materials, monitor)
        records = linked_instances(placement, np.array([slot.root for slot in slots], np.int64), mesh_tags, emitters)
        instances = device.upload(records, Category.GEOMETRY, "instances")
        boundaries = mesh_trees(placement).max(initial=0) + 1
        subset = Subset(np.array([0, boundaries]), store.nodes.count, store.primitives.count)
        with device.scratch():
            sweeps = upload_sweeps(device, placement, of_points=False)
            build_input = store.build_input(slots, instances=instances.address, **sweeps)
            bvh = BvhBuilder(device, builder, monitor).build(
                placement, offsets, build_input, instances, mesh_tags, subset
            )
        device.copy(store.nodes.buffer, bvh.nodes, 1)
        store.nodes.append(bvh.nodes)
        store.primitives.append(bvh.primitives)

        values, of_meshes = AttributeValues(store.values.count), [slot.layouts for slot in slots]
        upload_layouts(device, placement, materials.attributes, of_meshes, grids, values, globals_)
        store.values.append(values.joined())
        upload_motions(device, placement, offsets, globals_)
        globals_["instances"], globals_["boundary_root"] = instances.address, bvh.boundary_root
        globals_["strand_sets"] = device.upload(strand_sets(slots), Category.GEOMETRY, "hair segments").address
        return UploadedGeometry(records, emitters, bvh.stack_depth + max((slot.levels for slot in slots), default=0))
