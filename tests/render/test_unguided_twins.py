"""With cores to spare, a frame that AUTO does not guide gets shade modules without the guiding code."""

from dataclasses import replace

import pytest

from support.pilot import pilot_small_frames
from support.plain import render
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes.noisy import noisy_in_one_corner
from warpath.engine.device.select import open_device
from warpath.engine.device.toolchain import compile_queue
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.final.session import sample_frame
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.pilot import choice
from warpath.engine.render.report import AutoChoice
from warpath.engine.render.upload.module_store import ModuleRequest
from warpath.engine.scene.branching import Branching

SPLIT = Options("SPLIT")


@pytest.fixture
def cores(monkeypatch):
    def have(count):
        monkeypatch.setattr(compile_queue, "core_count", lambda: count)

    have(4)
    return have


def automatic():
    return replace(noisy_in_one_corner(), branching=Branching("AUTO"))


def guides(unit):
    return "#define HAS_PILOT 1" in unit.source


def shaded(scene, device, options=SPLIT):
    """The picture, and the shade module that it ended on."""
    frame = sample_frame(scene, device, Monitor(), options)
    (unit,) = (each.unit for each in frame.loaded_scene.kernels.in_use() if each.unit.name == "shade")
    return frame.sums.resolve(scene.sampling.samples)["Combined"], unit


@pytest.mark.parametrize("is_piloted", [False, True])
def test_an_unguided_frame_runs_the_twin_and_has_the_picture_of_plain_paths(device, cores, monkeypatch, is_piloted):
    if is_piloted:
        pilot_small_frames(monkeypatch)
        monkeypatch.setattr(choice, "within_time", lambda tried: None)
    picture, unit = shaded(automatic(), device)
    assert not guides(unit)
    plain = replace(automatic(), branching=Branching("PATH"))
    assert_same_paths(picture, *(shaded(each, device)[0] for each in (plain, with_another_seed(plain))))


def test_a_guided_frame_keeps_the_guiding_code(device, cores, monkeypatch):
    pilot_small_frames(monkeypatch)
    monkeypatch.setattr(choice, "within_time", lambda tried: AutoChoice(0.75, 0.5, 1))
    assert guides(shaded(automatic(), device)[1])


@pytest.mark.parametrize("twin_is_late", [False, True])
def test_either_takes_over_while_the_other_still_compiles(device, cores, monkeypatch, twin_is_late):
    scene, binary = automatic(), ModuleRequest.binary
    render(scene, device, Monitor(), replace(SPLIT, specialization="GENERAL"))
    render(scene, device, Monitor(), SPLIT)
    monkeypatch.setattr(ModuleRequest, "left", property(lambda request: not request.units[0].general))
    monkeypatch.setattr(
        ModuleRequest,
        "binary",
        lambda request, unit: None if unit.name == "shade" and guides(unit) != twin_is_late else binary(request, unit),
    )
    with open_device("cuda" if device.is_gpu else "cpu") as fresh:
        fresh.starts_general = True
        unit = shaded(scene, fresh, replace(SPLIT, specialization="AUTO"))[1]
    assert not unit.general
    assert guides(unit) == twin_is_late


def test_there_is_no_twin_where_it_could_not_serve_or_would_hold_up_the_others(device, cores):
    def twins(scene, options=SPLIT):
        return len(plan_render(scene, Target.of(device), Monitor(), options).unguided_units())

    scene = automatic()
    assert twins(scene) == 1
    assert not twins(scene, Options("MEGAKERNEL"))
    assert not twins(replace(scene, branching=Branching("PATH")))
    assert not twins(replace(scene, sampling=replace(scene.sampling, guiding_samples=16)))
    cores(2)
    assert not twins(scene)
