"""Memory stays flat through an animation, and Cycles works before and after. `pytest -s` shows the figures."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("bpy")
pytestmark = pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])

MOST_GROWTH = 0.01


def figures_of(run, choice):
    command = [sys.executable, "-m", "support.endurance", run, choice]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    _, found, rest = done.stdout.rpartition("Figures: ")
    assert done.returncode == 0 and found, done.stdout[-1000:] + done.stderr[-3000:]
    line = rest.splitlines()[0]
    print(f"\n{run} on {choice}: {line}")
    return json.loads(line)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the resident size from /proc")
@pytest.mark.parametrize("run", ["frames", "persistent"])
def test_memory_is_flat_over_200_frames(run, choice):
    figures = figures_of(run, choice)
    assert figures["frames"] == 200
    for place in ("host", "device"):
        assert figures[place]["most_later_mib"] < (1 + MOST_GROWTH) * figures[place]["tenth_mib"], place


def test_cycles_renders_before_and_after_in_one_process(choice):
    figures = figures_of("engines", choice)
    cycles, warpath, _ = figures["means"]
    assert (figures["warpath_device"] == "CPU") == (choice == "cpu")
    assert cycles > 0.05 and warpath == pytest.approx(cycles, rel=0.02)
    assert figures["cycles_differs_by"] < 1e-3
