"""Intervals, many at once (Moore 1966, "Interval Analysis")."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Interval:
    """The bounds of a number or a vector in each of some boxes.

    The arrays are (channels, boxes). Either size is 1 where all are alike. A truth value is 0 or 1.
    """

    low: Array
    high: Array

    def __add__(self, other: "Interval") -> "Interval":
        return between(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Interval") -> "Interval":
        return between(self.low - other.high, self.high - other.low)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        return Interval(np.maximum(np.maximum(self.low, -self.high), 0), np.maximum(-self.low, self.high))

    def __mul__(self, other: "Interval") -> "Interval":
        """Zero times an unbounded number is zero."""
        if other is self:
            return abs(self).rising(np.square)
        products = [a * b for a in self.ends for b in other.ends]
        return spanning(*(np.where(np.isnan(each), 0, each) for each in products))

    def __truediv__(self, other: "Interval") -> "Interval":
        """Division by exactly zero gives zero, as in Blender's nodes."""
        low, high = other.low, other.high
        inverse = Interval(
            np.where((low < 0) & (high >= 0), -np.inf, np.where(low == 0, 0, 1 / high)),
            np.where((low <= 0) & (high > 0), np.inf, np.where(high == 0, 0, 1 / low)),
        )
        return self * inverse

    def __getitem__(self, channels: int | slice) -> "Interval":
        chosen = slice(channels, channels + 1) if isinstance(channels, int) else channels
        return Interval(*(each[chosen] if len(each) > 1 else each for each in (self.low, self.high)))

    @property
    def ends(self) -> tuple[Array, ...]:
        return (self.low,) if self.low is self.high else (self.low, self.high)

    def rising(self, function: Callable[[Array], Any]) -> "Interval":
        """The image under a function that never falls."""
        return between(function(self.low), function(self.high))

    def summed(self) -> "Interval":
        return self[0] + self[1] + self[2]


def exactly(numbers: ArrayLike) -> Interval:
    """A number, a vector, or (channels, boxes)."""
    array = np.asarray(numbers, np.float64)
    array = array if array.ndim == 2 else array.reshape(-1, 1)
    return Interval(array, array)


def between(low: ArrayLike, high: ArrayLike) -> Interval:
    """An end that is not a number is open."""
    return Interval(np.fmax(np.atleast_2d(low), -np.inf), np.fmin(np.atleast_2d(high), np.inf))


def spanning(*ends: Array) -> Interval:
    return between(functools.reduce(np.minimum, ends), functools.reduce(np.maximum, ends))


def hull(first: Interval, second: Interval) -> Interval:
    return Interval(np.minimum(first.low, second.low), np.maximum(first.high, second.high))


def where(mask: NDArray[np.bool_], chosen: Interval, other: Interval) -> Interval:
    return Interval(np.where(mask, chosen.low, other.low), np.where(mask, chosen.high, other.high))


def stacked(*parts: Interval) -> Interval:
    """A vector with a channel for each number."""
    return Interval(
        np.concatenate(np.broadcast_arrays(*(each.low[:1] for each in parts))),
        np.concatenate(np.broadcast_arrays(*(each.high[:1] for each in parts))),
    )


ZERO, ONE, UNIT, UNBOUNDED = exactly(0), exactly(1), between(0, 1), between(-np.inf, np.inf)


@dataclass(frozen=True, eq=False)
class Affine:
    """The bounds of a transform: three rows, and a translation."""

    rows: tuple[Interval, ...]
    shift: Interval = ZERO

    @staticmethod
    def of(matrices: ArrayLike) -> "Affine":
        """From (3, 4), or (boxes, 3, 4)."""
        columns = np.reshape(matrices, (-1, 3, 4)).transpose(1, 2, 0)
        return Affine(tuple(exactly(row[:3]) for row in columns), exactly(columns[:, 3]))

    def direction(self, vector: Interval) -> Interval:
        return stacked(*((row * vector).summed() for row in self.rows))

    def point(self, point: Interval) -> Interval:
        return self.direction(point) + self.shift

    def transposed(self) -> "Affine":
        return Affine(tuple(stacked(*(row[axis] for row in self.rows)) for axis in range(3)))
