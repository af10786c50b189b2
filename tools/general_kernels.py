"""Builds the general kernels that a zip carries, with the NVRTC that it carries."""

import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

from warpath.cli.console import ConsoleMonitor
from warpath.engine.device.toolchain.nvrtc import Nvrtc, libraries_under
from warpath.engine.render.codegen.plan import compile_status
from warpath.engine.render.codegen.prepare import prepare

from .wheels import PYTHONS, Variant, fetch


def build_general_kernels(cuda: str, architectures: Sequence[int], wheel_folder: Path, scratch: Path) -> list[Path]:
    """Returns their files. A cubin is the same for every system, so this machine's NVRTC builds for all the zips."""
    if not architectures:
        return []
    host = Variant("windows" if sys.platform == "win32" else "linux", PYTHONS[-1], cuda)
    (wheel,) = (each for each in fetch(host, wheel_folder) if "nvrtc" in each.name)
    with zipfile.ZipFile(wheel) as opened:
        opened.extractall(packages := scratch / f"cuda{cuda}")
    (library,) = libraries_under(packages)
    compilers = {compiler.family: compiler for compiler in (Nvrtc(each, library) for each in architectures)}
    folders = prepare(list(compilers.values()), compile_status(ConsoleMonitor()), scratch / "prepared")
    return sorted(path for folder in folders for path in folder.iterdir())
