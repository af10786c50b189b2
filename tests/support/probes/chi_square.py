"""Pearson's test of samples against the density that they should follow."""

from dataclasses import dataclass

import numpy as np

from support.plain import placed

SAMPLES = 120_000
BINS, STEPS = 12, 40  # along a side: bins of the unit square, and points at which each is integrated
MIN_EXPECTED = 20  # smaller bins are pooled
LIMIT = 4.0  # standard deviations: one right sampler in thirty thousand would fail
WRONG_BY = 0.06


def random_rows(count=SAMPLES):
    return np.random.default_rng(0).random((count, 3)).clip(1e-7, 1 - 1e-7)


def deviation(counts, expected):
    """The statistic in standard deviations of a normal variable (Wilson and Hilferty 1931)."""
    small = expected < MIN_EXPECTED
    errors = np.append((counts - expected)[~small], (counts - expected)[small].sum())
    terms = errors**2 / np.append(expected[~small], max(expected[small].sum(), MIN_EXPECTED / 4))
    variance = 2 / (9 * len(terms))
    return (np.cbrt(terms.mean()) - 1 + variance) / np.sqrt(variance)


def assert_counts_fit(counts, expected):
    """Also shows that there are samples enough to reject a density with the same total and a slightly other shape."""
    assert deviation(counts, expected) < LIMIT, f"{counts.sum()} samples, of {expected.sum():.0f} expected"
    wrong = expected * np.where(np.cumsum(expected) < expected.sum() / 2, 1 + WRONG_BY, 1 - WRONG_BY)
    assert deviation(counts, wrong * expected.sum() / wrong.sum()) > LIMIT, "a wrong density fits too"


@dataclass
class Rectangle:
    """A chart of the plane."""

    low: float
    high: float

    def from_square(self, places):
        return self.low + places * (self.high - self.low), (self.high - self.low) ** 2

    def to_square(self, points):
        return (points - self.low) / (self.high - self.low)


class Cap:
    """A chart of the directions within `opening` of `axis`. A `power` above one has finer bins near the axis."""

    def __init__(self, axis=(0, 0, 1), opening=np.pi, power=1):
        self.frame, self.opening, self.power = placed(facing=axis)[:, :3].astype(float), opening, power

    def from_square(self, places):
        tilt, turn = self.opening * places[:, 0] ** self.power, 2 * np.pi * (places[:, 1] - 0.5)
        local = np.column_stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])
        return local @ self.frame.T, 2 * np.pi * np.sin(tilt) * self.power * tilt / places[:, 0]

    def to_square(self, directions):
        x, y, z = (directions @ self.frame).T
        tilt = np.arctan2(np.hypot(x, y), z)
        return np.column_stack([(tilt / self.opening) ** (1 / self.power), np.arctan2(y, x) / (2 * np.pi) + 0.5])


def assert_follows(samples, density, chart):
    """A sample of zeros stands for none. The chart must cover all that `density` does."""
    assert np.isfinite(samples).all()
    side = BINS * STEPS
    cells = np.indices((side, side)).reshape(2, -1).T
    points, jacobian = chart.from_square((cells + random_rows(len(cells))[:, :2]) / side)
    expected = (np.ravel(density(points)) * jacobian).reshape(BINS, STEPS, BINS, STEPS).sum((1, 3)) / side**2
    drawn = samples[samples.any(1)]
    counts = np.histogram2d(*chart.to_square(drawn).T, BINS, [(0, 1)] * 2)[0].ravel()
    assert_counts_fit(np.append(counts, len(drawn) - counts.sum()), np.append(expected * len(samples), 0))
