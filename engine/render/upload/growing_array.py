"""A device array that can be appended to."""

from contextlib import nullcontext
from typing import Any

from numpy.typing import DTypeLike, NDArray

from ...device.base import Arena, Buffer, Device
from ...device.ledger import Category

SLACK = 8  # an array grows to hold one part in this many more than it must
MIN_FILL = 4  # and shrinks when less than one part in this many is used


class GrowingArray:
    """A device array that is appended to and cut short. Its address changes as it grows.

    Without an arena it is filled only once, so it takes that buffer over and leaves no room to grow.
    """

    def __init__(self, device: Device, arena: Arena | None, dtype: DTypeLike, category: Category, owner: str) -> None:
        self._device, self._arena = device, arena
        with arena or nullcontext():
            self.buffer = device.empty(dtype, 0, category, owner)
        self.count = 0

    def append(self, part: Buffer | NDArray[Any]) -> None:
        """A buffer is freed, or taken over."""
        device, entry = self._device, self.buffer.entry
        count = self.count + (part.count if isinstance(part, Buffer) else part.size)
        if not self._arena:
            assert not self.count
            device.free(self.buffer)
            self.buffer = part if isinstance(part, Buffer) else device.upload(part, entry.category, entry.owner)
        else:
            if count > self.buffer.count:
                self._reallocate(self._arena, count)
            if isinstance(part, Buffer):
                device.copy(self.buffer.after(self.count), part)
                device.free(part)
            else:
                device.write(self.buffer.after(self.count), part)
        self.count = count

    def shrink(self) -> None:
        if self._arena and self.count * MIN_FILL < self.buffer.count:
            self._reallocate(self._arena, self.count)

    def _reallocate(self, arena: Arena, count: int) -> None:
        device, old = self._device, self.buffer
        with arena:
            self.buffer = device.empty(old.dtype, count + count // SLACK, old.entry.category, old.entry.owner)
        device.copy(self.buffer, old, self.count)
        device.free(old)
