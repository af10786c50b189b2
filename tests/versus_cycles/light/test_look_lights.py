"""Lamps, mesh lights and the world, against Cycles."""

import math

import bpy
import numpy as np

from support import build
from support.blender import empty_scene, render_pair
from support.cases import Chart
from support.compare import Grid, assert_same
from support.nodes import emission, material, node, world
from support.scenes.booth import booth, in_cell, lamp, unseen
from support.variations import check_steps

chart = Chart(cell_pixels=12, samples=96)
TILT = (0.5, 0.3, 0.4)
BULB = {"shadow_soft_size": 0.3}
SPOT = {"spot_size": 1.3, "spot_blend": 0.0}
PANEL = {"size": 0.5, "energy": 1}


def add_setting(name, kind, given, **setting):
    def case(on):
        booth()
        lamp(kind, **given | (setting if on else {}))

    chart.cases[name] = case


add_setting("point_radius", "POINT", {}, **BULB)
add_setting("point_sphere", "POINT", BULB, use_soft_falloff=False)
add_setting("inside_sphere", "POINT", BULB | {"height": 0.1}, use_soft_falloff=False)
add_setting("negative_point", "POINT", {}, energy=-2)
add_setting("spot_size", "SPOT", SPOT, spot_size=2.0)
add_setting("spot_blend", "SPOT", SPOT, spot_blend=0.8)
add_setting("spot_scale", "SPOT", SPOT | {"rotation": TILT}, scale=(0.5, 1.5, 1.2))
add_setting("spot_radius", "SPOT", SPOT, **BULB)
add_setting("spot_sphere", "SPOT", SPOT | BULB, use_soft_falloff=False)
add_setting("area_size", "AREA", PANEL, size=0.05)
add_setting("area_rectangle", "AREA", PANEL | {"height": 0.2}, shape="RECTANGLE", size_y=0.1)
add_setting("area_disk", "AREA", PANEL | {"height": 0.1}, shape="DISK")
add_setting("area_ellipse", "AREA", PANEL | {"height": 0.2, "shape": "DISK"}, shape="ELLIPSE", size_y=0.15)
add_setting("area_through_floor", "AREA", PANEL | {"height": 0.1}, rotation=(1.2, 0, 0.4))
add_setting("area_wide_spread", "AREA", PANEL, spread=2.0)
add_setting("area_narrow_spread", "AREA", PANEL | {"rotation": TILT}, spread=0.3)
add_setting("disk_spread", "AREA", PANEL | {"shape": "DISK"}, spread=1.0)
add_setting("area_parallel", "AREA", PANEL | {"spread": 2.0}, spread=0)
if bpy.app.version >= (4, 5):
    add_setting("point_not_normalized", "POINT", {"shadow_soft_size": 0.2}, normalize=False)
    add_setting("bare_point_not_normalized", "POINT", {}, normalize=False)
    add_setting("spot_not_normalized", "SPOT", SPOT | {"shadow_soft_size": 0.2}, normalize=False)
    add_setting("ellipse_not_normalized", "AREA", PANEL | {"shape": "DISK", "scale": (1, 0.5, 1)}, normalize=False)
    add_setting("exposure", "AREA", PANEL, exposure=-0.7)
    add_setting("temperature", "SPOT", SPOT | {"temperature": 2500}, use_temperature=True)


def add_seen(name, kind, **properties):
    def case(on):
        booth()
        lamp(kind, **properties).visible_camera = on

    chart.cases[f"camera_sees_{name}"] = case


add_seen("point", "POINT", **BULB)
add_seen("sphere", "POINT", use_soft_falloff=False, **BULB)
add_seen("spot", "SPOT", rotation=(2.7, 0, 0), spot_size=1.3, spot_blend=0.7, **BULB)
add_seen("area", "AREA", rotation=(2.7, 0, 0), spread=2.0, **PANEL)


def add_hidden_from(ray, floor, height, **inputs):
    def case(on):
        booth(floor, **inputs)
        setattr(lamp("POINT", height, **BULB), f"visible_{ray}", not on)

    chart.cases[f"{floor}_hidden_from_{ray}"] = case


add_hidden_from("diffuse", "BsdfDiffuse", 0.4)
add_hidden_from("glossy", "BsdfAnisotropic", 0.4)
add_hidden_from("transmission", "BsdfRefraction", -0.4, Roughness=0.6)


@chart.case
def mirror_misses_lamp_without_mis(on):
    booth("BsdfAnisotropic", Roughness=0)
    lamp("AREA", **PANEL).data.cycles.use_multiple_importance_sampling = not on


@chart.case
def lamp_without_mis_keeps_its_light(on):
    booth("BsdfAnisotropic", Roughness=0.5 * on)
    lamp("AREA", **PANEL).data.cycles.use_multiple_importance_sampling = False


@chart.case
def max_bounces(on):
    booth()
    unseen(build.plane(material(node("BsdfDiffuse")), (0, 0, 0.3), 0.9))
    lamp("POINT", 0.2).data.cycles.max_bounces = 0 if on else 8


@chart.case
def textured_mesh_light(on):
    booth()
    stripes = node("TexChecker", Color1=(6, 0, 0), Color2=(0, 0, 3), Scale=2 if on else 20)
    unseen(build.plane(emission(stripes), (0, 0, 0.15), 0.7))


@chart.case
def one_sided_mesh_light(on):
    booth()
    facing = node("NewGeometry")["Backfacing"] if on else 1.0
    unseen(build.plane(emission(3.0, facing), (0, 0, 0.25), 0.4, rotation=(math.pi / 2, 0, 0)))


@chart.case
def round_mesh_light(on):
    booth()
    unseen(build.sphere(emission(4.0), (0, 0, 0.25), 0.4, segments=12 if on else 4))


