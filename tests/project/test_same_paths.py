"""The comparison that holds schedulers and devices together can fail."""

import numpy as np
import pytest

from support.same_paths import assert_same_paths

EXPECTED, RESEEDED = 1 + 0.05 * np.random.default_rng(0).normal(size=(2, 32, 32, 4))


def with_pixel(value):
    picture = EXPECTED.copy()
    picture[3, 4] = value
    return picture


def test_one_path_may_go_elsewhere():
    assert_same_paths(with_pixel(RESEEDED[3, 4]), EXPECTED, RESEEDED)


@pytest.mark.parametrize("picture", [with_pixel(np.nan), with_pixel(3), EXPECTED * 1.003, RESEEDED])
def test_a_wrong_pixel_a_shift_and_other_paths_fail(picture):
    with pytest.raises(AssertionError):
        assert_same_paths(picture, EXPECTED, RESEEDED)


def test_two_empty_pictures_do_not_agree():
    with pytest.raises(AssertionError, match="empty"):
        assert_same_paths(*np.zeros((3, 8, 8, 1)))
