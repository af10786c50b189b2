"""Imports CuPy so that it can compile. It builds small kernels of its own, one of them for each sort."""

import atexit
import functools
import importlib.util
import os
import shutil
import site
import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType

from .bundle import bundled_packages
from .cache import is_writable
from .errors import DeviceError
from .nvrtc import wheel_libraries
from .nvrtc_worker import load_library


@functools.cache
def load_cupy() -> ModuleType:
    try:
        _give_a_cache()
        if packages := bundled_packages():
            _use_bundle(packages)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "CUDA path could not be detected")  # on Windows, without a toolkit
            return importlib.import_module("cupy")
    except (ImportError, OSError) as error:
        absent = isinstance(error, ImportError) and error.name == "cupy"
        reason = "is not installed" if absent else f"does not load ({str(error).strip()})"
        raise DeviceError(f"CUDA needs CuPy, from the cuda12 or cuda13 extra or zip, which {reason}") from error


def _give_a_cache() -> None:
    """CuPy fails where it cannot write its own, as under the read-only home folder of a farm's node."""
    folder = os.environ.get("CUPY_CACHE_DIR") or os.path.expanduser("~/.cupy/kernel_cache")  # noqa: PTH111
    if importlib.util.find_spec("cupy") and not is_writable(Path(folder)):
        os.environ["CUPY_CACHE_DIR"] = temporary = tempfile.mkdtemp(prefix="warpath-")
        atexit.register(shutil.rmtree, temporary, ignore_errors=True)


def _use_bundle(packages: Path) -> None:
    """Left alone, CuPy overlooks an extension's wheels, and takes NVRTC and CUDA's headers from a toolkit or fails."""
    # Blender puts the folder before other packages when it starts, but after them when it has just installed the zip.
    sys.path.insert(0, str(packages))
    for library in wheel_libraries(packages):
        load_library(library)  # CuPy asks for NVRTC by bare name, which finds the copy that is loaded already
    if not (packages / "cuda/pathfinder").is_dir():
        return  # CuPy 13 does without it, and finds the headers through sys.path
    # The pathfinder looks only where `site` says, and remembers its answer. The folders that `site` derives from a
    # prefix differ on Windows and on Debian, so adding to site.PREFIXES would not do.
    pathfinder, usual = importlib.import_module("cuda.pathfinder"), site.getsitepackages
    site.getsitepackages = lambda prefixes=None: [str(packages), *usual(prefixes)]
    try:
        pathfinder.find_nvidia_header_directory("cudart")
    finally:
        site.getsitepackages = usual
