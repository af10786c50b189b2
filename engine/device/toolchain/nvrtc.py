"""The CUDA compilers. They need neither a GPU nor a driver."""

import ctypes
import functools
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from ..bundle import bundled_packages
from ..errors import DeviceError
from .compiler import Compiler, Unit

LIBRARY_NAME = re.compile(r"libnvrtc\.so\.1[2-9]|nvrtc64_1[2-9]0_0\.dll")
WHEEL_FOLDERS = ("nvidia/cu13/lib", "nvidia/cu13/bin/x86_64", "nvidia/cuda_nvrtc/lib", "nvidia/cuda_nvrtc/bin")
TOOLKIT_FOLDERS = ("lib64", "bin", "bin/x64")
PACKAGES = {12: "nvidia-cuda-nvrtc-cu12", 13: "nvidia-cuda-nvrtc"}
FIRST_DRIVERS = {12: 525, 13: 580}  # the driver series that each major version of CUDA needs
FIRST_CACHING_VERSION, FIRST_JUMP_TABLE_VERSION = (12, 9), (12, 4)
OLDEST_ARCHITECTURES = {12: 50, 13: 75}
# Machine code also runs on the later architectures of its major version. These have to have their own: Turing, whose
# major version CUDA 13 has dropped, and the Tegras.
OWN_FAMILIES = (53, 62, 72, 75, 87, 101)


@dataclass(frozen=True)
class Library:
    """An installed copy of NVRTC."""

    path: Path
    major: int
    minor: int
    architectures: tuple[int, ...]

    @property
    def version(self) -> str:
        return f"{self.major}.{self.minor}"


@functools.cache
def _open(path: Path) -> Library | None:
    try:
        nvrtc = ctypes.CDLL(str(path))
    except OSError:
        return None
    major, minor, count = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    nvrtc.nvrtcGetNumSupportedArchs(ctypes.byref(count))
    supported = (ctypes.c_int * count.value)()
    nvrtc.nvrtcGetSupportedArchs(supported)
    return Library(path, major.value, minor.value, tuple(supported))


def _libraries_in(root: Path, folders: tuple[str, ...]) -> list[Path]:
    paths = [path for folder in folders for path in sorted((root / folder).glob("*nvrtc*"))]
    return [path for path in paths if LIBRARY_NAME.fullmatch(path.name)]


def wheel_libraries(packages: Path) -> list[Path]:
    return _libraries_in(packages, WHEEL_FOLDERS)


@functools.cache
def _search(roots: tuple[str, ...], toolkits: tuple[str, ...]) -> tuple[Library, ...]:
    paths = [path for root in roots for path in wheel_libraries(Path(root))]
    paths += [path for root in toolkits for path in _libraries_in(Path(root), (".", *WHEEL_FOLDERS, *TOOLKIT_FOLDERS))]
    by_version: dict[str, Library] = {}
    for library in filter(None, map(_open, paths)):
        by_version.setdefault(library.version, library)
    return tuple(by_version.values())


def libraries_under(packages: Path) -> tuple[Library, ...]:
    return _search((str(packages),), ())


def installed_libraries() -> tuple[Library, ...]:
    """One of each version: from Python's packages, then from WARPATH_NVRTC_PATH, then from the CUDA toolkit.

    An extension keeps to its own and to WARPATH_NVRTC_PATH, so that it behaves the same on every machine.
    """
    extra = tuple(filter(None, os.environ.get("WARPATH_NVRTC_PATH", "").split(os.pathsep)))
    if (packages := bundled_packages()) and wheel_libraries(packages):
        return _search((str(packages),), extra)
    return _search(tuple(sys.path), (*extra, os.environ.get("CUDA_PATH", "/usr/local/cuda")))


def driver_needed(major: int, driver_version: int) -> str:
    """`driver_version` is the CUDA version that the driver serves: 12040 for 12.4."""
    wanted = f"NVIDIA driver {FIRST_DRIVERS[major]} or newer" if major in FIRST_DRIVERS else "a newer NVIDIA driver"
    served = driver_version // 1000
    otherwise = f", or install Warpath's cuda{served} extra or zip" if served in PACKAGES else ""
    return (
        f"CUDA {major} needs {wanted}, and this driver only serves CUDA {served}.{driver_version % 1000 // 10}: "
        f"update the driver{otherwise}"
    )


