"""How an image's colour space relates to the scene's linear one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Color

from ....scene.arrays import Floats
from ..util.bundled import bundled_module
from ..util.text import read_text


@dataclass(frozen=True)
class Encoding:
    """How an image's values become scene linear. With no field set, the values are scene linear already, or data."""

    srgb: bool = False  # scene linear under the sRGB curve
    to_linear: Callable[[Floats], None] | None = None  # converts contiguous (n, 3) colours in place


def find_encoding(colorspace: Any) -> Encoding | None:
    """None if the colour space needs OpenColorIO, and that is missing or does not know it."""
    if colorspace.is_data:
        return Encoding()
    if colorspace.name in ("sRGB", "Linear Rec.709") and _config_path() == _own_config() and _scene_is_rec709():
        return Encoding(srgb=colorspace.name == "sRGB")
    # From Blender 5.0, each file chooses its own working space.
    working_space = bpy.data.colorspace.working_space if hasattr(bpy.data, "colorspace") else "scene_linear"
    processor = _processor(colorspace.name, working_space)
    if processor is None:
        return None

    probe = np.array([[0.02] * 3, [0.5] * 3, [0.9, 0.1, 0.3], [0.1, 0.8, 0.2], [0.2, 0.3, 1.0]], np.float32)
    converted = probe.copy()
    processor.applyRGB(converted)
    if np.allclose(converted, probe, atol=1e-4):
        return Encoding()
    if np.allclose(converted, srgb_to_linear(probe), atol=1e-4):
        return Encoding(srgb=True)
    return Encoding(to_linear=processor.applyRGB)


def srgb_to_linear(values: Floats) -> Floats:
    return np.where(values < 0.04045, values / 12.92, ((np.maximum(values, 0) + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(values: Floats) -> Floats:
    return np.where(values < 0.0031308, values * 12.92, 1.055 * np.maximum(values, 0) ** (1 / 2.4) - 0.055)


def luminance(color: tuple[float, float, float]) -> float:
    return float(Color(color).from_scene_linear_to_xyz_d65()[1])


def luminance_weights() -> tuple[float, ...]:
    weights = [luminance(primary) for primary in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
    return tuple(weight / sum(weights) for weight in weights)


def from_rec709() -> Floats | None:
    """The (3, 4) transform from linear Rec. 709 to the scene's colours, or None if they are the same."""
    if _scene_is_rec709():
        return None
    primaries = [Color(primary).from_rec709_linear_to_scene_linear()[:] for primary in np.eye(3)]
    return np.array([*primaries, (0, 0, 0)], np.float32).T


def _scene_is_rec709() -> bool:
    converted = Color((1.0, 0.5, 0.0)).from_rec709_linear_to_scene_linear()
    return bool(np.allclose(converted[:], (1.0, 0.5, 0.0), atol=1e-3))


def _own_config() -> str:
    return os.path.normpath(Path(bpy.utils.system_resource("DATAFILES"), "colormanagement", "config.ocio"))


def _config_path() -> str:
    """The configuration in use, which a project or the environment can choose. It may be an ocio:// name."""
    if hasattr(bpy.data, "colorspace") and hasattr(bpy.data.colorspace, "ocio_config_path"):  # from Blender 5.3
        path: str | None = read_text(bpy.data.colorspace, "ocio_config_path")
    else:
        path = (os.environ.get("BLENDER_OCIO") if bpy.app.version >= (5, 0) else None) or os.environ.get("OCIO")
    return path if path and os.path.normpath(path) != _own_config() else _own_config()


def _processor(name: str, working_space: str) -> Any | None:
    ocio = bundled_module("PyOpenColorIO")
    if ocio is None:
        return None
    try:
        config = ocio.Config.CreateFromFile(os.fsencode(_config_path()))
        return config.getProcessor(name, working_space).getDefaultCPUProcessor()
    except (ocio.Exception, ocio.ExceptionMissingFile):
        return None
