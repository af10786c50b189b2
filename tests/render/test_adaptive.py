"""Adaptive sampling."""

from dataclasses import replace

import numpy as np
import pytest

from support import plain
from warpath.engine.render.film.adaptive import next_convergence_test
from warpath.engine.render.film.film import check_film, film_bytes_per_pixel
from warpath.engine.render.monitor import Monitor, RenderError
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.passes import Pass, PassKind
from warpath.engine.scene.settings import Adaptive, Film, Region

SAMPLES = 256
COUNTED = (Pass(PassKind.SAMPLE_COUNT, "Count"),)


def ball_on_black(adaptive):
    """The ball is noisy, and all else is not."""
    lamp = plain.lamp("POINT", (1, 0, 2.5), 60, radius=1.2)
    scene = plain.scene_of([plain.Thing(plain.ball())], [lamp], size=(24, 24), samples=SAMPLES)
    return replace(scene, film=replace(scene.film, adaptive=adaptive, passes=COUNTED), branching=Branching("PATH"))


@pytest.mark.parametrize(
    ("adaptive", "first"), [(Adaptive(0.01), 80), (Adaptive(0.1), 48), (Adaptive(0.1, 1), 16), (Adaptive(0), 144)]
)
def test_pixels_are_first_judged_when_cycles_does(adaptive, first):
    assert next_convergence_test(adaptive, 4096, 0) == first
    assert (
        next_convergence_test(adaptive, 4096, first) == next_convergence_test(adaptive, 4096, first + 15) == first + 16
    )


def test_only_noisy_pixels_and_their_neighbours_go_on(device):
    picture = plain.picture_of(ball_on_black(Adaptive(0.0005, 4)), device)
    counts, lit = picture[..., 4] * SAMPLES, picture[..., 0] > 0
    assert counts[0, 0] == 16 and counts.max() == SAMPLES
    assert (counts % 16 == 0).all()
    assert (counts[~lit] > 16).any()
    whole = plain.picture_of(ball_on_black(None), device)
    assert (whole[..., 4] == 1).all()
    np.testing.assert_allclose(picture[counts == SAMPLES], whole[counts == SAMPLES], rtol=1e-4)
    assert picture[..., :3].mean() == pytest.approx(whole[..., :3].mean(), rel=0.01)


def test_scheduler_and_batches_do_not_change_the_picture(device):
    scene = ball_on_black(Adaptive(0.003, 4))
    scene = replace(scene, film=replace(scene.film, border=Region(3, 5, 17, 13)))
    first = plain.picture_of(scene, device)
    assert len(np.unique(first[..., 4])) > 3
    np.testing.assert_allclose(plain.picture_of(scene, device, "SPLIT", batch_samples=5), first, rtol=1e-3, atol=1e-6)


def test_render_ends_when_every_pixel_has_settled(device):
    reports, monitor = [], Monitor()
    monitor.progress = lambda progress, picture: reports.append(progress)
    picture = plain.picture_of(ball_on_black(Adaptive(10, 4)), device, monitor=monitor)
    assert (picture[..., 4] * SAMPLES == 16).all()
    assert (reports[-1].samples_done, reports[-1].seconds_left) == (SAMPLES, 0)


@pytest.mark.parametrize(("adaptive", "size"), [(None, 16), (Adaptive(), 41)])
def test_film_takes_memory_for_it_only_when_it_is_on(device, adaptive, size):
    film = Film(256, 256, adaptive=adaptive)
    plain.device_film(device, film)
    assert device.ledger.used // 256**2 == film_bytes_per_pixel(film) == size


def test_picture_too_high_for_it_is_refused():
    check_film(Film(4, 40_000))
    with pytest.raises(RenderError, match="noise threshold"):
        check_film(Film(4, 40_000, adaptive=Adaptive()))


def test_late_judgements_are_further_apart_so_that_few_pixels_fill_a_batch():
    tests = [next_convergence_test(Adaptive(0.01), 4096, done) for done in range(4096)]
    assert sorted(set(tests))[9:15] == [224, 240, 256, 288, 320, 352]
    assert len(set(tests)) < 48 and all(
        done < test <= max(done + 16, done * 1.125, 80) for done, test in enumerate(tests)
    )
