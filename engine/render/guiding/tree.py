"""A k-d tree over the positions and normals of bounces, whose cells each get about as many."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Floats
from ..structs.guiding import GUIDE_LEAF, GUIDE_NODE

MAX_DEPTH = 32
# Normals are told apart first, until their standard deviation along each axis is below this.
NORMAL_SPREAD = 0.3
GRID_OFFSET = 0.382


@dataclass(frozen=True)
class GuideTree:
    """The nodes are in the order of their levels."""

    nodes: NDArray[np.void]
    level_ends: list[int]
    extents: Floats  # (cells, 3): half the sides of a box that is filled as each is

    @property
    def is_leaf(self) -> NDArray[np.bool_]:
        return np.asarray(self.nodes["link"] & 7 == GUIDE_LEAF)

    @property
    def targets(self) -> NDArray[np.uint32]:
        """Each node's first child, or its cell."""
        return np.asarray(self.nodes["link"] >> 3)

    def shrunk_means(self, sums: NDArray[Any], counts: NDArray[Any], prior: float) -> Floats:
        """Each cell's row of `sums` over its count. A cell leans on its parent as if on `prior` more points."""
        is_leaf, targets = self.is_leaf, self.targets
        totals, points = np.zeros((len(is_leaf), sums.shape[1]), np.float32), np.zeros(len(is_leaf), np.float32)
        totals[is_leaf], points[is_leaf] = sums, counts
        inner = [first + np.flatnonzero(~is_leaf[first:end]) for first, end in itertools.pairwise(self.level_ends)]
        for nodes in reversed(inner):
            for each in (totals, points):
                each[nodes] = each[targets[nodes]] + each[targets[nodes] + 1]
        means: Floats = totals / points.clip(1)[:, None]
        trust = (points / (points + prior))[:, None]
        for nodes in inner:
            for children in (targets[nodes], targets[nodes] + 1):
                means[children] = means[nodes] + trust[children] * (means[children] - means[nodes])
        return means[is_leaf]


def build_tree(positions: Floats, normals: Floats, most: float) -> GuideTree:
    """A node with over `most` points is split near their mean."""
    points = np.ascontiguousarray(np.hstack([positions, normals]).T)
    owners, count = np.zeros(points.shape[1], np.intp), 1  # within the level
    levels: list[NDArray[np.void]] = []
    extents, ends, cells = [], [0], 0
    while count:
        sizes = np.bincount(owners, minlength=count)
        means = np.array([np.bincount(owners, each, count) for each in points]) / sizes.clip(1)
        offsets = (each - mean.astype(np.float32)[owners] for each, mean in zip(points, means, strict=True))
        variances = np.array([np.bincount(owners, np.square(each, dtype=np.float64), count) for each in offsets])
        by_normal = variances[3:].max(0) > NORMAL_SPREAD**2 * sizes
        axes = np.where(by_normal, 3 + variances[3:].argmax(0), variances[:3].argmax(0))
        along, chosen = points[axes[owners], np.arange(len(owners))], (axes, np.arange(count))
        spreads = np.bincount(owners, np.abs(along - means[chosen][owners]), count) / sizes.clip(1)
        values = _snapped(means[chosen], spreads)
        above = along > values[owners]
        highs = np.bincount(owners, above, count)
        splits = (sizes > most) & (highs > 0) & (highs < sizes) & (len(levels) < MAX_DEPTH)
        pairs, leaves = np.cumsum(splits) - 1, cells + np.cumsum(~splits) - 1
        ends.append(ends[-1] + count)
        links = np.where(splits, (ends[-1] + 2 * pairs) << 3 | axes, leaves << 3 | GUIDE_LEAF)
        levels.append(GUIDE_NODE.columns(count, split=values, link=links))
        extents.append(np.sqrt(3 * variances[:3] / sizes.clip(1)).T[~splits])
        going_on = splits[owners]
        points, owners = points[:, going_on], (2 * pairs[owners] + above)[going_on]
        count, cells = 2 * int(splits.sum()), cells + int((~splits).sum())
    return GuideTree(np.concatenate(levels, dtype=GUIDE_NODE.dtype), ends, np.concatenate(extents, dtype=np.float32))


def _snapped(means: NDArray[np.float64], spreads: NDArray[np.float64]) -> Floats:
    """To a grid, so that a path which rounding has sent elsewhere moves few planes.

    A plane moves by under half of the mean deviation, and so keeps points on both sides. The grid avoids round numbers,
    at which walls stand.
    """
    steps = 2 ** np.floor(np.log2(spreads.clip(1e-30)))
    return np.asarray((np.rint(means / steps - GRID_OFFSET) + GRID_OFFSET) * steps, np.float32)
