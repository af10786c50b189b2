"""Trains a guide. Each pass of the survey samples what those before it have learnt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ..structs.guiding import GUIDE_CELL, GUIDE_ROW, GUIDE_SIDE, GUIDING
from .photons import find_spots, has_sharp_caustics
from .survey import STAGE, Survey
from .tree import CellTree

SPLIT_WEIGHT = 5000  # a bounce weighs 1, and more if it was noisy
PATHS_A_CELL = 256  # at least
MOST_CELLS = 1 << 14
PHOTON_SHARE = 3 / 8  # of the passes


@dataclass(frozen=True)
class Guide:
    """On the host, so that all devices can have the same."""

    nodes: NDArray[np.void]
    cells: NDArray[np.void]
    spot_nodes: NDArray[np.void] | None = None
    spots: NDArray[np.void] | None = None

    def upload(self, device: Device) -> NDArray[np.void]:
        arrays = {
            name: device.upload(each, Category.LIGHTS, "path guiding")
            for name, each in vars(self).items()
            if each is not None
        }
        return GUIDING(**{name: each.address for name, each in arrays.items()})


class Trainer:
    """The pass that is in the survey's log counts as the first. All that it allocates is left to the open arena."""

    def __init__(self, survey: Survey, passes: int) -> None:
        self._survey, self._done, self.passes = survey, 1, passes
        device, capacity = survey.render.device, min(survey.places * self.passes // PATHS_A_CELL + 1, MOST_CELLS)
        self._tree = CellTree(survey, capacity, GUIDE_ROW, SPLIT_WEIGHT)
        self._cells = device.zeros(GUIDE_CELL.dtype, capacity, Category.SCRATCH, "pilot")
        self._row_weights = device.empty(np.float32, capacity * GUIDE_SIDE, Category.SCRATCH, "pilot")
        self._learn()
        record = GUIDING(nodes=self._tree.nodes.address, cells=self._cells.address)
        photon_passes = int(self.passes * PHOTON_SHARE) * has_sharp_caustics(survey)
        self._spots = find_spots(survey, photon_passes) if photon_passes else None
        if self._spots:
            record["spot_nodes"], record["spots"] = self._spots[0].nodes.address, self._spots[1].address
            self.passes -= photon_passes
        survey.render.globals["guiding"] = record

    def train(self, until: int) -> None:
        """The survey's render follows the guide as it is then."""
        while self._done < min(until, self.passes):
            self._survey.monitor.stage(f"{STAGE} ({self._done / self.passes:.0%})")
            self._survey.trace()
            self._done += 1
            self._learn()

    def guide(self) -> Guide:
        self.train(self.passes)
        spots = self._spots[0].download(self._spots[1]) if self._spots else ()
        return Guide(*self._tree.download(self._cells), *spots)

    def _learn(self) -> None:
        survey, tree, kernels = self._survey, self._tree, self._survey.kernels
        for first, count in tree.stretches():
            tree.grow()
            kernels.launch("sum_bounces", count, survey.record, first, count, tree.record)
        kernels.launch("tabulate_rows", self._row_weights.count, tree.record, self._cells, self._row_weights)
        kernels.launch("finish_cells", tree.capacity, tree.record, self._cells, self._row_weights)
