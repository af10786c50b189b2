"""The kernel and memory panels, their operators, and how preferences and scene combine."""

import json
from types import SimpleNamespace

import bpy
import pytest

from support import blender
from support.scenes.poster import build_poster
from warpath.engine.blender.last_reports import last_reports
from warpath.engine.blender.settings import addon_preferences, render_options
from warpath.engine.render.options import LaunchConfig
from warpath.engine.render.report import AutoChoice
from warpath.ui.preferences import WarpathPreferences


class TextLayout:
    """Stands in for UILayout, and collects what it is told to write."""

    def __init__(self, texts):
        self.texts = texts

    def __getattr__(self, _name):
        def call(*_, text="", **__):
            self.texts.append(text)
            return TextLayout(self.texts)

        return call


def text_of(panel):
    texts = []
    context = SimpleNamespace(scene=bpy.context.scene, engine="WARPATH")
    getattr(bpy.types, f"WARPATH_RENDER_PT_{panel}").draw(SimpleNamespace(layout=TextLayout(texts)), context)
    return " ".join(filter(None, texts))


@pytest.fixture
def preferences(scene):
    chosen = addon_preferences()
    yield chosen
    for name in WarpathPreferences.__annotations__:
        chosen.property_unset(name)


@pytest.fixture
def poster(scene, monkeypatch):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    scene.warpath.integrator = "PATH"
    build_poster()


def test_the_scene_comes_before_the_preferences(scene, preferences, monkeypatch):
    monkeypatch.delenv("WARPATH_MEMORY_LIMIT_MB", raising=False)
    preferences.kernels.shade.registers, preferences.kernels.shade.block, preferences.memory_limit = 96, "64", 300
    preferences.compilers.add().version = "12.9"
    scene.warpath.kernels.shade.registers, scene.warpath.kernels.shade.inlining = 80, "INLINE"
    scene.warpath.closure_limit, scene.warpath.volume_stack_limit = 5, 2
    options = render_options(scene)
    assert options.bounds("shade") == LaunchConfig(80, 64, True)
    assert (options.compilers, options.memory_limit) == ({90: "12.9"}, 300 << 20)
    assert (options.closure_limit, options.volume_stack_limit) == (5, 2)
    monkeypatch.setenv("WARPATH_MEMORY_LIMIT_MB", "0")
    assert render_options(scene).memory_limit == 0


def test_an_impossible_limit_is_shown_and_refused(scene, poster):
    assert "must be" not in text_of("kernel_limits")
    scene.warpath.kernels.shade.registers, scene.warpath.kernels.shade.block = 128, "1024"
    assert "must be from 24 to 64" in text_of("kernel_limits")
    with pytest.raises(RuntimeError, match=r"shade kernel cannot be limited to 128 .* from 24 to 64"):
        blender.render()


def test_the_panels_show_the_check_and_then_the_render(scene, poster, tmp_path):
    assert "Render or check" in text_of("memory")
    assert bpy.ops.warpath.estimate_memory() == {"FINISHED"}
    assert "It fits on the CPU" in text_of("memory") and "Film 16 KiB" in text_of("memory")
    blender.render()
    assert "It fitted on the CPU" in text_of("memory") and "Film 16 KiB" in text_of("memory")
    assert "Red" in text_of("largest") and "2 triangles" in text_of("largest") and "Peak" in text_of("memory_details")
    assert "Megakernel" in text_of("path_kernels") and "% of the render" in text_of("path_kernels")
    assert "Emitters" in text_of("features") and "find partners" in text_of("other_kernels")
    bpy.ops.warpath.save_report(filepath=str(tmp_path / "report.json"))
    assert json.loads((tmp_path / "report.json").read_text())["memory"]["used"] == last_reports[scene.name].memory.used
    assert "It fitted on the CPU" in (tmp_path / "report.html").read_text()
    blender.empty_scene()
    assert "Render or check" in text_of("memory")


def test_the_page_replaces_only_an_earlier_page(scene, poster, tmp_path):
    bpy.ops.warpath.estimate_memory()
    page = tmp_path / "report.html"
    page.write_text("someone's work")
    bpy.ops.warpath.save_report(filepath=str(tmp_path / "report.json"))
    assert page.read_text() == "someone's work"
    page.unlink()
    bpy.ops.warpath.save_report(filepath=str(tmp_path / "report.json"))
    blender.render()
    bpy.ops.warpath.save_report(filepath=str(tmp_path / "report.json"))
    assert "Timeline" in page.read_text()


def test_a_check_leaves_the_render_result_alone(scene, poster, tmp_path):
    rendered = blender.render()
    bpy.data.objects["Red"].hide_render = True
    bpy.ops.warpath.estimate_memory()
    bpy.data.images["Render Result"].save_render(str(tmp_path / "kept.exr"))
    assert (blender.read_picture(tmp_path / "kept.exr") == rendered).all()


def test_a_check_is_for_the_chosen_card(scene, poster, preferences):
    preferences.card = "RTX 30600"
    with pytest.raises(RuntimeError, match=r"No card is known as .* nearest are .*RTX 3060"):
        bpy.ops.warpath.estimate_memory()


def test_the_panel_shows_what_auto_chose(scene, poster):
    scene.warpath.integrator = "AUTO"
    assert "last render" not in text_of("branching")
    blender.render()
    assert "The last render took plain paths" in text_of("branching")
    last_reports[scene.name].branching = AutoChoice(0.5, 0.6, 0.88)
    assert all(each in text_of("branching") for each in ("was guided", "50% of its", "60%", "88%"))


def test_a_scene_without_a_camera_is_reported(scene):
    with pytest.raises(RuntimeError, match="camera"):
        bpy.ops.warpath.estimate_memory()
    assert list(bpy.data.scenes) == [scene]
