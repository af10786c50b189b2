"""Chooses the back end."""

from .base import Device
from .cpu import CpuDevice
from .cupy_loader import load_cupy
from .errors import DeviceError


def open_device(choice: str) -> Device:
    """`choice` is "cuda", "cpu", or "auto" for CUDA where it works and else the CPU."""
    if choice == "cpu":
        return CpuDevice()
    try:
        return _open_cuda()
    except DeviceError as error:
        if choice == "cuda":
            raise
        device = CpuDevice()
        device.note = f"{error}; rendering on the CPU"
        return device


def _open_cuda() -> Device:
    load_cupy()
    from .cuda import CudaDevice

    return CudaDevice()
