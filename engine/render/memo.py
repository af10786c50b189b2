"""Keeps what the host worked out for one scene, for the next."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..scene.equality import same
from .monitor import Monitor, WarningRecorder

Value = TypeVar("Value")


class Memo:
    """The last result of each of some functions, with its warnings."""

    def __init__(self) -> None:
        self._last: dict[Callable[..., Any], tuple[tuple[Any, ...], Any, list[str]]] = {}

    def call(self, function: Callable[..., Value], *arguments: Any, monitor: Monitor | None = None) -> Value:
        """The function must depend on its arguments alone. It gets the monitor, if there is one, as a keyword."""
        recorder, last = WarningRecorder(monitor or Monitor()), self._last.pop(function, None)
        if last and same(last[0], arguments):
            recorder.repeat(last[2])
            self._last[function] = arguments, *last[1:]
        else:
            del last  # which may be large
            keywords = {"monitor": recorder} if monitor else {}
            self._last[function] = arguments, *recorder.during(lambda: function(*arguments, **keywords))
        return cast(Value, self._last[function][1])
