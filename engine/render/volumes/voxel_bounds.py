"""Bounds a voxel grid over boxes, from the ranges of its bricks."""

import itertools

import numpy as np

from ...scene.grid import BRICK_SIZE, Grid
from ...shading.bounds.interval import ONE, UNBOUNDED, Affine, Interval, between, stacked

CORNERS = list(itertools.product((0, 1), repeat=3))


class VoxelBounds:
    """A pyramid of the lowest and the highest values of a grid's bricks, with a layer of background around them."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._to_voxels = grid, Affine.of(grid.to_voxels)
        lowest, step = grid.ranges.transpose(2, 0, 1)
        highest = lowest + step * np.iinfo(grid.voxels.dtype).max
        # The highest values are negated, so that one minimum serves both.
        self._levels = [np.concatenate([lowest, -highest], 1)[np.pad(grid.bricks, 1)]]
        while max((level := self._levels[-1]).shape[:3]) > 2:
            even = np.pad(level, [*((0, side % 2) for side in level.shape[:3]), (0, 0)], "edge")
            self._levels.append(np.minimum.reduce([even[x::2, y::2, z::2] for x, y, z in CORNERS]))

    def over(self, object_position: Interval) -> Interval:
        """Four channels, as the kernels read them."""
        voxels, margin = self._to_voxels.point(object_position), int(self._grid.cubic)
        limits = np.array(self._grid.bricks.shape)[:, None]
        first, last = (
            (np.floor(each / BRICK_SIZE).clip(-1, limits) + 1).astype(np.int64)
            for each in (voxels.low - margin, voxels.high + margin)
        )
        # The finest level at which a box is within two cells each way.
        levels = np.ceil(np.log2((last - first).max(0).clip(1))).astype(int).clip(0, len(self._levels) - 1)
        found = np.empty((len(levels), self._levels[0].shape[3]))
        for level in np.unique(levels):
            chosen = levels == level
            ends = first[:, chosen] >> level, last[:, chosen] >> level
            cells = [self._levels[level][ends[x][0], ends[y][1], ends[z][2]] for x, y, z in CORNERS]
            found[chosen] = np.minimum.reduce(cells)
        low, negated_high = np.split(found.T, 2)
        value = between(low, -negated_high)
        if len(low) == 4:  # a colour, stored times its density
            return stacked(UNBOUNDED, UNBOUNDED, UNBOUNDED, value[3])
        return stacked(value[0], value[1], value[min(2, len(low) - 1)], ONE)
