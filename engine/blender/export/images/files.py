"""Reads image files through OpenImageIO, which decodes without holding Python's lock."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..util.bundled import bundled_module
from .multilayer import LayerPass, find_pass

STORAGE = {"uint8": "uint8", "uint16": "uint16", "float16": "half", "float32": "float"}  # OpenImageIO's names


@dataclass(frozen=True)
class ImageFile:
    """An image file whose header has been read."""

    path: Path
    shape: tuple[int, int, int]  # height, width, and 1 to 4 channels
    dtype: np.dtype[Any]
    layer_pass: LayerPass | None = None  # which is read in place of the first channels

    def decode(self) -> NDArray[Any]:
        """The file's own values, bottom row first. Raises OSError if it is damaged."""
        reader = open_file(self.path)
        chosen = self.layer_pass or LayerPass(0, tuple(range(self.shape[2])), is_color=True)
        first = min(chosen.channels)
        pixels = reader.read_image(chosen.part, 0, first, max(chosen.channels) + 1, STORAGE[self.dtype.name])
        if self.layer_pass and pixels is not None:
            pixels = pixels[..., np.subtract(chosen.channels, first)]
        reason = last_error(reader)
        reader.close()
        if pixels is None or pixels.shape != self.shape:
            raise OSError(reason or "its pixels do not fit its header")
        return np.asarray(pixels[::-1])


def inspect_file(path: Path) -> ImageFile:
    """Raises OSError if the file or OpenImageIO is missing, or the format is unknown."""
    reader = open_file(path)
    spec = reader.spec()
    file = ImageFile(path, (spec.height, spec.width, min(spec.nchannels, 4)), dtype_of(spec))
    reader.close()
    return file


def inspect_pass(path: Path, layer: int, number: int) -> ImageFile | None:
    """One pass of one layer, as Blender numbers them. None unless it is a multilayer EXR."""
    reader = open_file(path)
    specs: list[Any] = []
    while reader.format_name() == "openexr" and reader.seek_subimage(len(specs), 0):
        specs.append(reader.spec(len(specs), 0))
    last_error(reader)
    reader.close()
    parts = [(spec.get_string_attribute("name"), spec.channelnames) for spec in specs]
    if not parts or (found := find_pass(parts, layer, number)) is None:
        return None
    spec = specs[found.part]
    return ImageFile(path, (spec.height, spec.width, len(found.channels)), np.dtype(np.float32), found)


def dtype_of(spec: Any) -> np.dtype[Any]:
    return np.dtype(next((name for name, storage in STORAGE.items() if storage == str(spec.format)), "float32"))


def open_file(path: Path) -> Any:
    oiio = bundled_module("OpenImageIO")
    if oiio is None:
        raise OSError("Blender cannot read it, and has no Python module for OpenImageIO")
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    reader = oiio.ImageInput.open(os.fsencode(path), hints)
    reason = last_error(oiio)  # an error that is not fetched is printed at exit
    if reader is None:
        raise OSError(reason)
    return reader


def last_error(owner: Any) -> str:
    try:
        message = owner.geterror()
    except UnicodeDecodeError as error:  # it quotes the path, which can be any bytes
        message = error.object.decode(errors="backslashreplace")
    return " ".join(message.split()).rstrip(".")
