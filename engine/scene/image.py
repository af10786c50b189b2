"""Images, as the texture units will hold them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Image:
    """The pixels of an image.

    `pixels` is (height, width, 1 or 4), bottom row first, of uint8, uint16 or float32.

    Integers stand for 0 to 1, and one channel for opaque grey. Values are scene linear or data, unless `srgb` says that
    the sRGB curve is to be removed after filtering. `premultiplied` says that the colour was multiplied by alpha, which
    a graph that uses the alpha must undo.
    """

    name: str
    pixels: NDArray[Any]
    srgb: bool = False
    premultiplied: bool = False


class Extension(IntEnum):
    """What a texture shows beyond its edges."""

    REPEAT = 0
    EXTEND = 1
    CLIP = 2
    MIRROR = 3


@dataclass(frozen=True)
class Texture:
    """An image with the way it is sampled: bilinearly, or at the nearest texel."""

    image: Image
    extension: Extension = Extension.REPEAT
    bilinear: bool = True
