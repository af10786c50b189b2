"""The megakernel scheduler: one kernel, whose lanes each take a path to its end."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.watchdog import LaunchPacer

ALL_PATHS = 1 << 32
MAX_THINNING = 4  # of the first launch, for paths that branch: it leaves one warp busy on each multiprocessor
# After these a warp draws no more paths, so that a launch also ends in time if they turn out dearer than the last.
DEADLINE_KILOCYCLES = 1 << 17


class Megakernel:
    """The scheduler that runs all stages in one kernel."""

    def __init__(self, device: Device, module: Module, block: int, rays_per_path: int) -> None:
        self.device, self.module, self.block = device, module, block
        self.pacer = LaunchPacer(device.probe_threads // min(rays_per_path, MAX_THINNING) or ALL_PATHS, ALL_PATHS)

    def run(self, cursor: Buffer, batch: NDArray[np.void]) -> None:
        def launch(paths: range) -> int:
            part = batch.copy()
            part["started"], part["paths"] = paths.start, paths.stop
            self.device.write(cursor, part)
            self.module.launch("megakernel", None, cursor, DEADLINE_KILOCYCLES, block=self.block)
            return min(int(self.device.download(cursor)["started"][0]), paths.stop)

        self.pacer.run(range(int(batch["started"][0]), int(batch["paths"][0])), launch)
