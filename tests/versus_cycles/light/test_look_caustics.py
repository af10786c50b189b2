"""Shadow caustics, against Cycles."""

import bpy
import pytest

from support import build
from support.blender import empty_scene
from support.cases import Chart
from support.compare import Grid, assert_same, differing_cells
from support.nodes import emission, node, world
from support.passes import layer_pairs
from support.scenes.booth import booth, in_cell, unseen
from support.scenes.caustics import ball, caster, caustic_lamp, floor, glass, receiver, ripples
from support.variations import check_steps

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="an older Cycles weighs them differently")


def test_casters_and_receivers():
    """One sun lights them all. Most wrong pictures have no caster."""
    chart = Chart(cell_pixels=12, samples=64)

    def case(name, make):
        def built(on):
            floor()
            make().cycles.is_caustics_caster = on

        chart.cases[name] = built

    def principled(**inputs):
        return node("BsdfPrincipled", **{"Transmission_Weight": 1, "Roughness": 0, "IOR": 1.15} | inputs)

    surfaces = {
        "coloured": lambda: glass(Color=node("TexChecker", Color1=(1, 0.2, 0.2), Color2=(0.2, 1, 1), Scale=3)),
        "rough": lambda: glass(Roughness=0.35),
        "beckmann": lambda: node("BsdfRefraction", Roughness=0.3, IOR=1.2, distribution="BECKMANN"),
        "coated": lambda: principled(Base_Color=(0.3, 0.6, 1), Coat_Weight=0.5, Transmission_Weight=0.7),
        "dispersing": lambda: principled(Transmission_Dispersion_Scale=1, Transmission_Dispersion_Abbe_Number=2),
        "first_lobe_only": lambda: node("AddShader", glass(Color=(1, 0, 0)), glass(Color=(0, 1, 1), IOR=1.3)),
        "half_transparent": lambda: node("MixShader", 0.4, glass(), node("BsdfTransparent")),
    }
    for name, surface in surfaces.items():
        case(name, lambda surface=surface: ball(surface()))
    case("one_interface", ripples)
    case("one_rough_interface", lambda: ripples(glass(Roughness=0.3, IOR=1.33)))
    case("mirrored", lambda: ball(scale=(-1, 1, 1)))

    @chart.case
    def instanced(on):
        floor()
        first = ball(scale=(0.6, 1.2, 0.5))
        first.location.x = -0.2
        caster(build.add_object(first.data, (0.2, 0, 0.3), (1, 0, 0), (0.5, 0.5, 0.5))).cycles.is_caustics_caster = on

    @chart.case
    def nested(on):
        floor()
        ball(glass(IOR=1.1))
        ball(glass(IOR=1.1), 0.5).cycles.is_caustics_caster = on

    @chart.case
    def blocked_before_and_after(on):
        floor()
        ball()
        for place in [(0.1, 0, 0.05), (0, 0, 0.8)] * on:
            unseen(build.plane(emission(0.0), place, 0.2))

    @chart.case
    def shadowless(on):
        floor()
        build.set_properties(ball(), {"visible_shadow": False}).cycles.is_caustics_caster = on

    @chart.case
    def not_filtered(on):
        """Filter Glossy would blur what bounces find of this panel."""
        floor()
        ball(glass(IOR=1.4)).cycles.is_caustics_caster = on
        panel = unseen(build.plane(emission(1.0, 8), (0, 0, 0.8), 0.4))
        panel.visible_shadow = panel.visible_diffuse = False
        panel.active_material.cycles.emission_sampling = "NONE"

    @chart.case
    def lit_from_behind(on):
        """A caster takes no samples of a caustic light through itself."""
        seen = ball(glass(Roughness=0.6, IOR=1.5), 0.8)
        seen.visible_camera, seen.cycles.is_caustics_caster = True, on

    @chart.case
    def flat_shaded(on):
        floor()
        ball(smooth=not on)

    @chart.case
    def no_receiver(on):
        floor().cycles.is_caustics_receiver = not on
        ball()
        caustic_lamp("SUN", energy=3, angle=0.1, rotation=(0.1, 0.15, 0))

    chart.check()


