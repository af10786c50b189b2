"""Registration, settings and panels."""

from types import SimpleNamespace

import bpy
import addon_utils
import pytest

from support import blender, build, nodes


class CheckingLayout:
    """Stands in for UILayout, which exists only in a window, and checks that each property drawn is real."""

    def __init__(self, drawn):
        self.drawn = drawn

    def prop(self, owner, name, **_):
        assert name in owner.bl_rna.properties
        self.drawn.add(name)

    def __getattr__(self, _name):
        return lambda *_, **__: CheckingLayout(self.drawn)


def our_panels():
    return [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("WARPATH_") and "_PT_" in name]


def panels_open_to_warpath():
    panels = [panel for panel in bpy.types.Panel.__subclasses__() if panel.is_registered]
    return {panel.__name__ for panel in panels if "WARPATH" in getattr(panel, "COMPAT_ENGINES", ())}


def properties_editor(scene):
    """The context of a Properties editor in which every tab has something to show."""
    cube = build.cube(nodes.emission(1.0))
    return SimpleNamespace(
        **dict.fromkeys(["material_slot", "grease_pencil", "gpencil"]),
        engine=scene.render.engine,
        scene=scene,
        view_layer=scene.view_layers[0],
        preferences=bpy.context.preferences,
        space_data=SimpleNamespace(type="PROPERTIES"),
        object=cube,
        active_object=cube,
        material=cube.active_material,
        camera=build.camera().data,
        light=build.light("SPOT").data,
        world=nodes.world(),
    )


def shown_panels(context):
    return [panel for panel in our_panels() if panel.bl_space_type != "VIEW_3D" and panel.poll(context)]


def test_settings_survive_saving(scene, tmp_path):
    assert bpy.data.scenes.new("untouched").warpath.format_version == 0
    assert (scene.warpath.scheduler, scene.warpath.register_limit) == ("AUTO", 0)
    scene.warpath.scheduler, scene.warpath.register_limit = "SPLIT", 64
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "settings.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "settings.blend"))
    loaded = bpy.context.scene
    assert loaded.render.engine == "WARPATH"
    assert (loaded.warpath.scheduler, loaded.warpath.register_limit, loaded.warpath.format_version) == ("SPLIT", 64, 1)


def test_stored_numbers_keep_their_meaning(scene):
    items = scene.warpath.bl_rna.properties["scheduler"].enum_items
    assert {item.identifier: item.value for item in items} == {"AUTO": 0, "MEGAKERNEL": 1, "SPLIT": 2}


def test_the_usual_settings_are_drawn(scene):
    context, drawn = properties_editor(scene), set()
    for panel in shown_panels(context):
        members = {name: value for base in reversed(panel.__mro__[:2]) for name, value in vars(base).items()}
        stand_in = type("StandIn", (), {name: value for name, value in members.items() if callable(value)})()
        stand_in.layout, stand_in.is_popover, stand_in.bl_space_type = CheckingLayout(drawn), False, "PROPERTIES"
        panel.draw(stand_in, context)
    assert drawn >= {"device", "scheduler", "register_limit", "samples", "seed", "max_bounces", "film_exposure"}
    assert drawn >= {"aperture_fstop", "energy", "spot_size", "visible_camera", "emission_sampling", "sampling_method"}
    assert drawn >= {"integrator", "closure_limit", "memory_limit", "adaptive_threshold", "use_pass_z"}
    assert not drawn & {"denoiser", "use_volume_guiding"} and "use_surface_guiding" in drawn
    assert panels_open_to_warpath() >= {"RENDER_PT_output", "RENDER_PT_color_management", "DATA_PT_lens"}


def test_every_subpanel_has_its_parent(scene):
    parents = {getattr(panel, "bl_parent_id", "") for panel in our_panels()} - {""}
    assert parents
    assert not hasattr(bpy.types.VIEW3D_PT_shading, "COMPAT_ENGINES")  # so every engine has it
    assert parents - {"VIEW3D_PT_shading"} <= panels_open_to_warpath() | {panel.__name__ for panel in our_panels()}


def test_cycles_and_warpath_show_none_of_each_others_panels(scene):
    assert not bpy.types.CYCLES_RENDER_PT_light_paths.poll(properties_editor(scene))
    scene.render.engine = "CYCLES"
    assert bpy.types.CYCLES_RENDER_PT_light_paths.poll(properties_editor(scene))
    assert shown_panels(properties_editor(scene)) == []


def test_disabling_leaves_nothing_behind(scene):
    blender.disable_addon()
    assert our_panels() == []
    assert panels_open_to_warpath() == set()
    assert not hasattr(scene, "warpath")
    with pytest.raises(TypeError):
        scene.render.engine = "WARPATH"


def test_cycles_may_be_enabled_after_warpath(scene):
    context = properties_editor(scene)
    expected = {panel.__name__ for panel in shown_panels(context)}
    blender.disable_addon()
    addon_utils.disable("cycles", default_set=True)
    try:
        blender.enable_addon()
        shown = {panel.__name__ for panel in shown_panels(context)}
        assert "WARPATH_RENDER_PT_engine" in shown
        assert not shown & {"WARPATH_RENDER_PT_sampling", "WARPATH_RENDER_PT_film"}
    finally:
        addon_utils.enable("cycles", default_set=True)
    assert {panel.__name__ for panel in shown_panels(context)} == expected
