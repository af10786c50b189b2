"""Opens the GPUs that share a frame with the first."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .base import Device
from .errors import DeviceError


@contextmanager
def other_gpus(first: Device, in_all: int) -> Iterator[list[Device]]:
    """`in_all` counts the first, and is 0 for all that are visible. The CPU works alone."""
    if in_all == 1 or not first.is_gpu:
        yield []
        return
    from .cuda import CudaDevice, gpu_count

    visible = gpu_count()
    if in_all > visible:
        raise DeviceError(f"{in_all} GPUs were asked for, and CUDA shows {visible}")
    with ExitStack() as stack:
        stack.callback(first.activate)
        yield [stack.enter_context(CudaDevice(index)) for index in range(1, in_all or visible)]
