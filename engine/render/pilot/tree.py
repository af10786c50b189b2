"""A k-d tree that grows on the device, while the survey's hits are summed into its cells."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer
from ...device.ledger import Category
from ..structs.pilot import CELL_GROWTH, CELL_LEAF, CELL_NODE, CELL_TREE
from .survey import Survey

FIRST_PATHS = 256
GROWTH = 0.3  # of the paths so far, after which cells may split again


class CellTree:
    """Each cell has a row of sums. All that it allocates is left to the open arena."""

    def __init__(self, survey: Survey, capacity: int, row_length: int, split_weight: int) -> None:
        """A cell splits when its points weigh `split_weight`, while there is room."""
        device = self._device = survey.render.device
        self._survey, self.capacity, self._paths = survey, capacity, 0
        self.nodes = device.empty(CELL_NODE.dtype, 2 * capacity, Category.SCRATCH, "pilot")
        self.rows = device.zeros(np.uint64, capacity * row_length, Category.SCRATCH, "pilot")
        cells = device.empty(CELL_GROWTH.dtype, capacity, Category.SCRATCH, "pilot")
        device.write(self.nodes, CELL_NODE(link=CELL_LEAF))
        device.write(cells, CELL_GROWTH(center=survey.camera, scale=1))
        arrays = {"nodes": self.nodes.address, "cells": cells.address, "rows": self.rows.address}
        record = CELL_TREE(**arrays, row_length=row_length, capacity=capacity, split_weight=split_weight, count=1)
        self.record = device.upload(record, Category.SCRATCH, "pilot")

    def stretches(self) -> Iterator[tuple[int, int]]:
        """The first of some of the log's paths, and their number. Cells should split after each."""
        first = 0
        while left := self._survey.places - first:
            count = min(max(int(GROWTH * self._paths), FIRST_PATHS), left)
            yield first, count
            first, self._paths = first + count, self._paths + count

    def grow(self) -> None:
        kernels = self._survey.kernels
        kernels.launch("begin_splits", 1, self.record)
        for name in ("count_splits", "split_cells"):
            kernels.launch(name, self.capacity, self.record)

    def download(self, contents: Buffer) -> tuple[NDArray[np.void], NDArray[Any]]:
        """The nodes, and as much of a buffer with room for all cells as these have."""
        device = self._device
        count = int(device.download(self.record)["count"][0])
        return device.download(self.nodes, 2 * count - 1), device.download(
            contents, contents.count // self.capacity * count
        )
