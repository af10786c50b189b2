"""Finds what there is to race on. A process apart does that, so that the command's own holds no GPU memory."""

import os
import platform
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...engine.device import nvml
from ...engine.device.cores import all_cores
from ...engine.device.errors import DeviceError
from ...engine.device.gpus import first_bus_id, list_gpus
from ...engine.device.ledger import MIB
from ...engine.device.select import open_device
from ...engine.device.system_memory import physical_bytes
from ...engine.device.toolchain.cache import KernelCache
from ...engine.render.codegen.general import prepared_units
from ...engine.render.final.scene_id import release
from ..blender import import_bpy
from ..errors import CommandError
from .apart import SET_UP_SECONDS, call_apart
from .privacy import shareable_reason
from .results import Gpu, Machine

# Warpath as it is installed. Building general kernels in the background would fill a cache that is thrown away.
PLAIN = {"WARPATH_GPUS": "1", "WARPATH_MEMORY_LIMIT_MB": "0", "WARPATH_KERNEL_CHECKS": "0", "WARPATH_PREPARE": "0"}


@dataclass(frozen=True)
class Survey:
    """The machine, with what is not for sharing."""

    machine: Machine
    bus_id: str | None = None
    cached_general_kernels: list[Path] = field(default_factory=list)  # where they could not go beside the package

    def environment(self) -> dict[str, str]:
        """Under which every engine renders on this device alone."""
        if not self.machine.gpu:
            return PLAIN | {"WARPATH_DEVICE": "cpu"}
        first = os.environ.get("CUDA_VISIBLE_DEVICES", "").partition(",")[0] or "0"
        return PLAIN | {"WARPATH_DEVICE": "cuda", "CUDA_VISIBLE_DEVICES": first}


def survey() -> Survey:
    return call_apart(examine, SET_UP_SECONDS, PLAIN)


def examine() -> Survey:
    bpy = import_bpy()
    import _cycles

    from ...engine.blender.settings import device_choice

    machine = partial(
        Machine,
        processor=_cycles.available_devices("CPU")[0][0],
        threads=all_cores(),
        memory_mib=physical_bytes() // MIB,
        system=_system(),
        warpath=release(),
        blender=bpy.app.version_string,
        python=platform.python_version(),
    )
    choice, why_no_gpu = device_choice(), "WARPATH_DEVICE is cpu"
    if choice != "cpu":
        try:
            bus_id = first_bus_id()
            gpu, cached = _gpu(bus_id)
            return Survey(machine(gpu, None), bus_id, cached)
        except DeviceError as error:
            if choice == "cuda":
                raise
            why_no_gpu = str(error)
    try:
        open_device("cpu").close()
    except DeviceError as error:
        raise CommandError(f"{why_no_gpu}. {error}") from error
    return Survey(machine(None, shareable_reason(why_no_gpu)))


def _gpu(bus_id: str) -> tuple[Gpu, list[Path]]:
    card, used = list_gpus()[0], nvml.used_bytes(bus_id)
    with open_device("cuda") as device:
        compiler, driver = device.compiler, device.driver
    keys = [key for key in map(compiler.key, prepared_units()) if not compiler.prepared().load(key)]
    cached = [path for key in keys if (path := KernelCache().folder / key).is_file()]
    used_mib = None if used is None else used // MIB
    gpu = Gpu(
        card.name, card.architecture, card.memory // MIB, used_mib, driver, compiler.name, len(cached) == len(keys)
    )
    return gpu, cached


def _system() -> str:
    if sys.platform == "win32":
        return f"Windows {platform.release()} ({platform.version()})"
    kernel = platform.release()
    text = f"{platform.system()} {re.sub(r'[^0-9.].*', '', kernel)}"  # whoever builds a kernel can name the rest
    with suppress(OSError):
        text = f"{platform.freedesktop_os_release()['PRETTY_NAME']}, {text}"
    return text + " under WSL" * ("microsoft" in kernel.lower())
