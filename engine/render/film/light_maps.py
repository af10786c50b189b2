"""Denoises the light of a bake apart from the surface's colour, which so keeps all its detail."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Bools, Floats
from ...scene.passes import Pass, PassKind
from ...scene.settings import Denoising
from ..monitor import Monitor
from .denoise import Denoiser, feature_passes
from .picture import COMBINED, Picture

PADDING = 16  # texels around the islands
_ALBEDO = PassKind.DENOISING_ALBEDO


def light_map_guides(denoising: Denoising) -> list[PassKind]:
    """Those that have to be sampled. Light has no albedo."""
    return [kind for kind in feature_passes(denoising).values() if kind is not _ALBEDO]


def denoised_light(
    denoiser: Denoiser, denoising: Denoising, picture: Picture, covered: Bools, monitor: Monitor, light: Floats
) -> Floats:
    """The islands are padded first, or the black around them would darken their borders."""
    sources = _padding_sources(covered)
    images = {COMBINED: light} | {kind.name: picture[kind.name] for kind in light_map_guides(denoising)}
    padded = {name: image.reshape(-1, 3).take(sources, 0) for name, image in images.items()}
    padded[_ALBEDO.name] = np.ones(light.shape, np.float32)
    passes = (*picture.film.passes, Pass(_ALBEDO, _ALBEDO.name))
    film = replace(picture.film, denoising=denoising, passes=passes, shadow_catcher=False)
    return denoiser.denoised(Picture(film, {}).with_images(padded), monitor)[COMBINED] * covered[..., None]


def _padding_sources(covered: Bools) -> NDArray[np.int32]:
    """The number of the texel that each is to show."""
    sources: NDArray[np.int32] = np.arange(covered.size, dtype=np.int32).reshape(covered.shape)
    for _ in range(2):
        columns = _mirrored_columns(covered)
        sources, covered = np.take_along_axis(sources, columns, 1).T, np.take_along_axis(covered, columns, 1).T
    return sources


def _mirrored_columns(covered: Bools) -> NDArray[np.int32]:
    """Along each row, in the nearest border. Repeating the border would make streaks of its noise, which would stay."""
    width = covered.shape[1]
    own, far = np.arange(width, dtype=np.int32), width + PADDING
    before = np.maximum.accumulate(np.where(covered, own, -far), 1)
    after = np.minimum.accumulate(np.where(covered, own, 2 * far)[:, ::-1], 1)[:, ::-1]
    border = np.where(own - before <= after - own, before, after)
    border = np.where(np.abs(border - own) <= PADDING, border, own)
    mirrored = (2 * border - own).clip(0, width - 1)
    return np.where(np.take_along_axis(covered, mirrored, 1), mirrored, border)
