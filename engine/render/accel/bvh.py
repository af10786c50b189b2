"""Drives the BVH builder's kernels.

Tree 0 is the scene's, and each shared mesh has one more. The boundaries of volumes, if any, make the last.

Many leaves are built in pieces, which bounds the scratch. A piece is a stretch of the Morton curve, and is clustered
only into subtrees. Those are grafted onto a top that is clustered across all pieces, so the cuts hardly show.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ..geometry.buffers import MeshOffsets
from ..geometry.curves import is_hair
from ..geometry.instancing import SceneInstances
from ..geometry.palettes import PackedRecords, Words, packed_primitives
from ..monitor import Monitor
from ..structs.geometry import BINARY_NODE, BVH_NODE, GRAFT, LEAF_TRIANGLES, NODE_FIT, NONE, PRIMITIVE, PrimitiveFlag
from ..timeline import Phase
from .binary_tree import CLUSTER, BinaryTrees, Output, scratch
from .fragments import fragment_budget, with_fragments
from .runs import build_runs, tree_cubes
from .sort import sort_keys

PIECE_LEAVES = 1 << 22  # that are built at once
GRAFT_LEAVES = 512  # on average
# Of a primitive's test against a node's. Smaller leaves sample fur 5% sooner on an H200, and triangles no sooner.
TRIANGLE_COST, HAIR_COST = 0.4, 0.9


def piece_ends(leaves: int) -> list[int]:
    """Very many leaves come in half pieces, since the build then sets the render's peak."""
    pieces = -(-leaves // PIECE_LEAVES)
    pieces *= 2 if pieces > 4 else 1
    return [leaves * piece // pieces for piece in range(pieces + 1)] if leaves else [0, 0]


@dataclass(frozen=True)
class PackedTrees:
    """In pieces on the host, until the builder's input is freed."""

    nodes: list[NDArray[np.void]]
    primitives: PackedRecords
    triangles: list[Words]


@dataclass(frozen=True)
class Bvh:
    """The buffers of built trees."""

    nodes: Buffer
    primitives: Buffer
    boundary_root: int
    stack_depth: int  # that traversal can need
    level_sizes: tuple[int, ...] = (1,)  # in nodes, from the roots down, unless it was built in pieces
    packed: PackedTrees | None = None  # in place of both buffers


@dataclass(frozen=True)
class TreeSelection:
    """Some of the trees, for arrays that hold other trees before them. Their roots come first, in order."""

    trees: NDArray[np.int64]
    first_node: int
    first_primitive: int


@dataclass(frozen=True)
class _Leaves:
    """What the leaves are made from."""

    runs: NDArray[np.void]
    on_device: Buffer
    build_input: Buffer

    @property
    def arguments(self) -> tuple[int, Buffer, Buffer]:
        return len(self.runs), self.on_device, self.build_input

    def tree_ends(self, leaves: int) -> NDArray[np.float64]:
        """Once they are sorted."""
        return np.cumsum(np.bincount(self.runs["tree"], np.diff(self.runs["first"], append=leaves)))


class BvhBuilder:
    """Builds the 8-wide BVH on the device."""

    def __init__(self, device: Device, kernels: Module, monitor: Monitor, cuts: bool = False) -> None:
        """With `cuts`, the scene's tree may hold a long opaque triangle several times."""
        self.device, self.kernels, self.monitor, self._cuts = device, kernels, monitor, cuts
        self._primitive_cost = TRIANGLE_COST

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
        has_hair = any(map(is_hair, placed.meshes))
        self._primitive_cost = HAIR_COST if has_hair else TRIANGLE_COST
        has_boundaries = bool((mesh_tags & np.uint32(PrimitiveFlag.BOUNDARY)).any())
        cubes = tree_cubes(placed, has_boundaries)
        wanted = selection or TreeSelection(np.arange(len(cubes)), 0, 0)
        cubes = cubes[wanted.trees[wanted.trees < len(cubes)]]
        runs, leaves = build_runs(placed, offsets, mesh_tags, wanted.trees)
        with self.monitor.phase(Phase.BUILD), device.scratch():
            table = scratch(device, runs.dtype, len(runs) + 1)
            device.write(table, runs)
            if self._cuts and 0 in wanted.trees and (budget := fragment_budget(placed)):
                runs, leaves = with_fragments(device, self.kernels, runs, table, leaves, build_input, cubes[0], budget)
            ends = piece_ends(leaves) if 0 in wanted.trees else [0, leaves]  # a tree that is kept must be fit to refit
            source = _Leaves(runs, table, build_input)
            order, places = self._sorted(source, leaves, cubes), scratch(device, CLUSTER, leaves)
            totals = np.array([wanted.first_node + len(cubes), wanted.first_primitive], np.uint32)
            output = Output(
                instances, places.after(-wanted.first_primitive), device.upload(totals, Category.SCRATCH, "BVH")
            )
            if len(ends) > 2:
                (roots, *levels), depth = self._in_pieces(source, order, ends, places, len(cubes), output)
            else:
                trees = self._over(source, order, places)
                device.free(order)
                roots, *levels = self._whole(trees, places, len(cubes), output, places.null())
                depth = 1 + len(levels)
            count, levels = leaves - int((runs["triangle"] == NONE).sum()), [roots, *levels]
            waiting = [device.download(level) for level in levels] if placed.packed else []
            wide_nodes = device.concatenate([roots.null()] if waiting else levels, Category.BVH, "nodes")
            device.free(*levels)
            primitives, packed = self._primitives(0 if waiting else count), None
            if waiting:
                records, triangles = packed_primitives(device, self.kernels, build_input, places, count, self.monitor)
                packed = PackedTrees(waiting, records, triangles)
            else:
                self.kernels.launch("finish_primitives", count, count, build_input, places, primitives)
                if has_hair:
                    arrays = wide_nodes.after(-wanted.first_node), primitives.after(-wanted.first_primitive)
                    nodes, deforms = wide_nodes.count, int(placed.deforming.any())
                    self.kernels.launch("orient_nodes", nodes, wanted.first_node, nodes, deforms, *arrays)
        boundary_root = wanted.first_node + len(cubes) - 1 if has_boundaries else NONE
        depth *= 1 if selection else min(len(cubes), 2)
        return Bvh(wide_nodes, primitives, boundary_root, depth, tuple(each.count for each in levels), packed)

    def refit(
        self, build_input: Buffer, nodes: Buffer, primitives: Buffer, first_node: int, level_sizes: Sequence[int]
    ) -> NDArray[np.float32]:
        """Fits shared trees of triangles to where those are now. Returns what a ray costs in each, by the SAH."""
        with self.monitor.phase(Phase.BUILD), self.device.scratch():
            fits = scratch(self.device, NODE_FIT.dtype, end := sum(level_sizes))
            for size in reversed(level_sizes):
                end -= size
                arrays = build_input, nodes, primitives, fits.after(-first_node)
                self.kernels.launch("refit_level", size, first_node + end, size, *arrays)
            roots = self.device.download(fits, level_sizes[0])
        sides = roots["high"] - roots["low"]
        return np.asarray(roots["cost"] / (sides * np.roll(sides, 1, 1)).sum(1).clip(1e-30))

    def _primitives(self, count: int) -> Buffer:
        return self.device.empty(PRIMITIVE.dtype, count, Category.BVH, "primitives")

    def _sorted(self, source: _Leaves, leaves: int, cubes: NDArray[np.float32]) -> Buffer:
        device, axis_bits = self.device, min(21, (64 - (len(cubes) - 1).bit_length()) // 3)
        keys, table = scratch(device, np.uint64, leaves), device.upload(cubes, Category.SCRATCH, "BVH")
        self.kernels.launch("make_keys", leaves, leaves, *source.arguments, table, axis_bits, keys)
        order = sort_keys(device, self.kernels, keys)
        device.free(keys)
        return order

    def _over(self, source: _Leaves, order: Buffer, clusters: Buffer, count: int | None = None) -> BinaryTrees:
        count = order.count if count is None else count
        trees = BinaryTrees(self.device, self.kernels, self.monitor, count, self._primitive_cost)
        self.kernels.launch("make_leaves", count, count, order, *source.arguments, trees.nodes, clusters)
        return trees

    def _whole(self, trees: BinaryTrees, clusters: Buffer, count: int, output: Output, grafts: Buffer) -> list[Buffer]:
        roots = self.device.upload(trees.cluster(clusters, count)["node"], Category.SCRATCH, "BVH")
        return trees.collapse(roots, output, grafts)

    def _in_pieces(
        self, source: _Leaves, order: Buffer, ends: list[int], places: Buffer, count: int, output: Output
    ) -> tuple[list[Buffer], int]:
        """The roots and then the other nodes, in their order; and the most levels. A piece's clusters borrow the
        places that are not filled yet."""
        device, tree_ends = self.device, source.tree_ends(ends[-1])
        top: list[tuple[NDArray[np.void], NDArray[np.uint32]]] = []
        grafts: list[Buffer] = []
        below: list[Buffer] = []
        depth = 1
        for first, end in itertools.pairwise(ends):
            trees_here = 1 + int(np.count_nonzero((first < tree_ends) & (tree_ends < end)))
            trees = self._over(source, order.after(first), places.after(first), end - first)
            clusters = trees.cluster(places.after(first), trees_here, (end - first) // GRAFT_LEAVES)
            handed, owners = self._handed_on(trees, clusters)
            is_graft = (handed["left"] == NONE) & (handed["right"] >= GRAFT)
            roots = device.upload(handed["right"][is_graft] - GRAFT, Category.SCRATCH, "BVH")
            levels = trees.collapse(roots, output, places.null())
            handed["right"][is_graft] = GRAFT + sum(each.count for each in grafts) + np.arange(roots.count)
            top.append((handed, owners))
            grafts, below, depth = grafts + levels[:1], below + levels[1:], max(depth, len(levels))
        device.free(order)
        leaves, owners = (np.concatenate(each) for each in zip(*top, strict=True))
        trees = BinaryTrees(device, self.kernels, self.monitor, len(leaves), self._primitive_cost)
        device.write(trees.nodes, leaves)
        clusters = np.rec.fromarrays([np.arange(len(leaves)), owners], CLUSTER)
        joined = device.concatenate(grafts, Category.SCRATCH, "BVH") if grafts else places.null()
        roots, *levels = self._whole(trees, device.upload(clusters, Category.SCRATCH, "BVH"), count, output, joined)
        return [roots, *below, *levels], len(levels) + depth

    def _handed_on(self, trees: BinaryTrees, clusters: NDArray[np.void]) -> tuple[NDArray[np.void], NDArray[np.uint32]]:
        """The leaves that a piece's clusters leave to the top, and the tree of each."""
        device, count = self.device, len(clusters)
        with device.scratch():
            handed = scratch(device, BINARY_NODE.dtype, LEAF_TRIANGLES * count)
            table = device.upload(clusters, Category.SCRATCH, "BVH")
            self.kernels.launch("hand_on_clusters", count, count, table, trees.leaves, trees.nodes, trees.costs, handed)
            leaves = device.download(handed)
        used = (leaves["left"] != NONE) | (leaves["right"] != NONE)
        return leaves[used], clusters["tree"].repeat(LEAF_TRIANGLES)[used]
