"""Images: whole, as the texture units will hold them, or tiled, to be read a part at a time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

TILE_SIDE = 64  # texels. A mipmap ends with the first level that fits in one tile


@dataclass(frozen=True, eq=False)
class Image:
    """The pixels of an image.

    `pixels` is (height, width, 1 or 4), bottom row first, of uint8, uint16, float16 or float32.

    Integers stand for 0 to 1, and one channel for opaque grey. Values are scene linear or data, unless `srgb` says that
    the sRGB curve is to be removed after filtering. `premultiplied` says that the colour was multiplied by alpha, which
    a graph that uses the alpha must undo.
    """

    name: str
    pixels: NDArray[Any]
    srgb: bool = False
    premultiplied: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.pixels.dtype


class Mipmap(ABC):
    """Texels that stay in a file until they are asked for. Each level has half the sides of the last, rounded down."""

    shape: tuple[int, ...]  # of level 0: height, width, and 1 or 4 channels
    dtype: np.dtype[Any]

    @abstractmethod
    def read(self, regions: list[tuple[int, slice, slice]]) -> list[NDArray[Any]]:
        """Each region is a level, its rows from the top, and its columns. It is safe in any thread."""

    @abstractmethod
    def digest(self) -> str:
        """Of all that decides the texels. It is the same on every machine."""


@dataclass(frozen=True, eq=False)
class TiledImage:
    """An image of the texture cache. Its texels mean what an Image's do."""

    name: str
    mipmap: Mipmap
    srgb: bool = False
    premultiplied: bool = False
    blur: float = 1.0  # widens each ray's footprint, so that it takes a coarser level

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mipmap.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.mipmap.dtype

    @property
    def pixels(self) -> NDArray[Any]:
        """Reads the whole of level 0."""
        return self.mipmap.read([(0, slice(0, self.shape[0]), slice(0, self.shape[1]))])[0][::-1]


AnyImage = Image | TiledImage


def level_sizes(height: int, width: int) -> list[tuple[int, int]]:
    """Of the levels that rays can ask for."""
    sizes = [(height, width)]
    while max(sizes[-1]) > TILE_SIDE:
        sizes.append((max(height >> len(sizes), 1), max(width >> len(sizes), 1)))
    return sizes


def row_bytes(image: AnyImage) -> int:
    return image.shape[1] * image.shape[2] * image.dtype.itemsize


class Extension(IntEnum):
    """What a texture shows beyond its edges."""

    REPEAT = 0
    EXTEND = 1
    CLIP = 2
    MIRROR = 3


@dataclass(frozen=True)
class Texture:
    """An image with the way it is sampled: bilinearly, or at the nearest texel."""

    image: AnyImage
    extension: Extension = Extension.REPEAT
    bilinear: bool = True
    paged: bool = False  # its texels come to the device as rays ask for them
