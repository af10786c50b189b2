"""A GPU's primary context, which Warpath shares with Cycles and with the script that calls it."""

import contextlib
import ctypes
import functools
import threading
from weakref import WeakSet

from cupy.cuda import driver, runtime

from .driver import library


def _call(function: str, *arguments: object) -> None:
    if status := getattr(library(), function)(*arguments):
        raise driver.CUDADriverError(status)


class PrimaryContext:
    """The context of one GPU. Its stack limit is Warpath's while any user holds it, and is then put back."""

    def __init__(self, index: int) -> None:
        self._index, self._handle = index, ctypes.c_int()
        _call("cuInit", 0)
        _call("cuDeviceGet", ctypes.byref(self._handle), index)
        self._users: WeakSet[object] = WeakSet()
        self._lock = threading.Lock()
        self._callers_stack_limit = 0

    def luid(self) -> int:
        """By which Windows knows the GPU, or 0. CuPy's own figure ends at its first zero byte."""
        luid, nodes = ctypes.c_uint64(), ctypes.c_uint()
        library().cuDeviceGetLuid(ctypes.byref(luid), ctypes.byref(nodes), self._handle)
        return luid.value

    def enter(self, user: object) -> None:
        """Makes it the calling thread's. If that creates it, it has no limit that anyone relies on."""
        with self._lock:
            existed = self._exists()
            runtime.setDevice(self._index)
            if not self._users:
                self._callers_stack_limit = runtime.deviceGetLimit(runtime.cudaLimitStackSize) if existed else 0
            self._users.add(user)

    def leave(self, user: object) -> None:
        with self._lock:
            self._users.discard(user)
            if self._callers_stack_limit and not self._users:
                with contextlib.suppress(runtime.CUDARuntimeError):  # the card may have filled up meanwhile
                    runtime.deviceSetLimit(runtime.cudaLimitStackSize, self._callers_stack_limit)

    def _exists(self) -> bool:
        flags, active = ctypes.c_uint(), ctypes.c_int()
        _call("cuDevicePrimaryCtxGetState", self._handle, ctypes.byref(flags), ctypes.byref(active))
        return bool(active.value)


primary_context = functools.cache(PrimaryContext)
