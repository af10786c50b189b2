"""Reads what the user chose for Warpath itself. The settings shared with Cycles are part of the export."""

import os
from dataclasses import replace
from typing import Any

import bpy

from ..device.cores import limit_cores
from ..device.ledger import MIB
from ..render.monitor import RenderError
from ..render.options import DEFAULT_REGISTERS, LaunchConfig, Options
from .device_demand import flagged_device, job_holds_gpu

ADDON_MODULE = __name__.removesuffix(".engine.blender.settings")  # differs between a plain module and an extension
DEVICE_CHOICES = ("auto", "cuda", "cpu")
INLINING = {"AUTO": None, "CALL": False, "INLINE": True}


def addon_preferences() -> Any:
    """None if a script enabled the add-on without `default_set`."""
    addon = bpy.context.preferences.addons.get(ADDON_MODULE)
    return addon.preferences if addon else None


def device_override() -> str:
    return os.environ.get("WARPATH_DEVICE", "").strip()


def device_choice() -> str:
    """WARPATH_DEVICE, else --cycles-device, else the preference. A job that holds a GPU never falls back on the CPU."""
    override = device_override()
    if override and override.lower() not in DEVICE_CHOICES:
        raise RenderError(f"WARPATH_DEVICE is {override!r}; it must be one of {', '.join(DEVICE_CHOICES)}")
    choice = override.lower()
    if choice in ("", "auto"):
        choice = flagged_device() or choice or str(getattr(addon_preferences(), "device", "auto")).lower()
    return "cuda" if choice == "auto" and job_holds_gpu() else choice


def gpus_override() -> str:
    return os.environ.get("WARPATH_GPUS", "").strip()


def gpus_wanted() -> int:
    """How many share a final render, or 0 for all that are visible: WARPATH_GPUS if it is set, else the preference."""
    if override := gpus_override():
        if not (override.isdecimal() and len(override) < 4):
            raise RenderError(f"WARPATH_GPUS is {override!r}; it must be a number of GPUs, or 0 for all")
        return int(override)
    return int(getattr(addon_preferences(), "gpus", 1))


def memory_limit_override() -> str:
    return os.environ.get("WARPATH_MEMORY_LIMIT_MB", "").strip()


def memory_limit() -> int:
    """In bytes, or 0 for none: WARPATH_MEMORY_LIMIT_MB if it is set, else the preference."""
    if override := memory_limit_override():
        if not (override.isdecimal() and len(override) < 10):
            raise RenderError(f"WARPATH_MEMORY_LIMIT_MB is {override!r}; it must be a whole number, or 0 for no limit")
        return int(override) * MIB
    preferences = addon_preferences()
    return int(preferences.memory_limit) * MIB if preferences else 0


def obey_thread_count(scene: Any) -> None:
    """Blender's -t shows in these settings too."""
    limit_cores(scene.render.threads if scene.render.threads_mode == "FIXED" else 0)


def chosen_launch_configs(limits: Any) -> dict[str, LaunchConfig]:
    """`limits` is the `kernels` of a scene's settings or of the preferences."""
    settings = {kernel: getattr(limits, kernel) for kernel in DEFAULT_REGISTERS}
    return {
        kernel: LaunchConfig(each.registers, 0 if each.block == "AUTO" else int(each.block), INLINING[each.inlining])
        for kernel, each in settings.items()
    }


def kernel_options(scene: Any) -> Options:
    """The scene's choices, and the preferences' where it leaves them open."""
    settings, preferences = scene.warpath, addon_preferences()
    chosen, compilers = chosen_launch_configs(settings.kernels), {}
    if preferences:
        defaults = chosen_launch_configs(preferences.kernels)
        chosen = {kernel: bounds.over(defaults[kernel]) for kernel, bounds in chosen.items()}
        compilers = {int(each.architecture.removeprefix("sm_")): each.version for each in preferences.compilers}
    return Options(
        scheduler=settings.scheduler,
        register_limit=settings.register_limit,
        closure_limit=settings.closure_limit,
        volume_stack_limit=settings.volume_stack_limit,
        chosen=chosen,
        compilers=compilers,
        use_tuned=True,
        specialization=settings.specialization,
        tracer=settings.tracer,
    )


def render_options(scene: Any) -> Options:
    return replace(kernel_options(scene), memory_limit=memory_limit())
