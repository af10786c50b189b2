"""Check Scene and its advice in a real Blender window. The test's folder gets pictures of the panels."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from warpath.engine.device.toolchain.nvrtc import installed_libraries

ROOT = Path(__file__).resolve().parents[2]
BLENDER = os.environ.get("WARPATH_TEST_BLENDER")

pytestmark = pytest.mark.skipif(not BLENDER, reason="needs an executable: make test-window")


def test_a_check_covers_all_layers_and_spares_the_render_and_its_advice_can_be_undone(tmp_path):
    (tmp_path / "warpath").symlink_to(ROOT)
    nvrtc = shutil.copytree(Path(installed_libraries()[0].path).parent, tmp_path / "nvrtc")  # where Blender sees it
    command = ["xvfb-run", "-a", "-s", f"-screen 0 1920x2400x24 -nocursor -fbdir {tmp_path}", BLENDER]
    command += ["--factory-startup", "--window-geometry", "0", "0", "1920", "2400"]
    command += ["--python", ROOT / "tests/scripts/panels.py", "--", tmp_path, nvrtc, tmp_path]
    path = os.pathsep.join(each for each in os.get_exec_path() if not Path(each, "../pyvenv.cfg").exists())
    environment = os.environ | {"WARPATH_DEVICE": "cpu", "PATH": path}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400, check=False)
    log = done.stdout + done.stderr
    assert done.returncode == 0 and "Traceback" not in log, log
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["layers"] == ["ViewLayer", "Second"] and results["kept the render"]
    assert results["advice"].keys() == {"image size", "equal meshes", "costly node"}
    assert list(results["advice"].values()) == sorted(results["advice"].values(), reverse=True)
    assert results["applied"] > 0 == results["undone"]
