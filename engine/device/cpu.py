"""The CPU back end: the same kernels as shared libraries, on a thread for each core."""

import _ctypes
import ctypes
import itertools
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .base import Argument, Buffer, Device, Module, Pixels
from .cores import all_cores, core_count
from .toolchain.cache import Binary
from .toolchain.host_compiler import HostCompiler

ALIGNMENT = 64  # a cache line
ITEMS_WORTH_A_THREAD = 256


class CpuModule(Module):
    """A shared library of kernels."""

    def __init__(self, path: Path, pool: ThreadPoolExecutor) -> None:
        self.library = ctypes.CDLL(str(path))
        self.pool = pool
        self._seconds: dict[str, float] = defaultdict(float)

    def global_address(self, name: str) -> int:
        return ctypes.addressof(ctypes.c_char.in_dll(self.library, name))

    def set_global(self, name: str, value: NDArray[Any]) -> None:
        ctypes.memmove(self.global_address(name), value.ctypes.data, value.nbytes)

    def launch(self, kernel: str, threads: int | None, *arguments: Argument, block: int = 128, stream: int = 0) -> None:
        function = getattr(self.library, kernel)
        converted = [_convert(argument) for argument in arguments]
        count = core_count() if threads is None else min(core_count(), 1 + threads // ITEMS_WORTH_A_THREAD)

        def run(index: int) -> None:
            self.library.set_host_thread(index, count)
            function(*converted)

        start = time.perf_counter()
        others = [self.pool.submit(run, index) for index in range(1, count)]
        run(0)
        for other in others:
            other.result()
        self._seconds[kernel] += time.perf_counter() - start

    def seconds(self) -> dict[str, float]:
        return dict(self._seconds)

    def unload(self) -> None:
        getattr(_ctypes, "FreeLibrary" if sys.platform == "win32" else "dlclose")(self.library._handle)


def _convert(argument: Argument) -> object:
    if isinstance(argument, Buffer):
        return ctypes.c_void_p(argument.address)
    return ctypes.c_float(argument) if isinstance(argument, float) else ctypes.c_uint32(argument)


class CpuDevice(Device):
    """The CPU, as a device.

    It keeps to a budget as a GPU does, though what it moves to host memory only changes accounts.
    """

    name = "CPU"
    is_gpu = False
    largest_texture = 1 << 17

    def __init__(self) -> None:
        super().__init__()
        self.compiler = HostCompiler()
        self.compilers = [self.compiler]
        self._memory: dict[int, NDArray[Any]] = {}
        self._modules: list[CpuModule] = []
        self._file_numbers = itertools.count()
        self.row_threads = all_cores()
        self._pool = ThreadPoolExecutor(all_cores(), "warpath")
        self._folder = tempfile.TemporaryDirectory(prefix="warpath-")

    def close(self) -> None:
        self._pool.shutdown()  # first: after an interrupt, kernels may still be running
        super().close()
        while self._modules:
            self._modules.pop().unload()
        self._folder.cleanup()

    def _load(self, binary: Binary) -> Module:
        # A file of its own gives the module globals of its own.
        path = Path(self._folder.name, f"{next(self._file_numbers)}.so")
        path.write_bytes(binary.code)
        self._modules.append(CpuModule(path, self._pool))
        return self._modules[-1]

    def _unload(self, module: Module) -> None:
        self._modules.remove(unloaded := cast(CpuModule, module))
        unloaded.unload()
        Path(unloaded.library._name).unlink()

    def clear(self, buffer: Buffer) -> None:
        ctypes.memset(buffer.address, 0, buffer.size)

    def release_stacks(self) -> None:
        """Host threads reserve none."""

    def _allocate(self, size: int, on_host: bool) -> int:
        memory = np.empty(size + ALIGNMENT, np.uint8)
        address: int = memory.ctypes.data + -memory.ctypes.data % ALIGNMENT
        self._memory[address] = memory
        return address

    def _release(self, address: int, on_host: bool) -> None:
        del self._memory[address]

    def _copy(self, target: int, source: int, size: int) -> None:
        ctypes.memmove(target, source, size)

    def _store_pixels(self, pixels: NDArray[Any], on_host: bool) -> Any:
        return [pixels]

    def _release_pixels(self, storage: Any) -> None:
        storage.clear()

    def _texture_handle(self, pixels: Pixels, extension: int, bilinear: bool) -> int:
        return int(pixels.storage[0].ctypes.data)
