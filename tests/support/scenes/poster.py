"""A scene whose picture is known exactly. Tests of the add-on's plumbing share it, and so share one compile."""

import bpy
import numpy as np

from .. import build, nodes

RED, GREEN, SKY = (1.0, 0.0, 0.0, 1.0), (0.0, 1.0, 0.0, 1.0), (0.0, 0.0, 0.25, 1.0)


def build_poster():
    """Before a blue sky, red fills the bottom left quarter of a square frame, and green the top right."""
    scene = bpy.context.scene
    scene.cycles.pixel_filter_type, scene.cycles.samples = "BOX", 2
    build.camera(type="ORTHO", ortho_scale=2)
    nodes.world(SKY)
    red = build.plane(nodes.emission(RED), (-0.5, -0.5, 0), name="Red")
    green = build.plane(nodes.emission(GREEN), (0.5, 0.5, 0), name="Green")
    return red, green


def expected_poster(side, *, red=RED, green=GREEN, sky=SKY):
    return np.array([[red, sky], [sky, green]]).repeat(side // 2, 0).repeat(side // 2, 1)


def assert_poster(picture, expected):
    """Rounding can put a sample at the very edge of a pixel on its far side, so a rare pixel may differ."""
    assert picture.shape == expected.shape
    assert (np.abs(picture - expected).max(-1) > 1e-3).mean() < 1e-3


def saved_for_cycles(path):
    build_poster()
    bpy.context.scene.render.engine = "CYCLES"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path
