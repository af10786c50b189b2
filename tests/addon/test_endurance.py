"""Memory stays flat through an animation, and Cycles works before and after. `pytest -s` shows the figures."""

import sys

import pytest

from support.apart import figures_of

pytest.importorskip("bpy")
pytestmark = pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])

MAX_GROWTH = 0.01
FRAMES = {"cpu": 40, "cuda": 200}  # 200 take 10 s on the CPU


@pytest.mark.skipif(sys.platform != "linux", reason="reads the resident size from /proc")
@pytest.mark.parametrize("run", ["frames", "persistent"])
def test_memory_is_flat_through_an_animation(run, choice):
    figures = figures_of("endurance", run, choice, str(FRAMES[choice]))
    assert figures["frames"] == FRAMES[choice]
    for place in ("host", "device"):
        assert figures[place]["most_later_mib"] < (1 + MAX_GROWTH) * figures[place]["tenth_mib"], place


def test_cycles_renders_before_and_after_in_one_process(choice):
    figures = figures_of("endurance", "engines", choice)
    cycles, warpath, _ = figures["means"]
    assert (figures["warpath_device"] == "CPU") == (choice == "cpu")
    assert cycles > 0.05 and warpath == pytest.approx(cycles, rel=0.02)
    assert figures["cycles_differs_by"] < 1e-3
