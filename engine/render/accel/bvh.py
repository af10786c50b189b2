"""Drives the BVH builder's kernels.

Tree 0 is the scene's, and each shared mesh has one more. The boundaries of volumes, if any, make the last.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.geometry import Domain, Visibility
from ..geometry.buffers import MeshOffsets
from ..geometry.instancing import SceneInstances
from ..monitor import Monitor
from ..structs.geometry import (
    BINARY_NODE,
    BUILD_RUN,
    BVH_NODE,
    COLLAPSE_COSTS,
    NODE_FIT,
    NONE,
    PRIMITIVE,
    PrimitiveFlag,
)
from ..timeline import Phase
from .sort import sort_keys

CLUSTER = np.dtype((np.void, 8))
# Two binary nodes, their costs, a cluster and an index; and for a time, a spare cluster and a partner.
SCRATCH_BYTES_PER_LEAF = 2 * BINARY_NODE.dtype.itemsize + COLLAPSE_COSTS.dtype.itemsize + CLUSTER.itemsize + 4
SCRATCH_BYTES_FOR_MERGING = CLUSTER.itemsize + 4
MERGE_CHUNK = 16  # clusters whose merges one thread counts
# An instance is bounded by its mesh's points, within these limits, and else by the corners of the mesh's bounds.
MAX_BOUNDING_POINTS, MAX_BOUNDING_WORK = 1 << 16, 1 << 26


@dataclass(frozen=True)
class Bvh:
    """The buffers of built trees."""

    nodes: Buffer
    primitives: Buffer
    boundary_root: int
    stack_depth: int  # that traversal can need
    level_sizes: tuple[int, ...] = (1,)  # in nodes, from the roots down


@dataclass(frozen=True)
class TreeSelection:
    """Some of the trees, for arrays that hold other trees before them. Their roots come first, in order."""

    trees: NDArray[np.int64]
    first_node: int
    first_primitive: int


class BvhBuilder:
    """Builds the 8-wide BVH on the device."""

    def __init__(self, device: Device, kernels: Module, monitor: Monitor) -> None:
        self.device, self.kernels, self.monitor = device, kernels, monitor

    def build(
        self,
        placed: SceneInstances,
        offsets: MeshOffsets,
        build_input: Buffer,
        instances: Buffer,
        mesh_tags: NDArray[np.uint32],
        selection: TreeSelection | None = None,
    ) -> Bvh:
        """`mesh_tags` has the bits that any of a mesh's triangles has in its tag.

        The stack depth of a selection is that of its deepest tree, without any that this leads to.
        """
        device = self.device
        if not placed.meshes:
            return Bvh(device.zeros(BVH_NODE.dtype, 1, Category.BVH, "nodes"), self._primitives(0), NONE, 1)
        has_boundaries = bool((mesh_tags & np.uint32(PrimitiveFlag.BOUNDARY)).any())
        cubes = _cubes(placed, has_boundaries)
        wanted = selection or TreeSelection(np.arange(len(cubes)), 0, 0)
        cubes = cubes[wanted.trees[wanted.trees < len(cubes)]]
        runs, leaves = _runs(placed, offsets, mesh_tags, wanted.trees)
        axis_bits = min(21, (64 - (len(cubes) - 1).bit_length()) // 3)
        with self.monitor.phase(Phase.BUILD), device.scratch():
            nodes, clusters = self._scratch(BINARY_NODE.dtype, 2 * leaves), self._scratch(CLUSTER, leaves)
            with device.scratch():
                keys = self._scratch(np.uint64, leaves)
                tables = [device.upload(table, Category.SCRATCH, "BVH") for table in (runs, cubes)]
                self.kernels.launch(
                    "make_leaves", leaves, leaves, len(runs), tables[0], build_input, tables[1], axis_bits, nodes, keys
                )
                order = sort_keys(device, self.kernels, keys)
                self.kernels.launch("make_clusters", leaves, leaves, order, keys, axis_bits, clusters)
            # A wide node is an instance, a lone leaf's root, or has two children or more.
            most_nodes = leaves + len(runs)
            costs, sources = self._scratch(COLLAPSE_COSTS.dtype, leaves), self._scratch(np.uint32, most_nodes)
            self._cluster(len(cubes), nodes, costs, clusters, sources)
            places = clusters  # which have served
            levels = self._collapse(len(cubes), nodes, costs, instances, sources, places, wanted)
            device.free(nodes, costs, sources)
            wide_nodes = device.concatenate(levels, Category.BVH, "nodes")
            primitives = self._primitives(leaves - int((runs["triangle"] == NONE).sum()))
            self.kernels.launch(
                "finish_primitives", primitives.count, primitives.count, build_input, places, primitives
            )
        boundary_root = wanted.first_node + len(cubes) - 1 if has_boundaries else NONE
        depth = len(levels) * (1 if selection else min(len(cubes), 2))
        return Bvh(wide_nodes, primitives, boundary_root, depth, tuple(level.count for level in levels))

    def refit(
        self, build_input: Buffer, nodes: Buffer, primitives: Buffer, first_node: int, level_sizes: Sequence[int]
    ) -> NDArray[np.float32]:
        """Fits shared trees of triangles to where those are now. Returns what a ray costs in each, by the SAH."""
        with self.monitor.phase(Phase.BUILD), self.device.scratch():
            fits = self._scratch(NODE_FIT.dtype, end := sum(level_sizes))
            for size in reversed(level_sizes):
                end -= size
                arrays = build_input, nodes, primitives, fits.after(-first_node)
                self.kernels.launch("refit_level", size, first_node + end, size, *arrays)
            roots = self.device.download(fits, level_sizes[0])
        sides = roots["high"] - roots["low"]
        return np.asarray(roots["cost"] / (sides * np.roll(sides, 1, 1)).sum(1).clip(1e-30))

    def _scratch(self, dtype: DTypeLike, count: int) -> Buffer:
        return self.device.empty(dtype, count, Category.SCRATCH, "BVH")

    def _primitives(self, count: int) -> Buffer:
        return self.device.empty(PRIMITIVE.dtype, count, Category.BVH, "primitives")

    def _cluster(self, trees: int, nodes: Buffer, costs: Buffer, clusters: Buffer, roots: Buffer) -> None:
        device, launch = self.device, self.kernels.launch
        count = leaves = clusters.count
        blur = 0
        with device.scratch():
            spare, partners = self._scratch(CLUSTER, leaves), self._scratch(np.uint32, leaves)
            merges = self._scratch(np.uint32, -(-leaves // MERGE_CHUNK))
            while count > trees:
                self.monitor.raise_if_cancelled()
                chunks = -(-count // MERGE_CHUNK)
                launch("find_partners", count, count, clusters, nodes, blur, partners)
                launch("count_merges", chunks, count, MERGE_CHUNK, partners, merges)
                each = device.download(merges, chunks)
                device.write(merges, np.cumsum(each, dtype=np.uint32) - each)
                launch(
                    "merge_clusters", count, count, MERGE_CHUNK, partners, merges, leaves, clusters, spare, nodes, costs
                )
                merged = int(each.sum())
                # Boxes that grow steadily along the curve would merge one pair a round, into a deep tree.
                blur = min(max(blur + 3, 18), 31) if merged * 16 < count - trees else 0
                count -= merged
                clusters, spare = spare, clusters
            launch("seed_roots", trees, trees, clusters, roots)

    def _collapse(
        self,
        trees: int,
        nodes: Buffer,
        costs: Buffer,
        instances: Buffer,
        sources: Buffer,
        places: Buffer,
        at: TreeSelection,
    ) -> list[Buffer]:
        placed = np.array([at.first_node + trees, at.first_primitive], np.uint32)
        totals = self.device.upload(placed, Category.SCRATCH, "BVH")
        sources, places = sources.after(-at.first_node), places.after(-at.first_primitive)
        levels: list[Buffer] = []
        first, count = at.first_node, trees
        while count:
            self.monitor.raise_if_cancelled()
            levels.append(self._scratch(BVH_NODE.dtype, count))
            self.kernels.launch(
                "collapse_level",
                count,
                first,
                count,
                costs.count,
                nodes,
                costs,
                instances,
                sources,
                totals,
                levels[-1],
                places,
            )
            first += count
            count = int(self.device.download(totals)[0]) - first
        return levels


def _runs(
    placed: SceneInstances, offsets: MeshOffsets, mesh_tags: NDArray[np.uint32], wanted: NDArray[np.int64]
) -> tuple[NDArray[np.void], int]:
    """A run for each instance in each top-level tree, then one for each shared mesh; and the number of leaves."""
    meshes, with_tree, points = placed.instances.meshes, np.flatnonzero(placed.trees), offsets.point_counts
    exact = (points <= MAX_BOUNDING_POINTS) & (points * placed.user_counts <= MAX_BOUNDING_WORK)
    exact &= placed.triangle_counts > 0  # curves reach beyond their points
    # The run of each mesh's primitives, and then that of a pointer to its tree. Until the end, `first` is the size.
    of_meshes = BUILD_RUN.columns(
        len(points),
        first=placed.primitive_counts,
        triangle=offsets.first_primitives,
        instance=NONE,
        tree=np.searchsorted(wanted, placed.trees),
        first_point=np.where(exact, offsets.domains[Domain.POINT][: len(points)], offsets.first_bounds),
        points=np.where(exact, points, 8),
    )
    kinds = np.repeat(of_meshes, 2)
    kinds["first"][1::2], kinds["triangle"][1::2] = 1, NONE
    parts = []
    for tree, bits in ((0, Visibility.ALL), (len(with_tree) + 1, PrimitiveFlag.BOUNDARY)):
        if tree in wanted:
            rows = np.flatnonzero((mesh_tags & np.uint32(bits) > 0)[meshes])
            rows = rows if len(rows) or tree else np.arange(1)  # the scene's tree cannot be empty
            kinds["tree"] = np.searchsorted(wanted, tree)
            parts.append(kinds.take(2 * meshes[rows] + placed.instanced[rows]))
            parts[-1]["instance"] = rows
    parts.append(of_meshes[with_tree[np.isin(placed.trees[with_tree], wanted)]])
    runs = np.concatenate([part.view(np.uint8) for part in parts]).view(BUILD_RUN.dtype)  # quicker than by fields
    ends = np.cumsum(runs["first"], dtype=np.int64)
    runs["first"] = ends - runs["first"]
    return runs, int(ends[-1])


def _cubes(placed: SceneInstances, has_boundaries: bool) -> NDArray[np.float32]:
    """The corner and the inverse size of a cube around each tree."""
    corners = placed.mesh_corners[placed.trees > 0]
    low = np.vstack([[column.min() for column in placed.bounds[:, 0].T], corners[:, 0]])
    high = np.vstack([[column.max() for column in placed.bounds[:, 1].T], corners[:, 7]])
    cubes = np.column_stack([low, 1 / np.maximum((high - low).max(1), 1e-20)]).astype(np.float32)
    return np.concatenate([cubes, cubes[: int(has_boundaries)]])
