"""The C++ compiler of the CPU back end."""

import functools
import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import DeviceError
from .compiler import Compiler, Unit

INSTALL_HINT = "install g++ or clang++, or the Python package ziglang, or name a compiler in CXX"
WINDOWS = sys.platform == "win32"
PROCESSOR_OPTIONS = () if WINDOWS else ("-march=native",)  # MinGW misaligns AVX values on the stack
PLATFORM_OPTIONS = () if WINDOWS else ("-fPIC", "-fvisibility=hidden")
# Or zig first builds a C and a C++ library, for minutes. See kernels/util/windows_runtime.cuh.
ZIG_OPTIONS = ("-nostdlib", *(("-DNO_C_RUNTIME=1", "-lucrtbase") if WINDOWS else ()))
OPTIONS = (
    *("-std=c++17", "-O2", "-shared", *PROCESSOR_OPTIONS, *PLATFORM_OPTIONS),
    *("-fno-exceptions", "-fno-rtti", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"),
    "-ffp-contract=off",  # the watertight triangle test needs its products rounded
)


def _find_command() -> tuple[str, ...]:
    if chosen := os.environ.get("CXX", "").strip():
        return tuple(shlex.split(chosen.replace("\\", "/") if WINDOWS else chosen))
    if found := shutil.which("c++") or shutil.which("g++") or shutil.which("clang++"):
        return (found,)
    if importlib.util.find_spec("ziglang"):
        return (sys.executable, "-m", "ziglang", "c++", *ZIG_OPTIONS)
    raise DeviceError(f"Rendering on the CPU needs a C++ compiler: {INSTALL_HINT}")


@functools.cache
def _macros(command: tuple[str, ...]) -> bytes:
    """The predefined ones name both the compiler's version and this processor's instruction sets."""
    query = [*command, *PROCESSOR_OPTIONS, "-dM", "-E", "-x", "c++", os.devnull]
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        done = subprocess.run(query, stdin=subprocess.DEVNULL, capture_output=True, check=True, creationflags=hidden)
    except (OSError, subprocess.CalledProcessError) as error:
        raise DeviceError(f"The C++ compiler {shlex.join(command)} does not run: {INSTALL_HINT}") from error
    return b"".join(sorted(done.stdout.splitlines()))


class HostCompiler(Compiler):
    """The C++ compiler of the CPU back end."""

    name = "the C++ compiler"

    def __init__(self) -> None:
        self.program = _find_command()
        macros = _macros(self.program)
        self.identity = hashlib.sha256(shlex.join(self.program[1:]).encode() + macros).hexdigest()
        # Python does not look along PATH for GCC's run-time DLLs. Clang needs none, and zig would write an archive.
        self._links_statically = WINDOWS and b"__clang__" not in macros

    def options(self, unit: Unit) -> list[str]:
        return [*OPTIONS, "-static"] if self._links_statically else list(OPTIONS)

    def command(self, source: Path, output: Path, options: list[str]) -> list[str]:
        return [*self.program, *options, str(source), "-o", str(output)]
