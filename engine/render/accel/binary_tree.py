"""Binary trees on the device, from which the wide ones are made."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ..monitor import Monitor
from ..structs.geometry import BINARY_NODE, BVH_NODE, COLLAPSE_COSTS

CLUSTER = np.dtype([("node", np.uint32), ("tree", np.uint32)])
# Two binary nodes and their costs; and for a time, a spare cluster and a partner.
SCRATCH_BYTES_PER_LEAF = 2 * BINARY_NODE.dtype.itemsize + COLLAPSE_COSTS.dtype.itemsize + CLUSTER.itemsize + 4
MERGE_CHUNK = 16  # clusters whose merges one thread counts


def scratch(device: Device, dtype: DTypeLike, count: int) -> Buffer:
    return device.empty(dtype, count, Category.SCRATCH, "BVH")


@dataclass(frozen=True)
class Output:
    """Where the wide nodes' children and primitives go next."""

    instances: Buffer
    places: Buffer  # by the primitives' numbers
    totals: Buffer  # the next node and the next primitive


class BinaryTrees:
    """Over some leaves, which the caller writes to the first nodes."""

    def __init__(self, device: Device, kernels: Module, monitor: Monitor, leaves: int, primitive_cost: float) -> None:
        self._primitive_cost = primitive_cost
        self._device, self._launch, self._monitor, self.leaves = device, kernels.launch, monitor, leaves
        self.nodes = scratch(device, BINARY_NODE.dtype, 2 * leaves)
        self.costs = scratch(device, COLLAPSE_COSTS.dtype, leaves)

    def cluster(self, clusters: Buffer, trees: int, enough: int = 0) -> NDArray[np.void]:
        """Merges the leaves' clusters until each tree has one, or no more than `enough` others are left."""
        device, launch = self._device, self._launch
        count, blur = self.leaves, 0
        with device.scratch():
            spare, partners = scratch(device, CLUSTER, count), scratch(device, np.uint32, count)
            merges = scratch(device, np.uint32, -(-count // MERGE_CHUNK))
            while count > trees + enough:
                self._monitor.raise_if_cancelled()
                chunks = -(-count // MERGE_CHUNK)
                launch("find_partners", count, count, clusters, self.nodes, blur, partners)
                launch("count_merges", chunks, count, MERGE_CHUNK, partners, merges)
                each = device.download(merges, chunks)
                device.write(merges, np.cumsum(each, dtype=np.uint32) - each)
                tables = clusters, spare, self.nodes, self.costs, self._primitive_cost
                launch("merge_clusters", count, count, MERGE_CHUNK, partners, merges, self.leaves, *tables)
                merged = int(each.sum())
                # Boxes that grow steadily along the curve would merge one pair a round, into a deep tree.
                blur = min(max(blur + 3, 18), 31) if merged * 16 < count - trees else 0
                count -= merged
                clusters, spare = spare, clusters
            return device.download(clusters, count)

    def collapse(self, roots: Buffer, output: Output, grafts: Buffer) -> list[Buffer]:
        """The wide nodes of the subtrees at `roots`, as scratch, by levels. The first level has no place yet.

        This frees the binary trees.
        """
        device, first = self._device, int(self._device.download(output.totals)[0])
        # A wide node is an instance, a graft, or has two children or more.
        later = scratch(device, np.uint32, 2 * self.leaves).after(-first)
        levels: list[Buffer] = []
        sources, count = roots, roots.count
        while count:
            self._monitor.raise_if_cancelled()
            levels.append(scratch(device, BVH_NODE.dtype, count))
            tree = self.leaves, self.nodes, self.costs, self._primitive_cost, output.instances, grafts
            self._launch(
                "collapse_level", count, count, sources, *tree, later, output.totals, levels[-1], output.places
            )
            sources, end = later.after(first), int(device.download(output.totals)[0])
            first, count = end, end - first
        device.free(later, self.nodes, self.costs)
        return levels
