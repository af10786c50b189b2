"""The interface that both back ends implement."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import DeviceError, OptixError, OutOfMemoryError
from .layout import CHAR, UINT, UINT64, Struct
from .ledger import MIB, MOVABLE, Category, Entry, Ledger, size_text
from .optix.context import OptixContext
from .toolchain.cache import Binary
from .toolchain.compiler import Compiler, checks_wanted
from .toolchain.resources import KernelResources

CHANNEL_TYPES = {"BYTE": np.uint8, "SHORT": np.uint16, "HALF": np.float16, "FLOAT": np.float32}
# `extension` is 0 to repeat, 1 to extend, 2 to clip and 3 to mirror.
TEXTURE = Struct(
    "Texture",
    16,
    handle=UINT64,
    width=UINT,
    height=UINT,
    channels=UINT,
    channel_type=UINT,  # its place in CHANNEL_TYPES
    extension=UINT,
    bilinear=UINT,
)
FAILED_CHECK = Struct("FailedCheck", line=UINT, text=CHAR[124])  # see kernels/util/check.cuh
DRIVER_HEADROOM = 32 * MIB  # left on the card for what the driver allocates as kernels run
DISPLAY_RESERVE = 256 * MIB
PROBE_THREADS = 512  # on each multiprocessor: as many as it runs at once with 128 registers each


@dataclass(frozen=True, eq=False)
class Buffer:
    """A typed range of device memory."""

    address: int
    dtype: np.dtype[Any]
    count: int
    entry: Entry

    @property
    def size(self) -> int:
        return self.count * self.dtype.itemsize

    def after(self, count: int) -> "Buffer":
        """A view without the first `count` elements. If that is negative, the first element gets the index -count."""
        return Buffer(self.address + count * self.dtype.itemsize, self.dtype, self.count - count, self.entry)

    def null(self) -> "Buffer":
        """What a kernel takes for a null pointer of its type."""
        return Buffer(0, self.dtype, 0, self.entry)


@dataclass(frozen=True, eq=False)
class Pixels:
    """An image in texture memory."""

    storage: Any
    shape: tuple[int, ...]  # height, width, channels
    dtype: np.dtype[Any]


def texture_record(
    handle: int, shape: tuple[int, ...], dtype: np.dtype[Any], extension: int, bilinear: bool
) -> NDArray[np.void]:
    return TEXTURE(
        handle=handle,
        width=shape[1],
        height=shape[0],
        channels=shape[2],
        channel_type=list(CHANNEL_TYPES.values()).index(dtype.type),
        extension=extension,
        bilinear=bilinear,
    )


Argument = Buffer | int | float
Storage = TypeVar("Storage")


class Module(ABC):
    """A loaded binary, with globals of its own."""

    most_threads = 0  # if set, no launch has more, and its threads share the items

    @abstractmethod
    def global_address(self, name: str) -> int: ...

    @abstractmethod
    def set_global(self, name: str, value: NDArray[Any]) -> None: ...

    @abstractmethod
    def launch(self, kernel: str, threads: int | None, *arguments: Argument, block: int = 128, stream: int = 0) -> None:
        """Queue a kernel on about `threads` threads, or with None on as many as the device holds at once.

        An int is passed as a uint, and a buffer as a pointer. Stream 0 waits for all others, and they for it.
        A module that defines SLICED_LAUNCHES runs a large grid in slices, each of them short, and waits for them.
        """

    def share_of_device(self, kernel: str, block: int, sharers: int) -> int | None:
        """The threads for a launch that stays resident beside others, so that `sharers` of them fill the device."""
        return None

    def resources(self) -> dict[str, KernelResources]:
        """Of each kernel, on a GPU."""
        return {}

    def seconds(self) -> dict[str, float]:
        """How long each kernel has run. Kernels on different streams overlap, and both count that time."""
        return {}


class LaunchTimer:
    """The time that a module's kernels take. This one measures nothing."""

    def run(self, kernel: str, stream: int, launch: Callable[[int], object]) -> None:
        """`launch` is given the driver's handle of the stream."""
        launch(0)

    def seconds(self) -> dict[str, float]:
        return {}


