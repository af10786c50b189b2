"""Keeps the parts of a scene on the device from one upload to the next, for as long as their inputs stay the same."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..device.base import Buffer, Device
from ..device.ledger import Category, Entry
from ..scene.equality import same
from .monitor import Monitor, WarningRecorder

SLACK = 8  # an array grows to hold one part in this many more than it must
MIN_FILL = 4  # and shrinks when less than one part in this many is used

Value = TypeVar("Value")


class GrowingArray:
    """A device array that is appended to and cut short. Its address changes as it grows."""

    def __init__(self, device: Device, dtype: DTypeLike, category: Category, owner: str) -> None:
        self._device = device
        self.buffer = device.empty(dtype, 0, category, owner)
        self.count = 0

    def append(self, part: Buffer | NDArray[Any]) -> None:
        """A buffer is freed."""
        count = self.count + (part.count if isinstance(part, Buffer) else part.size)
        if count > self.buffer.count:
            self._reallocate(count)
        if isinstance(part, Buffer):
            self._device.copy(self.buffer.after(self.count), part)
            self._device.free(part)
        else:
            self._device.write(self.buffer.after(self.count), part)
        self.count = count

    def shrink(self) -> None:
        if self.count * MIN_FILL < self.buffer.count:
            self._reallocate(self.count)

    def _reallocate(self, count: int) -> None:
        device, old = self._device, self.buffer
        self.buffer = device.empty(old.dtype, count + count // SLACK, old.entry.category, old.entry.owner)
        device.copy(self.buffer, old, self.count)
        device.free(old)


class UploadCache:
    """Makes each part once for one upload, and keeps nothing."""

    def __init__(self) -> None:
        self._current: dict[Hashable, Any] = {}

    def get(self, name: Hashable, make: Callable[[], Value], inputs: Callable[[], Any] = tuple) -> Value:
        """`inputs` gives all that the part depends on, beside its name. Parts cannot be nested."""
        if name not in self._current:
            self._current[name] = make()
        return cast(Value, self._current[name])


@dataclass(frozen=True)
class _Part:
    inputs: Any
    value: Any
    entries: set[Entry]
    warnings: list[str]
    places: NDArray[np.intp]  # the bytes of the globals that it set
    settings: NDArray[np.uint8]


class PersistentUploadCache(UploadCache):
    """A part that is used again also repeats its warnings, and what it wrote into the globals."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._last: dict[Hashable, _Part] = {}
        self._current: dict[Hashable, _Part] = {}
        self._arrays: list[GrowingArray] = []
        self._globals = np.zeros(0, np.uint8)
        self._monitor = WarningRecorder(Monitor())

    @property
    def entries(self) -> set[Entry]:
        """All that must stay on the device until the next upload."""
        return self._array_entries().union(*(part.entries for part in self._current.values()))

    def array(self, dtype: DTypeLike, category: Category, owner: str) -> GrowingArray:
        """One that outlives the parts that append to it."""
        self._arrays.append(GrowingArray(self.device, dtype, category, owner))
        return self._arrays[-1]

    def begin(self, globals_: NDArray[np.void], monitor: Monitor) -> Monitor:
        """The parts must warn through the monitor that this returns, and set only globals that are still zero."""
        self._last, self._current = self._current, {}
        self._globals, self._monitor = globals_.view(np.uint8), WarningRecorder(monitor)
        return self._monitor

    def get(self, name: Hashable, make: Callable[[], Value], inputs: Callable[[], Any] = tuple) -> Value:
        if name not in self._current:
            wanted, part = inputs(), self._last.pop(name, None)
            if part and same(part.inputs, wanted):
                self._globals[part.places] = part.settings
                self._monitor.repeat(part.warnings)
            else:
                self._free(part.entries if part else set())
                part = self._made(make, wanted)
            self._current[name] = part
        return cast(Value, self._current[name].value)

    def end(self) -> None:
        """Frees what this upload did not ask for."""
        self._free(set[Entry]().union(*(part.entries for part in self._last.values())))
        self._last, self._monitor = {}, WarningRecorder(Monitor())

    def _made(self, make: Callable[[], Any], inputs: Any) -> _Part:
        ledger = self.device.ledger
        entries, before = set(ledger.entries), self._globals.copy()
        value, warnings = self._monitor.during(make)
        places = np.flatnonzero(self._globals != before)
        return _Part(
            inputs, value, ledger.entries - entries - self._array_entries(), warnings, places, self._globals[places]
        )

    def _array_entries(self) -> set[Entry]:
        return {array.buffer.entry for array in self._arrays}

    def _free(self, entries: set[Entry]) -> None:
        if entries:
            self.device.free_all_but(self.device.ledger.entries - entries)
