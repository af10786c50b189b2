"""Imports CuPy. Warpath has it compile nothing, so it needs neither NVRTC nor CUDA's headers."""

import atexit
import functools
import importlib.util
import os
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType

from .bundle import bundled_packages
from .errors import DeviceError
from .toolchain.cache import is_writable


@functools.cache
def load_cupy() -> ModuleType:
    is_bundled = bundled_packages() is not None
    warnings.filterwarnings("ignore", "CUDA path could not be detected")  # on Windows, where no toolkit is installed
    try:
        _give_a_cache()
        cupy = importlib.import_module("cupy")
        if is_bundled:
            _finish_lazy_imports()
    except (ImportError, OSError) as error:
        absent = isinstance(error, ImportError) and error.name == "cupy"
        reason = "is not installed" if absent else f"does not load ({str(error).strip()})"
        raise DeviceError(f"CUDA needs CuPy, from the cuda12 or cuda13 extra or zip, which {reason}") from error
    return cupy


def _give_a_cache() -> None:
    """CuPy 14 does not load where it cannot make its own, as under the read-only home folder of a farm's node."""
    folder = os.environ.get("CUPY_CACHE_DIR") or os.path.expanduser("~/.cupy/kernel_cache")  # noqa: PTH111
    if importlib.util.find_spec("cupy") and not is_writable(Path(folder)):
        os.environ["CUPY_CACHE_DIR"] = temporary = tempfile.mkdtemp(prefix="warpath-")
        atexit.register(shutil.rmtree, temporary, ignore_errors=True)


def _finish_lazy_imports() -> None:
    """Blender's list of add-ons reads every module's `__file__`, and fails to draw if that imports others."""
    for name in ("cupyx", "cupy.testing"):
        getattr(sys.modules.get(name), "__file__", None)
