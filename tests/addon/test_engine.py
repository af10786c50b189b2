"""The RenderEngine, driven through Blender's render operator."""

import gc
import math
import os
import subprocess
import sys
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from support import blender, build
from support.scenes.poster import GREEN, RED, SKY, assert_poster, build_poster, expected_poster
from warpath.engine.blender import layer, result
from warpath.engine.blender import monitor as monitor_module
from warpath.engine.blender.last_reports import FrameRecord
from warpath.engine.blender.monitor import BlenderMonitor
from warpath.engine.blender.settings import addon_preferences, device_choice
from warpath.engine.device.base import Device
from warpath.engine.device.errors import DeviceError
from warpath.engine.render.monitor import Progress, RenderError


@pytest.fixture
def poster(scene):
    return build_poster()


@pytest.fixture
def open_devices(monkeypatch):
    """The devices that have been entered and not yet left."""
    entered, open_device = [], layer.open_device

    class Watched:
        def __init__(self, choice):
            self.device = open_device(choice)

        def __enter__(self):
            entered.append(self)
            return self.device.__enter__()

        def __exit__(self, *failure):
            entered.remove(self)
            return self.device.__exit__(*failure)

    monkeypatch.setattr(layer, "open_device", Watched)
    return entered


@pytest.mark.parametrize("moments", [3, 1000])
def test_waits_for_the_device_prepare_the_result_and_leave_the_picture_alone(scene, poster, monkeypatch, moments):
    steps, touch, left = [], layer.touch_passes, iter(range(moments))
    monkeypatch.setattr(result, "STRIP_PIXELS", 2 * 32 * 5)
    monkeypatch.setattr(layer, "touch_passes", lambda *given: (steps.append(it) or it for it in touch(*given)))
    monkeypatch.setattr(Device, "is_busy", lambda _: next(left, None) is not None)
    scene.warpath.scheduler = "SPLIT"
    assert_poster(blender.render(samples=2), expected_poster(32))
    assert len(steps) == min(moments, 7)


def test_the_picture_arrives_upright_in_several_strips(scene, poster):
    scene.render.resolution_x = scene.render.resolution_y = 800
    scene.render.resolution_percentage = 50
    assert_poster(blender.render(), expected_poster(400))


@pytest.mark.parametrize("running", [True, False])
def test_the_garbage_collector_rests_during_the_export_and_is_left_as_found(scene, poster, monkeypatch, running):
    seen = []

    def failing_export(*_):
        seen.append(gc.isenabled())
        raise RenderError("planted")

    monkeypatch.setattr(layer, "export_scene", failing_export)
    (gc.enable if running else gc.disable)()
    try:
        with pytest.raises(RuntimeError, match="planted"):
            bpy.ops.render.render()
        assert (seen, gc.isenabled()) == ([False], running)
    finally:
        gc.enable()


def test_transparent_film(scene, poster):
    scene.render.film_transparent = True
    assert_poster(blender.render(), expected_poster(32, sky=(0, 0, 0, 0)))


@pytest.mark.parametrize("crop", [False, True])
def test_a_border_lands_where_cycles_puts_it(scene, poster, crop):
    render = scene.render
    render.use_border, render.use_crop_to_border = True, crop
    render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = 0.21, 0.83, 0.37, 0.99
    assert_poster(blender.render(), blender.render("CYCLES"))


@pytest.mark.parametrize("shown", [0, 1])
def test_each_view_layer_gets_its_own_picture(scene, poster, shown):
    reds = bpy.data.collections.new("Reds")
    scene.collection.children.link(reds)
    scene.collection.objects.unlink(poster[0])
    reds.objects.link(poster[0])
    scene.view_layers.new("No red").layer_collection.children["Reds"].exclude = True
    scene.view_layers.move(shown, 0)  # the first layer is the one that is saved
    assert_poster(blender.render(), expected_poster(32, red=SKY) if shown else expected_poster(32))


@pytest.mark.parametrize("persistent", [False, True])
def test_animation(scene, poster, tmp_path, persistent):
    red, green = poster
    red.hide_render = True
    green.keyframe_insert("location", frame=1)
    green.location = red.location
    green.keyframe_insert("location", frame=2)
    scene.frame_end, scene.render.filepath, scene.render.use_persistent_data = 2, f"{tmp_path}/#", persistent
    bpy.ops.render.render(animation=True)
    assert_poster(blender.read_picture(tmp_path / "1.exr"), expected_poster(32, red=SKY))
    assert_poster(blender.read_picture(tmp_path / "2.exr"), expected_poster(32, red=GREEN, green=SKY))


