"""Turns the histograms of training into the distributions that kernels sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ..structs.guiding import GUIDE_ONE, GUIDE_SIDE, GUIDING
from .tree import GuideTree

PRIOR_SPLATS = 1000  # for which a node's parent counts, beside its own
BLUR = 0.05  # that each of a bin's neighbours gets along an axis


@dataclass(frozen=True)
class Guide:
    """On the host, so that all devices can have the same."""

    nodes: NDArray[np.void]
    tables: NDArray[np.uint16]

    def upload(self, device: Device) -> NDArray[np.void]:
        nodes, tables = (device.upload(each, Category.LIGHTS, "path guiding") for each in (self.nodes, self.tables))
        return GUIDING(nodes=nodes.address, tables=tables.address)


def guide_from(tree: GuideTree, histograms: NDArray[np.uint64], counts: NDArray[np.uint32]) -> Guide:
    means = tree.shrunk_means(histograms.reshape(len(counts), -1), counts, PRIOR_SPLATS)
    squares = _blurred(np.sqrt(means).reshape(-1, GUIDE_SIDE, GUIDE_SIDE))
    return Guide(tree.nodes, _ends(np.concatenate([squares.sum(2)[:, None], squares], 1)))


def _blurred(squares: Floats) -> Floats:
    """Past an edge, the octahedral map goes on mirrored along that edge."""
    for _ in range(2):
        padded = np.concatenate([squares[:, :1, ::-1], squares, squares[:, -1:, ::-1]], 1)
        squares = ((1 - 2 * BLUR) * squares + BLUR * (padded[:, :-2] + padded[:, 2:])).swapaxes(1, 2)
    return squares


def _ends(weights: Floats) -> NDArray[np.uint16]:
    ends = np.cumsum(weights + np.float32(1e-30), -1)
    return np.asarray(np.rint(ends / ends[..., -1:] * GUIDE_ONE), np.uint16)
