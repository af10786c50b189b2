"""Chooses who renders. An engine is CYCLES:CPU, CYCLES:CUDA, CYCLES:OPTIX, WARPATH or WARPATH:name=value,..."""

import ast
from pathlib import Path
from typing import Any

from ... import register
from ..errors import CommandError
from .bootstrap import ROOT, import_package

WARPATH, CYCLES_CPU, CYCLES_CUDA, CYCLES_OPTIX = "WARPATH", "CYCLES:CPU", "CYCLES:CUDA", "CYCLES:OPTIX"
TITLES = {WARPATH: "Warpath", CYCLES_CPU: "Cycles CPU", CYCLES_CUDA: "Cycles CUDA", CYCLES_OPTIX: "Cycles OptiX"}


def enable_engine(engine: str, addon: Path) -> None:
    """Once a process, after importing bpy. `addon` may be another checkout, such as that of an older release."""
    if engine.startswith(WARPATH):
        (register if addon.resolve() == ROOT else import_package("other_warpath", addon).register)()


def select_engine(bpy: Any, engine: str) -> None:
    """For the open file. The names and values after WARPATH are properties of scene.warpath."""
    name, _, options = engine.partition(":")
    scene = bpy.context.scene
    scene.render.engine = name
    if name == "CYCLES":
        scene.cycles.device = "CPU" if options == "CPU" else "GPU"
        if options != "CPU":
            _demand_gpu(bpy.context.preferences.addons["cycles"].preferences, options)
        return
    for key, value in (option.split("=") for option in options.split(",") if option):
        setattr(scene.warpath, key, value if value.isupper() else ast.literal_eval(value))


def _demand_gpu(preferences: Any, kind: str) -> None:
    import _cycles

    try:
        preferences.compute_device_type = kind
    except TypeError:
        raise CommandError("not in this build of Blender") from None
    devices = preferences.get_devices_for_type(kind)  # the CPU is among them
    for device in devices:
        device.use = device.type == kind
    if not any(device.use for device in devices):
        raise CommandError("Cycles finds no device for it")
    if not preferences.has_active_device():
        raise CommandError("the driver is too old for it")
    # By the preferences alone, which also choose the denoiser's device, Cycles would take the CPU if it found none of
    # their devices. This is what --cycles-device calls, and it makes that an error.
    _cycles.set_device_override(kind)
