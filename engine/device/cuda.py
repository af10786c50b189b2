"""The CUDA back end. CuPy loads and launches the modules, and compiles nothing."""

import contextlib
import ctypes
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast
from weakref import WeakSet

import cupy
import numpy as np
from cupy.cuda import driver, runtime, texture
from numpy.typing import NDArray

from . import nvml
from .base import DISPLAY_RESERVE, PROBE_THREADS, Buffer, Device, LaunchTimer, Module, Pixels
from .cuda_context import primary_context
from .cuda_module import CudaModule
from .cuda_timer import CudaLaunchTimer
from .driver import driver_name
from .errors import DeviceError
from .footprint import FRAME_ALIGNMENT, PAGE, array_footprint, buffer_footprint, stack_reservation
from .layout import round_up
from .ledger import Category
from .optix.context import OptixContext
from .optix.library import function_table
from .system_memory import DisplayAdapter, physical_bytes
from .toolchain.cache import Binary
from .toolchain.nvrtc import driver_needed, usable_compilers

CUDA_ERRORS = (runtime.CUDARuntimeError, driver.CUDADriverError)
OUT_OF_MEMORY = 2  # cudaErrorMemoryAllocation
INSUFFICIENT_DRIVER = 35  # cudaErrorInsufficientDriver
PINNED_SHARE = 0.5  # of the host's memory, for all devices. Windows allows no more, and elsewhere the host would starve
ADDRESS_MODES = (
    runtime.cudaAddressModeWrap,
    runtime.cudaAddressModeClamp,
    runtime.cudaAddressModeBorder,
    runtime.cudaAddressModeMirror,
)

_context_bytes: dict[str, int] = {}  # what the first context was measured to take, by its card
_open_devices: "WeakSet[CudaDevice]" = WeakSet()
_optix_contexts: dict[int | None, OptixContext] = {}  # by the GPU
_optix_lock = threading.Lock()


def _as_array(address: int, dtype: Any, count: int) -> Any:
    memory = cupy.cuda.UnownedMemory(address, count * np.dtype(dtype).itemsize, None, runtime.getDevice())
    return cupy.ndarray((count,), dtype, cupy.cuda.MemoryPointer(memory, 0))


