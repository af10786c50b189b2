"""What the engine tells Blender that it can do, which decides the controls that Blender shows."""

import bpy

from warpath.engine.blender.render_engine import WarpathEngine


def test_spherical_stereo_is_offered(scene):
    assert scene.render.use_spherical_stereo


def test_every_call_of_a_rendered_view_is_answered():
    calls = {name for name in bpy.types.RenderEngine.bl_rna.functions.keys() if name.startswith("view_")}  # noqa: SIM118
    assert "view_draw" in calls and calls <= set(vars(WarpathEngine))
