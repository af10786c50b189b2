"""Reads image files through OpenImageIO, which decodes without holding Python's lock."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..util.bundled import bundled_module


@dataclass(frozen=True)
class ImageFile:
    """An image file whose header has been read."""

    path: Path
    shape: tuple[int, int, int]  # height, width, and 1 to 4 channels
    dtype: np.dtype[Any]

    def decode(self) -> NDArray[Any]:
        """The file's own values, bottom row first. Raises OSError if it is damaged."""
        reader = _open(self.path)
        pixels = reader.read_image(0, 0, 0, self.shape[2], "float" if self.dtype == np.float32 else self.dtype.name)
        reason = _last_error(reader)
        reader.close()
        if pixels is None or pixels.shape != self.shape:
            raise OSError(reason or "its pixels do not fit its header")
        return np.asarray(pixels[::-1])


def inspect_file(path: Path) -> ImageFile:
    """Raises OSError if the file or OpenImageIO is missing, or the format is unknown."""
    reader = _open(path)
    spec = reader.spec()
    dtype = np.dtype(str(spec.format) if str(spec.format) in ("uint8", "uint16") else "float32")
    file = ImageFile(path, (spec.height, spec.width, min(spec.nchannels, 4)), dtype)
    reader.close()
    return file


def _open(path: Path) -> Any:
    oiio = bundled_module("OpenImageIO")
    if oiio is None:
        raise OSError("Blender cannot read it, and has no Python module for OpenImageIO")
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    reader = oiio.ImageInput.open(os.fsencode(path), hints)
    reason = _last_error(oiio)  # an error that is not fetched is printed at exit
    if reader is None:
        raise OSError(reason)
    return reader


def _last_error(owner: Any) -> str:
    try:
        message = owner.geterror()
    except UnicodeDecodeError as error:  # it quotes the path, which can be any bytes
        message = error.object.decode(errors="backslashreplace")
    return " ".join(message.split()).rstrip(".")
