"""A module of OptiX's programs, launched like any other."""

import ctypes
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base import Argument, Buffer, Device, Module
from ..layout import round_up
from ..ledger import Category
from ..toolchain.cache import Binary
from ..toolchain.compiler import OptixLinkage
from ..toolchain.resources import KernelResources
from . import abi
from .pipelines import Pipelines

MAX_TABLES = 16  # two for each kernel and pool, and some that are no longer used


class OptixModule(Module):
    """The driver compiles it on another thread. Its globals are the launch parameters, and a kernel's arguments are
    buffers, whose addresses all its programs find in their records of the shader binding table."""

    def __init__(self, device: Device, binary: Binary, linkage: OptixLinkage) -> None:
        self._device, self._arena, self._timer = device, device.arena(), device.launch_timer()
        self._tables_arena = self._arena.child()
        self._tables: dict[tuple[str, tuple[int, ...]], Any] = {}
        self._globals: Buffer | None = None
        with self._arena:
            device.account_for(0, Category.CODE, "OptiX's pipelines", self._destroy)
        thread = ThreadPoolExecutor(1, "warpath-optix")
        self._pipelines = thread.submit(lambda: Pipelines(device.optix(), binary, linkage))
        thread.shutdown(wait=False)

    def is_ready(self, seconds: float = 0) -> bool:
        """Waits that long for it. Raises OptixError if it could not be made."""
        return bool(wait([self._pipelines], seconds).done and self._pipelines.result())

    def unload(self) -> None:
        self._device.synchronize()
        self._arena.free()

    def _destroy(self) -> None:
        self._pipelines.add_done_callback(lambda made: None if made.exception() else made.result().destroy())

    def global_address(self, name: str) -> int:
        assert self._globals and name == "globals"
        return self._globals.address

    def set_global(self, name: str, value: NDArray[Any]) -> None:
        with self._arena:
            self._globals = self._globals or self._device.empty(value.dtype, 1, Category.OPTIX, "OptiX's parameters")
        self._device.write(self._globals, value)

    def launch(self, kernel: str, threads: int | None, *arguments: Argument, block: int = 128, stream: int = 0) -> None:
        assert self._globals and threads
        key = kernel, tuple(each.address for each in arguments if isinstance(each, Buffer))
        table, optix = self._tables.get(key) or self._table(*key), self._device.optix()
        pipelines, parameters = self._pipelines.result().handles, (self._globals.address, self._globals.size)
        pipeline = pipelines[stream % len(pipelines)]
        before = self._device.free_and_total() if self._device.optix_frame is None else None
        self._timer.run(
            kernel, stream, lambda queue: optix.call("Launch", pipeline, queue, *parameters, table, threads, 1, 1)
        )
        if before:
            self._measure_stack(before[0])

    def _measure_stack(self, free_before: int) -> None:
        """OptiX does not tell what traversal itself takes, but the driver reserves that at the first launch."""
        device = self._device
        device.synchronize()
        free, _ = device.free_and_total() or (free_before, 0)
        device.optix_frame = device.largest_frame() + max(free_before - free, 0) // device.resident_threads

    def _table(self, kernel: str, addresses: tuple[int, ...]) -> Any:
        if len(self._tables) == MAX_TABLES:
            self._device.synchronize()
            self._tables_arena.free()
            self._tables.clear()
        headers, data = self._pipelines.result().headers[kernel], np.array(addresses, np.uint64).tobytes()
        stride = round_up(abi.RECORD_HEADER + len(data), abi.RECORD_ALIGNMENT)
        records = np.frombuffer(b"".join((header + data).ljust(stride, b"\0") for header in headers), np.uint8)
        with self._tables_arena:
            first = self._device.upload(records, Category.OPTIX, "OptiX's parameters").address
        misses, hits = abi.Records(first + stride, stride, 1), abi.Records(first + 2 * stride, stride, len(headers) - 2)
        self._tables[kernel, addresses] = ctypes.pointer(abi.BindingTable(first, misses=misses, hits=hits))
        return self._tables[kernel, addresses]

    def resources(self) -> dict[str, KernelResources]:
        return self._pipelines.result().resources

    def seconds(self) -> dict[str, float]:
        return self._timer.seconds()
