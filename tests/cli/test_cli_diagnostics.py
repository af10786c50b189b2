"""`warpath kernels`, `tune` and `doctor`, and the report of `warpath render`."""

import copy
import json
from pathlib import Path

import bpy
import pytest

from support import build
from support.scenes.poster import build_poster
from warpath.cli.comparison import Baseline, compare
from warpath.cli.errors import CommandError
from warpath.cli.main import main
from warpath.engine.device.toolchain.nvrtc import installed_libraries

needs_nvrtc = pytest.mark.skipif(not installed_libraries(), reason="needs NVRTC")
FIGURES = {"registers": 64, "stack_bytes": 32, "spill_store_bytes": 8, "spill_load_bytes": 8}
HELPER = {"name": "noise", "symbol": "_Z5noisef", "stack_bytes": 0, "spill_store_bytes": 0, "spill_load_bytes": 0}
REPORT = {"compiler": "C", "architecture": "sm_90", "kernels": [{"name": "shade", **FIGURES, "functions": [HELPER]}]}


@pytest.fixture
def save(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    build_poster()
    scene.warpath.integrator = "PATH"
    return lambda: bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))


@needs_nvrtc
def test_kernels_describes_what_a_render_compiles(scene, save, capfd):
    build.light("SPOT").hide_render = True
    bpy.data.objects["Red"].hide_viewport = bpy.data.objects["Green"].hide_viewport = True
    scene.warpath.scheduler, scene.warpath.kernels.megakernel.registers = "MEGAKERNEL", 72
    save()
    assert main(["render", "scene.blend", "-o", "out.png", "--report", "report.json"]) == 0
    rendered = json.loads(Path("report.json").read_text())
    assert rendered["memory"]["categories"]["film"] == pytest.approx(32 * 32 * 16, rel=0.01)
    waits = rendered["timeline"]["seconds"]
    assert waits.pop("denoising") == 0 and len(waits) == 9 and min(waits.values()) > 0
    capfd.readouterr()

    assert main(["kernels", "scene.blend", "--arch", "sm_90", "--no-costs", "--json", "--save", "saved.json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert report == json.loads(Path("saved.json").read_text())
    assert report["features"] == rendered["kernels"]["features"]
    assert "EMISSION" in report["features"] and "LAMPS" not in report["features"]
    assert {each["module"] for each in report["kernels"]} == {each["module"] for each in rendered["kernels"]["kernels"]}
    (megakernel,) = [each for each in report["kernels"] if each["name"] == "megakernel"]
    assert 24 <= megakernel["registers"] <= megakernel["register_limit"] == 72
    assert 0 < megakernel["occupancy"] < 1 and megakernel["compile_seconds"] > 0

    arguments = ["kernels", "scene.blend", "--arch", "sm_90", "--compare", "saved.json"]
    assert main(arguments) == 0
    megakernel["registers"] -= 1
    Path("saved.json").write_text(json.dumps(report))
    assert main(arguments) == 1
    assert "have grown in megakernel" in capfd.readouterr().err


@pytest.mark.parametrize("figure", FIGURES)
def test_growth_is_a_regression_and_shrinking_is_not(figure):
    grown = copy.deepcopy(REPORT)
    grown["kernels"][0][figure] += 4
    compare(Baseline.of(grown), REPORT)
    with pytest.raises(CommandError, match="grown in shade"):
        compare(Baseline.of(REPORT), grown)


def test_spills_in_a_called_function_are_a_regression(capsys):
    grown = copy.deepcopy(REPORT)
    grown["kernels"][0]["functions"][0]["spill_store_bytes"] = 16
    with pytest.raises(CommandError, match="grown in shade"):
        compare(Baseline.of(REPORT), grown)
    assert "0 -> 16 !" in capsys.readouterr().out.partition("noise")[2]


def test_a_function_with_a_new_name_has_not_grown_but_a_second_one_has():
    def with_helpers(*symbols):
        helpers = [HELPER | {"symbol": symbol, "spill_load_bytes": 12} for symbol in symbols]
        return REPORT | {"kernels": [REPORT["kernels"][0] | {"functions": helpers}]}

    compare(Baseline.of(with_helpers("old")), with_helpers("new"))
    with pytest.raises(CommandError, match="grown in shade"):
        compare(Baseline.of(with_helpers("old")), with_helpers("new", "newer"))


def test_reports_with_nothing_in_common_do_not_pass():
    with pytest.raises(CommandError, match="nothing was compared"):
        compare(Baseline.of(REPORT | {"kernels": []}), REPORT)


@needs_nvrtc
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--arch", "sm_35"], "sm_35 is too old"),
        (["--arch", "sm_90", "--nvrtc", "1"], "no NVRTC 1 that builds for sm_90 is installed; there is 1"),
        (["--compare", "absent.json"], "cannot read absent.json"),
        (["--compare", "scene.blend"], "was not written by"),
        (["--arch", "sm_90"], "cannot be limited to 8 registers: with blocks of 128 threads the limit must be from 24"),
    ],
)
def test_kernels_refuses(scene, save, capfd, flags, message):
    scene.warpath.register_limit = 8
    save()
    assert main(["kernels", "scene.blend", *flags]) == 1
    assert message in capfd.readouterr().err


def test_the_memory_limit_comes_from_the_environment(save, monkeypatch, capfd):
    save()
    monkeypatch.setenv("WARPATH_MEMORY_LIMIT_MB", "lots")
    assert main(["render", "scene.blend", "-o", "out.png"]) == main(["doctor"]) == 1
    assert "WARPATH_MEMORY_LIMIT_MB is 'lots'" in capfd.readouterr().err
    monkeypatch.setenv("WARPATH_MEMORY_LIMIT_MB", "1")
    assert main(["render", "scene.blend", "-o", "out.png", "--size", "300x300", "--report", "report.json"]) == 0
    memory = json.loads(Path("report.json").read_text())["memory"]
    assert memory["peak"] <= memory["limit"] == 2**20 and "tiles" in memory["measures"][-1]


def test_doctor_runs_a_kernel(scene, monkeypatch, capfd):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    assert main(["doctor"]) == 0
    assert "Renders will use the CPU" in capfd.readouterr().out
    monkeypatch.setenv("CXX", "false")
    assert main(["doctor"]) == 1
    assert "no  CPU" in capfd.readouterr().out
