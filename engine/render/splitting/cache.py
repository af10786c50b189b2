"""What the survey has learnt of variance and cost, and the counts that follow from it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ..guiding.tree import GuideTree
from ..structs.splitting import SPLIT_CELL, SPLITTING, Moment, Work

PRIOR_HITS = 300  # for which a node's parent counts, beside its own
BOUNCE_WORK = 2  # of making a ray, which is spent even if none is traced
ROULETTE_CAUTION = 1.5  # times the best chance to survive: rare light makes the survey's variances too low, as a rule
TINY = 1e-20


@dataclass(frozen=True)
class SplitCache:
    """On the host, so that all devices can have the same."""

    nodes: NDArray[np.void]
    cells: NDArray[np.void]
    importance: Floats  # of each block of the frame. It scales all counts

    def times(self, factor: float) -> "SplitCache":
        return replace(self, importance=self.importance * np.float32(factor))

    def upload(self, device: Device, category: Category) -> NDArray[np.void]:
        arrays = {name: device.upload(each, category, "splitting") for name, each in vars(self).items()}
        return SPLITTING(**{name: each.address for name, each in arrays.items()})


def cache_from(tree: GuideTree, moments: Floats, importance: Floats) -> SplitCache:
    mean = tree.shrunk_means(moments, moments[:, Moment.HITS], PRIOR_HITS).T
    throughput, light, work = mean[Moment.THROUGHPUT_SQUARED] + TINY, mean[Moment.LIGHT_SQUARED], mean[Moment.WORK]
    variance = (light - mean[Moment.LIGHT_BY_THROUGHPUT] ** 2 / throughput).clip(0)
    of_a_bounce = light / (mean[Moment.BOUNCE_THROUGHPUT_SQUARED] + TINY)
    cells = SPLIT_CELL.columns(
        len(moments),
        lights=np.sqrt(mean[Moment.SAMPLE_VARIANCE] / throughput / Work.LATER_SHADOW),
        bounces=np.sqrt(variance / throughput / (work + BOUNCE_WORK)),
        survival=ROULETTE_CAUTION * np.sqrt(of_a_bounce * mean[Moment.BOUNCES] / (work + TINY)) + TINY,
    )
    return SplitCache(tree.nodes, cells, importance)
