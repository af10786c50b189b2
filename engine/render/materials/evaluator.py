"""Runs graphs ahead of the render, to learn where the light, the volumes and displaced surfaces are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Argument, Buffer, Device, Module
from ...device.ledger import Category
from ..structs.general import Measurement


def allocate_rows(device: Device, general: NDArray[np.void], pools: int, category: Category) -> Buffer:
    """For the threads of general kernels. The buffer is entered in `general`."""
    words = pools * device.row_threads * int(general["row_words"][0])
    rows = device.empty(np.uint32, words, category, "general kernels")
    general["rows"], general["pool_rows"] = rows.address, device.row_threads
    return rows


@dataclass(frozen=True)
class Evaluator:
    """The measure module, general or specialised."""

    device: Device
    module: Module
    general: NDArray[np.void] | None = None  # what a general one is told

    def measure(
        self, task: Measurement, count: int, globals_: NDArray[np.void], results: Buffer, *inputs: Buffer
    ) -> None:
        with self.device.scratch():
            if self.general is not None:
                globals_ = globals_.copy()
                globals_["general"] = self.general
                allocate_rows(self.device, globals_["general"], 1, Category.SCRATCH)
            self.launch("measure", count, globals_, int(task), count, *[results, *inputs, results, results][:3])

    def launch(self, kernel: str, threads: int, globals_: NDArray[np.void], *arguments: Argument) -> None:
        self.module.set_global("globals", globals_)
        self.module.launch(kernel, threads, *arguments)
