"""Finds the driver's OptiX library, and fetches its table of functions."""

import ctypes
import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from ..errors import OptixError
from . import abi

WINDOWS_NAME, LINUX_NAME = "nvoptix.dll", "libnvoptix.so.1"
DISPLAY_ADAPTERS = r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}"


def library_paths() -> Iterator[str]:
    """On Windows it lies in the system's folder, or beside a display adapter's OpenGL driver."""
    if sys.platform != "win32":
        yield LINUX_NAME
        return
    import winreg

    yield str(Path(os.environ["SYSTEMROOT"], "System32", WINDOWS_NAME))
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, DISPLAY_ADAPTERS) as adapters:
        for name in map(winreg.EnumKey, itertools.repeat(adapters), range(winreg.QueryInfoKey(adapters)[0])):
            with suppress(OSError), winreg.OpenKey(adapters, name) as adapter:
                drivers, kind = winreg.QueryValueEx(adapter, "OpenGLDriverName")
                for driver in drivers if kind == winreg.REG_MULTI_SZ else [drivers]:
                    if (path := PureWindowsPath(driver)).is_absolute():
                        yield str(path.with_name(WINDOWS_NAME))


def function_table() -> Sequence[int]:
    """The addresses of its functions. A library that an earlier driver left behind is passed over."""
    name = WINDOWS_NAME if sys.platform == "win32" else LINUX_NAME
    failure = f"The driver's OptiX library, {name}, is missing. A container needs the driver's graphics capability"
    for path in library_paths():
        try:
            query = ctypes.CDLL(path).optixQueryFunctionTable
        except (OSError, AttributeError):
            continue
        table = (ctypes.c_uint64 * abi.TABLE_LENGTH)()
        status = query(abi.VERSION, 0, None, None, table, ctypes.c_size_t(ctypes.sizeof(table)))
        if not status:
            return list(table)
        too_old = f"OptiX needs NVIDIA driver {abi.FIRST_DRIVER} or newer"
        failure = (
            too_old if status == abi.UNSUPPORTED_VERSION else f"The driver's OptiX does not start (error {status})"
        )
    raise OptixError(failure)
