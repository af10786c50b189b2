"""AUTO takes the quicker tracer, and renders however OptiX fails."""

import ctypes
import json
import subprocess
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from support import fake_optix
from support.plain import render
from support.reports import Reporter
from support.scenes import gallery
from warpath.engine.device.cpu import CpuDevice
from warpath.engine.device.errors import OptixError
from warpath.engine.device.optix import abi, library
from warpath.engine.device.optix.context import OptixContext, may_have_rt_cores
from warpath.engine.device.select import open_device
from warpath.engine.device.toolchain.host_compiler import HostCompiler
from warpath.engine.render.accel import optix_trees
from warpath.engine.render.codegen import tracer_store
from warpath.engine.render.final import worker
from warpath.engine.render.integrator import tracers
from warpath.engine.render.options import Options
from warpath.engine.render.upload import tracer_choice

SCENE = gallery.in_motion(gallery.one_ball())
SCENE = replace(SCENE, sampling=replace(SCENE.sampling, samples=24))


class Listener(Reporter):
    def __init__(self):
        super().__init__()
        self.notices = []

    def inform(self, message):
        self.notices.append(message)


@pytest.fixture(autouse=True)
def eager(monkeypatch, tmp_path):
    """AUTO waits for nothing but OptiX itself, and a batch is one sample."""
    has_modules = tracer_choice.TracerChoice._has_modules

    def once_compiled(choice, _seconds):
        choice._requested().wait(Reporter())
        return has_modules(choice, 60)

    monkeypatch.setattr(tracer_choice.TracerChoice, "_has_modules", once_compiled)
    monkeypatch.setattr(tracer_choice, "_unraced_seconds", defaultdict(float))
    monkeypatch.setattr(tracer_choice, "RACE_AFTER_SECONDS", 1e-9)
    monkeypatch.setattr(tracer_choice, "may_have_rt_cores", lambda _: True)
    monkeypatch.setattr(optix_trees.OptixTrees, "build_seconds", 0)
    monkeypatch.setattr(tracers, "MIN_RACE_RAYS", 100)
    monkeypatch.setattr(tracer_store, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(worker, "BATCH_SECONDS", 1e-9)
    monkeypatch.setattr(worker, "FIRST_BATCH_PATHS", defaultdict(lambda: 27 * 21))


def rendered(choice="cpu", tracer="AUTO", **options):
    monitor = Listener()
    with open_device(choice) as device:
        return render(SCENE, device, monitor, Options("SPLIT", tracer=tracer, **options)), monitor


def assert_renders_in_software(because, **options):
    pixels, monitor = rendered(**options)
    np.testing.assert_allclose(pixels, rendered(tracer="SOFTWARE")[0], rtol=1e-3, atol=1e-4)
    assert monitor.report.kernels.tracer == "SOFTWARE" and because in monitor.report.kernels.tracer_note
    assert "OptiX" not in [each.module for each in monitor.report.kernels.kernels]
    return monitor


@pytest.mark.parametrize("slow", [tracers.SoftwareTracer, tracers.OptixTracer])
def test_the_quicker_tracer_wins_and_is_remembered(optix_device, slow, monkeypatch, tmp_path):
    clock, trace, races, start_race = [0], slow.trace, [], tracers.Race.__init__
    monkeypatch.setattr(optix_device.optix(), "has_rt_cores", True)
    monkeypatch.setattr(tracers, "time", type("Clock", (), {"perf_counter": lambda: clock[0] + time.perf_counter()}))
    monkeypatch.setattr(slow, "trace", lambda *arguments: (clock.append(clock.pop() + 100), trace(*arguments)))
    monkeypatch.setattr(tracers.Race, "__init__", lambda *arguments: races.append(1) or start_race(*arguments))
    choice, winner = "cuda" if optix_device.is_gpu else "cpu", "OPTIX" if slow is tracers.SoftwareTracer else "SOFTWARE"
    expected = rendered(choice, "SOFTWARE")[0]
    for _ in range(2):
        pixels, monitor = rendered(choice)
        assert monitor.report.kernels.tracer == winner and len(races) == 1
        assert np.abs(pixels - expected).mean() < 2e-3 * expected.mean()
        assert ("OptiX/trace" in [each.name for each in monitor.report.kernels.kernels]) == (winner == "OPTIX")
    (stored,) = tmp_path.glob("tracers-1/*.json")
    assert json.loads(stored.read_text())["winner"] == winner


def test_a_short_render_does_not_start_optix(monkeypatch, tmp_path):
    fake = fake_optix.install(monkeypatch, tmp_path)
    monkeypatch.setattr(tracer_choice, "RACE_AFTER_SECONDS", 1e6)
    assert_renders_in_software("")
    assert not fake.calls


@pytest.mark.parametrize(
    ("function", "granted"),
    [
        *((name, 0) for name in abi.FUNCTIONS if not name.endswith(("Destroy", "String"))),
        *((name, 1) for name in ("PipelineCreate", "AccelBuild", "Launch")),
        ("Launch", 9),
    ],
)
def test_auto_renders_whatever_optix_refuses(monkeypatch, tmp_path, function, granted):
    fake = fake_optix.install(monkeypatch, tmp_path, refusing=function, granted=granted)
    cause = f"optix{function} failed with error {fake_optix.REFUSED}: Refused"
    monitor = assert_renders_in_software(cause)
    assert [cause in each for each in monitor.notices] == [True]
    assert not fake.objects and not list(tmp_path.glob("tracers-1/*"))
    fake.calls.clear()
    with pytest.raises(OptixError, match=cause):
        rendered(tracer="OPTIX")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (None, "is missing"),
        ("int other() { return 0; }", "is missing"),
        ("int optixQueryFunctionTable() { return 7801; }", "needs NVIDIA driver 535 or newer"),
        ("int optixQueryFunctionTable() { return 7804; }", "does not start (error 7804)"),
    ],
)
def test_auto_renders_without_a_library_that_works(monkeypatch, tmp_path, code, cause):
    path, source, compiler = tmp_path / "optix.so", tmp_path / "optix.cpp", HostCompiler()
    if code:
        source.write_text(f'extern "C" {code}')
        subprocess.run(compiler.command(source, path, ["-shared", "-fPIC"]), check=True)
        assert ctypes.CDLL(str(path))
    fake_optix.install(monkeypatch, tmp_path)
    monkeypatch.setattr(library, "library_paths", lambda: [str(path)])
    monkeypatch.setattr(CpuDevice, "optix", lambda _: OptixContext(library.function_table(), 0))
    assert_renders_in_software(cause)
    with pytest.raises(OptixError, match="Set Tracer to Automatic or Software"):
        rendered(tracer="OPTIX")


