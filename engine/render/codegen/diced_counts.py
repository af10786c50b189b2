"""Counts the triangles of adaptive subdivision, for a plan that is made without a device."""

from ...device.cpu import CpuDevice
from ...device.errors import DeviceError
from ...scene.scene import Scene
from ..monitor import Monitor
from ..tessellation.adaptive import with_counted_triangles
from ..tessellation.triangle_limit import triangle_limit
from .modules import meshes_unit


def with_diced_counts(scene: Scene, monitor: Monitor) -> Scene:
    """The CPU splits the patches as a render would, but does not dice them."""
    if not any(mesh.adaptive and not mesh.adaptive.triangles for mesh in scene.meshes):
        return scene
    try:
        with CpuDevice() as device:
            (binary,) = device.compiler.compile([meshes_unit()], lambda left: monitor.raise_if_cancelled())
            return with_counted_triangles(device, device.load(binary), scene, triangle_limit(), monitor)
    except DeviceError as error:
        monitor.warn(f"The triangles of adaptive subdivision are not counted: {error}")
        return scene
