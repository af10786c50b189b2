"""How many boxes can be around one point."""

import numpy as np

from ...scene.arrays import Floats

MAX_CELLS_A_SIDE = 96


def max_overlap(bounds: Floats) -> int:
    """`bounds` is (boxes, 2, 3). The count is exact for up to MAX_CELLS_A_SIDE boxes, and never too low.

    Cells begin at the boxes' low corners, so the most crowded point is the corner of one.
    """
    if not len(bounds):
        return 0
    ends, shape = [], []
    for axis in range(3):
        lows = np.unique(bounds[:, 0, axis])
        walls = lows[:: -(-len(lows) // MAX_CELLS_A_SIDE)]
        ends.append(np.searchsorted(walls, bounds[:, :, axis], "right") - (1, 0))
        shape.append(len(walls) + 1)
    changes = np.zeros(np.prod(shape), np.int64)
    for corner in np.ndindex(2, 2, 2):
        cells = np.ravel_multi_index([end[:, side] for end, side in zip(ends, corner, strict=True)], shape)
        changes += (-1) ** sum(corner) * np.bincount(cells, minlength=len(changes))
    return int(changes.reshape(shape).cumsum(0).cumsum(1).cumsum(2).max())
