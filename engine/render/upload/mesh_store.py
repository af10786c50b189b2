"""The layout of meshes, their attributes and their trees in the device's joined arrays.

A persistent store outlives changes to the scene. Indices into the arrays must stay valid, so nothing moves: new meshes
are appended as a batch, and those that are gone leave holes. The last batches are dropped, and their meshes appended
again, once they are half holes. Meshes that deform so come back to the same place, where their trees are refitted.
A transient store holds one batch, and frees whatever only a later build would read. Only it can be packed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import Arena, Buffer, Device, Module
from ...device.ledger import Category
from ...scene.geometry import AttributeKey, AttributeSlots, Domain, Mesh
from ..accel.bvh import BvhBuilder, PackedTrees, TreeSelection
from ..geometry.attributes import AttributeValues, Layout, indexed_domains
from ..geometry.buffers import MeshOffsets, stretched_alone, upload_joined, upload_segments, upload_triangles
from ..geometry.instancing import SceneInstances
from ..geometry.motion import upload_sweeps
from ..geometry.palettes import PackedRecords, packed_shading
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..structs.geometry import BUILD_INPUT, BVH_NODE, CURVE_SET, NONE, PRIMITIVE, SEGMENT, TRIANGLE_SHADING
from .growing_array import GrowingArray

POINT_BYTES = 12
MAX_REFIT_COST = 1.15  # of a tree as it was built. Beyond this it is built again


@dataclass(frozen=True)
class MeshKey:
    """A mesh, with all else that decides what is stored for it."""

    mesh: Mesh
    tags: bytes  # of its materials
    attributes: frozenset[AttributeKey]
    has_tree: bool
    stretched: bool
    swept: bool


@dataclass(frozen=True)
class MeshAllocation:
    """A mesh's place in the store. Its corners and faces are counted from the start of its batch."""

    triangle: int
    primitive: int
    firsts: dict[Domain, int]
    bounds: int  # among the positions
    root: int
    levels: int  # that its tree has at most
    curve_set: np.void | None
    layouts: dict[AttributeKey, Layout]


@dataclass(frozen=True)
class _Trees:
    """A batch's trees, which can be refitted to a batch of the same shape that takes its place."""

    shape: tuple[list[int], list[int], list[int]]  # where the arrays ended before it, its triangles and its trees
    level_sizes: tuple[int, ...]
    primitives: int
    costs: NDArray[np.float32] | None  # as they were built; None if any is of curves or points


@dataclass
class _Batch:
    """Meshes that were appended together."""

    sizes: dict[MeshKey, int]  # in primitives
    ends: list[int]  # of the arrays
    subsegments: int  # of hair, up to its end
    trees: _Trees | None = None
    holes: int = 0  # primitives


class StoredOffsets(MeshOffsets):
    """Where each mesh's elements begin in a store. The offsets need not rise from one mesh to the next."""

    def __init__(self, meshes: Sequence[Mesh], allocations: Sequence[MeshAllocation], triangles: int) -> None:
        self.triangles = np.array([*(allocation.triangle for allocation in allocations), triangles], np.int64)
        self.first_primitives = np.array([allocation.primitive for allocation in allocations], np.int64)
        self.first_bounds = np.array([allocation.bounds for allocation in allocations], np.int64)
        self.point_counts = np.array([len(mesh.positions) for mesh in meshes], np.int64)
        self.domains = {
            domain: np.array([allocation.firsts[domain] for allocation in allocations], np.int64)
            for domain in (Domain.POINT, Domain.CORNER, Domain.FACE)
        }


