"""Runs the kernels that measure how bright graphs are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Argument, Buffer, Device, Module
from ...device.ledger import Category


@dataclass(frozen=True)
class LightMeter:
    """Measures how bright the graphs of lights are, on the device."""

    device: Device
    module: Module | None  # None if no light has a graph
    globals: NDArray[np.void]  # as they are at each launch

    def upload(self, array: NDArray[Any], owner: str) -> Buffer:
        return self.device.upload(array, Category.LIGHTS, owner)

    def launch(self, kernel: str, count: int, *arguments: Argument) -> None:
        if count and self.module:
            self.module.set_global("globals", self.globals)
            self.module.launch(kernel, count, count, *arguments)

    def measure(self, kernel: str, count: int, *arguments: Argument, channels: int = 1) -> NDArray[np.float32]:
        with self.device.scratch():
            results = self.device.empty(np.float32, count * channels, Category.SCRATCH, "light measurements")
            self.launch(kernel, count, *arguments, results)
            return self.device.download(results)
