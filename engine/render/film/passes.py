"""The passes' sums on the device, and how each becomes a picture."""

import functools
import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.passes import CRYPTOMATTES, Pass, PassKind
from ...scene.settings import Film
from ..structs.film import CatcherLayer

NO_DEPTH = 1e10
# Light passes leave out the colour of the surface, so that a compositor can multiply it back in.
DIVISORS = {
    PassKind[f"{part}_{way}"]: PassKind[f"{part}_COLOR"]
    for part in ("DIFFUSE", "GLOSSY", "TRANSMISSION")
    for way in ("DIRECT", "INDIRECT")
}
_EXPOSED = frozenset(kind for kind in PassKind if kind <= PassKind.LIGHT_GROUP)
_DERIVED = (PassKind.SAMPLE_COUNT, PassKind.SHADOW_CATCHER)
_WEIGHTED = (PassKind.VECTOR, PassKind.VOLUME_MAJORANT)  # a second layer has the weight
_BLURRED = (PassKind.VOLUME_SCATTER, PassKind.VOLUME_TRANSMIT)  # Cycles shows them as they guide its sampling
BLUR_SIGMA, BLUR_RADIUS = 1.5, 5  # pixels
_FIRST_SAMPLE_ONLY = frozenset({PassKind.DEPTH, PassKind.POSITION, PassKind.OBJECT_INDEX, PassKind.MATERIAL_INDEX})


def stored_layers(film: Film) -> Counter[PassKind]:
    """How many layers of each kind the kernels write."""
    layers = Counter(each.kind for each in film.passes if each.kind not in _DERIVED)
    layers.update(kind for kind in _WEIGHTED if kind in layers)
    if film.shadow_catcher:
        layers[PassKind.SHADOW_CATCHER] = len(CatcherLayer)
        layers |= Counter([PassKind.ENVIRONMENT] * needs_backdrop(film))
    return layers | Counter({DIVISORS[kind] for kind in layers if kind in DIVISORS})


def needs_backdrop(film: Film) -> bool:
    """Whether Combined shows the caught shadows over the world."""
    return not (film.transparent or film.has_pass(PassKind.SHADOW_CATCHER))


def stored_floats(kind: PassKind) -> int:
    """Three channels take four floats, which one atomic operation adds."""
    return 1 if kind.channels == 1 else 4


class DevicePasses:
    """The buffers of a film's passes, on the device."""

    def __init__(self, device: Device, film: Film) -> None:
        self.device, self.film, self.layers = device, film, stored_layers(film)
        pixels = film.region.width * film.region.height
        self.buffers = {
            kind: device.zeros(np.float32, layers * pixels * stored_floats(kind), Category.FILM, _title(kind))
            for kind, layers in self.layers.items()
        }

    def addresses(self) -> list[int]:
        return [self.buffers[kind].address if kind in self.buffers else 0 for kind in PassKind]

    def sums(self, kind: PassKind) -> Floats:
        shape = (self.layers[kind], self.film.region.height, self.film.region.width, stored_floats(kind))
        return self.device.download(self.buffers[kind]).reshape(shape)


def pass_sources(
    film: Film,
    fetch: Callable[[PassKind], Floats],
    counts: Callable[[], Floats],
    planned_samples: int,
    caught: Floats | None = None,
) -> dict[str, Callable[[], Floats]]:
    """What works out each of the film's passes on the host. `caught` is the light on its shadow catchers."""

    @functools.cache
    def layers(kind: PassKind) -> Floats:
        if kind not in _DERIVED:
            return resolved(kind, fetch, counts(), film.exposure)
        image = counts() / max(planned_samples, 1) if kind is PassKind.SAMPLE_COUNT else caught
        shape = (1, film.region.height, film.region.width, kind.channels)
        return np.broadcast_to(np.float32(1) if image is None else image, shape)

    def layer(each: Pass) -> Floats:
        return np.asarray(layers(each.kind)[[other for other in film.passes if other.kind is each.kind].index(each)])

    return {each.name: functools.partial(layer, each) for each in film.passes}


