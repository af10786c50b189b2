"""Counts the triangles of adaptive subdivision, for a plan that is made without a device."""

from ...device.base import Module
from ...device.cpu import CpuDevice
from ...device.errors import DeviceError
from ...scene.scene import Scene
from ..monitor import Monitor
from ..tessellation.adaptive import with_counted_triangles
from .modules import meshes_unit


def with_diced_counts(scene: Scene, monitor: Monitor) -> Scene:
    """The CPU splits the patches as a render would, but does not dice them."""
    if not any(mesh.adaptive for mesh in scene.meshes):
        return scene

    def kernels() -> Module:
        return device.load(device.compiler.compile([meshes_unit()], lambda left: monitor.raise_if_cancelled())[0])

    try:
        with CpuDevice() as device:
            return with_counted_triangles(device, kernels, scene, monitor)
    except DeviceError as error:
        monitor.warn(f"The triangles of adaptive subdivision are not counted: {error}")
        return scene
