"""A cubin or PTX on the GPU: launches its kernels."""

import functools
from dataclasses import replace
from typing import Any

import cupy
import numpy as np
from cupy.cuda import driver, runtime
from numpy.typing import NDArray

from .base import Argument, Buffer, LaunchTimer, Module
from .toolchain.cache import Binary
from .toolchain.resources import KernelResources, kernel_resources
from .watchdog import LaunchPacer

GRID_SLICE = "grid_slice"  # the global of a module whose grids can be run in slices: see kernels/util/parallel.cuh
NO_END = 2**32 - 1
MAX_WAVES = 8  # of resident blocks in a slice, since the next items may cost far more than the last


class CudaModule(Module):
    """A cubin or PTX that is loaded on a GPU."""

    def __init__(self, binary: Binary, streams: dict[int, Any], multiprocessors: int, timer: LaunchTimer) -> None:
        self.binary = binary
        self.module = cupy.cuda.Module()
        self.module.load(binary.code)
        self.function = functools.cache(self.module.get_function)
        self.streams = streams
        self.multiprocessors = multiprocessors
        self.kernels = self._read_resources()
        self.largest_frame = 0  # among the kernels launched since the stacks were released
        self._timer = timer
        self._can_slice = GRID_SLICE.encode() in binary.code
        self._pacers: dict[str, LaunchPacer] = {}

    def unload(self) -> None:
        """CuPy frees these with their last reference, which must not wait for the garbage collector."""
        del self._timer, self.function, self.module

    def _read_resources(self) -> dict[str, KernelResources]:
        """The driver's figures, with the spills that only the assembler knows."""
        unknown = KernelResources(0, 0, None, None)
        assembled = kernel_resources(self.binary) or dict.fromkeys(self.binary.entries(), unknown)

        def attribute(kernel: str, which: int) -> int:
            return int(driver.funcGetAttribute(which, self.function(kernel).ptr))

        return {
            kernel: replace(
                figures,
                registers=attribute(kernel, driver.CU_FUNC_ATTRIBUTE_NUM_REGS),
                stack_bytes=attribute(kernel, driver.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                shared_bytes=attribute(kernel, driver.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
            )
            for kernel, figures in assembled.items()
        }

    def resources(self) -> dict[str, KernelResources]:
        return self.kernels

    def resident_blocks(self, kernel: str, block: int) -> int:
        """On one multiprocessor."""
        return int(driver.occupancyMaxActiveBlocksPerMultiprocessor(self.function(kernel).ptr, block, 0))

    def share_of_device(self, kernel: str, block: int, sharers: int) -> int:
        return self.multiprocessors * -(-self.resident_blocks(kernel, block) // sharers) * block

    def global_address(self, name: str) -> int:
        return int(self.module.get_global_var(name))

    def set_global(self, name: str, value: NDArray[Any]) -> None:
        runtime.memcpy(self.global_address(name), value.ctypes.data, value.nbytes, runtime.memcpyHostToDevice)

    def launch(self, kernel: str, threads: int | None, *arguments: Argument, block: int = 128, stream: int = 0) -> None:
        if threads is None:
            self._queue(kernel, self.multiprocessors * self.resident_blocks(kernel, block), block, arguments, stream)
            return
        blocks = -(-int(threads) // block)
        if self._can_slice and blocks > self._pacer(kernel, block).size:
            self._run_in_slices(kernel, blocks, block, arguments)
        else:
            self._queue(kernel, blocks, block, arguments, stream, timed=threads != 1)

    def _pacer(self, kernel: str, block: int) -> LaunchPacer:
        if kernel not in self._pacers:
            most = MAX_WAVES * self.multiprocessors * self.resident_blocks(kernel, block)
            self._pacers[kernel] = LaunchPacer(self.multiprocessors, most)
        return self._pacers[kernel]

    def _run_in_slices(self, kernel: str, blocks: int, block: int, arguments: tuple[Argument, ...]) -> None:
        def launch(part: range) -> int:
            end = part.stop * block if part.stop < blocks else NO_END  # there may be more items than threads
            self.set_global(GRID_SLICE, np.array([part.start * block, end], np.uint32))
            self._queue(kernel, len(part), block, arguments, 0)
            self.streams[0].synchronize()
            return part.stop

        self.streams[0].synchronize()
        try:
            self._pacers[kernel].run(range(blocks), launch)
        finally:
            self.set_global(GRID_SLICE, np.array([0, NO_END], np.uint32))

    def _queue(
        self, kernel: str, blocks: int, block: int, arguments: tuple[Argument, ...], stream: int, timed: bool = True
    ) -> None:
        function, queue, converted = self.function(kernel), self.streams[stream], tuple(map(_convert, arguments))
        self.largest_frame = max(self.largest_frame, self.kernels[kernel].stack_bytes)
        blocks = min(blocks, self.most_threads // block or blocks)

        def launch(_queue: int = 0) -> None:
            function((max(blocks, 1),), (block,), converted, stream=queue)

        if timed:
            self._timer.run(kernel, stream, launch)
        else:  # events around a single thread would measure only its wait for the other stream's blocks
            launch()

    def seconds(self) -> dict[str, float]:
        return self._timer.seconds()


def _convert(argument: Argument) -> object:
    if isinstance(argument, Buffer):
        return np.uint64(argument.address)
    return np.float32(argument) if isinstance(argument, float) else np.uint32(argument)
