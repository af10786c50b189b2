"""The command as a batch job: killed, resumed, and read through its log."""

import os
import pty
import re
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import pytest

from support import blender
from support.scenes.poster import build_poster
from warpath.cli.main import main

RENDER = ["render", "scene.blend", "-o", "out.exr"]
COMMAND = [sys.executable, "-m", "warpath.cli", *RENDER]


@pytest.fixture
def save(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build_poster()
    return lambda: bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))


def test_a_render_killed_with_sigkill_resumes_to_the_same_picture(scene, save, tmp_path, capfd):
    scene.cycles.samples, scene.cycles.pixel_filter_type, scene.cycles.filter_width = 2048, "GAUSSIAN", 6
    save()
    with subprocess.Popen([*COMMAND, "--checkpoint=0.02"]) as process:
        while process.poll() is None and not list(tmp_path.glob("out.exr.checkpoint/*.npz")):
            time.sleep(0.005)
        process.kill()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.exr.checkpoint", "scene.blend"]

    assert main([*RENDER, "--resume"]) == 0
    assert 0 < int(re.search(r"Resuming after (\d+) samples", "".join(capfd.readouterr()))[1]) < 2048
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.exr", "scene.blend"]
    resumed = blender.read_picture(tmp_path / "out.exr")
    assert main(RENDER) == 0
    np.testing.assert_allclose(resumed, blender.read_picture(tmp_path / "out.exr"), atol=1e-6)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="Blender prints the lines itself")
def test_a_log_gets_cycles_lines_and_a_terminal_gets_a_bar(save, capfd, monkeypatch):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")  # or a machine with no GPU says so, on a line of its own
    save()
    assert main([*RENDER, "--frames=7"]) == 0
    log = "".join(capfd.readouterr())
    assert re.search(r"^Fra: 7 \| Remaining: .* \| Sample 2/2$", log, re.M)
    assert not re.search(r"\r|\x1b|Warning|Error", log)

    screen, terminal = pty.openpty()
    with os.fdopen(terminal, "w") as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        assert main([*RENDER, "--frames=7"]) == 0
        stdout.flush()
        shown = b""
        while b"\n" not in shown:
            shown += os.read(screen, 1 << 16)
    os.close(screen)
    first_line = shown.decode().split("\n")[0]
    assert f"Fra: 7 [{'#' * 20}] Sample 2/2" in first_line and "Wrote out.exr" in first_line
    assert "\x1b" not in first_line  # Windows' console would show it


def test_scripts_run_when_asked_and_are_missed_aloud_otherwise(scene, save, capfd):
    script = bpy.data.texts.new("script.py")
    script.write("open('script ran', 'w').close()")
    script.use_module = True
    save()
    subprocess.run(COMMAND, check=True)
    assert "scripts or Python drivers, which are not run" in capfd.readouterr().err
    assert not Path("script ran").exists()
    subprocess.run([*COMMAND, "--run-scripts"], check=True)
    assert Path("script ran").exists()


@pytest.mark.parametrize(
    ("flags", "environment", "message"),
    [
        (["--split=2"], {}, "--split needs --slurm"),
        (["--slurm", "--subset=0-1"], {}, "--subset cannot go with --slurm"),
        (["--slurm"], {"PATH": ""}, "--slurm needs"),
        ([], {"WARPATH_GPUS": "both"}, "WARPATH_GPUS is 'both'"),
    ],
)
def test_what_cannot_work_is_refused(save, capsys, monkeypatch, flags, environment, message):
    save()
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert main([*RENDER, *flags]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["scene.blend"]


@pytest.mark.parametrize("flag", ["--sbatch=comment=a\nreboot", "--border=1,2", "--checkpoint=-1", "--subset=3-1"])
def test_bad_flags(flag):
    with pytest.raises(SystemExit, match="2"):
        main([*RENDER, "--slurm", flag])
