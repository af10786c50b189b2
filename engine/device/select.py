"""Chooses the back end."""

from concurrent.futures import Future, ThreadPoolExecutor, wait

from .base import Device
from .cpu import CpuDevice
from .cupy_loader import load_cupy
from .driver import first_gpu_model
from .errors import DeviceError

_start_up: list[Future[None]] = []  # at most one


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


def start_cuda() -> None:
    """Loads CuPy and makes the context on a thread, once, while another starts the driver. That takes a second."""
    if not _start_up:
        threads = ThreadPoolExecutor(2, "warpath-start-up")
        threads.submit(first_gpu_model)
        _start_up.append(threads.submit(lambda: _new_cuda_device().close()))
        threads.shutdown(wait=False)


def cuda_starting() -> Future[None] | None:
    return next((each for each in _start_up if not each.done()), None)


def _open_cuda() -> Device:
    wait(_start_up)  # if it failed, so does this, and says why
    return _new_cuda_device()


def _new_cuda_device() -> Device:
    load_cupy()
    from .cuda import CudaDevice

    return CudaDevice()
