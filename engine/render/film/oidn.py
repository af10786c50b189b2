"""OpenImageDenoise 2, through its C interface. Blender loads the library for its own use."""

import ctypes
import functools
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any, Self

import numpy as np

from ...scene.arrays import Floats
from ..monitor import Cancelled

CPU, CUDA = 1, 3
QUALITIES = {"FAST": 4, "BALANCED": 5, "HIGH": 6}
_FLOAT3 = 3
_ERROR_CANCELLED = 6
_FILE_NAMES = {"win32": "OpenImageDenoise.dll", "darwin": "libOpenImageDenoise.dylib"}
_Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_double)
_SIGNATURES: Mapping[str, tuple[Any, ...]] = {  # the result, and then the arguments
    "NewDevice": (c_void_p, c_int),
    "CommitDevice": (None, c_void_p),
    "GetDeviceError": (c_int, c_void_p, ctypes.POINTER(c_char_p)),
    "ReleaseDevice": (None, c_void_p),
    "NewBuffer": (c_void_p, c_void_p, c_size_t),
    "WriteBuffer": (None, c_void_p, c_size_t, c_size_t, c_void_p),
    "ReadBuffer": (None, c_void_p, c_size_t, c_size_t, c_void_p),
    "ReleaseBuffer": (None, c_void_p),
    "NewFilter": (c_void_p, c_void_p, c_char_p),
    "SetFilterImage": (None, c_void_p, c_char_p, c_void_p, c_int, *[c_size_t] * 5),
    "SetFilterBool": (None, c_void_p, c_char_p, c_bool),
    "SetFilterInt": (None, c_void_p, c_char_p, c_int),
    "SetFilterProgressMonitorFunction": (None, c_void_p, _Progress, c_void_p),
    "CommitFilter": (None, c_void_p),
    "ExecuteFilter": (None, c_void_p),
    "ReleaseFilter": (None, c_void_p),
}


class DenoiserError(Exception):
    """The error of a denoiser that is absent, or could not do what was asked."""


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(_FILE_NAMES.get(sys.platform, "libOpenImageDenoise.so.2"))
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(loaded, f"oidn{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise DenoiserError("this Blender has no OpenImageDenoise 2") from error
    return loaded


class Denoiser:
    """A device with images of one size, which it frees on leaving the `with` block."""

    def __init__(self, kind: int, width: int, height: int, cancelled: Callable[[], bool]) -> None:
        self._oidn, self._size, self._cancelled = library(), (width, height), cancelled
        self._kind, self._cleanup = kind, ExitStack()
        self._device = self._oidn.oidnNewDevice(kind)
        if not self._device:
            self._check()
            raise DenoiserError("OpenImageDenoise does not support the device")
        self._cleanup.callback(self._oidn.oidnReleaseDevice, self._device)
        self._oidn.oidnCommitDevice(self._device)  # an error shows at the next check

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def upload(self, image: Floats) -> int:
        image = np.ascontiguousarray(image, np.float32)
        buffer: int = self._oidn.oidnNewBuffer(self._device, image.nbytes)
        if buffer:
            self._cleanup.callback(self._oidn.oidnReleaseBuffer, buffer)
            self._oidn.oidnWriteBuffer(buffer, 0, image.nbytes, image.ctypes.data)
        self._check()
        return buffer

    def download(self, buffer: int) -> Floats:
        image = np.empty((*self._size[::-1], 3), np.float32)
        self._oidn.oidnReadBuffer(buffer, 0, image.nbytes, image.ctypes.data)
        self._check()
        return image

    def filter(self, images: Mapping[str, int], **settings: bool | int) -> None:
        """The CPU can be cancelled within a filter, and a GPU only before one."""
        if self._cancelled():
            raise Cancelled
        oidn, handle = self._oidn, self._oidn.oidnNewFilter(self._device, b"RT")
        self._check()
        progress = _Progress(lambda user, share: not self._cancelled())
        try:
            for name, buffer in images.items():
                oidn.oidnSetFilterImage(handle, name.encode(), buffer, _FLOAT3, *self._size, 0, 0, 0)
            for name, value in settings.items():
                setter = oidn.oidnSetFilterBool if isinstance(value, bool) else oidn.oidnSetFilterInt
                setter(handle, name.encode(), value)
            # On a GPU this would be a stream callback that waits for the GIL, which another thread may hold while it
            # waits for the stream.
            if self._kind == CPU:
                oidn.oidnSetFilterProgressMonitorFunction(handle, progress, None)
            oidn.oidnCommitFilter(handle)
            oidn.oidnExecuteFilter(handle)
            self._check()
        finally:
            oidn.oidnReleaseFilter(handle)

    def _check(self) -> None:
        message = c_char_p()
        code = self._oidn.oidnGetDeviceError(self._device, ctypes.byref(message))
        if code == _ERROR_CANCELLED:
            raise Cancelled
        if code:
            raise DenoiserError(f"OpenImageDenoise failed: {(message.value or b'').decode(errors='replace')}")
