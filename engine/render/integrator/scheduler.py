"""Runs batches of paths on either scheduler."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ..branching import BranchLimits, branches_record, branching_of
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..codegen.limits import cap_warnings
from ..film.film import DeviceFilm
from ..monitor import Monitor
from ..options import Options
from ..structs.film import BATCH
from ..upload.kernel_set import KernelSet
from ..upload.scene import DeviceScene
from .megakernel import Megakernel
from .split import PoolShape, Split


class Scheduler:
    """Runs batches on the megakernel or the split kernels. The scene's globals must have the film in them.

    A scene that is to have the megakernel begins on the split scheduler if its kernels are general.
    """

    def __init__(
        self,
        device: Device,
        kernels: KernelSet,
        analysis: Analysis,
        uploaded: DeviceScene,
        options: Options,
        film: DeviceFilm,
        monitor: Monitor,
    ) -> None:
        self.device, self.scene, self.globals, self.monitor = device, analysis.scene, uploaded.globals, monitor
        self._kernels, self._options = kernels, options
        for warning in cap_warnings(analysis, options):
            monitor.warn(warning)
        self.branching = branching_of(self.scene)
        self.globals["branches"] = branches_record(self.scene, self.branching, Feature.VOLUMES in analysis.features)
        self.cursor = device.empty(BATCH.dtype, 1, Category.PATH_STATE, "batch")
        if kernels.take_over(monitor) and not kernels.is_general:
            device.release_stacks()
        shape = PoolShape.of(analysis, options, device.is_gpu, stopgap=kernels.ends_on_megakernel)
        self.stages: Megakernel | Split = self._megakernel() or Split(
            device, kernels, shape, options, self.globals, uploaded.pages, monitor
        )
        self.set_globals()

    def set_globals(self) -> None:
        for built in self._kernels.in_use():
            if built.module:
                built.module.set_global("globals", self.globals)

    def take_over(self) -> None:
        """Goes on with the specialised kernels that are compiled by now. The pools must be empty."""
        if isinstance(self.stages, Split) and self._kernels.take_over(self.monitor):
            if megakernel := self._megakernel():
                self.stages.close()
                self.stages = megakernel
            else:
                self.stages.bind()
            if not self._kernels.is_general:
                self.device.release_stacks()
            self.set_globals()

    def _megakernel(self) -> Megakernel | None:
        for name in ("megakernel", "megakernel_branched"):
            for module in filter(None, self._kernels.specialised(name)):
                return Megakernel(self.device, module, self._options.block(name), self.rays_per_path)
        return None

    @property
    def rays_per_path(self) -> int:
        """About how many plain paths a camera sample is worth."""
        return BranchLimits.of(self.scene, self.branching, False).first_shadows

    def run(self, batch: NDArray[np.void]) -> None:
        """Return once the film has all of the batch."""
        self.take_over()
        self.stages.run(self.cursor, batch)
