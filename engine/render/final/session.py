"""One render, from a scene to its picture."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...device.base import Device
from ...device.errors import OutOfMemoryError
from ...scene.scene import Scene
from ..branching import is_always_guided
from ..film.film import DeviceFilm, check_film
from ..film.picture import Picture
from ..film.render_buffers import RenderBuffers
from ..monitor import CancelOnlyMonitor, Monitor
from ..options import Options
from ..report import AutoChoice, Report
from ..reports.kernels import kernel_report
from ..reports.memory import memory_report
from ..timeline import Phase
from ..upload.loader import LoadedScene
from .artefacts import ArtefactWatch
from .checkpoints import Checkpoints
from .frame import Frame
from .shading_times import ShadingTimes
from .worker import Worker


@dataclass(frozen=True)
class SampledFrame:
    """A frame whose samples are taken. It lasts until its device is closed, or loads another scene."""

    device: Device
    loaded_scene: LoadedScene
    sums: DeviceFilm | RenderBuffers

    def download(self) -> RenderBuffers:
        return self.sums.download() if isinstance(self.sums, DeviceFilm) else self.sums

    @contextmanager
    def pictures(self, monitor: Monitor) -> Iterator[tuple[Picture, Picture]]:
        """The picture as it was sampled, and as it is finished. What only sampling needed is freed first."""
        device, loaded = self.device, self.loaded_scene
        loaded.arena.free()
        device.release_stacks()
        with device.scratch():
            noisy = self.sums.resolve(len(loaded.plan.analysis.scene.sampling.taken))
            yield noisy, loaded.denoiser.denoised(noisy, monitor)


def sample_frame(
    scene: Scene,
    device: Device,
    monitor: Monitor,
    options: Options,
    other_devices: Sequence[Device] = (),
    checkpoints: Checkpoints | None = None,
) -> SampledFrame:
    """Cancelling raises Cancelled until there are samples, and from then on returns those."""
    check_film(scene.film)
    first = Worker(device, scene, monitor, options)
    others = [Worker(other, scene, CancelOnlyMonitor(monitor), options) for other in other_devices]
    _pilot([first, *others], monitor)
    device.activate()
    with monitor.phase(Phase.ANALYSIS), first.loaded_scene.arena:
        artefacts = ArtefactWatch(device, first.plan.analysis, first.loaded_scene.uploaded.globals)
        times = ShadingTimes(device, first.plan.analysis, first.loaded_scene.uploaded.globals)
    monitor.stage("Sampling")
    with monitor.phase(Phase.UPLOAD):
        frame = Frame([first, *others], monitor, checkpoints)
    with monitor.phase(Phase.SAMPLING):
        sums = frame.sample()
    device.activate()
    with monitor.phase(Phase.ANALYSIS):
        artefacts.warn(monitor, first.loaded_scene.memo)

    def report() -> Report:
        loaded = first.loaded_scene
        kernels = kernel_report(first.plan, loaded.helpers + loaded.kernels.in_use(), loaded.kernels.began_general)
        memory = memory_report(device, first.plan.analysis, options.memory_limit, frame.measures, loaded.uploaded.pages)
        tracers = loaded.kernels.tracers
        kernels = replace(kernels, shading_shares=times.shares(), tracer=tracers.name, tracer_note=tracers.note)
        return Report(kernels, memory)

    monitor.finished(report)
    return SampledFrame(device, first.loaded_scene, sums)


def _pilot(workers: Sequence[Worker], monitor: Monitor) -> None:
    analysis, learnt = workers[0].plan.analysis, None
    if analysis.is_piloted:
        try:
            with monitor.phase(Phase.SAMPLING):
                learnt = workers[0].run_pilot()
        except OutOfMemoryError:
            monitor.warn("Memory is short: paths are not guided")
    for worker in workers:
        if learnt:
            worker.follow(learnt)
        else:
            worker.loaded_scene.kernels.forgo_guiding()
    if analysis.scene.branching.integrator == "AUTO" and not is_always_guided(analysis.scene):
        monitor.chose(learnt.choice if learnt else AutoChoice())
