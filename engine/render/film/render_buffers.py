"""A film's sums on the host. Those of different samples or pixels add up to the sums of one render of them all."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ...scene.arrays import Floats
from ...scene.passes import CRYPTOMATTES, PassKind
from ...scene.settings import Film, Region
from .passes import (
    DIVISORS,
    caught_light,
    needs_backdrop,
    pass_sources,
    resolved,
    stored_floats,
    stored_layers,
    with_shadow,
)
from .picture import COMBINED, Picture, given

_READ_TWICE = frozenset({*DIVISORS.values(), PassKind.ENVIRONMENT})


@dataclass(frozen=True, eq=False)
class RenderBuffers:
    """A film's sums of samples, on the host.

    Every array is (layers, height, width, floats) over the film's region, bottom row first.

    Depth and the indices come from sample 0 alone, and are zero in the sums of all others.
    """

    film: Film
    counts: Floats  # of samples. It is one pixel wide if each row is even
    combined: Floats  # radiance and transparency, in two layers while adaptive sampling goes on
    passes: dict[PassKind, Floats]

    @staticmethod
    def zeros(film: Film) -> "RenderBuffers":
        def zeros(layers: int, floats: int) -> Floats:
            return np.zeros((layers, film.region.height, film.region.width, floats), np.float32)

        passes = {kind: zeros(layers, stored_floats(kind)) for kind, layers in stored_layers(film).items()}
        return RenderBuffers(film, zeros(1, 1), zeros(1, 4), passes)

    def arrays(self) -> dict[str, Floats]:
        """By the names under which they are stored."""
        passes = {kind.name: array for kind, array in self.passes.items()}
        return {"COUNTS": self.counts, "COMBINED": self.combined, **passes}

    def within(self, region: Region) -> "RenderBuffers":
        """A view of some of the pixels."""
        x, y = region.x - self.film.region.x, region.y - self.film.region.y
        window = np.s_[:, y : y + region.height, x : x + region.width]
        passes = {kind: array[window] for kind, array in self.passes.items()}
        return RenderBuffers(replace(self.film, border=region), self.counts[window], self.combined[window], passes)

    def add(self, other: "RenderBuffers") -> None:
        """`other` lies within this region."""
        ours = self.within(other.film.region)
        ours.counts[:] += other.counts
        for half in other.combined:
            ours.combined[0] += half
        for kind, array in ours.passes.items():
            if kind in CRYPTOMATTES:
                _add_mattes(array, other.passes[kind])
            else:
                array += other.passes[kind]

    def resolve(self, planned_samples: int) -> Picture:
        """This uses the sums up."""
        film, counts = self.film, np.maximum(self.counts[0], 1)
        combined = self._averaged(reduce(np.add, self.combined), counts)
        caught = None
        if film.shadow_catcher:
            combined, caught = self._with_catchers(combined, counts)
        if not self.counts.all():
            combined *= self.counts[0] > 0
        passes = pass_sources(film, self._fetch, lambda: counts, planned_samples, caught)
        return Picture(film, {**passes, COMBINED: given(combined)})

    def _fetch(self, kind: PassKind) -> Floats:
        return self.passes[kind].copy() if kind in _READ_TWICE else self.passes[kind]

    def _averaged(self, sums: Floats, counts: Floats) -> Floats:
        """Turn sums of radiance and transparency into RGBA, in place."""
        alpha = (1 - sums[..., 3:] / counts).clip(0, 1)
        sums *= np.float32(self.film.exposure) / counts
        sums[..., 3:] = alpha
        return sums

    def _with_catchers(self, combined: Floats, counts: Floats) -> tuple[Floats, Floats]:
        """Combined and the Shadow Catcher pass. The shadows are in the pass if there is one, and else in Combined."""
        matte, bare = self._averaged(self.passes[PassKind.SHADOW_CATCHER], counts)
        caught = caught_light(combined, matte, bare)
        if self.film.has_pass(PassKind.SHADOW_CATCHER):
            return matte, caught
        film = self.film
        backdrop = (
            resolved(PassKind.ENVIRONMENT, self._fetch, counts, film.exposure)[0] if needs_backdrop(film) else None
        )
        return with_shadow(matte, caught, backdrop), caught


def _add_mattes(layers: Floats, others: Floats) -> None:
    """By the kernels' rule: an id takes the first pair that is free or its own, and the last pair takes the rest."""
    pairs = _pairs(layers)
    for new_ids, new_coverage in _pairs(others):
        waiting = new_ids != 0
        for number, (ids, coverage) in enumerate(pairs, 1):
            if not waiting.any():
                break
            np.copyto(ids, new_ids, where=waiting & (ids == 0))
            placed = waiting if number == len(pairs) else waiting & (ids == new_ids)
            np.add(coverage, new_coverage, out=coverage, where=placed)
            waiting &= ~placed


def _pairs(layers: Floats) -> list[tuple[Floats, Floats]]:
    return [(layer[..., first], layer[..., first + 1]) for layer in layers for first in (0, 2)]