class Nvrtc(Compiler):
    """A copy of NVRTC, set up for one architecture."""

    def __init__(self, architecture: int, library: Library | None = None) -> None:
        """`architecture` is 90 for sm_90. A GPU that is newer than the compiler gets PTX."""
        self.library: Library = library or usable_compilers(architecture)[0].library
        self.version = self.library.version
        # NVRTC does not tell its patch level, so the library's size stands in.
        self.identity = f"NVRTC {self.version} ({self.library.path.stat().st_size} bytes)"
        newest = max(each for each in self.library.architectures if each <= architecture)
        self.makes_ptx = newest != architecture
        self.target = f"compute_{newest}" if self.makes_ptx else f"sm_{newest}"
        self.name = f"NVRTC {self.version}"
        oldest = architecture if architecture in OWN_FAMILIES else architecture // 10 * 10
        self._general_target = f"sm_{oldest}" if oldest in self.library.architectures else self.target
        self.family = f"cuda{self.library.major}-{self._general_target}"

    def key_parts(self, unit: Unit) -> list[str]:
        if unit.general and self._general_target.startswith("sm_"):
            return [self.family, *(each for each in self.all_options(unit) if each not in ("--no-cache", "-jtd=40"))]
        return super().key_parts(unit)

    def options(self, unit: Unit) -> list[str]:
        target = self._general_target if unit.general else self.target
        options = [
            f"-arch={f'compute_{min(self.library.architectures)}' if unit.optix else target}",
            "-std=c++17",
            "--use_fast_math",
            "--ptxas-options=-v",
        ]
        if (self.library.major, self.library.minor) >= FIRST_CACHING_VERSION:
            options.append("--no-cache")  # a hit in the driver's cache comes without the assembler's report
        if unit.general and (self.library.major, self.library.minor) >= FIRST_JUMP_TABLE_VERSION:
            options.append("-jtd=40")  # with jump tables, general kernels sample 16% sooner on an H100
        options += ["-rdc=true"] if unit.optix else []  # so that the driver finds the launch parameters
        options += [f"--maxrregcount={unit.register_limit}"] if unit.register_limit else []
        return options + (["-DINLINE_HELPERS=1"] if unit.inline_helpers else [])

    def command(self, source: Path, output: Path, options: list[str]) -> list[str]:
        worker = Path(__file__).with_name("nvrtc_worker.py")
        # Blender ignores PYTHONHOME and PYTHONPATH, which other programs may have set for another Python.
        flags = ["-S", "-P", *(["-E"] if sys.flags.ignore_environment else [])]
        return [sys.executable, *flags, *map(str, (worker, self.library.path, source, output)), *options]


def usable_compilers(architecture: int, driver_version: int | None = None) -> list[Nvrtc]:
    """Those whose code this GPU and driver can run, with the default first. If there is none, the error says why."""
    if architecture < min(OLDEST_ARCHITECTURES.values()):
        raise DeviceError(f"sm_{architecture} is too old: Warpath needs sm_{min(OLDEST_ARCHITECTURES.values())}")
    able = [Nvrtc(architecture, each) for each in installed_libraries() if min(each.architectures) <= architecture]
    usable = [compiler for compiler in able if driver_version is None or _runs(compiler, driver_version)]
    if usable:
        return sorted(usable, key=lambda compiler: compiler.makes_ptx)
    if able and driver_version is not None:
        oldest = min(able, key=lambda compiler: compiler.library.major)
        if oldest.library.major > driver_version // 1000:
            raise DeviceError(driver_needed(oldest.library.major, driver_version))
        raise DeviceError(f"The PTX of {oldest.name} needs a driver that serves CUDA {oldest.version}: update it")
    suitable = [major for major, oldest in OLDEST_ARCHITECTURES.items() if oldest <= architecture]
    major = max((each for each in suitable if driver_version is None or each <= driver_version // 1000), default=12)
    remedy = f"Warpath's cuda{major} zip" if bundled_packages() else f"the Python package {PACKAGES[major]}"
    raise DeviceError(f"No installed NVRTC builds for sm_{architecture}: install {remedy}")


def _runs(compiler: Nvrtc, driver_version: int) -> bool:
    """Machine code runs on any driver of its major version. PTX must be no newer than the driver."""
    library = compiler.library
    return 1000 * library.major + (10 * library.minor if compiler.makes_ptx else 0) <= driver_version
