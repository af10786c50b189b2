"""General kernels give the specialised ones' picture, and make way for them as they are compiled."""

import functools
from dataclasses import replace

import pytest

from support.plain import SCHEDULERS, Output, Thing, bsdf, fog, lamp, material, placed, render, scene_of
from support.same_paths import assert_as_specialised
from support.scenes import gallery
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.select import open_device
from warpath.engine.device.toolchain import compiler as compiler_module
from warpath.engine.render.codegen import prepare as prepare_module
from warpath.engine.render.codegen.general import FULL, LEAN, MEDIA, WIDE, general_unit, leanest_build
from warpath.engine.render.codegen.plan import analyse
from warpath.engine.render.integrator.batches import Pacer
from warpath.engine.render.integrator.scheduler import Scheduler
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import DEFAULT_REGISTERS, Options, SchedulerParameters
from warpath.engine.render.upload.module_store import ModuleRequest
from warpath.engine.scene.branching import Branching
from warpath.engine.shading import bytecode
from warpath.engine.shading.value import closed_table, declare

GENERAL = Options(specialization="GENERAL")


class Record(Monitor):
    """What a render said, and the kinds of kernels that it ended on."""

    def __init__(self):
        self.notices = []

    def inform(self, message):
        self.notices.append(message)

    def finished(self, report):
        kernels = report().kernels
        self.began_general = kernels.began_general
        self.ended_general = {each.general for each in kernels.kernels if each.module in DEFAULT_REGISTERS}


def branched():
    return replace(gallery.one_ball(), branching=Branching("BRANCHED_PATH", 2, 3))


def nested_fogs(count):
    shells = [
        Thing(gallery.BALL, material(None, fog(gallery.ORANGE, 0.5)), placed(scale=1 - i / 8)) for i in range(count)
    ]
    return scene_of([gallery.FLOOR, *shells], [lamp("POINT", (0, 0, 0.1), 10)], gallery.sky(), samples=16)


@pytest.mark.parametrize(
    ("build", "builds"),
    [
        (gallery.everything, {"shade": FULL}),
        (gallery.rare_lobes, {"shade": FULL}),
        (gallery.rare_lights, {"shade": FULL, "shadow": FULL, "trace": LEAN}),
        (gallery.media, {"shade": WIDE, "volume": MEDIA, "volume_shadow": MEDIA}),
        (functools.partial(nested_fogs, 4), {"shade": WIDE, "volume": MEDIA}),
        (functools.partial(nested_fogs, 5), {"shade": FULL, "volume": FULL, "volume_shadow": FULL}),
        (gallery.textures, {"trace": LEAN}),
        (gallery.in_motion, {"trace": FULL}),
        (branched, {"shade": FULL}),
        (gallery.one_ball, {"shade": LEAN, "shadow": LEAN, "trace": LEAN}),
    ],
)
def test_the_picture_is_that_of_specialised_kernels(device, build, builds):
    scene, record = build(), Record()
    analysis = analyse(scene, GENERAL, Monitor())
    assert {stage: leanest_build(stage, analysis) for stage in builds} == builds
    picture = render(scene, device, record, GENERAL)
    assert record.ended_general == {True}
    assert_as_specialised(picture, scene, device)


@pytest.fixture
def slow_compiler(device, monkeypatch):
    """Renders on a device that gets one specialised module before each batch but the first, or `error` for each."""

    def render_automatically(scene, options, error=None):
        render(scene, device, Monitor(), GENERAL)
        render(scene, device, Monitor(), options)
        released, kinds, record = [], [], Record()

        def held_back(request, unit):
            if unit not in released and len(released) < len(kinds):
                released.append(unit)
            if error:
                raise error
            return binary(request, unit) if unit in released else None

        def noted(scheduler, batch):
            run(scheduler, batch)
            kinds.append(scheduler._kernels.is_general)

        binary, run = ModuleRequest.binary, Scheduler.run
        with monkeypatch.context() as patch, open_device("cuda" if device.is_gpu else "cpu") as fresh:
            patch.setattr(ModuleRequest, "binary", held_back)
            patch.setattr(ModuleRequest, "left", property(lambda request: not request.units[0].general))
            patch.setattr(Scheduler, "run", noted)
            patch.setattr(Pacer, "samples", lambda *_: 1)
            fresh.starts_general = True
            return render(scene, fresh, record, replace(options, specialization="AUTO")), kinds, record

    return render_automatically


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_specialised_kernels_take_over_in_the_middle_of_a_render(device, slow_compiler, scheduler):
    scene, options = gallery.one_ball(), Options(scheduler, tuning=SchedulerParameters(batch_samples=1))
    picture, kinds, record = slow_compiler(scene, options)
    assert kinds[0] and not kinds[-1], kinds
    assert record.began_general and record.ended_general == {False}
    assert_as_specialised(picture, scene, device, options)


def test_a_compiler_that_fails_costs_no_picture(device, slow_compiler):
    scene = gallery.one_ball()
    picture, kinds, record = slow_compiler(scene, Options(), DeviceError("The compiler was killed"))
    assert all(kinds) and any("The compiler was killed" in each for each in record.notices)
    assert_as_specialised(picture, scene, device)


def test_a_graph_that_is_too_large_waits_for_the_compiler_and_says_so(device, monkeypatch):
    monkeypatch.setattr(bytecode, "MAX_WORDS", bytecode.INPUT_WORDS)
    monkeypatch.setattr(bytecode, "_written", {})
    scene, record = gallery.one_ball(bsdf("Diffuse", Output("NewGeometry", "Position"))), Record()
    picture = render(scene, device, record, GENERAL)
    assert not record.began_general
    assert any(each.startswith("Waiting for the compiler") and "too large" in each for each in record.notices)
    assert_as_specialised(picture, scene, device)


def test_without_general_kernels_a_render_waits_and_says_so(device, monkeypatch):
    monkeypatch.setattr(ModuleRequest, "left", 1)
    device.starts_general, record = True, Record()
    render(gallery.one_ball(), device, record, Options(specialization="AUTO"))
    assert not record.began_general and any("warpath prepare" in each for each in record.notices)


def test_prepared_kernels_outlast_the_cache(device, monkeypatch, tmp_path):
    units = [general_unit("queue")]
    monkeypatch.setattr(compiler_module, "PREPARED", tmp_path / "prepared")
    monkeypatch.setattr(prepare_module, "prepared_units", functools.partial(list, units))
    (folder,) = prepare_module.prepare([device.compiler], lambda left: None)
    assert folder.parent == tmp_path / "prepared"
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path / "empty"))
    assert compiler_module.Compilation(device.compiler, [*units, general_unit("trace")]).left == 1


def test_no_operation_can_be_added_once_the_interpreter_is_written():
    assert len(closed_table()) > 100
    with pytest.raises(ValueError, match="after the table was closed"):
        declare("float late(float)")
