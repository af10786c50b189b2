"""The megakernel scheduler: one kernel, whose lanes each take a path to its end."""

import time

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module

LAUNCH_SECONDS = 0.05  # far below the two seconds after which Windows resets a driver
FIRST_LAUNCH_RAYS = 1 << 21
MAX_GROWTH = 4


class Megakernel:
    """The scheduler that runs all stages in one kernel."""

    def __init__(self, device: Device, module: Module, block: int, rays_per_path: int) -> None:
        self.device, self.module, self.block = device, module, block
        self.launch_paths = -(-FIRST_LAUNCH_RAYS // rays_per_path)

    def run(self, cursor: Buffer, batch: NDArray[np.void], branched: bool) -> None:
        part, first, end = batch.copy(), int(batch["started"][0]), int(batch["paths"][0])
        while first < end:
            paths = min(self.launch_paths, end - first) if self.device.is_gpu else end - first
            part["started"], part["paths"] = first, first + paths
            start = time.perf_counter()
            self.device.write(cursor, part)
            self.module.launch("megakernel", None, cursor, block=self.block)
            self.device.download(cursor)
            fitting = paths * LAUNCH_SECONDS / (time.perf_counter() - start)
            self.launch_paths = max(1024, int(min(fitting, MAX_GROWTH * self.launch_paths)))
            first += paths
