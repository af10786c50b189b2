"""`warpath benchmark`, as a command and in its processes."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import _cycles
import pytest

from support.scenes.poster import saved_for_cycles
from support.waiting import wait_for
from warpath.cli.errors import CommandError
from warpath.cli.main import main
from warpath.cli.race import contest, engines, entries, machine, wait
from warpath.cli.race.apart import Failure, call_apart
from warpath.cli.race.job import Job
from warpath.cli.race.results import Gpu

TINY = ["--size", "32", "--samples", "4"]
CARD = Gpu("NVIDIA GeForce RTX 4060", 89, 8188, 900, "580.88 (CUDA 13.0)", "NVRTC 13.0", True)
# Cycles' add-on then lists a card for CUDA, which Cycles itself cannot find, and none for OptiX.
PHANTOM_CARD = """
import os, sys
if sys.orig_argv[1:2] == ["-P"]:
    os.environ["TMPDIR"] = sys.orig_argv[-1]
    import bpy, _cycles
    real = _cycles.available_devices
    phantom = ("Phantom", "CUDA", "CUDA_Phantom", False, False, False, False, True, True, False)
    _cycles.available_devices = lambda kind: (phantom,) * (kind == "CUDA") + real("CPU")
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder for temporary files, which must be left empty."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


@pytest.fixture
def poster(scene, tmp_path):
    return saved_for_cycles(tmp_path / "poster.blend")


