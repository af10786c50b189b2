"""Turns decoded pixels into the texels that Cycles would hold. It is safe in any thread."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ....scene.image import Image
from ..util.cycles_settings import SCENE_DEFAULTS, cycles_settings
from .colorspace import Encoding

STRIP_ROWS = 64  # that are worked on as floats at once
LARGEST_HALF = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class Conversion:
    """The steps from an image's decoded pixels to its texels."""

    encoding: Encoding
    multiply_alpha: bool  # the pixels have straight alpha, and the texels are to be premultiplied
    premultiplied: bool  # the texels are
    ignore_alpha: bool
    divisor: int = 1  # of the width and the height

    def allocate(self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Image:
        """An image for pixels of this shape and type, with its texels still to be filled."""
        height, width, channels = max(shape[0] // self.divisor, 1), max(shape[1] // self.divisor, 1), shape[2]
        stored = np.float16 if self.encoding.to_linear and dtype.kind == "u" else dtype
        texels = np.empty((height, width, 1 if channels == 1 else 4), stored)
        return Image(name, texels, self.encoding.srgb, self.is_premultiplied(channels))

    def is_premultiplied(self, channels: int) -> bool:
        return self.premultiplied and channels in (2, 4)

    def apply(self, pixels: NDArray[Any], texels: NDArray[Any]) -> None:
        """Fills `texels`, which `allocate` made, from (height, width, 1 to 4) pixels."""
        if self.divisor > 1:
            whole = np.empty((*pixels.shape[:2], texels.shape[2]), texels.dtype)
            replace(self, divisor=1).apply(pixels, whole)
            texels[...] = _block_means(whole, self.divisor)
            return
        if texels.dtype == np.float16:  # in which NumPy computes slowly
            for first in range(0, len(texels), STRIP_ROWS):
                rows = slice(first, first + STRIP_ROWS)
                floats = np.empty(texels[rows].shape, np.float32)
                self.apply(pixels[rows], floats)
                texels[rows] = floats.clip(-LARGEST_HALF, LARGEST_HALF, out=floats)
            return
        if pixels.dtype != texels.dtype:
            pixels = np.divide(pixels, white_of(pixels), dtype=np.float32)
        self._spread_channels(pixels, texels)
        if self.encoding.to_linear:
            self._linearise(texels)
        if texels.dtype == np.float32 and not np.isfinite(texels).all():
            texels[~np.isfinite(texels).all(axis=2)] = 0

    def _spread_channels(self, pixels: NDArray[Any], texels: NDArray[Any]) -> None:
        channels, white = pixels.shape[2], white_of(pixels)
        if channels == texels.shape[2]:
            texels[...] = pixels
        elif channels == 3 and texels.dtype == np.uint8 and pixels.shape[1] > 1:
            # A word at a time, which is twice as fast. Its last byte, the next pixel's red, becomes the alpha.
            words = sliding_window_view(pixels.reshape(len(pixels), -1), 4, axis=1)[:, ::3].view("<u4")
            np.bitwise_or(words, np.uint32(0xFF000000), out=texels.view("<u4")[:, :-1])
            texels[:, -1, :3], texels[:, -1, 3] = pixels[:, -1], white
        else:
            # Channel by channel, NumPy's inner loop runs along a row and not over three values.
            for channel in range(3):
                texels[..., channel] = pixels[..., channel if channels == 3 else 0]
            texels[..., 3] = pixels[..., 1] if channels == 2 else white
        if self.ignore_alpha and channels in (2, 4):
            texels[..., 3] = white
        elif self.multiply_alpha and channels in (2, 4) and (pixels[..., -1] != white).any():
            alpha = pixels[..., -1].astype(np.float32 if white == 1 else np.uint32)
            for channel in range(3):
                product = texels[..., channel] * alpha
                texels[..., channel] = product if white == 1 else product // white

    def _linearise(self, texels: NDArray[Any]) -> None:
        assert self.encoding.to_linear
        flat = texels.reshape(-1, texels.shape[2])
        if flat.shape[1] == 1:
            colors = flat.repeat(3, axis=1)
            self.encoding.to_linear(colors)
            flat[:, 0] = colors.mean(axis=1)
            return
        # The curve applies to the colour as it was before it was premultiplied.
        alpha = np.where(self.premultiplied & (flat[:, 3:] > 0), flat[:, 3:], np.float32(1))
        colors = flat[:, :3] / alpha
        self.encoding.to_linear(colors)
        flat[:, :3] = colors * alpha


def _block_means(texels: NDArray[Any], side: int) -> NDArray[Any]:
    """As in Cycles, sRGB values are averaged as they are, and what does not fill a block is dropped."""
    high, wide = min(side, texels.shape[0]), min(side, texels.shape[1])
    rows, columns = texels.shape[0] // high, texels.shape[1] // wide
    strips = texels[: rows * high, : columns * wide].reshape(rows, high, -1).mean(1, np.float32)
    means: NDArray[Any] = strips.reshape(rows, columns, wide, -1).mean(2)
    return rounded_for(texels, means)


def white_of(pixels: NDArray[Any]) -> int:
    return 1 if pixels.dtype.kind == "f" else int(np.iinfo(pixels.dtype).max)


def rounded_for(texels: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    return values if texels.dtype.kind == "f" else np.rint(values)


def without_grey_channels(pixels: NDArray[Any]) -> NDArray[Any]:
    """One channel in place of four, if they are opaque grey."""
    return pixels[..., :1] if _is_opaque_grey(pixels[::16, ::16]) and _is_opaque_grey(pixels) else pixels


def _is_opaque_grey(pixels: NDArray[Any]) -> bool:
    if pixels.shape[2] != 4:
        return False
    red, green, blue, alpha = pixels.transpose(2, 0, 1)
    return bool((red == green).all() and (red == blue).all() and (alpha == white_of(pixels)).all())


def own_size_limit(image: Any) -> int:
    """Or 0. The setting exists only while the add-on is enabled."""
    return int(image.original.warpath.size_limit) if hasattr(image, "warpath") else 0


@dataclass(frozen=True)
class TextureLimit:
    """The limits that the Simplify panel puts on the size of textures."""

    scale: float = 1.0
    longest_side: float = math.inf

    @staticmethod
    def of(depsgraph: Any) -> "TextureLimit":
        if not depsgraph.scene_eval.render.use_simplify:
            return TextureLimit()
        cycles = cycles_settings(depsgraph.scene_eval, SCENE_DEFAULTS)
        suffix = "_render" if depsgraph.mode == "RENDER" else ""
        limit = cycles[f"texture_limit{suffix}"]
        return TextureLimit(cycles[f"texture_resolution{suffix}"], math.inf if limit == "OFF" else int(limit))

    def for_image(self, image: Any) -> "TextureLimit":
        return replace(self, longest_side=min(self.longest_side, own_size_limit(image) or math.inf))

    def divisor(self, height: int, width: int) -> int:
        """The least power of two that makes an image small enough."""
        return 1 << math.ceil(math.log2(max(1 / self.scale, max(height, width) / self.longest_side, 1)))
