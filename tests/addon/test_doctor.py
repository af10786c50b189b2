"""What the preferences and `warpath doctor` say of a machine, and the cache's button."""

import os
import subprocess
import sys
from types import SimpleNamespace

import bpy
import pytest

from warpath.cli.main import main
from warpath.engine.blender import doctor
from warpath.engine.device import gpus
from warpath.engine.device.toolchain import nvrtc
from warpath.engine.device.toolchain.cache import Binary, KernelCache
from warpath.ui import machine

DESKTOP = {"multiProcessorCount": 20, "kernelExecTimeoutEnabled": 1}
RTX = DESKTOP | {"name": b"RTX 4090", "major": 8, "minor": 9, "totalGlobalMem": 24 << 30}
GTX = DESKTOP | {"name": b"GTX 1080", "major": 6, "minor": 1, "totalGlobalMem": 8 << 30}


class Labels:
    """Stands in for UILayout."""

    def __init__(self):
        self.texts = []

    def label(self, text, **_):
        self.texts.append(text)

    def __getattr__(self, _name):
        return lambda *_, **__: self


def drawn():
    layout = Labels()
    machine.draw_machine(layout, SimpleNamespace())
    return "".join("".join(layout.texts).split())


@pytest.fixture(autouse=True)
def cache(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    monkeypatch.setattr(machine, "checks", [])
    return KernelCache()


def pretend(monkeypatch, folder, served, cards):
    """A CUDA 13 installation, with a driver that serves this version of CUDA."""

    def count():
        if not cards:
            raise LookupError("cudaErrorNoDevice")
        return len(cards)

    runtime = SimpleNamespace(
        driverGetVersion=lambda: served,
        getDeviceCount=count,
        getDeviceProperties=cards.__getitem__,
        CUDARuntimeError=LookupError,
    )
    cuda = SimpleNamespace(runtime=runtime, driver=SimpleNamespace(get_build_version=lambda: 13000))
    monkeypatch.setattr(gpus, "load_cupy", lambda: SimpleNamespace(cuda=cuda))
    monkeypatch.setattr(nvrtc, "installed_libraries", lambda: [nvrtc.Library(folder, 13, 0, (75, 89))])
    monkeypatch.setenv("WARPATH_DEVICE", "auto")


@pytest.mark.parametrize(
    ("served", "cards", "expected", "device"),
    [
        (0, [], ["install version 580 or newer"], "CPU"),
        (12040, [RTX], ["update the driver, or install Warpath's cuda12 extra or zip"], "CPU"),
        (13000, [], ["CUDA_VISIBLE_DEVICES"], "CPU"),
        (13000, [RTX, GTX], ["RTX 4090, sm_89, 24,576 MiB", "GTX 1080, sm_61, 8,192 MiB. No installed NVRTC"], "GPU"),
    ],
)
def test_each_gpu_is_listed_with_what_it_lacks(monkeypatch, tmp_path, served, cards, expected, device):
    pretend(monkeypatch, tmp_path, served, cards)
    checks = list(doctor.check_machine(run_kernels=False))
    listed = [check for check in checks if check.name.startswith("GPU")]
    assert all(text in check.text for text, check in zip(expected, listed, strict=True))
    assert not listed[-1].passed
    assert doctor.verdict(checks) == f"Renders will use the {device}."


def test_the_preferences_show_what_the_doctor_prints(monkeypatch, tmp_path, capfd):
    pretend(monkeypatch, tmp_path, 0, [])
    assert "NoNVIDIAdriver" in drawn() and "compilesandruns" not in drawn()
    bpy.ops.warpath.test_devices()
    capfd.readouterr()
    assert main(["doctor"]) == 0
    table, summary = capfd.readouterr().out.split("\n\n")
    assert "a kernel compiles and runs" in table and "holds 1 compiled module," in summary
    for line in [row[14:] for row in table.splitlines()] + summary.splitlines():
        assert "".join(line.split()) in drawn()


def test_without_a_compiler_the_cpu_says_what_to_install(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert "installg++orclang++" in drawn() and "cannotrender" in drawn()


def test_a_cache_that_cannot_be_written_is_named(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path / "file"))
    (check,) = [each for each in doctor.check_machine(run_kernels=False) if each.name == "Cache"]
    assert not check.passed and "WARPATH_CACHE_DIR" in check.text
    assert "holds 0" in doctor.cache_size_text()


@pytest.mark.parametrize("clear", [lambda: bpy.ops.warpath.clear_cache(), lambda: main(["doctor", "--clear-cache"])])
def test_clearing_the_cache_deletes_only_kernels(cache, clear):
    cache.store("a" * 64, Binary(bytes(4096), ""))
    (cache.folder / "notes.txt").write_text("mine")
    assert doctor.cache_size_text() == "The cache holds 1 compiled module, 4 KiB."
    clear()
    assert cache.load("a" * 64) is None and (cache.folder / "notes.txt").exists()


def test_cupy_loads_where_the_home_folder_cannot_be_written(tmp_path):
    pytest.importorskip("cupy")
    (tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if name != "CUPY_CACHE_DIR"}
    code = "from warpath.engine.device.cupy_loader import load_cupy; load_cupy()"
    subprocess.run([sys.executable, "-c", code], env=environment | {"HOME": str(tmp_path / "home")}, check=True)
