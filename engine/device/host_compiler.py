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

from .compiler import Compiler, Unit
from .errors import DeviceError

INSTALL_HINT = "install g++ or clang++, or the Python package ziglang, or name a compiler in CXX"
WINDOWS = sys.platform == "win32"
# MinGW misaligns AVX values on the stack, and Python does not look along PATH for a compiler's run-time DLLs.
PLATFORM_OPTIONS = ("-static",) if WINDOWS else ("-march=native", "-fPIC", "-fvisibility=hidden")
OPTIONS = (
    *("-std=c++17", "-O2", "-shared", *PLATFORM_OPTIONS),
    *("-fno-exceptions", "-fno-rtti", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing"),
    "-ffp-contract=off",  # the watertight triangle test needs its products rounded
)


def _find_command() -> tuple[str, ...]:
    if chosen := os.environ.get("CXX", "").strip():
        return tuple(shlex.split(chosen.replace("\\", "/") if WINDOWS else chosen))
    if found := shutil.which("c++") or shutil.which("g++") or shutil.which("clang++"):
        return (found,)
    if importlib.util.find_spec("ziglang"):
        return (sys.executable, "-m", "ziglang", "c++", *(() if WINDOWS else ("-nostdlib",)))
    raise DeviceError(f"Rendering on the CPU needs a C++ compiler: {INSTALL_HINT}")


@functools.cache
def _identify(command: tuple[str, ...]) -> str:
    """The predefined macros name both the compiler's version and this processor's instruction sets."""
    query = [*command, "-march=native", "-dM", "-E", "-x", "c++", os.devnull]
    try:
        macros = subprocess.run(query, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise DeviceError(f"The C++ compiler {shlex.join(command)} does not run: {INSTALL_HINT}") from error
    return hashlib.sha256(b"".join([shlex.join(command[1:]).encode(), *sorted(macros.splitlines())])).hexdigest()


class HostCompiler(Compiler):
    """The C++ compiler of the CPU back end."""

    name = "the C++ compiler"

    def __init__(self) -> None:
        self.program = _find_command()
        self.identity = _identify(self.program)

    def options(self, unit: Unit) -> list[str]:
        return list(OPTIONS)

    def command(self, source: Path, output: Path, options: list[str]) -> list[str]:
        return [*self.program, *options, str(source), "-o", str(output)]
