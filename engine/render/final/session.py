"""One render, from a scene to its picture."""

from collections.abc import Sequence

from ...device.base import Device
from ...scene.arrays import Floats
from ...scene.scene import Scene
from ..film.film import check_film
from ..film.render_buffers import RenderBuffers
from ..monitor import CancelOnlyMonitor, Monitor
from ..options import Options
from ..report import Report
from ..reports.kernels import kernel_report
from ..reports.memory import memory_report
from .artefacts import ArtefactWatch
from .checkpoints import Checkpoints
from .frame import Frame
from .worker import Worker


def render(
    scene: Scene,
    device: Device,
    monitor: Monitor,
    options: Options,
    other_devices: Sequence[Device] = (),
    checkpoints: Checkpoints | None = None,
) -> Floats:
    """Return the film's region as (height, width, channels), premultiplied, bottom row first.

    Cancelling raises Cancelled until there are samples, and from then on returns those.
    """
    return render_buffers(scene, device, monitor, options, other_devices, checkpoints).resolve(
        len(scene.sampling.taken)
    )


def render_buffers(
    scene: Scene,
    device: Device,
    monitor: Monitor,
    options: Options,
    other_devices: Sequence[Device] = (),
    checkpoints: Checkpoints | None = None,
) -> RenderBuffers:
    check_film(scene.film)
    first = Worker(device, scene, monitor, options)
    others = [Worker(other, scene, CancelOnlyMonitor(monitor), options) for other in other_devices]
    device.activate()
    with first.loaded_scene.arena:
        artefacts = ArtefactWatch(device, first.plan.analysis, first.loaded_scene.uploaded.globals)
    monitor.stage("Sampling")
    frame = Frame([first, *others], monitor, checkpoints)
    sums = frame.sample()
    device.activate()
    artefacts.warn(monitor)
    monitor.finished(
        lambda: Report(
            kernel_report(first.plan, first.loaded_scene.helpers + first.loaded_scene.integrator),
            memory_report(device, first.plan.analysis, options.memory_limit, frame.measures),
        )
    )
    return sums
