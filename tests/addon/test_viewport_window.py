"""Rendered shading in a real Blender window, judged by what is on the screen."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BLENDER = os.environ.get("WARPATH_TEST_BLENDER")
HALF_IN_SRGB = 188
RED, GREEN = 0, 1

pytestmark = pytest.mark.skipif(not BLENDER, reason="needs an executable: make test-window")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("window")
    (folder / "warpath").symlink_to(ROOT)
    command = ["xvfb-run", "-a", "-s", f"-screen 0 560x400x24 -nocursor -fbdir {folder}", BLENDER]
    command += ["--factory-startup", "--window-geometry", "0", "0", "560", "400"]
    command += ["--python", ROOT / "tests/scripts/viewport.py", "--", folder, folder]
    # Blender finds its own Python through PATH, where a virtual environment would come first.
    path = os.pathsep.join(each for each in os.get_exec_path() if not Path(each, "../pyvenv.cfg").exists())
    environment = os.environ | {"WARPATH_DEVICE": "cpu", "PATH": path}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)
    log = done.stdout + done.stderr
    assert done.returncode == 0, log
    assert "Traceback" not in log, log
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize(
    ("name", "channel"),
    [("first", RED), ("moved", RED)]
    + [
        (name, GREEN)
        for name in ("recoloured", "reshaped", "orbited", "orthographic", "camera", "border", "after_render")
    ],
)
def test_the_cube_glows_where_blender_puts_it(folder, results, name, channel):
    screen = np.load(folder / f"{name}.npy").astype(int)
    glowing = screen[..., channel] - screen[..., 2] > HALF_IN_SRGB / 2
    rows, columns = np.nonzero(glowing)
    bounds = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    np.testing.assert_allclose(bounds, results["shots"][name], atol=2)
    np.testing.assert_allclose(np.median(screen[glowing], 0), HALF_IN_SRGB * np.eye(3)[channel], atol=2)


def test_each_step_moves_the_outline(results):
    shots = [
        each
        for name, each in results["shots"].items()
        if name not in ("recoloured", "border", "mist", "studio", "resumed")
    ]
    assert (np.abs(np.diff(shots, axis=0)).max(1) > 5).all()


def test_the_pass_and_the_studio_light_reach_the_screen(folder):
    def beside_the_cube(name):
        screen = np.load(folder / f"{name}.npy")
        middle = len(screen) // 2
        return screen[middle - 20 : middle + 20, screen.shape[1] * 5 // 8 :][:, :20]

    np.testing.assert_allclose(beside_the_cube("after_render"), 0, atol=2)  # Blender dithers
    np.testing.assert_allclose(beside_the_cube("mist"), 255, atol=2)
    assert beside_the_cube("studio").std() > 3


def test_a_paused_view_keeps_its_picture(results):
    assert results["paused"] == ["Rendering Paused", True]
    assert results["shots"]["resumed"] != results["shots"]["studio"]


def test_only_what_changed_is_exported(results):
    assert results["mesh_kept"]
    assert results["scene_kept"]


def test_a_final_render_runs_beside_the_view(results):
    assert results["final_render"] == ["FINISHED"]


def test_leaving_rendered_shading_ends_the_session(results):
    assert results["threads_left"] == []