def add_mirrored(axes, scale):
    """Both shine to one side only."""

    def area_lamp(on):
        booth()
        lamp("AREA", 0.25, (math.pi / 2 if on else -math.pi / 2, 0, 0), scale, **PANEL | {"size": 0.3})

    def mesh_light(on):
        booth()
        glow = emission(3.0, node("NewGeometry")["Backfacing"] if on else 1.0)
        unseen(build.plane(glow, (0, 0, 0.25), 0.4, rotation=(math.pi / 2, 0, 0), scale=scale))

    chart.cases |= {f"area_mirrored_in_{axes}": area_lamp, f"mesh_light_mirrored_in_{axes}": mesh_light}


for mirrored in ("x", "xz", "xyz"):
    add_mirrored(mirrored, [-1 if axis in mirrored else 1 for axis in "xyz"])


def upright_panel(sampling, size=0.4):
    """Its front lights the half of the floor at -Y, and its back the other."""
    booth()
    glowing = unseen(build.plane(emission(0.5 / size**2), (0, 0, 0.25), size, rotation=(math.pi / 2, 0, 0)))
    glowing.active_material.cycles.emission_sampling = sampling
    return glowing


def add_sampling(sampling):
    def case(on):
        upright_panel(sampling).visible_diffuse = on

    chart.cases[f"emission_sampling_{sampling}"] = case


for mode in ("NONE", "AUTO", "FRONT", "BACK", "FRONT_BACK"):
    add_sampling(mode)


def test_local_lights_look_as_in_cycles():
    chart.check()


def test_emission_sampling_calms_the_sides_that_it_names():
    empty_scene(samples=32)
    grid = Grid(["NONE", "FRONT", "BACK", "FRONT_BACK"], columns=4)
    build.chart_camera(grid, 16)
    for name in grid.names:
        with in_cell(grid, name):
            upright_panel(name, size=0.1)
    first, second = render_pair()[..., :3]
    noise = {name: grid.cell((first - second) ** 2, name).reshape(2, -1).mean(1) for name in grid.names}
    calm = {name: tuple(noise[name] < noise["NONE"] / 5) for name in grid.names[1:]}
    assert calm == {"FRONT": (True, False), "BACK": (False, True), "FRONT_BACK": (True, True)}


OUTDOORS = Grid(["BsdfDiffuse", "BsdfAnisotropic", "BsdfRefraction", "mirror", "shadow", "sky"], columns=3)


def test_a_portal_keeps_the_picture_and_calms_it():
    empty_scene(16, 16, 32)
    build.camera((0, 0, 0.4), type="ORTHO", ortho_scale=0.9)
    booth()
    rims = [(x * size, y * size, 0.5) for size in (0.5, 0.08) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    build.mesh(rims, [(side, (side + 1) % 4, (side + 1) % 4 + 4, side + 4) for side in range(4)], emission(0.0))
    world(node("TexEnvironment", image=sky_image()), strength=50)
    without = render_pair()
    for shape, x in (("RECTANGLE", -0.04), ("ELLIPSE", 0.04)):
        portal = lamp("AREA", 0.5, shape=shape, size=0.12, size_y=0.2)
        portal.location.x, portal.data.cycles.is_portal = x, True
    ours = render_pair()
    assert_same(ours, render_pair("CYCLES"))
    assert np.var(ours[0] - ours[1]) < np.var(without[0] - without[1]) / 5


def sky_image():
    """A dim gradient with one bright patch."""
    pixels = np.ones((16, 32, 4), np.float32)
    pixels[..., :3] = np.linspace((0.1, 0.3, 0.2), (0.2, 0.3, 0.6), 16)[:, None]
    pixels[11:13, 5:7, :3] = (30, 20, 10)
    image = bpy.data.images.new("Sky", 32, 16, float_buffer=True)
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image


def test_sun_and_world_look_as_in_cycles():
    empty_scene(samples=64)
    build.chart_camera(OUTDOORS, 12)
    for name in OUTDOORS.names[:3]:
        build.sphere(material(node(name, Roughness=0.4)), OUTDOORS.centre(name), 0.9, segments=16)
    build.plane(material(node("BsdfAnisotropic", Roughness=0)), OUTDOORS.centre("mirror"), 0.9, rotation=(0.3, 0, 0))
    white, (x, y, _) = material(node("BsdfDiffuse")), OUTDOORS.centre("shadow")
    build.plane(white, (x, y, 0), 0.9)
    build.plane(white, (x, y - 0.2, 0.3), 0.4)
    build.light("SUN", rotation=(0.6, 0, 0), energy=5, angle=0.3).visible_camera = False
    sky = world(node("TexEnvironment", image=sky_image()))
    sky.cycles.sampling_method, sky.cycles.sample_map_resolution = "MANUAL", 64
    hidden = "world.cycles_visibility."
    steps = [
        {"Sun.data.angle": (0, "mirror")},
        {"Sun.data.angle": (2.0, "shadow")},
        {"Sun.data.cycles.use_multiple_importance_sampling": (False, "mirror")},
        {"Sun.data.use_shadow": (False, "shadow"), hidden + "camera": (False, "sky")},
        {hidden + "diffuse": (False, "BsdfDiffuse"), "Sun.visible_glossy": (False, "BsdfAnisotropic")},
        {"Sun.visible_diffuse": (False, "BsdfDiffuse"), hidden + "transmission": (False, "BsdfRefraction")},
        {hidden + "glossy": (False, "mirror")},
    ]
    if bpy.app.version >= (4, 5):
        steps.insert(2, {"Sun.data.normalize": (False, "shadow")})
    check_steps(OUTDOORS, steps)
