"""The GPUs that the driver offers. Listing them takes none of their memory."""

import sys
from contextlib import suppress
from dataclasses import dataclass

from .cards import Card
from .cupy_loader import load_cupy
from .errors import DeviceError
from .toolchain.nvrtc import FIRST_DRIVERS, driver_needed


@dataclass(frozen=True)
class Gpu(Card):
    """A GPU, as the driver lists it."""

    served: int = 0  # the CUDA version that its driver serves: 12040 for 12.4


def list_gpus() -> list[Gpu]:
    """If there is none, the error says what to do."""
    cuda = load_cupy().cuda
    major, served = cuda.driver.get_build_version() // 1000, cuda.runtime.driverGetVersion()
    if not served:
        wanted = f"version {FIRST_DRIVERS[major]} or newer" if major in FIRST_DRIVERS else "the newest"
        raise DeviceError(f"No NVIDIA driver is installed: if this machine has an NVIDIA GPU, install {wanted}")
    if served // 1000 < major:
        raise DeviceError(driver_needed(major, served))
    try:
        cards = [cuda.runtime.getDeviceProperties(index) for index in range(cuda.runtime.getDeviceCount())]
    except cuda.runtime.CUDARuntimeError as error:
        raise DeviceError(f"The driver offers no GPU ({error}): check nvidia-smi and CUDA_VISIBLE_DEVICES") from error
    return [
        Gpu(
            card["name"].decode(),
            10 * card["major"] + card["minor"],
            card["multiProcessorCount"],
            card["totalGlobalMem"],
            sys.platform == "win32" or bool(card["kernelExecTimeoutEnabled"]),
            served,
        )
        for card in cards
    ]


def first_bus_id() -> str:
    """By which NVML knows the GPU that a render would take first. Its order is not CUDA's."""
    list_gpus()  # for its errors
    return str(load_cupy().cuda.runtime.deviceGetPCIBusId(0))


def own_card() -> Card | None:
    """The GPU that a render would take first."""
    with suppress(DeviceError):
        return next(iter(list_gpus()), None)
    return None
