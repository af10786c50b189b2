"""Keeps meshes on the device, with their attributes and trees, while the scene around them changes.

Indices into the joined arrays must stay valid, so nothing moves: new meshes are appended as a batch, and those that
are gone leave holes. The last batches are dropped, and their meshes appended again, once they are half holes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Module
from ...device.ledger import Category
from ...scene.geometry import AttributeKey, Domain, Mesh
from ..accel.bvh import BvhBuilder, TreeSelection, mesh_trees
from ..device_cache import PersistentUploadCache
from ..geometry.attributes import AttributeValues, Layout
from ..geometry.buffers import MeshOffsets, stretched_alone, upload_segments, upload_triangles
from ..geometry.instancing import SceneInstances
from ..geometry.motion import upload_sweeps
from ..materials.materials import MaterialSet
from ..monitor import Monitor
from ..structs.geometry import BUILD_INPUT, BVH_NODE, CURVE_SET, NONE, PRIMITIVE, SEGMENT, TRIANGLE_SHADING

POINT_BYTES = 12


@dataclass(frozen=True)
class MeshKey:
    """A mesh, with all else that decides what is stored for it."""

    mesh: Mesh
    tags: bytes  # of its materials
    keys: frozenset[AttributeKey]
    has_tree: bool
    stretched: bool
    swept: bool


@dataclass(frozen=True)
class MeshAllocation:
    """Where a mesh is. Its corners and faces are counted from the start of its batch."""

    triangle: int
    primitive: int
    firsts: dict[Domain, int]
    bounds: int  # among the positions
    root: int
    levels: int  # that its tree has at most
    curve_set: np.void | None
    layouts: dict[AttributeKey, Layout]


@dataclass
class _Batch:
    sizes: dict[MeshKey, int]  # in primitives
    ends: list[int]  # of the arrays
    subsegments: int  # of hair, up to its end
    holes: int = 0  # primitives


class StoredOffsets(MeshOffsets):
    """They need not rise from one mesh to the next."""

    def __init__(self, meshes: Sequence[Mesh], slots: Sequence[MeshAllocation], triangles: int) -> None:
        self.triangles = np.array([*(slot.triangle for slot in slots), triangles], np.int64)
        self.first_primitives = np.array([slot.primitive for slot in slots], np.int64)
        self.first_bounds = np.array([slot.bounds for slot in slots], np.int64)
        self.point_counts = np.array([len(mesh.positions) for mesh in meshes], np.int64)
        self.domains = {
            domain: np.array([slot.firsts[domain] for slot in slots], np.int64)
            for domain in (Domain.POINT, Domain.CORNER, Domain.FACE)
        }


class MeshStore:
    """Past the last batch, the nodes, primitives and values are the scene's own. Node 0 is left for its root."""

    def __init__(self, parts: PersistentUploadCache) -> None:
        self.device = parts.device
        self.shading = parts.array(TRIANGLE_SHADING.dtype, Category.GEOMETRY, "normals")
        self.points = parts.array(np.uint32, Category.GEOMETRY, "triangle points")
        self.corners = parts.array(np.int32, Category.GEOMETRY, "triangle corners")
        self.tags = parts.array(np.uint32, Category.GEOMETRY, "triangle tags")
        self.positions = parts.array(np.float32, Category.GEOMETRY, "positions")
        self.segments = parts.array(SEGMENT.dtype, Category.GEOMETRY, "hair segments")
        self.radii = parts.array(np.float32, Category.GEOMETRY, "hair")
        self.curve_tags = parts.array(np.uint32, Category.GEOMETRY, "hair")
        self.values = parts.array(np.float32, Category.GEOMETRY, "attributes")
        self.nodes = parts.array(BVH_NODE.dtype, Category.BVH, "nodes")
        self.primitives = parts.array(PRIMITIVE.dtype, Category.BVH, "primitives")
        self.nodes.append(BVH_NODE.zeros(1))
        self._arrays = (
            *(self.shading, self.points, self.corners, self.tags, self.positions, self.values),
            *(self.segments, self.radii, self.curve_tags, self.nodes, self.primitives),
        )
        self._batches = [_Batch({}, [array.count for array in self._arrays], 0)]
        self._slots: dict[MeshKey, MeshAllocation] = {}
        self.version = 0  # changes whenever what lay past the last batch is lost

    def hold(
        self, builder: Module, placed: SceneInstances, materials: MaterialSet, monitor: Monitor
    ) -> list[MeshAllocation]:
        forms = _forms(placed, materials)
        self._drop_holes(set(forms))
        if new := {form: index for index, form in enumerate(forms) if form not in self._slots}:
            chosen = list(new.values())
            batch = placed.first_instances(chosen, [form.mesh for form in new])
            batch = replace(batch, instanced=np.array([form.has_tree for form in new]), blurs=placed.blurs)
            self._append(builder, batch, list(new), materials, monitor)
        return [self._slots[form] for form in forms]

    def cut(self) -> None:
        """Forgets what lies past the last batch."""
        for array, end in zip(self._arrays, self._batches[-1].ends, strict=True):
            array.count = end

    def shrink(self) -> None:
        for array in self._arrays:
            array.shrink()

    def build_input(self, slots: Sequence[MeshAllocation], **addresses: int) -> Buffer:
        """As scratch. It lasts until the meshes' arrays grow."""
        hairy = curve_sets([slot for slot in slots if slot.curve_set is not None])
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

    def _drop_holes(self, wanted: set[MeshKey]) -> None:
        for batch in self._batches:
            for form in batch.sizes.keys() - wanted:
                del self._slots[form]
                batch.holes += batch.sizes.pop(form)
        surplus, kept = 0, len(self._batches)
        for index in range(kept - 1, 0, -1):
            surplus += sum(self._batches[index].sizes.values()) - self._batches[index].holes
            if surplus <= 0:
                surplus, kept = 0, index
        while len(self._batches) > kept:
            self.version += 1
            for form in self._batches.pop().sizes:
                del self._slots[form]

    def _append(
        self, builder: Module, batch: SceneInstances, forms: list[MeshKey], materials: MaterialSet, monitor: Monitor
    ) -> None:
        self.cut()
        self.version += 1
        slots, subsegments = self._append_meshes(builder, batch, forms, materials.primitive_tags())
        if batch.instanced.any():
            slots = self._append_trees(builder, batch, slots, monitor)
        self._slots |= dict(zip(forms, slots, strict=True))
        sizes = dict(zip(forms, batch.primitive_counts.tolist(), strict=True))
        self._batches.append(_Batch(sizes, [array.count for array in self._arrays], subsegments))

    def _append_meshes(
        self, builder: Module, batch: SceneInstances, forms: list[MeshKey], tags: NDArray[np.uint32]
    ) -> tuple[list[MeshAllocation], int]:
        """Also returns the number of subsegments of hair that the store then holds."""
        device, first_triangle, first_subsegment = self.device, self.shading.count, self._batches[-1].subsegments
        offsets = MeshOffsets(batch, first_point=self.positions.count // 3)
        triangles = upload_triangles(device, builder, batch, offsets, tags, np.array([f.stretched for f in forms]))
        segments = upload_segments(device, batch, offsets, tags)
        hairy = [mesh.curves is not None for mesh in batch.meshes]
        sets = device.download(segments.sets)
        device.free(segments.sets)
        shifts = {"first_segment": self.segments, "radius_shift": self.radii, "tag_shift": self.curve_tags}
        for field, array in shifts.items():
            sets[field] += np.uint32(array.count)
        sets["first_subsegment"] += np.uint32(first_subsegment)
        values = AttributeValues(self.values.count)
        slots = [
            MeshAllocation(
                triangle=first_triangle + offsets.triangles[index],
                primitive=offsets.first_primitives[index] + (first_subsegment if hairy[index] else first_triangle),
                firsts={domain: firsts[index] for domain, firsts in offsets.domains.items()},
                bounds=offsets.first_bounds[index],
                root=0,
                levels=0,
                curve_set=sets[index] if hairy[index] else None,
                layouts={key: values.add_of_mesh(form.mesh.attributes[key], offsets, index) for key in form.keys},
            )
            for index, form in enumerate(forms)
        ]
        self.shading.append(triangles.shading)
        self.points.append(triangles.points)
        self.corners.append(triangles.corners)
        self.tags.append(triangles.tags)
        self.positions.append(triangles.positions)
        self.values.append(values.joined())
        self.radii.append(segments.radii)
        self.curve_tags.append(segments.tags)
        self.segments.append(segments.records)
        self.segments.append(SEGMENT(face=NONE))  # or the next batch's first curve could seem to continue this one's
        return slots, first_subsegment + int(offsets.subsegments[-1])

    def _append_trees(
        self, builder: Module, batch: SceneInstances, slots: list[MeshAllocation], monitor: Monitor
    ) -> list[MeshAllocation]:
        device, trees = self.device, mesh_trees(batch)
        subset = TreeSelection(trees[trees > 0], self.nodes.count, self.primitives.count)
        offsets = StoredOffsets(batch.meshes, slots, self.shading.count)
        with device.scratch():
            sweeps = upload_sweeps(device, batch)
            if "point_sweeps" in sweeps:  # they begin at this batch's first point
                sweeps["point_sweeps"] -= 2 * POINT_BYTES * int(slots[0].firsts[Domain.POINT])
            build_input = self.build_input(slots, **sweeps)
            no_instances, no_tags = device.empty(np.uint8, 0, Category.SCRATCH, "BVH"), np.zeros(len(slots), np.uint32)
            bvh = BvhBuilder(device, builder, monitor).build(batch, offsets, build_input, no_instances, no_tags, subset)
        self.nodes.append(bvh.nodes)
        self.primitives.append(bvh.primitives)
        return [
            replace(slot, root=subset.first_node + tree - 1, levels=bvh.stack_depth) if tree else slot
            for slot, tree in zip(slots, trees.tolist(), strict=True)
        ]


def curve_sets(slots: Sequence[MeshAllocation]) -> NDArray[np.void]:
    """A row for each slot."""
    sets = CURVE_SET.zeros(len(slots))
    for index, slot in enumerate(slots):
        if slot.curve_set is not None:
            sets[index] = slot.curve_set
    return sets


def _forms(placed: SceneInstances, materials: MaterialSet) -> list[MeshKey]:
    tags, keys = materials.primitive_tags(), frozenset(materials.attributes)
    rows = zip(placed.meshes, materials.of_meshes, mesh_trees(placed), stretched_alone(placed), strict=True)
    return [
        MeshKey(
            mesh,
            tags[used].tobytes(),
            keys.intersection(mesh.attributes),
            bool(tree),
            bool(stretched and mesh.normals),
            placed.blurs and mesh.deformation is not None,
        )
        for mesh, used, tree, stretched in rows
    ]
