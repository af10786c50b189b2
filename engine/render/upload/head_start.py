"""Starts the compiler on the kernels that a scene is expected to get, before the scene can be loaded."""

import threading
from contextlib import ExitStack, suppress

from ...device.driver import GpuModel, driver_name
from ...device.errors import DeviceError
from ...device.toolchain.compile_queue import Urgency
from ...device.toolchain.compiler import Compilation
from ...device.toolchain.nvrtc import usable_compilers
from ...scene.scene import Scene
from ..codegen.plan import Plan, Target, plan_render
from ..monitor import CancelOnlyMonitor, Monitor
from ..options import Options
from .module_store import slowest_first

MOST_INSTANCES = 1 << 14  # with more, analysing the scene twice would take longer than the head start gains

_expected, _lock = ExitStack(), threading.Lock()  # each viewport loads its scenes on a thread of its own


def expect_plan(plan: Plan) -> None:
    """A wrong guess costs only the compiler's time, until `forget_expected`."""
    compilation = Compilation(plan.compiler, slowest_first(plan.unguided_units() + plan.integrator_units()))
    compilation.start(Urgency.BACKGROUND)
    with _lock:
        _expected.close()
        _expected.callback(compilation.close)


def expect_scene(scene: Scene, gpu: GpuModel, options: Options, monitor: Monitor) -> None:
    """While CUDA starts or images load. Only a device could count the triangles of a diced scene in that time."""
    if is_worth_guessing(scene, options) and not any(mesh.adaptive for mesh in scene.meshes):
        with suppress(DeviceError):  # opening the device reports it
            compilers = usable_compilers(gpu.architecture, gpu.served)
            target = Target(gpu.name, gpu.architecture, compilers, driver_name(gpu.served))
            expect_plan(plan_render(scene, target, CancelOnlyMonitor(monitor), options))


def is_worth_guessing(scene: Scene, options: Options) -> bool:
    return options.specialization != "GENERAL" and len(scene.instances.meshes) <= MOST_INSTANCES


def forget_expected() -> None:
    """Stops compiling those kernels that have not been asked for since."""
    with _lock:
        _expected.close()