def test_cancelling_while_the_trees_are_built_keeps_the_samples(monkeypatch, tmp_path):
    fake, monitor = fake_optix.install(monkeypatch, tmp_path), Listener()
    monkeypatch.setattr(optix_trees, "BATCH_PRIMITIVES", 1)
    monitor.cancelled = lambda: "AccelBuild" in fake.calls
    with open_device("cpu") as device:
        pixels = render(SCENE, device, monitor, Options("SPLIT", tracer="AUTO"))
    assert pixels[..., :3].any() and 0 < monitor.progresses[-1].samples_done < SCENE.sampling.samples


def test_a_card_without_rt_cores_is_asked_once(monkeypatch, tmp_path):
    fake = fake_optix.install(monkeypatch, tmp_path, rt_cores=False)
    assert_renders_in_software("has no RT cores")
    assert "AccelBuild" not in fake.calls
    fake.calls.clear()
    assert_renders_in_software("has no RT cores")
    assert not fake.calls


def test_trees_that_would_crowd_the_memory_are_not_built(monkeypatch, tmp_path):
    fake = fake_optix.install(monkeypatch, tmp_path)
    monkeypatch.setattr(optix_trees, "KEPT_BYTES", 1 << 20)
    assert_renders_in_software("cannot be spared", memory_limit=64 << 20)
    assert "AccelBuild" not in fake.calls


def test_trees_that_turn_out_not_to_fit_are_freed(monkeypatch, tmp_path):
    fake_optix.install(monkeypatch, tmp_path)
    monkeypatch.setattr("warpath.engine.device.optix.trees.abi.TREE_ALIGNMENT", 32 << 20)
    assert assert_renders_in_software("out of memory", memory_limit=64 << 20).report.memory.categories["OptiX"] == 0


def test_optix_is_an_error_on_the_cpu():
    with pytest.raises(OptixError, match="needs an NVIDIA GPU"):
        rendered(tracer="OPTIX")


def test_only_cards_that_may_have_rt_cores_are_asked():
    architectures = (None, 61, 70, 75, 80, 86, 89, 90, 100, 120)
    assert list(filter(may_have_rt_cores, architectures)) == [75, 86, 89, 120]