LAMPS = {
    "point": {"shadow_soft_size": 0},
    "not_normalized": {"shadow_soft_size": 0.05, "normalize": False},
    "sphere": {"shadow_soft_size": 0.2, "use_soft_falloff": False},
    "spot": {"kind": "SPOT", "spot_size": 0.5, "spot_blend": 0.5, "shadow_soft_size": 0.05},
    "rectangle": {"kind": "AREA", "size": 0.5, "energy": 8},
    "narrow": {"kind": "AREA", "size": 0.5, "spread": 0.4, "energy": 2},
    "narrow_disk": {"kind": "AREA", "size": 0.5, "spread": 0.4, "energy": 2, "shape": "DISK"},
    "parallel": {"kind": "AREA", "size": 0.7, "spread": 0, "energy": 2},
}


def test_lamps_and_limits():
    """Without the light tree, a clamp takes the same share in both."""
    scene, grid = empty_scene(samples=128), Grid([*LAMPS, "one_interface"])
    build.set_properties(scene.cycles, {"use_light_tree": False, "sample_clamp_indirect": 0, "blur_glossy": 0})
    build.chart_camera(grid, 12)
    for name in grid.names:
        with in_cell(grid, name):
            receiver(booth())
            placed = caustic_lamp(**LAMPS.get(name, {}))
            placed.name, placed.data.cycles.is_caustics_light = name, name not in LAMPS
            ball() if name in LAMPS else ripples()
    steps = [
        {f"{name}.data.cycles.is_caustics_light": (True, name) for name in LAMPS},
        {"cycles.sample_clamp_indirect": (1, "point")},
        {"cycles.transmission_bounces": (0, "point")},
        {"cycles.diffuse_bounces": (0, "one_interface")},
    ]
    check_steps(grid, steps)


def test_the_world_in_passes_with_motion_linking_and_a_catcher():
    scene, grid = empty_scene(samples=128), Grid(["plain", "moving", "unlinked", "caught"])
    layer = scene.view_layers[0]
    build.chart_camera(grid, 12)
    world(
        strength=node("Math", node("SeparateXYZ", node("TexCoord")["Generated"])["Z"], 0.97, operation="GREATER_THAN"),
        color=(4, 8, 12),
    )
    sun = caustic_lamp("SUN", energy=1.5, rotation=(0.1, 0.15, 0))
    sun.lightgroup, scene.world.lightgroup = (layer.lightgroups.add(name=name).name for name in ("sun", "sky"))
    layer.use_pass_diffuse_direct = layer.use_pass_diffuse_indirect = layer.cycles.use_pass_shadow_catcher = True
    scene.render.use_motion_blur, scene.cycles.sample_clamp_indirect = True, 0
    floors, balls = {}, {}
    for name in grid.names:
        with in_cell(grid, name):
            floors[name], balls[name] = floor(), ball()
    floors["caught"].is_shadow_catcher = True
    sun.light_linking.receiver_collection = lit = bpy.data.collections.new("Lit")
    lit.objects.link(floors["unlinked"])
    lit.collection_objects[0].light_linking.link_state = "EXCLUDE"
    for frame, shift in ((0, -0.5), (2, 1)):
        balls["moving"].location.y += shift
        balls["moving"].keyframe_insert("location", frame=frame)
    scene.frame_set(1)

    without = layer_pairs("CYCLES")
    scene.world.cycles.is_caustics_light = True
    expected, ours = layer_pairs("CYCLES"), layer_pairs()
    assert differing_cells(without["Combined_sky"], expected["Combined_sky"], grid)
    for name in ("Combined", "Combined_sun", "Combined_sky", "Diffuse Direct", "Diffuse Indirect"):
        assert_same(ours[name], expected[name], grid)
    assert_same(ours["Shadow Catcher"], expected["Shadow Catcher"], grid)
