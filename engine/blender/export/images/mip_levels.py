"""Makes the levels of a mipmap, with Cycles' filter. It is safe in any thread."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....scene.arrays import Floats
from .colorspace import linear_to_srgb, srgb_to_linear
from .texels import rounded_for, white_of

STRIP_TEXELS = 1 << 19  # with fewer, the threads of many images mostly wait for Python's lock


def mip_levels(texels: NDArray[Any], srgb: bool) -> Iterator[NDArray[Any]]:
    """From the texels themselves down to a single one."""
    yield texels
    while max(texels.shape[:2]) > 1:
        texels = _halved(texels, srgb)
        yield texels


def _halved(texels: NDArray[Any], srgb: bool) -> NDArray[Any]:
    """Interpolates linear values at the new texels' centres, which for an even side is the mean of two."""
    (rows, row_weights), (columns, column_weights) = map(_taps, texels.shape[:2])
    halved = np.empty((len(row_weights), len(column_weights), texels.shape[2]), texels.dtype)
    step = max(STRIP_TEXELS // texels.shape[1], 1)
    for first in range(0, len(halved), step):
        strip = slice(first, first + step)
        above, below = (_linear(texels[each[strip]], srgb) for each in rows)
        blended = above + (below - above) * row_weights[strip, None, None]
        left, right = (blended.take(each, 1) for each in columns)
        values = left + (right - left) * column_weights[:, None]
        values = _through(linear_to_srgb, values) if srgb else values
        halved[strip] = rounded_for(
            texels, values if texels.dtype.kind == "f" else values.clip(0, 1) * white_of(texels)
        )
    return halved


def _taps(side: int) -> tuple[tuple[NDArray[np.intp], NDArray[np.intp]], Floats]:
    """The two texels around each new one, and the weight of the second."""
    count = max(side // 2, 1)
    centres = (np.arange(count) + 0.5) * side / count - 0.5
    first = centres.astype(np.intp)
    return (first, np.minimum(first + 1, side - 1)), (centres - first).astype(np.float32)


def _linear(texels: NDArray[Any], srgb: bool) -> Floats:
    white = white_of(texels)
    if srgb and texels.dtype.kind == "u" and (texels[..., 3:] == white).all():
        return _decoded_values(white).take(texels)
    values: Floats = np.divide(texels, white, dtype=np.float32)
    return _through(srgb_to_linear, values) if srgb else values


@functools.cache
def _decoded_values(white: int) -> Floats:
    return srgb_to_linear(np.linspace(0, 1, white + 1, dtype=np.float32))


def _through(curve: Callable[[Floats], Floats], values: Floats) -> Floats:
    """The curve applies to the colour as it was before it was premultiplied."""
    alpha = values[..., 3:]
    if (alpha == 1).all():
        return curve(values)
    divisor: Floats = np.where(alpha > 0, alpha, np.float32(1))
    return np.concatenate([curve(np.divide(values[..., :3], divisor)) * divisor, alpha], axis=-1)
