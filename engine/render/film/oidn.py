"""OpenImageDenoise 2, through its C interface. Blender loads the library for its own use."""

import ctypes
import functools
import sys
from collections.abc import Callable, Hashable, Mapping
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple

from ...device.cores import all_cores, core_count
from ..monitor import Cancelled

QUALITIES = {"FAST": 4, "BALANCED": 5, "HIGH": 6}
_CPU = 1
_FLOAT3 = 3
_ERROR_CANCELLED = 6
_FILE_NAMES = {"win32": "OpenImageDenoise.dll", "darwin": "libOpenImageDenoise.dylib"}
_Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_double)
_SIGNATURES: Mapping[str, tuple[Any, ...]] = {  # the result, and then the arguments
    "NewDevice": (c_void_p, c_int),
    "NewCUDADevice": (c_void_p, ctypes.POINTER(c_int), ctypes.POINTER(c_void_p), c_int),
    "SetDeviceInt": (None, c_void_p, c_char_p, c_int),
    "CommitDevice": (None, c_void_p),
    "GetDeviceError": (c_int, c_void_p, ctypes.POINTER(c_char_p)),
    "ReleaseDevice": (None, c_void_p),
    "NewFilter": (c_void_p, c_void_p, c_char_p),
    "SetSharedFilterImage": (None, c_void_p, c_char_p, c_void_p, c_int, *[c_size_t] * 5),
    "SetFilterBool": (None, c_void_p, c_char_p, c_bool),
    "SetFilterInt": (None, c_void_p, c_char_p, c_int),
    "SetFilterProgressMonitorFunction": (None, c_void_p, _Progress, c_void_p),
    "CommitFilter": (None, c_void_p),
    "ExecuteFilterAsync": (None, c_void_p),
    "SyncDevice": (None, c_void_p),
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


class SharedImage(NamedTuple):
    """Pixels of the caller's, in memory that the library's device can reach. It uses the first three floats of each."""

    address: int
    height: int
    width: int
    floats: int


class Filters:
    """One of the library's devices, with a filter for each use that it has had. Making either is slow."""

    def __init__(self, cuda_index: int | None) -> None:
        """A GPU works on the default stream, and so after Warpath's kernels."""
        self._oidn, self._on_gpu = library(), cuda_index is not None
        self._filters: dict[Hashable, int] = {}
        if cuda_index is None:
            self._device = self._oidn.oidnNewDevice(_CPU)
        else:
            self._device = self._oidn.oidnNewCUDADevice(c_int(cuda_index), c_void_p(), 1)
        if not self._device:
            self._check()
            raise DenoiserError("OpenImageDenoise does not support the device")
        if cuda_index is None and core_count() < all_cores():
            self._oidn.oidnSetDeviceInt(self._device, b"numThreads", core_count())
        self._oidn.oidnCommitDevice(self._device)  # an error shows at the next check

    def close(self) -> None:
        while self._filters:
            self._oidn.oidnReleaseFilter(self._filters.popitem()[1])
        self._oidn.oidnReleaseDevice(self._device)

    def run(
        self,
        images: Mapping[str, SharedImage],
        cancelled: Callable[[], bool],
        meanwhile: Callable[[], None],
        **settings: bool | int,
    ) -> None:
        """The CPU can be cancelled within a filter, and a GPU only before one. A GPU works during `meanwhile`."""
        if cancelled():
            raise Cancelled
        oidn, handle = self._oidn, self._filter(tuple(images), settings)
        for name, (address, height, width, floats) in images.items():
            oidn.oidnSetSharedFilterImage(handle, name.encode(), address, _FLOAT3, width, height, 0, 4 * floats, 0)
        # On a GPU this would be a stream callback that waits for the GIL, which another thread may hold while it
        # waits for the stream.
        progress = _Progress(lambda user, share: not cancelled())
        if not self._on_gpu:
            oidn.oidnSetFilterProgressMonitorFunction(handle, progress, None)
        oidn.oidnCommitFilter(handle)
        oidn.oidnExecuteFilterAsync(handle)
        try:
            meanwhile()
        finally:
            oidn.oidnSyncDevice(self._device)
        self._check()

    def _filter(self, images: tuple[str, ...], settings: Mapping[str, bool | int]) -> int:
        oidn, use = self._oidn, (images, *settings.items())
        if use not in self._filters:
            handle = oidn.oidnNewFilter(self._device, b"RT")
            self._check()
            self._filters[use] = handle
            for name, value in settings.items():
                setter = oidn.oidnSetFilterBool if isinstance(value, bool) else oidn.oidnSetFilterInt
                setter(handle, name.encode(), value)
        return self._filters[use]

    def _check(self) -> None:
        message = c_char_p()
        code = self._oidn.oidnGetDeviceError(self._device, ctypes.byref(message))
        if code == _ERROR_CANCELLED:
            raise Cancelled
        if code:
            raise DenoiserError(f"OpenImageDenoise failed: {(message.value or b'').decode(errors='replace')}")
