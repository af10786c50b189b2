"""The tuner's search, and the winners that it stores."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from support.reports import Reporter, heavy_scene
from support.scenes.gallery import one_ball
from warpath.engine.device.select import open_device
from warpath.engine.render import tuner
from warpath.engine.render.codegen import tuning_store
from warpath.engine.render.codegen.plan import Target, plan_render, tuning_key
from warpath.engine.render.codegen.tuning_store import TuningKey, features_text
from warpath.engine.render.monitor import Cancelled
from warpath.engine.render.options import LaunchConfig, Options
from warpath.engine.render.tuner import Trial, Tuner

SCENE = heavy_scene(8, 16)


class StandInCompiler:
    def __init__(self, version):
        self.version, self.name, self.identity = version, f"NVRTC {version}", version


NEW, OLD = StandInCompiler("13.0"), StandInCompiler("12.9")
GPU = Target("Some GPU", 86, [NEW, OLD], "580")


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning_store, "cache_folder", lambda: tmp_path)


class ModelTuner(Tuner):
    """Shading is quickest at 96 registers in blocks of 64, and tracing at 48 with inlining. The old compiler wins."""

    overlap_penalty = 1

    def trials(self, compiler, chosen, alone):
        self.monitor.raise_if_cancelled()
        shade, trace = (replace(self.plan.options, chosen=chosen).bounds(kernel) for kernel in ("shade", "trace"))
        seconds = {
            "shade": (1 + abs(shade.registers - 96) / 100) * (0.9 if shade.block == 64 else 1),
            "trace": (1 + abs(trace.registers - 48) / 100) * (0.9 if trace.inline_helpers else 1),
            "shadow": 1 - 0.01 * (chosen.get("shadow", LaunchConfig()).registers == 40),  # within the noise
        }
        scale = (0.8 if compiler is OLD else 1) * (self.overlap_penalty if chosen and not alone else 1)
        kernels = [SimpleNamespace(module=name, seconds=scale * each) for name, each in seconds.items()]
        return [Trial(scale * sum(seconds.values()), kernels)]

    def _general_seconds(self):
        return None


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(Target, "of", lambda _device: GPU)
    return ModelTuner(SCENE, lambda: open_device("cpu"), Reporter(), Options("SPLIT", register_limit=32))


def planned(target=GPU, scene=SCENE, **options):
    return plan_render(scene, target, Reporter(), Options("SPLIT", use_tuned=True, **options))


def test_each_kernel_gets_its_own_winner_and_renders_use_them(model):
    outcome = model.run()
    expected = {
        "shade": LaunchConfig(96, 64, False),
        "trace": LaunchConfig(48, 128, True),
        "shadow": Options().bounds("shadow"),
    }
    assert {timing.kernel: timing.bounds for timing in outcome.timings if timing.won} == expected
    assert outcome.compiler == OLD.name and outcome.tuned_seconds < 0.8 * outcome.default_seconds
    plan = planned()
    assert plan.compiler is OLD and plan.options.tuned == expected
    assert [unit.register_limit for unit in plan.units() if unit.name == "trace"] == [48]
    assert planned(compilers={86: "13.0"}).compiler is NEW


def test_winners_apply_only_where_they_were_measured(model):
    model.run()
    updated = [StandInCompiler("13.1")]
    for other in (replace(GPU, name="Another GPU"), replace(GPU, driver="590"), replace(GPU, compilers=updated)):
        assert not planned(other).options.tuned
    assert not planned(scene=one_ball()).options.tuned


def test_winners_that_lose_in_a_whole_render_are_dropped(model):
    model.overlap_penalty = 2
    model.run()
    assert planned().options.tuned["shade"] == Options().bounds("shade")


def test_cancelling_stores_nothing(model, tmp_path):
    model.monitor.cancelled = lambda: model.steps_done == model.steps
    with pytest.raises(Cancelled):
        model.run()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: "{",
        lambda stored: json.dumps([stored]),
        lambda stored: json.dumps(stored | {"format_version": 2}),
        lambda stored: json.dumps(stored | {"kernels": {"shade": {"registers": 255, "block": 1024}}}),
    ],
)
def test_a_damaged_file_is_ignored(model, damage):
    model.run()
    path = tuning_key(model.plan.analysis, GPU, OLD, megakernel=False).path
    path.write_text(damage(json.loads(path.read_text())))
    assert not planned(compilers={86: "12.9"}).options.tuned


def test_a_compiler_that_is_not_installed_gets_a_warning():
    monitor = Reporter()
    assert plan_render(SCENE, GPU, monitor, Options(compilers={86: "11.8", 90: "12.9"})).compiler is NEW
    assert monitor.warnings == ["NVRTC 11.8 is not installed, or does not suit Some GPU: using another"]


def test_real_renders_are_timed(monkeypatch):
    """Launch bounds mean nothing to the CPU, but it runs all the rest."""
    monkeypatch.setattr(tuner, "CHANGES", (LaunchConfig(), LaunchConfig(registers=40)))
    outcome = Tuner(SCENE, lambda: open_device("cpu"), Reporter(), Options("SPLIT")).run()
    shade = [timing for timing in outcome.timings if timing.kernel == "shade"]
    assert len(shade) == 2 and sum(timing.won for timing in shade) == 1
    assert all(0 < timing.seconds < 5 for timing in shade)


def test_results_are_found_under_the_name_that_the_first_release_gave_them():
    features = features_text(["VOLUMES", "WORLD_VOLUME", "SHADOW_PASS_WEIGHTS", "PATH_PASS_WEIGHTS"], megakernel=False)
    assert TuningKey("GPU", 90, "580", "NVRTC", features).path.name == "37f97389a2ee6c810e53eb1a.json"