def test_the_scene_is_evaluated_for_rendering(scene, poster):
    red, green = poster
    green.hide_viewport = True
    red.modifiers.new("Hide all", "MASK").show_render = False
    assert_poster(blender.render(), expected_poster(32))


@pytest.mark.filterwarnings("ignore:.*compositing_node_group")
@pytest.mark.skipif(bpy.app.version < (5, 0), reason="builds a compositor tree as Blender 5 does")
def test_a_scene_in_the_compositor_takes_the_size_of_the_calling_scene(scene, poster):
    other = scene.copy()
    other.render.resolution_x, other.render.resolution_y = 9, 20
    tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    layers = tree.nodes.new("CompositorNodeRLayers")
    layers.scene = other
    tree.links.new(layers.outputs["Image"], tree.nodes.new("NodeGroupOutput").inputs[0])
    scene.render.use_compositing, scene.render.compositor_device = True, "CPU"
    assert_poster(blender.render(), expected_poster(32))


def test_a_sequencer_strip_brings_its_own_camera(scene, poster):
    """This must follow the compositor's test. Blender can hand this camera, once freed, to that one's scene."""
    own_camera = scene.camera
    upside_down = build.camera(rotation=(0, 0, math.pi), type="ORTHO", ortho_scale=2)
    scene.camera = own_camera
    shot = scene.copy()
    scene.render.use_sequencer = True
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strips.new_scene("Shot", shot, 1, 1).scene_camera = upside_down
    np.testing.assert_allclose(blender.render()[[4, -4], [4, -4]], [GREEN, RED], atol=1e-3)


def test_settings_reach_the_renderer(scene, poster, monkeypatch):
    seen = []
    monkeypatch.setattr(
        layer, "sample_frame", lambda scene, _, __, options, *___: seen.append(options) or blender.painted_frame(scene)
    )
    scene.warpath.scheduler, scene.warpath.register_limit = "SPLIT", 48
    blender.render()
    assert [(options.scheduler, options.register_limit) for options in seen] == [("SPLIT", 48)]


def test_a_material_preview_takes_few_samples(scene, poster, monkeypatch):
    samples = []

    def paint_green(scene, *_):
        samples.append(scene.sampling.samples)
        return blender.painted_frame(scene, GREEN)

    monkeypatch.setattr(layer, "sample_frame", paint_green)
    material = poster[0].active_material
    material.asset_mark()
    material.asset_generate_preview()
    assert set(samples) == {layer.PREVIEW_SAMPLES}
    red, green, _, alpha = np.reshape(material.preview.image_pixels_float[:], (-1, 4)).mean(0)
    assert green > red + 0.2 and alpha == 1


def test_a_warning_is_reported_once_for_all_layers(scene, poster, monkeypatch, capfd):
    def warn_twice(scene, _device, monitor, *_):
        monitor.warn("odd material")
        monitor.warn("odd material")
        return blender.painted_frame(scene)

    monkeypatch.setattr(layer, "sample_frame", warn_twice)
    scene.view_layers.new("Second")
    blender.render()
    assert "".join(capfd.readouterr()).count("Warning: Warpath: odd material") == 1


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (RenderError("too deep"), "Warpath: too deep"),
        (DeviceError("no compiler"), "Warpath: no compiler"),
        (MemoryError(), "out of memory"),
        (KeyboardInterrupt(), "interrupted"),
        (ZeroDivisionError("a bug"), "internal error.*a bug"),
    ],
)
def test_a_failure_writes_nothing_and_frees_the_device(scene, poster, open_devices, tmp_path, failure, message):
    attempts = []

    def fail(*_):
        attempts.append(len(open_devices))
        raise failure

    scene.render.filepath, scene.render.use_persistent_data = f"{tmp_path}/picture", True
    scene.view_layers.new("Second")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layer, "sample_frame", fail)
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.render.render(write_still=True)
    assert attempts == [1]
    assert open_devices == []
    assert list(tmp_path.iterdir()) == []
    assert_poster(blender.render(), expected_poster(32))


