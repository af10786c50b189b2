"""Compiles one file with NVRTC: python nvrtc_worker.py LIBRARY SOURCE OUTPUT [OPTION ...]

It runs as a script, with the standard library alone. It prints the log, and exits with NVRTC's status.
"""

import ctypes
import os
import re
import sys
import threading
from pathlib import Path

JOB_FILES = ("source.cpp", "binary.out", "log")  # MinGW would add .exe to a name without a suffix


def _fetch(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    data = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{what}")(program, data)
    return data.raw


def _with_register_limit(ptx: bytes, options: tuple[str, ...]) -> bytes:
    """The option only reaches NVRTC's own assembler. The driver's reads the limit from each kernel's heading."""
    limits = [option.partition("=")[2].encode() for option in options if option.startswith("--maxrregcount=")]
    return re.sub(rb"\.entry \w+\([^)]*\)", rb"\g<0>\n.maxnreg " + limits[0], ptx) if limits else ptx


def _load_library(path: Path) -> ctypes.CDLL:
    # NVRTC opens its built-ins by bare name, which finds a copy beside it only if that is loaded already.
    for builtins in path.parent.glob("*nvrtc-builtins*"):
        if ".alt." not in builtins.name and builtins.suffix != ".a":
            ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(path))


def _end_with_parent(folder: Path) -> None:
    """Its input is a pipe from the parent, which never writes. On Windows, a job object does this."""
    os.read(sys.stdin.fileno(), 1)
    try:
        for name in JOB_FILES:
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()
    finally:
        os._exit(1)


def main(library: str, source: str, output: str, *options: str) -> int:
    if sys.platform != "win32":
        threading.Thread(target=_end_with_parent, args=[Path(source).parent], daemon=True).start()
    nvrtc, program = _load_library(Path(library)), ctypes.c_void_p()
    status: int = nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), Path(source).read_bytes(), b"source.cu", 0, None, None
    )
    arguments = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    status = status or nvrtc.nvrtcCompileProgram(program, len(options), arguments)
    sys.stdout.buffer.write(_fetch(nvrtc, program, "ProgramLog").rstrip(b"\0"))
    if status == 0:
        code = _fetch(nvrtc, program, "CUBIN") or _with_register_limit(_fetch(nvrtc, program, "PTX"), options)
        Path(output).write_bytes(code)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