def processes_in(folder):
    """The command lines that name the folder, by process."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            line = path.read_bytes()
        except OSError:
            continue
        if bytes(folder) in line:
            found[int(path.parent.name)] = line
    return found


def test_a_race_on_the_cpu_leaves_the_users_cache_alone(poster, temporary, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path / "cache"))
    assert main(["benchmark", str(poster), *TINY, "--json"]) == 0
    output, progress = capfd.readouterr()
    results = json.loads(output)
    assert (results["format_version"], results["machine"]["gpu"], results["rivals"]) == (1, None, ["CYCLES:CPU"])
    assert "both engines render on the CPU" in progress and "Warpath: first" in progress
    (scene,) = results["scenes"]
    theirs, ours = scene["runs"]["CYCLES:CPU"], scene["runs"]["WARPATH"]
    assert scene["name"] == "poster.blend" and theirs["matches"] is True
    assert ours["seconds"] == [ours["first_seconds"], ours["again_seconds"]] and ours["gpu_mib"] is None
    mean = results["means"]["CYCLES:CPU"]["first_seconds"]
    assert mean == pytest.approx(theirs["first_seconds"] / ours["first_seconds"])
    assert str(tmp_path) not in output and not (tmp_path / "cache").exists()


@pytest.mark.gpu
def test_a_race_on_the_gpu(temporary, monkeypatch, capfd):
    monkeypatch.setenv("WARPATH_DEVICE", "cuda")
    assert main(["benchmark", "cube", "--size", "256", "--json"]) == 0
    runs = json.loads(capfd.readouterr().out)["scenes"][0]["runs"]
    assert runs["CYCLES:CUDA"]["matches"] and (runs["CYCLES:OPTIX"]["matches"] or runs["CYCLES:OPTIX"]["error"])
    assert min(runs[engine]["gpu_mib"] for engine in ("CYCLES:CUDA", "WARPATH")) > 64  # less than any context


def test_no_engine_takes_the_cpu_under_a_gpus_heading(temporary, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    found = machine.examine().machine
    monkeypatch.setattr(machine, "survey", lambda: machine.Survey(replace(found, gpu=CARD, why_no_gpu=None)))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    (tmp_path / "sitecustomize.py").write_text(PHANTOM_CARD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert main(["benchmark", "cube", *TINY]) == 1
    output, progress = capfd.readouterr()
    (row,) = (line for line in output.splitlines() if line.startswith("| cube"))
    ours, cuda, optix = (cell.strip() for cell in row.split("|")[3:6])
    assert "CuPy" in ours or "driver" in ours
    assert (cuda, optix) == ("Found no Cycles device of the specified type", "Cycles finds no device for it")
    assert "nothing was compared for cube" in progress


@pytest.mark.parametrize("kind", ["CUDA", "OPTIX"])
def test_cycles_gets_only_the_devices_of_one_back_end(scene, monkeypatch, kind):
    def listed(wanted, good_driver=True):
        return [(each, each, each, False, False, True, False, True, good_driver, False) for each in (wanted, "CPU")]

    demanded, preferences = [], bpy.context.preferences.addons["cycles"].preferences
    monkeypatch.setattr(_cycles, "set_device_override", demanded.append)
    monkeypatch.setattr(_cycles, "available_devices", listed)
    try:
        engines.select_engine(bpy, f"CYCLES:{kind}")
        assert {each.type: each.use for each in preferences.devices} == {kind: True, "CPU": False}
        assert (scene.cycles.device, preferences.compute_device_type, demanded) == ("GPU", kind, [kind])
        if bpy.app.version >= (5, 3):
            monkeypatch.setattr(_cycles, "available_devices", partial(listed, good_driver=False))
            with pytest.raises(CommandError, match="driver is too old"):
                engines.select_engine(bpy, f"CYCLES:{kind}")
        preferences.compute_device_type = "NONE"
        monkeypatch.setattr(_cycles, "get_device_types", lambda: (False,) * 6)
        with pytest.raises(CommandError, match="not in this build"):
            engines.select_engine(bpy, f"CYCLES:{kind}")
    finally:
        preferences.devices.clear()
        preferences.compute_device_type = "NONE"


@pytest.mark.parametrize(
    ("persistent", "current", "timed"), [(False, 1, 2), (True, 1, 3), (True, 3, 2), (True, 9, 2), (True, -2, 4)]
)
def test_again_is_the_later_frames_or_else_a_second_render(
    scene, poster, tmp_path, monkeypatch, persistent, current, timed
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    scene.frame_end, scene.frame_current, scene.render.use_persistent_data = 3, current, persistent
    bpy.ops.wm.save_mainfile()
    result = wait.time_wait(Job(poster, engines.CYCLES_CPU, (24, 16)), 1)
    assert (len(result.seconds), result.pair.shape) == (timed, (2, 16, 24, 4))


def test_a_crash_and_a_time_out_are_reasons(temporary):
    with pytest.raises(Failure, match=r"^crashed with status 3$"):
        call_apart(partial(os._exit, 3), 60)
    with pytest.raises(Failure, match=r"^not done in 0\.5 s$"):
        call_apart(signal.pause, 0.5)
    assert processes_in(temporary) == {}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_an_interrupt_leaves_nothing_behind(poster, tmp_path, number):
    """It comes while a compiler runs, in a process group of its own, that would never end by itself."""
    temporary, compiler = tmp_path / "temporary", tmp_path / "stuck.py"
    temporary.mkdir()
    compiler.write_text("import signal, sys\nif '-o' in sys.argv: signal.pause()")
    environment = {"TMPDIR": str(temporary), "WARPATH_DEVICE": "cpu", "CXX": f"{sys.executable} {compiler}"}
    command = [sys.executable, "-m", "warpath.cli", "benchmark", poster, *TINY]
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
        try:
            wait_for(lambda: any(bytes(compiler) in line for line in processes_in(temporary).values()), pause=0.05)
        finally:
            process.send_signal(number)
        assert process.stdout.read() == b""
    if number == signal.SIGINT:
        assert (process.returncode, processes_in(temporary), list(temporary.iterdir())) == (130, {}, [])
    wait_for(lambda: not processes_in(temporary))


def test_scenes_are_chosen_once_each_and_files_get_names_of_their_own(poster, tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "call_apart", lambda function, _: function())
    (tmp_path / "other").mkdir()
    (other := tmp_path / "other/poster.blend").write_bytes(poster.read_bytes())
    chosen = entries.choose(["fur", str(poster), "standard", str(other), str(other.parent / ".." / poster.name)])
    names = ["fur", "poster.blend", "showroom", "classroom", "pavilion", "poster.blend (2)"]
    assert [each.name for each in chosen] == names and [chosen[1].file, chosen[5].file] == [poster, other]
    assert [each.name for each in entries.choose(["all"])] == list(entries.listing())[:-2]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("showrom", 'no file or scene "showrom", only cube, showroom'),
        ("absent.blend", "cannot open absent.blend: no such file"),
        ("text.blend", "cannot open text.blend"),
        ("empty.blend", "empty.blend: its scene has no camera"),
        ("cube", "WARPATH_DEVICE is 'tpu'"),
    ],
)
def test_bad_input_is_refused_before_any_render(scene, temporary, tmp_path, monkeypatch, capfd, word, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WARPATH_DEVICE", "tpu")
    monkeypatch.delattr(contest, "race")
    Path("text.blend").write_text("no scene")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "empty.blend"))
    assert main(["benchmark", word]) == 1
    assert message in capfd.readouterr().err


@pytest.mark.parametrize(
    "flag", ["--size=8", "--size=5000", "--size=64x9000", "--size=big", "--samples=0", "--samples=all", "--timeout=0"]
)
def test_bad_flags(flag, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["benchmark", flag])
    assert "expected" in capsys.readouterr().err
