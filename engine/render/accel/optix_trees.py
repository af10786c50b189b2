"""OptiX's trees, which are built from the primitives and instances that lie on the device for the software tracer.

So they can be added while a render runs, and a hit means the same to shading whichever tracer found it.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...device.optix.trees import BOX_BYTES, TRIANGLE_BYTES, TreeInput, build_trees, motion_handles
from ..geometry.buffers import MeshOffsets
from ..geometry.far_vertices import MIN_EXTENT
from ..geometry.instancing import SceneInstances
from ..monitor import Monitor
from ..structs.geometry import NONE, TRANSFORM
from ..structs.optix import MOTION_HEAD, OPTIX_INSTANCE, OPTIX_SCENE, PLACED_PART, SHARED_MESH, TREE_PART

BATCH_PRIMITIVES = 1 << 21  # of small trees that are built at once
MOTION_ALIGNMENT = 64
# Guesses, by which AUTO decides whether a build is worth trying. The trees are smaller on a card with RT cores.
PRIMITIVE_SECONDS, INSTANCE_SECONDS, TREE_SECONDS = 1e-8, 1e-7, 1e-3
KEPT_BYTES, BUILDING_BYTES, INSTANCE_BYTES = 120, 170, 200


class OptixTrees:
    """Those of one upload's geometry, with which they are freed. They are built when first asked for."""

    def __init__(self, device: Device, placed: SceneInstances, offsets: MeshOffsets) -> None:
        self._device, self._arena = device, device.inner_arena()
        self.scene: Buffer | None = None  # an OptixScene
        # The meshes themselves are not kept.
        self._meshes, self._bounds = placed.instances.meshes, placed.bounds
        self._instanced, self._corners, self._counts = placed.instanced, placed.mesh_corners, placed.primitive_counts
        self._firsts, self._shared = offsets.first_primitives, np.flatnonzero(placed.trees)
        deformations = [mesh.deformation for mesh in placed.meshes] if placed.blurs else [None] * len(placed.meshes)
        self._keys = np.array([each.positions.shape[1] if each else 1 for each in deformations], np.int64)
        self._sizes = np.append(self._counts @ placed.flattened_counts, self._counts[self._shared])
        self._instance_count = int((placed.user_counts - placed.flattened_counts).sum())

    @property
    def build_seconds(self) -> float:
        primitives, instances = int(self._sizes.sum()), self._instance_count
        return PRIMITIVE_SECONDS * primitives + INSTANCE_SECONDS * instances + TREE_SECONDS * len(self._sizes)

    @property
    def kept_bytes(self) -> int:
        return KEPT_BYTES * int(self._sizes.sum()) + INSTANCE_BYTES * self._instance_count

    @property
    def peak_bytes(self) -> int:
        building = BUILDING_BYTES * min(int(self._sizes.max()) + BATCH_PRIMITIVES, int(self._sizes.sum()))
        return self.kept_bytes + building + INSTANCE_BYTES * self._instance_count

    def build(self, kernels: Module, monitor: Monitor) -> Buffer:
        """`kernels` are those of kernels/optix/inputs.cu, with the scene's globals."""
        if not self.scene:
            try:
                with self._arena, self._device.scratch():
                    self.scene = self._device.upload(self._built(kernels, monitor), Category.OPTIX, "OptiX's trees")
            except BaseException:
                self.free()
                raise
        return self.scene

    def free(self) -> None:
        self._device.synchronize()
        self._arena.free()
        self.scene = None

    def _built(self, kernels: Module, monitor: Monitor) -> NDArray[np.void]:
        device, rows = self._device, np.flatnonzero(self._instanced)
        _, chosen, of_shared = np.unique(self._firsts[self._shared], return_index=True, return_inverse=True)
        meshes, trees = self._shared[chosen], np.zeros(len(self._counts), np.int64)
        trees[self._shared] = 1 + of_shared
        of_rows = trees[self._meshes[rows]]
        table = self._scratch(self._shared_meshes(meshes, rows, of_rows))
        threads, cursors = int(self._sizes.sum()), self._scratch(np.zeros(2 * table.count, np.uint32))
        kernels.launch("sort_into_parts", threads, table.count, table, cursors, cursors.null())
        counts = device.download(cursors)
        parts = TREE_PART.columns(len(counts), first=counts.cumsum() - counts, count=counts, keys=1)
        parts["keys"][2:] = self._keys[meshes].repeat(2)
        parts["instance"][2 * of_rows] = parts["instance"][2 * of_rows + 1] = rows
        places = device.empty(np.uint32, counts.sum(), Category.OPTIX, "OptiX's trees")
        device.write(cursors, parts["first"])
        kernels.launch("sort_into_parts", threads, table.count, table, cursors, places)

        handles, used = np.zeros(len(parts), np.uint64), np.flatnonzero(counts)
        firsts = np.flatnonzero(np.diff(parts["first"][used].astype(np.int64) // BATCH_PRIMITIVES, prepend=-1))
        for first, end in itertools.pairwise([*firsts, len(used)]):
            monitor.raise_if_cancelled()
            batch = used[first:end]
            handles[batch] = self._build_parts(kernels, parts[batch], (batch % 2).astype(np.uint32), places)
        root = self._build_top(kernels, handles, np.append(NONE, rows), np.append(0, of_rows)) if len(used) else 0
        return OPTIX_SCENE(root=root, places=places.address)

    def _shared_meshes(
        self, meshes: NDArray[np.intp], rows: NDArray[np.intp], trees: NDArray[np.int64]
    ) -> NDArray[np.void]:
        """A triangle is large if its mesh's largest instance makes it so."""
        largest = np.zeros(1 + len(meshes), np.float32)
        np.maximum.at(largest, trees, np.ptp(self._bounds[rows], axis=1).max(1))
        table = SHARED_MESH.columns(len(largest), large=MIN_EXTENT)
        table["first"][1:], table["count"][1:] = self._firsts[meshes], self._counts[meshes]
        table["large"][1:] *= np.ptp(self._corners[meshes], axis=1).max(1) / largest[1:].clip(1e-20)
        return table

    def _build_parts(
        self, kernels: Module, parts: NDArray[np.void], has_boxes: NDArray[np.uint32], places: Buffer
    ) -> list[int]:
        sizes = np.where(has_boxes, BOX_BYTES, TRIANGLE_BYTES) * parts["count"] * parts["keys"]
        sizes += -sizes % 8
        shapes = self._device.empty(np.uint8, int(sizes.sum()), Category.OPTIX, "OptiX's build")
        parts["shapes"], count = shapes.address + sizes.cumsum() - sizes, int(parts["count"].sum())
        kernels.launch("write_shapes", count, count, len(parts), self._scratch(parts), self._scratch(has_boxes), places)
        columns = [*(parts[name].tolist() for name in ("shapes", "count", "first", "keys")), has_boxes.tolist()]
        handles = build_trees(self._device, list(map(TreeInput.of_primitives, *columns)))
        self._device.free(shapes)
        return handles

    def _build_top(
        self, kernels: Module, handles: NDArray[np.uint64], instances: NDArray[np.intp], trees: NDArray[np.int64]
    ) -> int:
        """Each instance has an entry for each part of its tree."""
        device = self._device
        entries, has_boxes = np.nonzero(handles.reshape(-1, 2)[trees])
        tree, instances = handles[2 * trees[entries] + has_boxes], instances[entries]
        parts = PLACED_PART.columns(len(entries), tree=tree, instance=instances, has_boxes=has_boxes)
        keys = device.empty(np.uint32, len(self._instanced), Category.SCRATCH, "OptiX's build")
        kernels.launch("count_motion_keys", keys.count, keys)
        parts["keys"][instances != NONE] = device.download(keys)[instances[instances != NONE]]
        if len(moving := np.flatnonzero(parts["keys"])):
            sizes = MOTION_HEAD.dtype.itemsize + TRANSFORM.dtype.itemsize * parts["keys"][moving].astype(np.int64)
            sizes += -sizes % MOTION_ALIGNMENT
            first = device.empty(np.uint8, int(sizes.sum()), Category.OPTIX, "OptiX's trees").address
            parts["motion"][moving] = first + sizes.cumsum() - sizes
            parts["motion_handle"][moving] = motion_handles(device, parts["motion"][moving])
        records = device.empty(OPTIX_INSTANCE.dtype, len(parts), Category.OPTIX, "OptiX's build")
        kernels.launch("write_instances", len(parts), len(parts), self._scratch(parts), records)
        (root,) = build_trees(device, [TreeInput.of_instances(records)])
        device.free(records)
        return root

    def _scratch(self, array: NDArray[np.generic]) -> Buffer:
        return self._device.upload(array, Category.SCRATCH, "OptiX's build")
