"""Keeps parts of a scene on the device from one upload to the next, for as long as their inputs stay the same."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ..device.base import Arena
from ..scene.equality import same
from .monitor import Monitor, WarningRecorder

Value = TypeVar("Value")


class UploadCache:
    """A cache that lasts for one upload: it makes each part once."""

    def __init__(self) -> None:
        self._current: dict[Hashable, Any] = {}

    def begin(self, globals_: NDArray[np.void], monitor: Monitor) -> Monitor:
        """Starts an upload. The parts must warn through the monitor that this returns."""
        return monitor

    def get(
        self, name: Hashable, make: Callable[[], Value], inputs: Callable[[], Any] = tuple, fields: Iterable[str] = ()
    ) -> Value:
        """`inputs` gives all that the part depends on, beside its name, and `fields` are the globals that it sets.

        Parts cannot be nested.
        """
        if name not in self._current:
            self._current[name] = make()
        return cast(Value, self._current[name])

    def end(self) -> None:
        """Frees what this upload did not ask for."""


@dataclass(frozen=True)
class _Part:
    """One cached part, with the inputs that it was made from."""

    inputs: Any
    value: Any
    arena: Arena
    warnings: list[str]
    fields: dict[str, NDArray[Any]]


class PersistentUploadCache(UploadCache):
    """A cache that lasts from one upload to the next. A part that is used again repeats its warnings and globals."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._last: dict[Hashable, _Part] = {}
        self._current: dict[Hashable, _Part] = {}
        self._globals: NDArray[np.void] = np.zeros(0, np.void)
        self._monitor = WarningRecorder(Monitor())

    def begin(self, globals_: NDArray[np.void], monitor: Monitor) -> Monitor:
        self._last, self._current = self._current, {}
        self._globals, self._monitor = globals_, WarningRecorder(monitor)
        return self._monitor

    def get(
        self, name: Hashable, make: Callable[[], Value], inputs: Callable[[], Any] = tuple, fields: Iterable[str] = ()
    ) -> Value:
        if name not in self._current:
            wanted, part = inputs(), self._last.pop(name, None)
            if part and same(part.inputs, wanted):
                for field, setting in part.fields.items():
                    self._globals[field] = setting
                self._monitor.repeat(part.warnings)
            else:
                if part:
                    part.arena.free()
                with self._arena.child() as arena:
                    value, warnings = self._monitor.during(make)
                part = _Part(wanted, value, arena, warnings, {field: self._globals[field].copy() for field in fields})
            self._current[name] = part
        return cast(Value, self._current[name].value)

    def end(self) -> None:
        for part in self._last.values():
            part.arena.free()
        self._last, self._monitor = {}, WarningRecorder(Monitor())
