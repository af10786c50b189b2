"""Starts Blender as a Python module, with the add-on enabled."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import register, unregister
from .errors import CommandError, warn

DEBIAN_PACKAGES = "libgl1 libice6 libsm6 libx11-6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
FEDORA_PACKAGES = "libglvnd-glx libICE libSM libX11 libXext libXfixes libXi libxkbcommon libXrender libXxf86vm"


def import_bpy() -> Any:
    try:
        import bpy
    except ImportError as error:
        raise CommandError(explain_import_error(error)) from error
    return bpy


def explain_import_error(error: ImportError) -> str:
    if library := re.search(r"(\S+): cannot open shared object file", str(error)):
        return (
            f"Blender needs the system library {library[1]}, even without a display. Install its libraries with\n"
            f"  Debian, Ubuntu:  apt-get install {DEBIAN_PACKAGES}\n"
            f"  Fedora, RHEL:    dnf install {FEDORA_PACKAGES}"
        )
    if error.name == "bpy" and isinstance(error, ModuleNotFoundError):
        return "Blender's Python module is not installed. Install it with: pip install bpy"
    return f"Blender's Python module did not load: {error}"


def operator_message(error: RuntimeError) -> str:
    """What an operator reported, without the prefixes that Blender and the engine put before it."""
    return re.sub(r"^(Error: )?(Warpath: )?", "", str(error).strip(), flags=re.MULTILINE)


@contextmanager
def blender_with_addon() -> Iterator[Any]:
    """Yields bpy. The user's preferences play no part, so a file renders the same on every machine of a farm."""
    bpy = import_bpy()
    already_enabled = hasattr(bpy.types.Scene, "warpath")
    if not already_enabled:
        register()
    try:
        yield bpy
    finally:
        if not already_enabled:
            unregister()  # bpy 4.5 hangs at exit while a render engine is registered


def open_blend(bpy: Any, path: Path, run_scripts: bool = False) -> Any:
    """Open a file, and return its active scene."""
    if not path.is_file():
        raise CommandError(f"cannot open {path}: no such file")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=False, use_scripts=run_scripts)
    except RuntimeError as error:
        raise CommandError(f"cannot open {path}: {operator_message(error)}") from error
    if not run_scripts:
        for scene in bpy.data.scenes:
            disable_freestyle_scripts(scene)
        if bpy.app.autoexec_fail:
            warn(f"{path} has scripts or Python drivers, which are not run: {bpy.app.autoexec_fail_message}")
    return bpy.context.scene


def disable_freestyle_scripts(scene: Any) -> None:
    """Blender runs Freestyle's style modules even when it was told to run no scripts."""
    for layer in scene.view_layers:
        if scene.render.use_freestyle and layer.use_freestyle and layer.freestyle_settings.mode == "SCRIPT":
            layer.use_freestyle = False
            warn(f"view layer {layer.name!r} draws Freestyle lines with a script, which is not run")
