"""Drives the radix sort of the BVH builder's module."""

import math

import numpy as np

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...device.occupancy import WARP

KEY_BITS, DIGIT_BITS = 64, 8  # an even number of passes, so that the result ends where the keys began
TILE_KEYS = 2048  # that one warp takes


def sort_keys(device: Device, kernels: Module, keys: Buffer) -> Buffer:
    """Sorts uint64 keys in place, and stably. Returns the place that each came from, as a scratch buffer of uint32."""
    count, tiles = keys.count, -(-keys.count // TILE_KEYS)
    bins = tiles << DIGIT_BITS
    run_size = math.isqrt(bins) + 1  # a thread then adds up as many runs as its own has counts
    runs = -(-bins // run_size)
    order = device.empty(np.uint32, count, Category.SCRATCH, "sort")
    with device.scratch():
        spare_keys = device.empty(np.uint64, count, Category.SCRATCH, "sort")
        spare_order, counts, places, sums = (
            device.empty(np.uint32, size, Category.SCRATCH, "sort") for size in (count, bins, bins, runs)
        )
        source, target = (keys, order), (spare_keys, spare_order)
        for shift in range(0, KEY_BITS, DIGIT_BITS):
            kernels.launch("count_digits", tiles * WARP, count, TILE_KEYS, shift, source[0], counts, block=WARP)
            kernels.launch("sum_runs", runs, bins, run_size, counts, sums, block=WARP)
            kernels.launch("scan_runs", runs, bins, run_size, sums, counts, places, block=WARP)
            kernels.launch("move_keys", tiles * WARP, count, TILE_KEYS, shift, places, *source, *target, block=WARP)
            source, target = target, source
    return order