def resolved(kind: PassKind, fetch: Callable[[PassKind], Floats], counts: Floats, exposure: float) -> Floats:
    """(layers, height, width, channels). `counts` is (height, width or 1, 1), and at least 1. `fetch` gives a copy."""
    sums = fetch(kind)[..., : kind.channels]
    if kind is PassKind.DEPTH:
        sums[sums == 0] = NO_DEPTH
    elif kind in CRYPTOMATTES:
        sums = _ranked(sums)
        sums[..., 1::2] /= counts
    elif kind is PassKind.VECTOR:
        sums, weights = sums[:1], sums[1:, ..., :1]
        sums /= weights.clip(1e-20)
    elif kind is PassKind.VOLUME_MAJORANT:
        depths, paths = sums[:1], sums[1:]
        sums = np.exp(-(depths / paths.clip(1)).clip(0)) * (paths > 0)
    elif kind in _BLURRED:
        sums = np.abs(_blurred(_blurred(sums / counts, axis=1), axis=2))
    elif kind in DIVISORS:
        sums = _without_color(sums, fetch(DIVISORS[kind])[..., :3])
    elif kind not in _FIRST_SAMPLE_ONLY and kind is not PassKind.RENDER_TIME:
        sums /= counts
    if kind in _EXPOSED:
        sums *= exposure
    return (1 - sums).clip(0, 1) if kind is PassKind.MIST else sums


def _title(kind: PassKind) -> str:
    return f"{kind.name.replace('_', ' ').lower()} pass"


def _blurred(layers: Floats, axis: int) -> Floats:
    """By a Gaussian, integrated over each pixel. Beyond the picture all is black."""
    edges = (np.arange(-BLUR_RADIUS, BLUR_RADIUS + 2) - 0.5) / (BLUR_SIGMA * math.sqrt(2))
    weights = np.diff([math.erf(edge) for edge in edges])
    padded = np.pad(layers, [(BLUR_RADIUS * (each == axis),) * 2 for each in range(layers.ndim)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(weights), axis)
    blurred: Floats = np.einsum("...i,i", windows, (weights / weights.sum()).astype(np.float32))
    return blurred


def _without_color(light: Floats, color: Floats) -> Floats:
    """A channel that the colour lacks takes the mean of the others, which keeps the quotient near grey."""
    known = color != 0
    quotient = np.divide(light, color, out=np.zeros_like(light), where=known)
    mean = quotient.sum(-1, keepdims=True) / np.maximum(known.sum(-1, keepdims=True, dtype=np.float32), 1)
    return np.where(known, quotient, mean)


def _ranked(layers: Floats) -> Floats:
    """Order each pixel's pairs of id and coverage, two to a layer, by falling coverage."""
    count, height, width, _ = layers.shape
    pairs = np.moveaxis(layers, 0, 2).reshape(height, width, 2 * count, 2)
    pairs = np.take_along_axis(pairs, np.argsort(-pairs[..., 1:], axis=2, kind="stable"), axis=2)
    return np.moveaxis(pairs.reshape(height, width, count, 4), 2, 0)


def caught_light(combined: Floats, matte: Floats, bare: Floats) -> Floats:
    """The factor for the footage. The arguments are RGBA: of all paths, of those that met no catcher, and of the
    catchers alone."""
    alone = bare[..., :3]
    ratio = np.divide(combined[..., :3] - matte[..., :3], alone, out=np.ones_like(alone), where=alone != 0)
    factor: Floats = 1 + combined[..., 3:] * (ratio - 1)
    return factor


def with_shadow(matte: Floats, caught: Floats, backdrop: Floats | None) -> Floats:
    """The objects, with their shadows as black that is partly opaque; over the world, unless the film is clear."""
    clear = (1 - matte[..., 3:]) * caught.mean(-1, keepdims=True).clip(0, 1)
    if backdrop is None:
        return np.concatenate([matte[..., :3], 1 - clear], -1)
    return np.concatenate([matte[..., :3] + backdrop * clear, np.ones_like(clear)], -1)
