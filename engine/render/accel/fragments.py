"""Shares a budget of further leaves among the long triangles of the scene's tree. See kernels/bvh/fragments.cuh."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ..geometry.instancing import SceneInstances
from ..structs.geometry import BUILD_RUN, FRAGMENT, FRAGMENTS, MAX_CUT_RATE, MAX_FRAGMENTS, NEED_SHIFT
from .binary_tree import scratch
from .runs import joined_runs

MOST_ADDED = 1 << 16  # 4 MiB of primitives and nodes
ADDED_SHARE = 1 / 8  # of the triangles in world space


def fragment_budget(placed: SceneInstances) -> int:
    return min(int(ADDED_SHARE * int(placed.triangle_counts @ placed.flattened_counts)), MOST_ADDED)


def with_fragments(
    device: Device,
    kernels: Module,
    runs: NDArray[np.void],
    table: Buffer,
    leaves: int,
    build_input: Buffer,
    cube: NDArray[np.float32],
    budget: int,
) -> tuple[NDArray[np.void], int]:
    """The runs with one more for any fragments, and all their leaves.

    `table` holds the runs, and has room for that one. The builder's input gets the list, as scratch.
    """
    record = device.download(build_input)
    counts = scratch(device, np.uint32, 1 << 31 - NEED_SHIFT)
    record["cube"], record["fragments"] = cube, scratch(device, FRAGMENT.dtype, budget).address
    device.write(build_input, record)
    device.clear(counts)
    kernels.launch("count_needs", leaves, leaves, len(runs), table, build_input, counts)
    record["cut_rate"] = _rate_within(device.download(counts), budget)
    device.write(build_input, record)
    device.clear(counts)
    kernels.launch("list_fragments", leaves, leaves, len(runs), table, build_input, counts)
    added = int(device.download(counts, 1)[0])
    device.free(counts)
    if not added:
        return runs, leaves
    run = BUILD_RUN(first=leaves, triangle=FRAGMENTS)
    device.write(table.after(len(runs)), run)
    return joined_runs([runs, run]), leaves + added


def _rate_within(histogram: NDArray[np.uint32], budget: int) -> float:
    """Each triangle is taken to have a little more than the greatest need of its bin."""
    bins = np.flatnonzero(histogram)
    needs = 1.001 * ((bins + 1) << NEED_SHIFT).astype(np.uint32).view(np.float32)
    rates = 0.999 * MAX_CUT_RATE * 2 ** -(np.arange(100) / 8)
    added = np.minimum(np.floor(np.outer(rates, needs)), MAX_FRAGMENTS - 1) @ histogram[bins]
    return float(rates[added <= budget].max(initial=0))