def _why_unusable(error: Any) -> str:
    if error.status != INSUFFICIENT_DRIVER:
        return f"No CUDA device can be used ({error})"
    if installed := runtime.driverGetVersion():
        return driver_needed(driver.get_build_version() // 1000, installed)
    return "No CUDA device can be used (no NVIDIA driver is installed)"


def gpu_count() -> int:
    return int(runtime.getDeviceCount())


@dataclass
class _Image:
    """The storage of an image, and the texture objects that read it."""

    resource: Any
    host_address: int = 0  # of its allocation, if it is in host memory
    textures: list[Any] = field(default_factory=list)


class CudaDevice(Device):
    """An NVIDIA GPU."""

    is_gpu = starts_general = True

    def __init__(self, index: int = 0) -> None:
        super().__init__()
        self.cuda_index = index
        self._modules: list[CudaModule] = []
        self._callers_device: int | None = None  # while this one is active
        try:
            properties = runtime.getDeviceProperties(index)
            self._context = primary_context(index)
            self._adapter = DisplayAdapter.find(self._context.luid()) if sys.platform == "win32" else None
        except CUDA_ERRORS as error:
            raise DeviceError(_why_unusable(error)) from error
        self.name = properties["name"].decode()
        self.architecture = 10 * properties["major"] + properties["minor"]
        served = runtime.driverGetVersion()
        self.driver = driver_name(served)
        self.largest_texture = min(properties["maxTexture2D"])
        self.compilers = usable_compilers(self.architecture, served)
        self.compiler = self.compilers[0]
        self._multiprocessors = properties["multiProcessorCount"]
        self.resident_threads = self._multiprocessors * properties["maxThreadsPerMultiProcessor"]
        self.probe_threads = self.row_threads = self._multiprocessors * PROBE_THREADS
        self.display_reserve = DISPLAY_RESERVE if self._adapter or properties["kernelExecTimeoutEnabled"] else 0
        self._texture_alignment = properties["textureAlignment"]
        self._pitch_alignment = properties["texturePitchAlignment"]
        self._streams: dict[int, Any] = defaultdict(cupy.cuda.Stream, {0: cupy.cuda.Stream.null})
        try:
            self._enter_context()
        except CUDA_ERRORS as error:
            raise DeviceError(_why_unusable(error)) from error
        _open_devices.add(self)

    def _enter_context(self) -> None:
        card = None if _context_bytes else runtime.deviceGetPCIBusId(self.cuda_index)
        before = nvml.used_bytes(card) if card else None
        self.activate()
        self.release_stacks()
        if card:
            after = nvml.used_bytes(card)
            _context_bytes[card] = 0 if before is None or after is None else max(after - before, 0)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After a fault in a kernel every call fails, and the first error is the one to report.
        outlook = ""
        try:
            self.close()
        except CUDA_ERRORS as lasting:
            error, outlook = error or lasting, ". It cannot be used again until Blender is restarted: save your work"
        if isinstance(error, CUDA_ERRORS):
            raise DeviceError(f"{self.name} reported an error: {error}{outlook}") from error

    def activate(self) -> None:
        if self._callers_device is None:
            callers_device = runtime.getDevice()
            self._context.enter(self)
            self._callers_device = callers_device
        runtime.setDevice(self.cuda_index)

    def deactivate(self) -> None:
        self.activate()
        self.release_stacks()
        self._context.leave(self)
        runtime.setDevice(self._callers_device)
        self._callers_device = None

    def close(self) -> None:
        _open_devices.discard(self)
        self.activate()
        runtime.deviceSynchronize()
        super().close()
        while self._modules:
            self._modules.pop().unload()
        for number in self._streams.keys() - {0}:
            del self._streams[number]
        self.deactivate()

    def _load(self, binary: Binary) -> Module:
        self._modules.append(CudaModule(binary, self._streams, self._multiprocessors, self.launch_timer()))
        return self._modules[-1]

    def _unload(self, module: Module) -> None:
        runtime.deviceSynchronize()
        self._modules.remove(unloaded := cast(CudaModule, module))
        unloaded.unload()

    def launch_timer(self) -> LaunchTimer:
        return CudaLaunchTimer(self._streams, self.timing_stride)

    def synchronize(self) -> None:
        runtime.deviceSynchronize()

    def is_busy(self) -> bool:
        return not all(stream.done for stream in self._streams.values())

    def optix(self) -> OptixContext:
        runtime.setDevice(self.cuda_index)
        with _optix_lock:
            if self.cuda_index not in _optix_contexts:
                _optix_contexts[self.cuda_index] = OptixContext(function_table(), driver.ctxGetCurrent())
        return _optix_contexts[self.cuda_index]

    def clear(self, buffer: Buffer) -> None:
        runtime.memset(buffer.address, 0, buffer.size)

    def release_stacks(self) -> None:
        # The driver raises the limit again for any kernel that needs it, Cycles' too.
        runtime.deviceSetLimit(runtime.cudaLimitStackSize, 0)
        for module in self._modules:
            module.largest_frame = 0
        self.optix_frame = None

    def largest_frame(self) -> int:
        return round_up(max([self.optix_frame or 0, *(each.largest_frame for each in self._modules)]), FRAME_ALIGNMENT)

    def overhead(self) -> dict[Category, int]:
        return {
            Category.CONTEXT: sum(_context_bytes.values()),
            Category.STACK: stack_reservation(self.largest_frame(), self.resident_threads),
            Category.CODE: round_up(sum(len(module.binary.code) for module in self._modules), PAGE),
        }

    def free_and_total(self) -> tuple[int, int]:
        with cupy.cuda.Device(self.cuda_index):
            free, total = runtime.memGetInfo()
        return min(free, self._adapter.free_bytes()) if self._adapter else free, total

    def _pinnable(self) -> float:
        pinned = sum(each.ledger.on_host.total() for each in list(_open_devices))
        return PINNED_SHARE * physical_bytes() - pinned

    @contextlib.contextmanager
    def _allocating(self, on_card: int) -> Iterator[None]:
        """Raises MemoryError if those bytes do not fit, also where the driver would page instead."""
        if self._adapter and on_card > self._adapter.free_bytes():
            raise MemoryError
        try:
            yield
        except runtime.CUDARuntimeError as error:
            if error.status == OUT_OF_MEMORY:
                raise MemoryError from error
            raise

    def footprint(self, size: int) -> int:
        return buffer_footprint(size)

    def pixels_footprint(self, height: int, row_bytes: int) -> int:
        return array_footprint(height, row_bytes)

    def _allocate(self, size: int, on_host: bool) -> int:
        # With unified addressing, which all 64-bit systems have, kernels use a mapped address as it is.
        with self._allocating(0 if on_host else size):
            return int(runtime.hostAlloc(size, runtime.hostAllocMapped) if on_host else runtime.malloc(size))

    def _release(self, address: int, on_host: bool) -> None:
        if on_host:
            runtime.deviceSynchronize()
            runtime.freeHost(address)
        else:
            runtime.free(address)

    def _copy(self, target: int, source: int, size: int) -> None:
        if any(self.ledger.on_host.values()):
            runtime.deviceSynchronize()  # a copy within host memory need not wait for the kernels
        runtime.memcpy(target, source, size, runtime.memcpyDefault)

    def _store_pixels(self, pixels: NDArray[Any], on_host: bool) -> _Image:
        height, width, channels = pixels.shape
        bits = [8 * pixels.itemsize if channel < channels else 0 for channel in range(4)]
        kind = runtime.cudaChannelFormatKindFloat if pixels.dtype.kind == "f" else runtime.cudaChannelFormatKindUnsigned
        texel, rows = texture.ChannelFormatDescriptor(*bits, kind), pixels.reshape(height, width * channels)
        if on_host:
            return self._store_rows_on_host(rows.view(np.uint8), texel, width)
        with self._allocating(self.pixels_footprint(height, rows[0].nbytes)):
            array = texture.CUDAarray(texel, width, height)
        array.copy_from(rows)
        return _Image(texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array))

    def _store_rows_on_host(self, rows: NDArray[np.uint8], texel: Any, width: int) -> _Image:
        """An array cannot live in host memory, but the texture units also read plain rows."""
        height, pitch = len(rows), round_up(rows.shape[1], self._pitch_alignment)
        allocation = self._allocate(height * pitch + self._texture_alignment, on_host=True)
        address = round_up(allocation, self._texture_alignment)
        target = np.frombuffer((ctypes.c_ubyte * (height * pitch)).from_address(address), np.uint8)
        target.reshape(height, pitch)[:, : rows.shape[1]] = rows
        resource = texture.ResourceDescriptor(
            runtime.cudaResourceTypePitch2D,
            arr=_as_array(address, np.uint8, height * pitch),
            chDesc=texel,
            width=width,
            height=height,
            pitchInBytes=pitch,
        )
        return _Image(resource, allocation)

    def _release_pixels(self, storage: _Image) -> None:
        runtime.deviceSynchronize()
        storage.textures.clear()
        storage.resource = None  # CuPy frees an array with its last reference
        if storage.host_address:
            self._release(storage.host_address, on_host=True)

    def _texture_handle(self, pixels: Pixels, extension: int, bilinear: bool) -> int:
        sampling = texture.TextureDescriptor(
            (ADDRESS_MODES[extension],) * 2,
            runtime.cudaFilterModeLinear if bilinear else runtime.cudaFilterModePoint,
            runtime.cudaReadModeElementType if pixels.dtype.kind == "f" else runtime.cudaReadModeNormalizedFloat,
            normalizedCoords=1,
        )
        pixels.storage.textures.append(texture.TextureObject(pixels.storage.resource, sampling))
        return int(pixels.storage.textures[-1].ptr)
