"""Where pictures go, and in which format."""

import re
from pathlib import Path
from typing import Any

FORMATS = {
    ".bmp": "BMP",
    ".exr": "OPEN_EXR",
    ".hdr": "HDR",
    ".jpeg": "JPEG",
    ".jpg": "JPEG",
    ".png": "PNG",
    ".tga": "TARGA",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
}
DEFAULT_PADDING = "####"


def numbered(pattern: Path) -> Path:
    """A pattern that gives each frame a file of its own."""
    return pattern if "#" in pattern.stem else pattern.with_stem(pattern.stem + DEFAULT_PADDING)


def frame_path(pattern: Path, frame: int) -> Path:
    """Replace the last run of '#' in the file's name by the frame number, padded with zeros to its length."""
    return pattern.with_stem(re.sub(r"#+(?=[^#]*$)", lambda run: f"{frame:0{len(run[0])}}", pattern.stem))


def checkpoint_path(picture: Path) -> Path:
    return picture.with_name(f"{picture.name}.checkpoint")


def view_paths(scene: Any, path: Path) -> list[Path]:
    """The files of one frame. With several views, each that is saved on its own gets the view's suffix."""
    from ..engine.blender.framing import rendered_views

    views = rendered_views(scene)
    if scene.render.image_settings.views_format != "INDIVIDUAL" or len(views) < 2:
        return [path]
    return [path.with_stem(path.stem + view.file_suffix) for view in views]


def set_format(scene: Any, suffix: str) -> None:
    """A file that is set up for this format keeps its depth, channels and compression."""
    settings, wanted = scene.render.image_settings, FORMATS[suffix.lower()]
    if settings.file_format == wanted or (wanted, settings.file_format) == ("OPEN_EXR", "OPEN_EXR_MULTILAYER"):
        return
    if hasattr(settings, "media_type"):  # since Blender 5.0
        settings.media_type = "IMAGE"
    settings.file_format = wanted
    if wanted not in {"BMP", "HDR", "JPEG"}:
        settings.color_mode = "RGBA" if scene.render.film_transparent else "RGB"


def set_multilayer_format(scene: Any) -> None:
    """Full floats, and lossless."""
    settings = scene.render.image_settings
    if hasattr(settings, "media_type"):
        settings.media_type = "MULTI_LAYER_IMAGE"
    settings.file_format, settings.color_depth, settings.exr_codec = "OPEN_EXR_MULTILAYER", "32", "ZIP"
    settings.views_format = "MULTIVIEW"


def set_part_format(scene: Any) -> None:
    """The compositor waits for the merge. Run on a part, it could overwrite the files of its File Output nodes."""
    set_multilayer_format(scene)
    scene.render.use_compositing = scene.render.use_sequencer = False
