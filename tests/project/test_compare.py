"""The picture comparison that other tests rely on: it must pass noise, and catch errors that hide in noise."""

import numpy as np
import pytest

from support.compare import Grid, differing_cells

GRID = Grid("abcdef", columns=3)


def noisy_pair(seed, noise=0.03):
    return np.random.default_rng(seed).normal(0.5, noise, (2, 64, 96, 4))


@pytest.mark.parametrize("seed", range(5))
def test_noise_alone_is_no_difference(seed):
    assert differing_cells(noisy_pair(seed, 0.3), noisy_pair(seed + 100, 0.3), GRID) == {}


def test_each_faulty_cell_is_named():
    ours = noisy_pair(1)
    GRID.cell(ours, "b")[..., 2] *= 1.03
    GRID.cell(ours, "d")[:, :4, :4] += 0.1
    GRID.cell(ours, "f")[0, 5, 5, 0] = np.nan
    assert set(differing_cells(ours, noisy_pair(2), GRID)) == {"b", "d", "f"}


def test_being_noisy_earns_no_wide_margin():
    assert set(differing_cells(noisy_pair(1, 3.0) + 0.2, noisy_pair(2), GRID)) == set(GRID.names)