def test_cancelling_at_any_stage_is_no_error(scene, poster, open_devices, monkeypatch):
    """Blender cannot be made to press Esc in the background, so the monitor says that it did."""
    blender.render()  # compiles, so that the stages below do not
    stages, cancel_at = [], None
    monkeypatch.setattr(BlenderMonitor, "stage", lambda _, description: stages.append(description))
    monkeypatch.setattr(BlenderMonitor, "cancelled", lambda _: cancel_at in stages)
    blender.render()
    scene.cycles.samples = 2**24  # a cancel that goes unnoticed would take hours
    scene.cycles.time_limit = 20  # so this bounds the failure
    seconds_left = []
    monkeypatch.setattr(BlenderMonitor, "progress", lambda _, progress, __: seconds_left.append(progress.seconds_left))
    all_stages = list(dict.fromkeys(stages))
    assert len(all_stages) > 1
    for cancel_at in all_stages:  # noqa: B007 - read by the patch above
        stages.clear()
        bpy.ops.render.render()
        assert len(seconds_left) <= 1
        assert open_devices == []
        seconds_left.clear()
    cancel_at, scene.cycles.samples = None, 2
    assert_poster(blender.render(), expected_poster(32))


def test_the_environment_overrides_the_preferred_device(scene, monkeypatch):
    monkeypatch.delenv("WARPATH_DEVICE", raising=False)
    assert device_choice() == "auto"
    addon_preferences().device = "CUDA"
    try:
        assert device_choice() == "cuda"
        monkeypatch.setenv("WARPATH_DEVICE", "CPU")
        assert device_choice() == "cpu"
    finally:
        addon_preferences().device = "AUTO"


def test_without_a_gpu_auto_says_so_and_cuda_is_an_error(scene, poster, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "poster.blend"))
    command = [sys.executable, "-m", "warpath.cli", "render", "poster.blend", "-o", "out.png"]

    def render_on(choice):
        environment = os.environ | {"WARPATH_DEVICE": choice, "CUDA_VISIBLE_DEVICES": ""}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    refused = render_on("cuda")
    assert refused.returncode == 1 and "CUDA" in refused.stderr
    assert not (tmp_path / "out.png").exists()
    fallen_back = render_on("auto")
    assert fallen_back.returncode == 0
    assert (fallen_back.stdout + fallen_back.stderr).count("on the CPU") == 1


def test_an_unknown_device_is_an_error(scene, poster, monkeypatch):
    monkeypatch.setenv("WARPATH_DEVICE", "metal")
    with pytest.raises(RuntimeError, match=r"WARPATH_DEVICE is 'metal'.*cuda, cpu"):
        blender.render()


def simulate_progress(monkeypatch, *, background, show_seconds=0.0):
    """Report 1,000 samples of 0.1 s each on a simulated clock. Returns the status lines and the pictures shown."""
    clock, statuses, shown = [0.0], [], []

    def show(picture):
        clock[0] += show_seconds
        shown.append(picture)

    monkeypatch.setattr(monitor_module, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(monitor_module, "bpy", SimpleNamespace(app=SimpleNamespace(background=background)))
    engine = SimpleNamespace(
        update_stats=lambda _, status: statuses.append(status),
        update_progress=lambda _: None,
        is_preview=False,
        update_memory_stats=lambda memory_used, memory_peak: None,
    )
    monitor = BlenderMonitor(engine, "Layer", set(), show, "Scene", FrameRecord())
    for done in range(1, 1001):
        clock[0] += 0.1
        monitor.progress(Progress(done, 1000, (1000 - done) / 10, 3 * 2**20, 2**30), lambda done=done: done)
    return statuses, shown


def test_status_lines_have_the_form_that_farms_read(monkeypatch):
    statuses, shown = simulate_progress(monkeypatch, background=True)
    assert statuses[0] == "Remaining: 01:39.90 | Mem: 3M, Peak: 1024M | Layer | Sample 1/1000"
    assert statuses[-1] == "Remaining: 00:00.00 | Mem: 3M, Peak: 1024M | Layer | Sample 1000/1000"
    assert len(statuses) < 110
    assert shown == []


@pytest.mark.parametrize(("show_seconds", "fewest", "most"), [(0.0, 150, 200), (1.0, 4, 6)])
def test_unfinished_pictures_are_shown_without_slowing_the_render(monkeypatch, show_seconds, fewest, most):
    _, shown = simulate_progress(monkeypatch, background=False, show_seconds=show_seconds)
    assert fewest <= len(shown) <= most
    assert shown[0] < 10
