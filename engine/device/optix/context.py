"""OptiX on one GPU."""

import ctypes
import threading
from collections.abc import Sequence

from ..errors import OptixError
from . import abi

LOG_LEVEL, ERROR_LEVEL = 4, 2  # its compiler's figures come at the highest


def may_have_rt_cores(architecture: int | None) -> bool:
    """Those for data centres have none, and nor do the GTX cards of Turing. Only OptiX can tell those, and is slow to
    start."""
    return architecture is not None and architecture >= 75 and architecture not in (80, 90, 100, 103)


class OptixContext:
    """A context, which may be shared among threads. It takes a third of a second to make, so it is kept."""

    def __init__(self, table: Sequence[int], cuda_context: int) -> None:
        self._functions = {
            name: ctypes.CFUNCTYPE(ctypes.c_char_p if name == "GetErrorString" else ctypes.c_int, *arguments)(table[at])
            for name, (at, arguments) in abi.FUNCTIONS.items()
        }
        self._last = threading.local()  # the messages of a thread's last call
        self._callback = abi.LogCallback(self._record)
        self.handle, version = ctypes.c_void_p(), ctypes.c_uint32()
        options = abi.ContextOptions(self._callback, None, LOG_LEVEL)
        self.call("DeviceContextCreate", cuda_context, ctypes.byref(options), ctypes.byref(self.handle))
        self.call("DeviceContextGetProperty", self.handle, abi.RT_CORE_VERSION, ctypes.byref(version), 4)
        self.has_rt_cores = version.value > 0

    def call(self, function: str, *arguments: object) -> list[tuple[int, str]]:
        """Returns what OptiX logged meanwhile, each message with its level."""
        self._last.messages = messages = list[tuple[int, str]]()
        if status := self._functions[function](*arguments):
            errors = [" ".join(text.split()) for level, text in messages if level <= ERROR_LEVEL]
            cause = errors[0] if errors else self._functions["GetErrorString"](status).decode()
            raise OptixError(f"optix{function} failed with error {status}: {cause.rstrip('.')}")
        return messages

    def _record(self, level: int, _tag: bytes, message: bytes | None, _data: int) -> None:
        getattr(self._last, "messages", []).append((level, (message or b"").decode(errors="replace")))