class MeshStore:
    """The joined arrays of all meshes. With an arena it is persistent, and without one transient.

    Past the last batch, the nodes, primitives and values are the scene's own. Node 0 is the root of the scene's tree.
    """

    def __init__(self, device: Device, arena: Arena | None = None) -> None:
        self.device, self.persistent = device, arena is not None
        array = partial(GrowingArray, device, arena)
        self.shading = array(TRIANGLE_SHADING.dtype, Category.GEOMETRY, "normals")
        self.points = array(np.uint32, Category.GEOMETRY, "triangle points")
        self.corners = array(np.uint32, Category.GEOMETRY, "triangle corners")
        self.tags = array(np.uint32, Category.GEOMETRY, "triangle tags")
        self.positions = array(np.float32, Category.GEOMETRY, "positions")
        self.segments = array(SEGMENT.dtype, Category.GEOMETRY, "hair segments")
        self.radii = array(np.float32, Category.GEOMETRY, "hair")
        self.curve_tags = array(np.uint32, Category.GEOMETRY, "hair")
        self.values = array(np.float32, Category.GEOMETRY, "attributes")
        self.nodes = array(BVH_NODE.dtype, Category.BVH, "nodes")
        self.primitives = array(PRIMITIVE.dtype, Category.BVH, "primitives")
        if self.persistent:
            self.nodes.append(BVH_NODE.zeros(1))
        self._arrays = (
            *(self.shading, self.points, self.corners, self.tags, self.positions, self.values),
            *(self.segments, self.radii, self.curve_tags, self.nodes, self.primitives),
        )
        self._batches = [_Batch({}, [array.count for array in self._arrays], 0)]
        self._allocations: dict[MeshKey, MeshAllocation] = {}
        self._host_values = AttributeValues()  # a transient store's wait here, to keep the build's peak low
        self._packed_shading: PackedRecords | None = None
        self._packed_trees: PackedTrees | None = None
        self.version = 0  # changes whenever what lay past the last batch is lost

    def hold(
        self, builder: Module, placed: SceneInstances, materials: MaterialSet, monitor: Monitor
    ) -> list[MeshAllocation]:
        """Appends the meshes that are new, and returns where all are."""
        keys = _mesh_keys(placed, materials)
        if not self.persistent:  # its trees are built with the scene's, in one go
            has_corners = Domain.CORNER in indexed_domains(placed, materials.attributes, of_curves=False)
            allocations, _ = self._append_meshes(builder, placed, keys, materials.primitive_tags(), has_corners)
            if placed.packed:
                self._packed_shading = packed_shading(self.device, builder, self.shading.buffer, monitor)
                self.device.free(self.shading.buffer)
            return allocations
        dropped = self._drop_holes(set(keys))
        if new := {key: index for index, key in enumerate(keys) if key not in self._allocations}:
            chosen = list(new.values())
            batch = placed.first_instances(chosen, [key.mesh for key in new])
            batch = replace(batch, instanced=np.array([key.has_tree for key in new]), blurs=placed.blurs)
            self._append(builder, batch, list(new), materials, dropped, monitor)
        return [self._allocations[key] for key in keys]

    def roots(self, placed: SceneInstances, allocations: Sequence[MeshAllocation]) -> NDArray[np.int64]:
        """The root node of each mesh's tree."""
        return np.array([each.root for each in allocations], np.int64) if self.persistent else placed.trees

    def build_scene_trees(
        self,
        builder: BvhBuilder,
        placed: SceneInstances,
        allocations: Sequence[MeshAllocation],
        instances: Buffer,
        mesh_tags: NDArray[np.uint32],
    ) -> tuple[int, int]:
        """Replaces all that lies past the last batch. Returns the root of the volumes' tree, and the stack depth."""
        selection = None
        if self.persistent:
            self._cut()
            boundaries = placed.trees.max(initial=0) + 1
            selection = TreeSelection(np.array([0, boundaries]), self.nodes.count, self.primitives.count)
        offsets = StoredOffsets(placed.meshes, allocations, self.shading.count)
        with self.device.scratch():
            sweeps = upload_sweeps(self.device, placed, of_points=not self.persistent)
            build_input = self._build_input(allocations, instances=instances.address, **sweeps)
            bvh = builder.build(placed, offsets, build_input, instances, mesh_tags, selection)
        if self.persistent:
            self.device.copy(self.nodes.buffer, bvh.nodes, 1)
        self.nodes.append(bvh.nodes)
        self.primitives.append(bvh.primitives)
        self._packed_trees = bvh.packed
        return bvh.boundary_root, bvh.stack_depth + max((each.levels for each in allocations), default=0)

    def trim(self, placed: SceneInstances, attributes: AttributeSlots) -> None:
        """Once the trees are built, a transient store keeps indices only if something is looked up through them."""
        if self.persistent:
            return
        unread = [self.positions, self.tags, self.radii, self.curve_tags]
        unread += [] if Domain.POINT in indexed_domains(placed, attributes, of_curves=False) else [self.points]
        unread += [] if indexed_domains(placed, attributes, of_curves=True) else [self.segments]
        self.device.free(*(array.buffer for array in unread))

    def upload_packed(self, globals_: NDArray[np.void]) -> None:
        """What rays read most comes first, in case that not all fits."""
        if (trees := self._packed_trees) and self._packed_shading:
            self.nodes.append(upload_joined(self.device, trees.nodes, BVH_NODE.dtype, Category.BVH, "nodes"))
            globals_["packed_primitives"] = trees.primitives.upload(Category.BVH, "primitives")
            globals_["packed_shading"] = self._packed_shading.upload(Category.GEOMETRY, "normals")
            triangles = upload_joined(self.device, trees.triangles, np.uint32, Category.GEOMETRY, "triangles")
            globals_["primitive_triangles"], self.primitives.count = triangles.address, triangles.count
        self._packed_trees = self._packed_shading = None

    def pending_values(self) -> AttributeValues:
        """Gathers the attribute values that are to be appended next."""
        return AttributeValues(self.values.count) if self.persistent else self._host_values

    def set_globals(self, globals_: NDArray[np.void]) -> None:
        for array in self._arrays:
            array.shrink()
        arrays = {
            "nodes": self.nodes,
            "primitives": self.primitives,
            "triangle_shading": self.shading,
            "triangle_points": self.points,
            "triangle_corners": self.corners,
            "segments": self.segments,
            "attribute_values": self.values,
        }
        for field, array in arrays.items():
            globals_[field] = array.buffer.address
        globals_["node_count"], globals_["primitive_count"] = self.nodes.count, self.primitives.count

    def _cut(self) -> None:
        """Forgets what lies past the last batch."""
        for array, end in zip(self._arrays, self._batches[-1].ends, strict=True):
            array.count = end

    def _build_input(self, allocations: Sequence[MeshAllocation], **addresses: int) -> Buffer:
        """As scratch. It lasts until the meshes' arrays grow."""
        hairy = curve_sets([allocation for allocation in allocations if allocation.curve_set is not None])
        record = BUILD_INPUT(
            positions=self.positions.buffer.address,
            triangle_points=self.points.buffer.address,
            triangle_tags=self.tags.buffer.address,
            curve_sets=self.device.upload(
                hairy[np.argsort(hairy["first_subsegment"])], Category.SCRATCH, "hair"
            ).address,
            segments=self.segments.buffer.address,
            radii=self.radii.buffer.address,
            curve_tags=self.curve_tags.buffer.address,
            meshes=len(hairy),
            segment_count=self.segments.count,
            **addresses,
        )
        return self.device.upload(record, Category.SCRATCH, "BVH")

    def _drop_holes(self, wanted: set[MeshKey]) -> _Trees | None:
        """Returns the trees of the first batch that was dropped, which still lie in the arrays."""
        for batch in self._batches:
            for key in batch.sizes.keys() - wanted:
                del self._allocations[key]
                batch.holes += batch.sizes.pop(key)
        surplus, kept = 0, len(self._batches)
        for index in range(kept - 1, 0, -1):
            surplus += sum(self._batches[index].sizes.values()) - self._batches[index].holes
            if surplus <= 0:
                surplus, kept = 0, index
        trees = self._batches[kept].trees if kept < len(self._batches) else None
        while len(self._batches) > kept:
            self.version += 1
            for key in self._batches.pop().sizes:
                del self._allocations[key]
        return trees

    def _append(
        self,
        builder: Module,
        batch: SceneInstances,
        keys: list[MeshKey],
        materials: MaterialSet,
        dropped: _Trees | None,
        monitor: Monitor,
    ) -> None:
        self._cut()
        self.version += 1
        allocations, subsegments = self._append_meshes(builder, batch, keys, materials.primitive_tags())
        trees, first_node = None, self.nodes.count
        if batch.instanced.any():
            trees = self._append_trees(BvhBuilder(self.device, builder, monitor), batch, allocations, dropped)
            allocations = [
                replace(each, root=first_node + tree - 1, levels=len(trees.level_sizes)) if tree else each
                for each, tree in zip(allocations, batch.trees.tolist(), strict=True)
            ]
        self._allocations |= dict(zip(keys, allocations, strict=True))
        sizes = dict(zip(keys, batch.primitive_counts.tolist(), strict=True))
        self._batches.append(_Batch(sizes, [array.count for array in self._arrays], subsegments, trees))

    def _append_meshes(
        self,
        builder: Module,
        batch: SceneInstances,
        keys: list[MeshKey],
        tags: NDArray[np.uint32],
        keeps_corners: bool = True,
    ) -> tuple[list[MeshAllocation], int]:
        """Also returns the number of subsegments of hair that the store then holds."""
        device, first_triangle, first_subsegment = self.device, self.shading.count, self._batches[-1].subsegments
        offsets = MeshOffsets(batch, first_point=self.positions.count // 3)
        triangles = upload_triangles(
            device, builder, batch, offsets, tags, np.array([each.stretched for each in keys], bool), keeps_corners
        )
        segments = upload_segments(device, batch, offsets, tags)
        hairy = [mesh.curves is not None for mesh in batch.meshes]
        sets = device.download(segments.sets)
        device.free(segments.sets)
        shifts = {"first_segment": self.segments, "radius_shift": self.radii, "tag_shift": self.curve_tags}
        for field, array in shifts.items():
            sets[field] += np.uint32(array.count)
        sets["first_subsegment"] += np.uint32(first_subsegment)
        values = self.pending_values()
        allocations = [
            MeshAllocation(
                triangle=first_triangle + offsets.triangles[index],
                primitive=offsets.first_primitives[index] + (first_subsegment if hairy[index] else first_triangle),
                firsts={domain: firsts[index] for domain, firsts in offsets.domains.items()},
                bounds=offsets.first_bounds[index],
                root=0,
                levels=0,
                curve_set=sets[index] if hairy[index] else None,
                layouts={
                    each: values.add_of_mesh(key.mesh.attributes[each], offsets, index) for each in key.attributes
                },
            )
            for index, key in enumerate(keys)
        ]
        self.shading.append(triangles.shading)
        self.points.append(triangles.points)
        self.corners.append(triangles.corners)
        self.tags.append(triangles.tags)
        self.positions.append(triangles.positions)
        self.radii.append(segments.radii)
        self.curve_tags.append(segments.tags)
        self.segments.append(segments.records)
        if self.persistent:
            self.values.append(values.joined())
            self.segments.append(SEGMENT(face=NONE))  # or the next batch's first curve could seem to continue this one
        return allocations, first_subsegment + int(offsets.subsegments[-1])

    def _append_trees(
        self, builder: BvhBuilder, batch: SceneInstances, allocations: list[MeshAllocation], dropped: _Trees | None
    ) -> _Trees:
        device, first_node = self.device, self.nodes.count
        shape = (self._batches[-1].ends, batch.triangle_counts.tolist(), batch.trees.tolist())
        with device.scratch():
            sweeps = upload_sweeps(device, batch)
            if "point_sweeps" in sweeps:  # they begin at this batch's first point
                sweeps["point_sweeps"] -= 2 * POINT_BYTES * int(allocations[0].firsts[Domain.POINT])
            build_input = self._build_input(allocations, **sweeps)

            def refit(level_sizes: Sequence[int]) -> NDArray[np.float32]:
                return builder.refit(build_input, self.nodes.buffer, self.primitives.buffer, first_node, level_sizes)

            if (
                dropped
                and dropped.shape == shape
                and dropped.costs is not None
                and (refit(dropped.level_sizes) <= MAX_REFIT_COST * dropped.costs).all()
            ):
                self.nodes.count += sum(dropped.level_sizes)
                self.primitives.count += dropped.primitives
                return dropped
            selection = TreeSelection(batch.trees[batch.trees > 0], first_node, self.primitives.count)
            offsets = StoredOffsets(batch.meshes, allocations, self.shading.count)
            no_instances, no_tags = (
                device.empty(np.uint8, 0, Category.SCRATCH, "BVH"),
                np.zeros(len(allocations), np.uint32),
            )
            bvh = builder.build(batch, offsets, build_input, no_instances, no_tags, selection)
            self.nodes.append(bvh.nodes)
            self.primitives.append(bvh.primitives)
            costs = refit(bvh.level_sizes) if batch.triangle_counts[batch.trees > 0].all() else None
        return _Trees(shape, bvh.level_sizes, bvh.primitives.count, costs)


def curve_sets(allocations: Sequence[MeshAllocation]) -> NDArray[np.void]:
    """A row for each allocation, or none if no mesh has curves."""
    sets = CURVE_SET.zeros(len(allocations) * any(each.curve_set is not None for each in allocations))
    for index, allocation in enumerate(allocations):
        if allocation.curve_set is not None:
            sets[index] = allocation.curve_set
    return sets


def _mesh_keys(placed: SceneInstances, materials: MaterialSet) -> list[MeshKey]:
    tags, read = materials.primitive_tags(), frozenset(materials.attributes)
    rows = zip(placed.meshes, materials.of_meshes, placed.trees, stretched_alone(placed), strict=True)
    return [
        MeshKey(
            mesh,
            tags[used].tobytes(),
            read.intersection(mesh.attributes),
            bool(tree),
            bool(stretched and mesh.normals),
            placed.blurs and mesh.deformation is not None,
        )
        for mesh, used, tree, stretched in rows
    ]
