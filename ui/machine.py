"""The preferences' list of devices and of what is missing, and the cache.

The checks take a second or two of Blender's own thread. Its list of add-ons fails to draw while another thread imports.
"""

from typing import TYPE_CHECKING, Any

import bpy

from ..engine.device.toolchain.cache import KernelCache
from ..engine.render.monitor import Monitor
from ..engine.render.viewport.device_lock import device_lock
from .jobs import Job
from .layout import paragraph

if TYPE_CHECKING:
    from ..engine.blender.doctor import Check

checks: list["Check"] = []  # empty until first drawn, so that enabling the add-on loads no CUDA


class WARPATH_OT_test_devices(bpy.types.Operator):
    bl_idname = "warpath.test_devices"
    bl_label = "Test Devices"
    bl_description = "Check this machine again, and compile and run a kernel on the first GPU and on the CPU"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return not (Job.running or bpy.app.is_job_running("RENDER"))

    def execute(self, _context: Any) -> set[str]:
        from ..engine.blender.doctor import check_machine

        with device_lock.exclusive(Monitor(), small=True):
            checks[:] = check_machine(run_kernels=True)
        return {"FINISHED"}


class WARPATH_OT_clear_cache(bpy.types.Operator):
    bl_idname = "warpath.clear_cache"
    bl_label = "Clear Cache"
    bl_description = "Delete the compiled kernels, which renders then compile again. The tuner's results stay"

    def execute(self, _context: Any) -> set[str]:
        try:
            KernelCache().clear()
        except OSError as error:
            self.report({"ERROR"}, f"Cannot delete {error.filename}: {error.strerror}")
            return {"CANCELLED"}
        return {"FINISHED"}


def draw_machine(layout: Any, context: Any) -> None:
    from ..engine.blender.doctor import cache_size_text, check_machine, verdict

    if not checks:
        checks[:] = check_machine(run_kernels=False)
    for check in checks:
        paragraph(layout, context, f"{check.name}: {check.text}", "CHECKMARK" if check.passed else "ERROR")
    outcome = verdict(checks)
    row = layout.split(factor=0.7)
    row.label(text=outcome or "This machine cannot render as it is set up.", icon="INFO" if outcome else "CANCEL")
    row.operator(WARPATH_OT_test_devices.bl_idname, icon="FILE_REFRESH")
    row = layout.split(factor=0.7)
    row.label(text=cache_size_text(), icon="DISK_DRIVE")
    row.operator(WARPATH_OT_clear_cache.bl_idname, icon="TRASH")


register, unregister = bpy.utils.register_classes_factory((WARPATH_OT_test_devices, WARPATH_OT_clear_cache))
