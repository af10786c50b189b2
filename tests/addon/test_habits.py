"""What works with Cycles as the engine goes on working with Warpath."""

from types import SimpleNamespace

import bpy
import pytest

import warpath
from support import blender, build
from support.nodes import material, node
from support.scenes.poster import build_poster
from warpath.engine.blender.export.settings.render import export_denoising
from warpath.engine.blender.last_reports import last_reports
from warpath.engine.device.cores import all_cores, core_count
from warpath.ui import cycles_panels
from warpath.ui.cycles_panels import IGNORED_SETTINGS, SHARED_PANELS

# Cycles' panels of what Warpath does not do, or does in a panel of its own.
NOT_SHOWN = (
    *("presets", "debug", "lens_custom", "PT_volumes"),
    *("performance_memory", "acceleration_structure", "final_render", "WORLD_PT_settings_volume"),
)


class Layout:
    def __init__(self, drawn):
        self.drawn = drawn

    def prop(self, _owner, name, **_):
        self.drawn.add(name)

    def operator(self, name, **_):
        self.drawn.add(name)
        return self

    def __getattr__(self, _name):
        return lambda *_, **__: self


def drawn_by(name, engine, **members):
    scene, panel, drawn = bpy.context.scene, getattr(bpy.types, name), set()
    scene.render.engine = engine
    context = SimpleNamespace(engine=engine, scene=scene, preferences=bpy.context.preferences, **members)
    panel.draw(SimpleNamespace(layout=Layout(drawn), draw_shared=getattr(panel, "draw_shared", None)), context)
    return drawn


def test_each_of_cycles_panels_is_shown_or_known_not_to_apply(scene):
    from cycles.ui import classes

    names = {each.__name__ for each in classes if each.__name__.startswith("CYCLES_") and "_PT_" in each.__name__}
    assert {name for name in names - set(SHARED_PANELS) if not any(part in name for part in NOT_SHOWN)} == set()


def test_shared_panels_come_in_the_order_of_cycles(scene):
    from cycles.ui import classes

    twins = [each.__name__.replace("WARPATH", "CYCLES") for each in cycles_panels._registered]
    assert [name for name in twins if name in SHARED_PANELS] == [
        each.__name__ for each in classes if each.__name__ in SHARED_PANELS
    ]


@pytest.mark.parametrize("name", IGNORED_SETTINGS)
def test_a_panel_lacks_only_what_is_ignored(scene, name):
    material = bpy.data.materials.new("Material")
    of_cycles = drawn_by(name, "CYCLES", material=material)
    ours = drawn_by(name.replace("CYCLES", "WARPATH"), "WARPATH", material=material)
    assert ours == of_cycles - IGNORED_SETTINGS[name] != of_cycles


def test_the_shading_popover_is_that_of_cycles(scene):
    space = next(area for area in bpy.data.screens["Layout"].areas if area.type == "VIEW_3D").spaces[0]
    space.shading.type = "RENDERED"
    for name, wanted in {"lighting": "use_scene_world_render", "render_pass": "render_pass"}.items():
        ours = drawn_by(f"WARPATH_VIEW3D_PT_shading_{name}", "WARPATH", space_data=space)
        assert wanted in ours == drawn_by(f"CYCLES_VIEW3D_PT_shading_{name}", "CYCLES", space_data=space)


def test_use_gpu_is_on_until_it_is_set_and_is_shown_so(scene):
    def obeyed():
        depsgraph = bpy.context.evaluated_depsgraph_get()
        return export_denoising(depsgraph.scene_eval, depsgraph.view_layer_eval).use_gpu

    scene.cycles.use_denoising = True
    assert obeyed() and scene.warpath.denoising_use_gpu
    for owner in (scene.warpath, scene.cycles):
        for wanted in (False, True):
            owner.denoising_use_gpu = wanted
            scene.update_tag()
            assert obeyed() == scene.warpath.denoising_use_gpu == scene.cycles.denoising_use_gpu == wanted


def test_what_asks_for_cycles_by_name_serves_warpath_too(scene):
    from bl_operators.image_as_planes import COMPATIBLE_ENGINES
    from bl_ui import node_add_menu_shader

    camera = build.camera().data
    camera.type = "PANO"
    data = {"camera": camera, "volume": bpy.data.volumes.new("Volume")}
    for name, wanted in {
        "DATA_PT_lens": "panorama_type",
        "DATA_PT_camera_stereoscopy": "use_spherical_stereo",
        "DATA_PT_volume_render": "velocity_grid",
        "OUTLINER_MT_collection_view_layer": "outliner.collection_indirect_only_set",
    }.items():
        assert wanted in drawn_by(name, "WARPATH", **data) == drawn_by(name, "CYCLES", **data)
        assert wanted not in drawn_by(name, "BLENDER_WORKBENCH", **data)
    assert node_add_menu_shader.cycles_shader_nodes_poll(SimpleNamespace(engine="WARPATH"))
    assert "WARPATH" in COMPATIBLE_ENGINES
    blender.disable_addon()
    assert not node_add_menu_shader.cycles_shader_nodes_poll(SimpleNamespace(engine="WARPATH"))
    assert "WARPATH" not in COMPATIBLE_ENGINES


def test_a_fixed_thread_count_holds_for_its_render(scene):
    build_poster()
    scene.render.threads_mode, scene.render.threads, scene.cycles.use_denoising = "FIXED", 1, True
    blender.render()
    assert core_count() == 1
    scene.render.threads_mode = "AUTO"
    blender.render()
    assert core_count() == all_cores()


def test_a_call_gives_names_warnings_and_the_report_and_does_not_repeat_itself(scene, capfd):
    build_poster()
    scene.view_layers[0].use_pass_cryptomatte_object = True
    build.plane(material(node("ShaderToRGB"), "Said once"), (0, 0, -50))
    first, second = warpath.render(), warpath.render()
    assert "".join(capfd.readouterr()).count("Said once") == 1
    assert "Said once" in second.warnings[0] and first.warnings == second.warnings
    assert (first["CryptoObject00"][..., 0] == first.cryptomatte["CryptoObject"]["Red"]).any()
    assert second.report["memory"]["peak"] == last_reports[scene.name].memory.peak
