"""Runs batches of paths on either scheduler, with the branching that applies to their samples."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.branching import Branching
from ..branching import PILOT, BranchLimits, branches_record, branching_of, samples_per_camera_ray
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..codegen.limits import cap_warnings
from ..film.film import DeviceFilm
from ..monitor import Monitor
from ..options import Options
from ..structs.film import BATCH
from .megakernel import Megakernel
from .pilot import PILOT_SAMPLES, Pilot, camera_samples, choose
from .split import PoolShape, Split


def path_state_bytes(analysis: Analysis, options: Options, megakernel: bool, is_gpu: bool) -> int:
    return 0 if megakernel else PoolShape.of(analysis, options, is_gpu).size


class Scheduler:
    """Runs batches on the megakernel or the split kernels.

    `modules` go by the names of their units, and `globals_` has the film in it.
    """

    frame_choice: Branching | None = None  # set where the film is a tile, whose own pilot sees too little

    def __init__(
        self,
        device: Device,
        modules: Mapping[str, Sequence[Module]],
        analysis: Analysis,
        globals_: NDArray[np.void],
        options: Options,
        film: DeviceFilm,
        monitor: Monitor,
    ) -> None:
        self.device, self.scene, self.globals, self.monitor = device, analysis.scene, globals_, monitor
        self.modules = [module for group in modules.values() for module in group]
        self.has_volumes = Feature.VOLUMES in analysis.features
        for warning in cap_warnings(analysis, options):
            monitor.warn(warning)
        branching = branching_of(self.scene)
        self._stride = 1
        self.pilot = Pilot(device, film.region) if branching.integrator == "AUTO" else None
        self._branch(PILOT if self.pilot else branching)
        if self.scene.branching.integrator == "AUTO" and not self.pilot:
            monitor.chose(branching)
        self.cursor = device.empty(BATCH.dtype, 1, Category.PATH_STATE, "batch")
        if megakernel := next((name for name in modules if name.startswith("megakernel")), None):
            self.stages: Megakernel | Split = Megakernel(
                device, modules[megakernel][0], options.block(megakernel), self.rays_per_path
            )
        else:
            self.stages = Split(device, modules, PoolShape.of(analysis, options, device.is_gpu), options)

    @property
    def rays_per_path(self) -> int:
        """About how many plain paths a camera sample is worth."""
        return BranchLimits.of(self.scene, self.branching, False).first_shadows

    def most_samples(self, done: int) -> int | None:
        """How many samples the next batch may take at most, if it matters."""
        return PILOT_SAMPLES - done if self.pilot and done < PILOT_SAMPLES else None

    def camera_samples(self, samples: range) -> range:
        """Those that a batch must trace for these samples. The first batch past the pilot ends it."""
        if self.pilot and samples.start >= PILOT_SAMPLES:
            pilot, self.pilot = self.pilot, None
            self._branch(self.frame_choice or choose(pilot.measure()))
            self._stride = samples_per_camera_ray(self.branching)
            pilot.close()
            self.monitor.chose(self.branching)
        sampling = self.scene.sampling
        return samples if self._stride == 1 else camera_samples(samples, sampling.taken, sampling.samples, self._stride)

    def run(self, batch: NDArray[np.void]) -> None:
        """Return once the film has all of the batch."""
        self.stages.run(self.cursor, batch, self.branching.integrator == "BRANCHED_PATH")

    def _branch(self, branching: Branching) -> None:
        self.branching = branching
        self.globals["branches"] = branches_record(self.scene, branching, self.has_volumes)
        if self.pilot:
            self.pilot.watch(self.globals["branches"])
        for module in self.modules:
            module.set_global("globals", self.globals)
