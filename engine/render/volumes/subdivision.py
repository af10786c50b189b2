"""Splits the cells of varying volumes where their bounds are far above what most of the cell holds."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...shading.bounds.interval import Array
from ..monitor import Monitor
from .domains import Domains, Indices

MAX_DEPTH = 64
MAX_SLACK = 4  # the optical depth by which a cell's bound may exceed what is in it
MAX_HIDDEN_SHARE = 1 / 256  # of a volume's matter or light, that a cell's bound may leave room for
OPAQUE_DEPTH = 16
MIN_E_FOLDS, MAX_E_FOLDS = 3, 24  # across a cell on a steep slope
TETRAHEDRON = np.array([[3, 2, 1], [8, 7, 3], [1, 8, 7], [7, 3, 9]]) / 10 + 0.013


@dataclass(frozen=True, eq=False)
class Cells:
    """The nodes of the volumes' k-d trees. The top-level cells come first, and two children are neighbours."""

    volumes: Indices
    tops: Indices  # the top-level cell around each
    low: Array  # (cells, 3)
    high: Array
    lowest: Array  # (cells, 2): the bounds of the extinction and of the emission
    highest: Array
    chords: Array  # the mean length of a ray's way through it, in the world
    slopes: Array  # e-folds of the extinction per unit length, where it is steep and smooth; else 0
    children: Indices  # the lower one, or 0 for a leaf
    axes: Indices


def to_even(coordinates: Array, side: int) -> Array:
    """Coordinates that grow with the logarithm beyond the top-level grid, so that cells may widen with distance."""
    inside = coordinates.clip(0, side)
    return np.asarray(inside + np.arcsinh(coordinates - inside))


def from_even(coordinates: Array, side: int) -> Array:
    inside = coordinates.clip(0, side)
    return np.asarray(inside + np.sinh(coordinates - inside))


def points_in(low: Array, high: Array, shares: NDArray[np.float64], side: int) -> Array:
    low, high = to_even(low, side), to_even(high, side)
    return from_even(low + (high - low) * shares, side)


def subdivide(domains: Domains, budget: int, monitor: Monitor) -> Cells:
    """Adds at most `budget` cells, a level at a time."""
    volumes, low, high = domains.top_cells()
    tops, total = np.arange(len(volumes)), len(volumes)
    limit, levels = total + budget, []
    settled = np.zeros((domains.count, 2))  # the matter and the light in the leaves so far
    varies = np.zeros(3, bool)
    for depth in itertools.count():
        monitor.raise_if_cancelled()
        lowest, highest = domains.bounds(volumes, low, high)
        at_points = _at_points(domains, volumes, low, high, lowest, highest)
        typical, e_folds = at_points.mean(0), _e_folds(lowest[:, 0], highest[:, 0], at_points[..., 0])
        lengths = ((high - low) * domains.world_cell[volumes]).clip(1e-30)
        chords, slopes = 2 / (1 / lengths).sum(1), e_folds / np.linalg.norm(lengths, axis=1)
        sides = to_even(high, domains.side) - to_even(low, domains.side)
        size = sides.prod(1, keepdims=True)
        # What no ray can get into must not make all else seem small.
        content = np.minimum(typical, np.column_stack([OPAQUE_DEPTH / chords, np.full(len(chords), 1e30)])) * size
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            slack = highest - typical
            hidden = slack * size / (settled + _per_volume(content, volumes, domains.count))[volumes]
            urgency = np.fmax(slack[:, 0] * chords / MAX_SLACK, np.fmax.reduce(hidden, 1) / MAX_HIDDEN_SHARE)
            urgency = np.where(e_folds > 0, np.minimum(urgency, e_folds / MAX_E_FOLDS), urgency)
            wanted = np.flatnonzero((urgency > 1) & (lowest[:, 0] * chords < OPAQUE_DEPTH))
        if depth == 0 and len(wanted):
            varies = _varying_axes(domains, volumes, low, high, lowest, highest)
        room = (limit - total) // 2 if depth < MAX_DEPTH and varies.any() else 0
        split = np.sort(wanted[np.argsort(-urgency[wanted], kind="stable")[:room]])
        children, axes = np.zeros(len(volumes), np.int64), (sides * varies).argmax(1)
        children[split] = total + 2 * np.arange(len(split))
        levels.append((volumes, tops, low, high, lowest, highest, chords, slopes, children, axes))
        if not len(split):
            break
        settled += _per_volume(content * (children == 0)[:, None], volumes, domains.count)
        total += 2 * len(split)
        middles = points_in(low[split], high[split], np.array(0.5), domains.side).astype(np.float32)
        along = np.eye(3, dtype=bool)[axes[split]]
        low, high = low[split].repeat(2, 0), high[split].repeat(2, 0)
        high[::2][along] = low[1::2][along] = middles[along]
        volumes, tops = volumes[split].repeat(2), tops[split].repeat(2)
    return Cells(*map(np.concatenate, zip(*levels, strict=True)))


def _at_points(domains: Domains, volumes: Indices, low: Array, high: Array, lowest: Array, highest: Array) -> Array:
    """(points, cells, 2): the upper bounds at a few points, which is what splitting can bring a cell's down to."""
    found, rows = np.tile(highest, (len(TETRAHEDRON), 1, 1)), np.flatnonzero((lowest < highest).any(1))
    points = points_in(low[rows], high[rows], TETRAHEDRON[:, None], domains.side).reshape(-1, 3)
    bounds = domains.bounds(np.tile(volumes[rows], len(TETRAHEDRON)), points, points)[1]
    found[:, rows] = bounds.reshape(len(TETRAHEDRON), -1, 2)
    return found


def _e_folds(lowest: Array, highest: Array, at_points: Array) -> Array:
    """Of cells on an exponential slope, as in an atmosphere, where every point lies well between the bounds."""
    with np.errstate(all="ignore"):
        e_folds = np.log(highest / lowest)
        shares = np.log(at_points / lowest) / e_folds
        return np.where((e_folds > MIN_E_FOLDS) & (np.abs(shares - 0.5) < 0.45).all(0), e_folds, 0)


def _varying_axes(
    domains: Domains, volumes: Indices, low: Array, high: Array, lowest: Array, highest: Array
) -> NDArray[np.bool_]:
    """An axis matters if stretching the cells along it changes a bound. A layer then gets cells that are layers."""
    stretched = (
        domains.bounds(volumes, np.where(along, low.min(0), low), np.where(along, high.max(0), high))
        for along in np.eye(3, dtype=bool)
    )
    return np.array([not np.array_equal(each, (lowest, highest)) for each in stretched])


def _per_volume(values: Array, volumes: Indices, count: int) -> Array:
    return np.column_stack([np.bincount(volumes, column, count) for column in values.T])
