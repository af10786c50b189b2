"""Imports CuPy so that it can compile. It builds small kernels of its own, one of them for each sort."""

import atexit
import functools
import importlib.util
import os
import shutil
import site
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from unittest import mock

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
    if (packages / "cuda/pathfinder").is_dir():
        _show_headers_to_cupy_14(packages)
        _import_without_extras()
        _finish_lazy_imports()
    else:
        _show_headers_to_cupy_13(packages)


def _show_headers_to_cupy_14(packages: Path) -> None:
    """Its pathfinder looks first where `site` says, and remembers the answer.

    Adding to site.PREFIXES would not do: the folders that come of a prefix differ on Windows and on Debian.
    """
    pathfinder, usual = importlib.import_module("cuda.pathfinder"), site.getsitepackages
    with mock.patch.object(site, "getsitepackages", lambda prefixes=None: [str(packages), *usual(prefixes)]):
        pathfinder.find_nvidia_header_directory("cudart")


def _import_without_extras() -> None:
    """CuPy 14 looks for cuTENSOR as it loads, and the search loads the cuBLAS of any toolkit on the machine."""
    pathfinder = importlib.import_module("cuda.pathfinder")
    usual = pathfinder.load_nvidia_dynamic_lib

    def load(name: str) -> object:
        if name == "cutensor":
            raise pathfinder.DynamicLibNotFoundError(name)
        return usual(name)

    with mock.patch.object(pathfinder, "load_nvidia_dynamic_lib", load):
        importlib.import_module("cupy")


def _finish_lazy_imports() -> None:
    """Blender's list of add-ons reads every module's `__file__`, and fails to draw if that imports others."""
    for name in ("cupyx", "cupy.testing"):
        getattr(sys.modules.get(name), "__file__", None)


def _show_headers_to_cupy_13(packages: Path) -> None:
    """It looks first in CUDA_PATH, and remembers the answer."""
    header, usual = next(packages.glob("nvidia/*/include/cuda_fp16.h"), None), os.environ.get("CUDA_PATH")
    if not header:
        raise FileNotFoundError(f"{packages} lacks CUDA's headers")
    os.environ["CUDA_PATH"] = str(header.parents[1])
    try:
        importlib.import_module("cupy").cuda.get_cuda_path()
    finally:
        del os.environ["CUDA_PATH"]
        if usual is not None:
            os.environ["CUDA_PATH"] = usual
