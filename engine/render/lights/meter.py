"""Runs the kernels that measure how bright graphs are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Argument, Buffer, Device
from ...device.ledger import Category
from ..materials.evaluator import Evaluator
from ..structs.general import Measurement


@dataclass(frozen=True)
class LightMeter:
    """Measures how bright the graphs of lights are, on the device."""

    device: Device
    evaluator: Evaluator | None  # None if no light has a graph
    globals: NDArray[np.void]  # as they are at each launch

    def upload(self, array: NDArray[Any], owner: str) -> Buffer:
        return self.device.upload(array, Category.LIGHTS, owner)

    def fill(self, task: Measurement, count: int, results: Buffer) -> None:
        if count and self.evaluator:
            self.evaluator.measure(task, count, self.globals, results)

    def measure(self, task: Measurement, count: int) -> NDArray[np.float32]:
        with self.device.scratch():
            results = self.device.empty(np.float32, count, Category.SCRATCH, "light measurements")
            self.fill(task, count, results)
            return self.device.download(results)

    def launch(self, kernel: str, count: int, *arguments: Argument) -> None:
        """One of the module's kernels that run no graph."""
        if self.evaluator:
            self.evaluator.launch(kernel, count, self.globals, count, *arguments)
