"""One engine's work on one file, and the settings under which engines are compared."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arguments import MIN_SIDE
from ..blender import open_blend, operator_message
from ..errors import CommandError
from ..image_file import open_image
from .bootstrap import ROOT
from .engines import select_engine

Size = int | tuple[int, int]  # the longer side, or the width and the height


@dataclass(frozen=True)
class Job:
    """What to render, and with which engine."""

    file: Path
    engine: str
    size: Size
    addon: Path = ROOT
    run_scripts: bool = False

    def open(self, bpy: Any) -> Any:
        """Returns the scene."""
        scene = open_blend(bpy, self.file, self.run_scripts)
        select_engine(bpy, self.engine)
        return scene


def configure(scene: Any, size: Size, samples: int, seed: int) -> None:
    """For one plain picture in full floats, with no adaptive sampling and no denoising."""
    render, cycles = scene.render, scene.cycles
    if isinstance(size, int):
        scale = size / max(render.resolution_x, render.resolution_y)
        size = max(MIN_SIDE, round(render.resolution_x * scale)), max(MIN_SIDE, round(render.resolution_y * scale))
    render.resolution_x, render.resolution_y = size
    render.resolution_percentage = 100
    render.use_compositing = render.use_sequencer = render.use_stamp = render.use_freestyle = False
    render.use_persistent_data = render.use_multiview = False
    render.threads_mode = "AUTO"
    settings = render.image_settings
    if hasattr(settings, "media_type"):  # since Blender 5.0
        settings.media_type = "IMAGE"
    settings.file_format, settings.color_depth, settings.color_mode = "OPEN_EXR", "32", "RGBA"
    settings.exr_codec, settings.use_preview = "NONE", False
    cycles.samples, cycles.seed, cycles.time_limit, cycles.use_layer_samples = samples, seed, 0, "IGNORE"
    cycles.use_adaptive_sampling = cycles.use_denoising = cycles.use_guiding = False


def render(bpy: Any, animation: bool = False) -> None:
    try:
        bpy.ops.render.render(animation=animation)
    except RuntimeError as error:
        raise CommandError(operator_message(error)) from error


def read_picture(path: str) -> np.ndarray:
    """Bottom row first."""
    with open_image(Path(path)) as file:
        if not file or (pixels := file.read_image("float")) is None:
            raise CommandError("the picture cannot be read back")
    return np.ascontiguousarray(pixels[::-1])
