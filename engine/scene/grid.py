"""Sparse voxel grids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .arrays import Bools, Floats, Ints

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
    def of_blocks(
        size: Sequence[int],
        blocks: Iterable[tuple[Sequence[int], Floats]],
        background: Floats,
        to_voxels: Floats,
        cubic: bool,
    ) -> "Grid":
        """`size` and each block's corner are in bricks. A block is (8 l + 1, 8 m + 1, 8 n + 1, channels)."""
        shape, index = (BRICK_ROW,) * 3, np.zeros(size, np.int32)
        parts = [_quantized(np.broadcast_to(background.reshape(1, -1, 1, 1, 1), (1, len(background), *shape)))]
        even: dict[bytes, int] = {}  # the bricks inside a body of fog are stored once
        count = 1
        for corner, block in blocks:
            windows = sliding_window_view(block, shape, axis=(0, 1, 2))[::BRICK_SIZE, ::BRICK_SIZE, ::BRICK_SIZE]
            used = np.nonzero(_in_any_voxel((block != background).any(-1)))
            voxels, ranges = _quantized(windows[used])
            numbers, is_new = np.zeros(len(ranges), np.int32), ranges[:, :, 1].any(1)
            numbers[is_new] = count + np.arange(is_new.sum())
            parts.append((voxels[is_new], ranges[is_new]))
            count += int(is_new.sum())
            for row in np.flatnonzero(~is_new).tolist():
                numbers[row] = even.setdefault(ranges[row].tobytes(), count)
                if numbers[row] == count:
                    parts.append((voxels[[row]], ranges[[row]]))
                    count += 1
            index[tuple(each + first for each, first in zip(used, corner, strict=True))] = numbers
        all_voxels, all_ranges = zip(*parts, strict=True)
        return Grid(to_voxels, index, np.concatenate(all_voxels), np.concatenate(all_ranges), cubic)


def _in_any_voxel(marks: Bools) -> Bools:
    """For each brick of a block."""
    for _ in range(3):
        marks = marks[:-1].reshape(-1, BRICK_SIZE, *marks.shape[1:]).any(1) | marks[BRICK_SIZE::BRICK_SIZE]
        marks = marks.transpose(1, 2, 0)
    return marks


def _quantized(blocks: Floats) -> tuple[NDArray[np.uint16], Floats]:
    blocks = np.nan_to_num(blocks, nan=0, posinf=0, neginf=0)
    lowest = blocks.min((2, 3, 4), keepdims=True)
    step = blocks.max((2, 3, 4), keepdims=True) / _STEPS - lowest / _STEPS
    steps = np.divide(blocks - lowest, step, out=np.zeros_like(blocks), where=step > 0)
    return steps.round().clip(0, _STEPS).astype(np.uint16), np.stack([lowest, step], -1)[:, :, 0, 0, 0]
