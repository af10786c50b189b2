"""Sparse voxel grids."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .arrays import Floats, Ints

BRICK_SIZE = 8
BRICK_ROW = BRICK_SIZE + 1  # voxels: a brick also holds the first of the next
_STEPS = np.iinfo(np.uint16).max


@dataclass(frozen=True, eq=False)
class Grid:
    """A sparse voxel grid, in bricks.

    A value is its brick's lowest plus a 16-bit number of steps. Brick 0 holds only the background.
    """

    to_voxels: Floats  # (3, 4), from object space; voxel centres are at whole numbers
    bricks: Ints  # (x, y, z): the brick of each block of voxels
    voxels: NDArray[np.uint16]  # (bricks, channels, 9, 9, 9)
    ranges: Floats  # (bricks, channels, 2): the lowest value and the step
    cubic: bool = False

    @property
    def longest(self) -> float:
        """A bound on the length of its values."""
        lowest, step = self.ranges.transpose(2, 0, 1)
        return float(np.linalg.norm(np.maximum(np.abs(lowest), np.abs(lowest + step * _STEPS)), axis=1).max())

    @staticmethod
    def of_slabs(slabs: Iterable[Floats], background: Floats, to_voxels: Floats, cubic: bool) -> "Grid":
        """A slab is (9, 8 m + 1, 8 n + 1, channels), and begins with the last layer of the one before."""
        channels, shape = len(background), (BRICK_ROW,) * 3
        index, count = [], 1
        parts = [_quantized(np.broadcast_to(background.reshape(1, -1, 1, 1, 1), (1, channels, *shape)))]
        for slab in slabs:
            differs = (slab != background).any(0).any(-1)
            used = sliding_window_view(differs, shape[:2])[::BRICK_SIZE, ::BRICK_SIZE].any((2, 3))
            blocks = sliding_window_view(slab, shape, axis=(0, 1, 2))[0, ::BRICK_SIZE, ::BRICK_SIZE][used]
            voxels, ranges = _quantized(blocks)
            # The even bricks inside a body of fog are stored once for each slab.
            kinds = np.column_stack([ranges[:, :, 0], np.arange(len(blocks)) * ranges[:, :, 1].any(1)])
            kinds[:, -1] += ranges[:, :, 1].any(1)
            _, firsts, numbers = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
            index.append(np.zeros(used.shape, np.int32))
            index[-1][used] = count + numbers.ravel()
            parts.append((voxels[firsts], ranges[firsts]))
            count += len(firsts)
        all_voxels, all_ranges = zip(*parts, strict=True)
        return Grid(to_voxels, np.stack(index), np.concatenate(all_voxels), np.concatenate(all_ranges), cubic)


def _quantized(blocks: Floats) -> tuple[NDArray[np.uint16], Floats]:
    blocks = np.nan_to_num(blocks, nan=0, posinf=0, neginf=0)
    lowest = blocks.min((2, 3, 4), keepdims=True)
    step = blocks.max((2, 3, 4), keepdims=True) / _STEPS - lowest / _STEPS
    steps = np.divide(blocks - lowest, step, out=np.zeros_like(blocks), where=step > 0)
    return steps.round().clip(0, _STEPS).astype(np.uint16), np.stack([lowest, step], -1)[:, :, 0, 0, 0]