class Arena:
    """Allocations that are freed together. All that is allocated within `with arena:` belongs to the innermost one."""

    def __init__(self, device: "Device", parent: "Arena | None" = None) -> None:
        self._device, self._parent = device, parent
        self._entries: set[Entry] = set()
        self._children: set[Arena] = set()

    def __enter__(self) -> Self:
        """An arena is known to its parent only while it may hold something."""
        arena: Arena = self
        while arena._parent:
            arena._parent._children.add(arena)
            arena = arena._parent
        self._device._open_arenas.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._device._open_arenas.pop()

    def child(self) -> "Arena":
        """A new arena, which can be freed alone, and is freed with this one."""
        return Arena(self._device, self)

    def free(self) -> None:
        """The arena can be used again."""
        for child in list(self._children):
            child.free()
        for entry in list(self._entries):
            self._device._let_go(entry)
        if self._parent:
            self._parent._children.discard(self)


class Device(ABC):
    """A GPU or the CPU. It owns all that one render allocates, and frees it on leaving the `with` block."""

    name: str
    is_gpu: bool
    compiler: Compiler
    compilers: Sequence[Compiler]  # all that could serve as `compiler`, with the default first
    largest_texture: int  # texels along a side
    note: str | None = None  # why this device was chosen, if the user may not expect it
    architecture: int | None = None  # 90 for sm_90
    cuda_index: int | None = None  # among the GPUs that CUDA_VISIBLE_DEVICES leaves
    driver = ""  # its version
    resident_threads = 0  # for which the driver reserves stack
    probe_threads = 0  # the fewest worth launching, since fewer take as long. 0 where no watchdog limits a launch
    row_threads: int  # that one launch of a general kernel has at most, each with a row of state
    starts_general = False  # whether a render may begin on general kernels. The CPU compiles its own soon enough
    display_reserve = 0  # bytes of the card to leave to the desktop and to Blender's interface
    optix_frame: int | None = None  # the stack that OptiX's launches have reserved for each resident thread
    timing_stride = 29  # one launch in this many is timed. A prime keeps in step with no scheduler's rounds

    def __init__(self) -> None:
        self.ledger = Ledger()
        self._releases: dict[Entry, Callable[[], None]] = {}
        self._owners: dict[Entry, Arena] = {}
        self._root = Arena(self)
        self._open_arenas = [self._root]
        self._scratch_scopes: list[list[Entry]] = []
        self._failed_checks: dict[Module, int] = {}  # where each module that has run-time checks records one

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()

    def activate(self) -> None:  # noqa: B027 - the CPU has nothing to do
        """Make this the device that the calling thread works on."""

    def deactivate(self) -> None:  # noqa: B027
        """Until the next activation, leave the thread and the driver as they were found. Allocations stay."""

    def close(self) -> None:
        self._root.free()
        self._failed_checks.clear()

    def load(self, binary: Binary) -> Module:
        module = self._load(binary)
        if checks_wanted() and b"failed_check" in binary.code:
            self._failed_checks[module] = module.global_address("failed_check")
        return module

    def unload(self, module: Module) -> None:
        self._failed_checks.pop(module, None)
        self._unload(module)

    def launch_timer(self) -> LaunchTimer:
        return LaunchTimer()

    def synchronize(self) -> None:  # noqa: B027
        """Wait for the kernels that are queued."""

    def is_busy(self) -> bool:
        """Whether queued work is still running."""
        return False

    def optix(self) -> OptixContext:
        """For the calling thread, which may be any."""
        raise OptixError("OptiX needs an NVIDIA GPU")

    def arena(self) -> Arena:
        return self._root.child()

    def inner_arena(self) -> Arena:
        """For what allocates later, and is freed with what is being allocated now."""
        return self._open_arenas[-1].child()

    def empty(self, dtype: DTypeLike, count: int, category: Category, owner: str) -> Buffer:
        size = max(int(count) * np.dtype(dtype).itemsize, 1)
        address, entry = self._book(category, owner, self.footprint(size), lambda host: self._allocate(size, host))
        self._releases[entry] = lambda: self._release(address, entry.on_host)
        return Buffer(address, np.dtype(dtype), int(count), entry)

    def zeros(self, dtype: DTypeLike, count: int, category: Category, owner: str) -> Buffer:
        buffer = self.empty(dtype, count, category, owner)
        self.clear(buffer)
        return buffer

    def upload(self, array: NDArray[Any], category: Category, owner: str) -> Buffer:
        buffer = self.empty(array.dtype, array.size, category, owner)
        self.write(buffer, array)
        return buffer

    def write(self, buffer: Buffer, array: NDArray[Any]) -> None:
        """Overwrite the buffer from its start."""
        array = np.ascontiguousarray(array)
        if array.nbytes > buffer.size:
            raise ValueError(f"{array.nbytes} bytes do not fit in the {buffer.size} of {buffer.entry.owner}")
        self._copy(buffer.address, array.ctypes.data, array.nbytes)

    def download(self, buffer: Buffer, count: int | None = None) -> NDArray[Any]:
        """Wait for the kernels that are queued, and fetch the buffer or its first `count` elements."""
        array = np.empty(buffer.count if count is None else min(count, buffer.count), buffer.dtype)
        self._copy(array.ctypes.data, buffer.address, array.nbytes)
        for address in self._failed_checks.values():
            self._raise_if_failed(address)
        return array

    def copy(self, target: Buffer, source: Buffer, count: int | None = None) -> None:
        """Overwrite the target from its start with the source, or with its first `count` elements."""
        if size := source.size if count is None else count * source.dtype.itemsize:
            self._copy(target.address, source.address, size)

    def concatenate(self, parts: list[Buffer], category: Category, owner: str) -> Buffer:
        whole = self.empty(parts[0].dtype, sum(part.count for part in parts), category, owner)
        address = whole.address
        for part in parts:
            self._copy(address, part.address, part.size)
            address += part.size
        return whole

    def free(self, *buffers: Buffer) -> None:
        for buffer in buffers:
            self._let_go(buffer.entry)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[None]:
        """Free the scratch buffers that the block allocates.

        After an error they are left to their arena, since kernels may still be using them.
        """
        self._scratch_scopes.append([])
        try:
            yield
        finally:
            entries = self._scratch_scopes.pop()
        for entry in entries:
            if entry in self._owners:
                self._let_go(entry)

    def account_for(self, size: int, category: Category, owner: str, release: Callable[[], None]) -> None:
        """Enters what another library allocates. `release` is called when the arena is freed."""
        self._releases[self._book(category, owner, size, lambda host: None)[1]] = release

    def upload_pixels(self, pixels: NDArray[Any], category: Category, owner: str) -> Pixels:
        """`pixels` is (height, width, 1 or 4), of one of the CHANNEL_TYPES."""
        if max(pixels.shape[:2]) > self.largest_texture:
            raise DeviceError(
                f'"{owner}" has more than the {self.largest_texture} pixels a side that {self.name} allows'
            )
        pixels = np.ascontiguousarray(pixels)
        size = self.pixels_footprint(len(pixels), pixels[0].nbytes)
        storage, entry = self._book(category, owner, size, lambda host: self._store_pixels(pixels, host))
        self._releases[entry] = lambda: self._release_pixels(storage)
        return Pixels(storage, pixels.shape, pixels.dtype)

    def texture(self, pixels: Pixels, extension: int, bilinear: bool) -> NDArray[np.void]:
        handle = self._texture_handle(pixels, extension, bilinear)
        return texture_record(handle, pixels.shape, pixels.dtype, extension, bilinear)

    def footprint(self, size: int) -> int:
        """What an allocation of this many bytes takes."""
        return size

    def pixels_footprint(self, height: int, row_bytes: int) -> int:
        return height * row_bytes

    def largest_frame(self) -> int:
        """The stack that is reserved for each resident thread, in bytes."""
        return 0

    def overhead(self) -> dict[Category, int]:
        """What the driver holds for us beside our allocations."""
        return {}

    def free_and_total(self) -> tuple[int, int] | None:
        """The card's bytes. The CPU has no figure to keep to."""
        return None

    def room(self) -> float:
        """The bytes that another library may take on the device, within the budget."""
        card = self.free_and_total()
        return min(self.ledger.budget.limit - self.ledger.used, self.spare(card[0]) if card else math.inf)

    def spare(self, free: int) -> int:
        """What a render may take of the card's free bytes. The display gets at most a quarter."""
        return free - min(self.display_reserve, free // 4) - DRIVER_HEADROOM

    def _pinnable(self) -> float:
        """The bytes of host memory that may still be locked for the device."""
        return math.inf

    def _book(
        self, category: Category, owner: str, size: int, make: Callable[[bool], Storage]
    ) -> tuple[Storage, Entry]:
        """Allocate on the device if budget and card allow, and else in host memory if the category may go there."""
        places = [False] if self.ledger.admits(category, size) else []
        movable = category in MOVABLE or category is Category.SCRATCH
        places += [True] if movable and size <= self._pinnable() else []
        for on_host in places:
            with contextlib.suppress(MemoryError):
                storage, entry = make(on_host), Entry(category, owner, size, on_host)
                self.ledger.add(entry)
                self._owners[entry] = self._open_arenas[-1]
                self._owners[entry]._entries.add(entry)
                if category is Category.SCRATCH and self._scratch_scopes:
                    self._scratch_scopes[-1].append(entry)
                return storage, entry
        limit = self.ledger.budget.limit
        raise OutOfMemoryError(
            f'{self.name} is out of memory: {size_text(size)} for "{owner}" ({category.value}) do not fit beside the '
            f"{size_text(self.ledger.used)} in use"
            + (f", of {size_text(limit)} to be had" if self.ledger.used + size > limit else "")
            + (", nor in the host memory that can be pinned" if movable else "")
        )

    def _let_go(self, entry: Entry) -> None:
        self.ledger.remove(entry)
        self._owners.pop(entry)._entries.remove(entry)
        self._releases.pop(entry)()

    def _raise_if_failed(self, address: int) -> None:
        failed = FAILED_CHECK.zeros(1)
        self._copy(failed.ctypes.data, address, failed.nbytes)
        if line := failed["line"][0]:
            file, _, condition = failed["text"].tobytes().rstrip(b"\0").decode().partition(": ")
            raise AssertionError(f"A kernel's check failed at {file}:{line}: {condition}")

    @abstractmethod
    def _load(self, binary: Binary) -> Module: ...

    @abstractmethod
    def _unload(self, module: Module) -> None: ...

    @abstractmethod
    def clear(self, buffer: Buffer) -> None: ...

    @abstractmethod
    def release_stacks(self) -> None:
        """Give back the stack that was reserved for the kernels launched so far."""

    @abstractmethod
    def _allocate(self, size: int, on_host: bool) -> int: ...

    @abstractmethod
    def _release(self, address: int, on_host: bool) -> None: ...

    @abstractmethod
    def _copy(self, target: int, source: int, size: int) -> None: ...

    @abstractmethod
    def _store_pixels(self, pixels: NDArray[Any], on_host: bool) -> Any: ...

    @abstractmethod
    def _release_pixels(self, storage: Any) -> None: ...

    @abstractmethod
    def _texture_handle(self, pixels: Pixels, extension: int, bilinear: bool) -> int: ...
