"""Asks the operating system how much memory a process may take."""

import ctypes
import os
import sys
import uuid
import weakref
from ctypes import c_char_p, c_int32, c_uint32, c_uint64, c_void_p
from typing import Any

from .errors import DeviceError

# From dxgi1_4.h: two interfaces, and the places of their methods.
FACTORY_4 = uuid.UUID("1bc6ea02-ef36-464f-bf0c-21ca39e5168a").bytes_le
ADAPTER_3 = uuid.UUID("645967a4-1392-4310-a798-8053ce3e93fd").bytes_le
RELEASE, QUERY_VIDEO_MEMORY_INFO, ENUM_ADAPTER_BY_LUID = 2, 14, 26
LOCAL_SEGMENTS = 0


def physical_bytes() -> int:
    """Of the host's memory."""
    if sys.platform == "win32":
        status = (c_uint64 * 8)(64)  # a MEMORYSTATUSEX, which begins with its size
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _call(instance: c_void_p, place: int, *arguments: Any) -> int:
    """A COM method, with arguments of ctypes' types."""
    methods = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
    return int(ctypes.CFUNCTYPE(c_int32, c_void_p, *map(type, arguments))(methods[place])(instance, *arguments))


class DisplayAdapter:
    """A GPU as Windows' display driver model manages it.

    There an allocation succeeds even on a full card, whose memory is then paged to the host's at a great cost.
    """

    def __init__(self, adapter: c_void_p) -> None:
        self._adapter = adapter
        weakref.finalize(self, _call, adapter, RELEASE)

    @staticmethod
    def find(luid: int) -> "DisplayAdapter | None":
        """None for a card that only computes, as in TCC or MCDM mode."""
        factory, adapter = c_void_p(), c_void_p()
        if ctypes.CDLL("dxgi.dll").CreateDXGIFactory1(FACTORY_4, ctypes.pointer(factory)) < 0:
            return None
        result = _call(factory, ENUM_ADAPTER_BY_LUID, c_uint64(luid), c_char_p(ADAPTER_3), ctypes.pointer(adapter))
        _call(factory, RELEASE)
        return None if result < 0 else DisplayAdapter(adapter)

    def free_bytes(self) -> int:
        """What this process may still allocate without being paged. It changes as other programs come and go."""
        figures = (c_uint64 * 4)()
        if (result := _call(self._adapter, QUERY_VIDEO_MEMORY_INFO, c_uint32(0), c_int32(LOCAL_SEGMENTS), figures)) < 0:
            raise DeviceError(f"Windows does not tell the GPU's memory budget (DXGI error {result & 0xFFFFFFFF:#x})")
        budget, used = figures[:2]
        return max(int(budget - used), 0)
