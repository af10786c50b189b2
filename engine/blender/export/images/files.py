"""Reads image files through OpenImageIO, which decodes without holding Python's lock."""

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

    def decode(self) -> NDArray[Any] | None:
        """The file's own values, bottom row first, or None if it is damaged."""
        reader = _open(self.path)
        if reader is None:
            return None
        pixels = reader.read_image(0, 0, 0, self.shape[2], "float" if self.dtype == np.float32 else self.dtype.name)
        reader.geterror()
        reader.close()
        return pixels[::-1] if pixels is not None and pixels.shape == self.shape else None


def inspect_file(path: Path) -> ImageFile | None:
    """None if the file or OpenImageIO is missing, or the format is unknown."""
    reader = _open(path)
    if reader is None:
        return None
    spec = reader.spec()
    dtype = np.dtype(str(spec.format) if str(spec.format) in ("uint8", "uint16") else "float32")
    file = ImageFile(path, (spec.height, spec.width, min(spec.nchannels, 4)), dtype)
    reader.close()
    return file


def _open(path: Path) -> Any | None:
    oiio = bundled_module("OpenImageIO")
    if oiio is None:
        return None
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    reader = oiio.ImageInput.open(str(path), hints)
    oiio.geterror()  # an error that is not fetched is printed at exit
    return reader
