"""Where pictures go, and in which format."""

import re
from pathlib import Path
from typing import Any

from .errors import CommandError

FORMATS = {
    ".avif": "AVIF",
    ".bmp": "BMP",
    ".cin": "CINEON",
    ".dpx": "DPX",
    ".exr": "OPEN_EXR",
    ".hdr": "HDR",
    ".j2c": "JPEG2000",
    ".jp2": "JPEG2000",
    ".jpeg": "JPEG",
    ".jpg": "JPEG",
    ".png": "PNG",
    ".rgb": "IRIS",
    ".tga": "TARGA",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
}
VARIANTS = {"OPEN_EXR_MULTILAYER": "OPEN_EXR", "TARGA_RAW": "TARGA"}  # which have the same suffix
# Of videos, each with the codec for a file that is not set up for it.
CONTAINERS = {
    ".avi": ("AVI", "H264"),
    ".dv": ("DV", "DV"),
    ".dvd": ("MPEG2", "MPEG2"),
    ".flv": ("FLASH", "FLASH"),
    ".mkv": ("MKV", "H264"),
    ".mov": ("QUICKTIME", "H264"),
    ".mp4": ("MPEG4", "H264"),
    ".mpg": ("MPEG1", "MPEG1"),
    ".ogv": ("OGG", "THEORA"),
    ".webm": ("WEBM", "WEBM"),
}
DEFAULT_PADDING = "####"


def numbered(pattern: Path) -> Path:
    """A pattern that gives each frame a file of its own."""
    return pattern if "#" in pattern.stem else pattern.with_stem(pattern.stem + DEFAULT_PADDING)


def frame_path(pattern: Path, frame: int) -> Path:
    """Replace the last run of '#' in the file's name by the frame number, padded with zeros to its length."""
    return pattern.with_stem(re.sub(r"#+(?=[^#]*$)", lambda run: f"{frame:0{len(run[0]) + (frame < 0)}}", pattern.stem))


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
    if VARIANTS.get(settings.file_format, settings.file_format) != wanted:
        if hasattr(settings, "media_type"):  # since Blender 5.0
            settings.media_type = "IMAGE"
        try:
            settings.file_format = wanted
        except TypeError as error:
            raise CommandError(f"this Blender cannot write {suffix} files") from error
        if wanted not in {"BMP", "CINEON", "HDR", "JPEG"}:
            settings.color_mode = "RGBA" if scene.render.film_transparent else "RGB"
    if wanted == "JPEG2000":
        settings.jpeg2k_codec = "J2K" if suffix.lower() == ".j2c" else "JP2"


def is_video(path: Path) -> bool:
    return path.suffix.lower() in CONTAINERS


def set_video_format(scene: Any, suffix: str) -> None:
    """A file that is set up for this container keeps its codec, quality and sound."""
    settings, ffmpeg, (container, codec) = scene.render.image_settings, scene.render.ffmpeg, CONTAINERS[suffix.lower()]
    if settings.file_format != "FFMPEG" or ffmpeg.format != container:
        if hasattr(settings, "media_type"):
            settings.media_type = "VIDEO"
        settings.file_format, ffmpeg.format, ffmpeg.codec = "FFMPEG", container, codec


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
