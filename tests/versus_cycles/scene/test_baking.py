"""Each type, target and mode of baking, beside Cycles'."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support import blender, build, nodes
from support.nodes import node
from support.scenes import caustics
from warpath.engine.blender import bake, bake_call
from warpath.engine.blender.export.geometry import library
from warpath.engine.render.upload import bake as upload
from warpath.engine.render.upload.mesh_store import MeshStore
from warpath.engine.scene.bake import Bake

SIDE, BLOCK = 32, 8
ALL = {"DIRECT", "INDIRECT", "COLOR", "DIFFUSE", "GLOSSY", "TRANSMISSION", "EMIT"}


def select(*objects):
    """The last becomes the active one."""
    for each in bpy.context.scene.objects:
        each.select_set(each in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def ball(material, **placement):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=8, **placement)
    bpy.ops.object.shade_smooth()
    bpy.context.object.data.materials.append(material)
    return bpy.context.object


@pytest.fixture
def target(scene):
    """A stretched and mirrored ball with every kind of lobe, in a lit corner."""
    scene.cycles.samples, scene.render.bake.margin = 128, 0
    nodes.world((0.2, 0.3, 0.5))
    build.light("AREA", (1, -2, 4), look_at=(0, 0, 0), energy=150, size=2)
    build.plane(nodes.material(node("BsdfDiffuse", Color=(0.8, 0.2, 0.1, 1))), (0, 0, -1.3), 12)
    build.cube(None, (2, 0.5, 0), 1.5)
    build.camera((0, -6, 2), look_at=(0, 0, 0))
    inputs = {"Base Color": (0.3, 0.7, 0.4, 1), "Roughness": 0.4, "Transmission Weight": 0.3, "Metallic": 0.2}
    inputs |= {"Emission Color": (0.1, 0.02, 0.2, 1), "Emission Strength": 1.0}
    made = ball(nodes.material(node("BsdfPrincipled", **inputs)), rotation=(0.3, 0.2, 1))
    made.scale = (-1, 0.8, 1.2)
    select(made)
    return made


def new_targets(materials, side=SIDE, **options):
    image = bpy.data.images.new("Baked", side, side, alpha=True, float_buffer=True, is_data=True, **options)
    for material in materials:
        tree = material.node_tree
        tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
        tree.nodes.active.image, tree.nodes.active.select = image, True
    return image


def baked(engine, side=SIDE, **settings):
    scene = bpy.context.scene
    scene.render.engine = engine
    image = new_targets(bpy.context.object.data.materials, side)
    assert bpy.ops.object.bake(**settings) == {"FINISHED"}
    pixels = np.reshape(image.pixels[:], (side, side, 4))
    if (engine, settings["type"]) == ("CYCLES", "POSITION"):
        pixels[..., :3] /= scene.cycles.samples  # it gives their sum
    return pixels


def blocks(image):
    return image.reshape(len(image) // BLOCK, BLOCK, -1, BLOCK, 4).mean((1, 3))


def is_like(ours, expected):
    ours, expected = blocks(ours), blocks(expected)
    scale = np.abs(expected[..., :3]).mean()
    return bool((np.abs(ours - expected) <= 0.04 * (np.abs(expected) + scale) + 1e-4).all())


def assert_like_cycles(**settings):
    """Returns Cycles' image."""
    expected, ours = baked("CYCLES", **settings), baked("WARPATH", **settings)
    assert is_like(ours, expected), f"{settings}: {ours.mean((0, 1))} against {expected.mean((0, 1))}"
    assert not is_like(np.zeros_like(expected) + np.array([0, 0, 0, 1]), expected)
    return expected


@pytest.mark.parametrize("kind", ["AO", "SHADOW", "POSITION", "NORMAL", "UV", "ROUGHNESS", "EMIT", "ENVIRONMENT"])
def test_a_type(scene, target, kind):
    if kind == "ENVIRONMENT":
        nodes.world(node("TexCoord"))
    if kind == "UV":  # Cycles gives only a map that the material reads
        target.data.materials[0] = nodes.emission(node("TexCoord")["UV"])
    assert_like_cycles(type=kind)


@pytest.mark.parametrize("kind", ["DIFFUSE", "GLOSSY", "TRANSMISSION"])
def test_a_kind_of_lobe_with_each_contribution(target, kind):
    filters = [{"DIRECT", "INDIRECT", "COLOR"}, {"DIRECT"}, {"INDIRECT"}, {"COLOR"}]
    whole, *parts = (assert_like_cycles(type=kind, pass_filter=each) for each in filters)
    assert not any(is_like(part, whole) for part in parts)


def test_combined_without_each_contribution(target):
    whole = assert_like_cycles(type="COMBINED", pass_filter=ALL)
    for parts in ({"INDIRECT"}, {"DIFFUSE"}, {"GLOSSY", "TRANSMISSION"}, {"EMIT"}):
        assert not is_like(assert_like_cycles(type="COMBINED", pass_filter=ALL - parts), whole), parts
    # Without Direct, Cycles keeps a share of it. This is what remains when all is taken away.
    direct = baked("CYCLES", type="COMBINED", pass_filter=ALL - {"INDIRECT"}) - baked("CYCLES", type="EMIT")
    assert is_like(baked("WARPATH", type="COMBINED", pass_filter=ALL - {"DIRECT"}), whole - direct)


def test_the_view_from_the_camera(scene, target):
    above = baked("CYCLES", type="GLOSSY")
    scene.render.bake.view_from = "ACTIVE_CAMERA"
    assert not is_like(assert_like_cycles(type="GLOSSY"), above)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_adaptive_sampling_denoising_and_split_kernels(scene, target, monkeypatch, device):
    monkeypatch.setenv("WARPATH_DEVICE", device)
    scene.cycles.use_adaptive_sampling = scene.cycles.use_denoising = True
    scene.warpath.scheduler = "SPLIT"
    assert_like_cycles(type="COMBINED")


def test_transparency_becomes_alpha(target):
    target.data.materials[0].node_tree.nodes["Principled BSDF"].inputs["Alpha"].default_value = 0.4
    assert assert_like_cycles(type="COMBINED")[..., 3].min() < 0.5


def test_each_swizzle_of_normals(target):
    plain = baked("CYCLES", type="NORMAL", normal_space="OBJECT")
    for axes in (("NEG_X", "POS_Z", "POS_Y"), ("NEG_Z", "POS_X", "NEG_Y")):
        swizzle = dict(zip(("normal_r", "normal_g", "normal_b"), axes, strict=True))
        assert not is_like(assert_like_cycles(type="NORMAL", normal_space="OBJECT", **swizzle), plain)


def shrink_islands(owner):
    for corner in owner.data.uv_layers[0].data:
        corner.uv = [0.2 + 0.6 * each for each in corner.uv]


def test_both_kinds_of_margin(target):
    shrink_islands(target)
    bare = assert_like_cycles(type="POSITION", margin=0)
    extended, adjacent = (
        assert_like_cycles(type="POSITION", margin=6, margin_type=each) for each in ("EXTEND", "ADJACENT_FACES")
    )
    assert not (is_like(extended, bare) or is_like(adjacent, bare) or is_like(extended, adjacent))


def test_the_extrusion_and_the_ray_distance_decide_what_is_found(scene):
    scene.cycles.samples, scene.render.bake.margin = 1, 0
    sheets = [build.plane(nodes.emission(color), (0, 0, z), 3) for z, color in ((0.5, (1, 0, 0)), (-0.5, (0, 0, 1)))]
    select(*sheets, build.plane(nodes.emission((0, 1, 0))))
    settings = {"type": "EMIT", "use_selected_to_active": True}
    found = [assert_like_cycles(**settings, cage_extrusion=each)[..., :3].mean((0, 1)) for each in (0.1, 1)]
    np.testing.assert_allclose(found, [(0, 0, 1), (1, 0, 0)], atol=1e-5)
    for engine in ("CYCLES", "WARPATH"):
        assert not baked(engine, **settings, cage_extrusion=0.1, max_ray_distance=0.3)[..., :3].any()


def error(image, truth):
    return np.sqrt(np.mean((image - truth)[..., :3] ** 2))


def test_a_noise_threshold_stops_where_it_does_in_cycles(scene, target):
    scene.cycles.samples = 1024
    truth = baked("CYCLES", type="COMBINED")
    scene.cycles.seed, scene.cycles.adaptive_threshold = 1, 0.5
    whole = error(baked("WARPATH", type="COMBINED"), truth)
    scene.cycles.use_adaptive_sampling = True
    ours, expected = (error(baked(engine, type="COMBINED"), truth) for engine in ("WARPATH", "CYCLES"))
    assert 2 * whole < ours < 1.5 * expected


@pytest.mark.parametrize(
    ("kind", "parts"), [("COMBINED", ALL), ("DIFFUSE", ALL), ("DIFFUSE", {"DIRECT", "INDIRECT"}), ("AO", ALL)]
)
def test_light_maps_are_denoised_only_on_request(scene, target, kind, parts):
    shrink_islands(target)
    target.data.materials[0] = nodes.material(
        node("BsdfDiffuse", Color=node("TexNoise", Scale=1.0, Detail=0.0)["Color"])
    )
    settings = {"type": kind, "pass_filter": parts, "side": 96}
    scene.cycles.samples = 256
    truth = baked("CYCLES", **settings)
    scene.cycles.samples, scene.cycles.seed = 4, 1
    noisy = {engine: error(baked(engine, **settings), truth) for engine in ("CYCLES", "WARPATH")}
    scene.cycles.use_denoising = True
    for engine, before in noisy.items():
        assert (error(baked(engine, **settings), truth) == pytest.approx(before)) == (kind != "COMBINED"), engine
    if kind == "COMBINED":
        return
    scene.warpath.denoise_light_maps = True
    smooth, covered = baked("WARPATH", **settings), truth[..., 3] > 0
    border = covered & ~np.all([np.roll(covered, step, axis) for step in (-1, 1) for axis in (0, 1)], 0)
    assert error(smooth, truth) < noisy["WARPATH"] / 2
    assert smooth[border, :3].mean() == pytest.approx(truth[border, :3].mean(), rel=0.02)


@pytest.mark.parametrize("space", ["OBJECT", "TANGENT"])
def test_normals_from_a_detailed_mesh(scene, target, space):
    scene.cycles.samples = 16
    detailed = ball(None)
    detailed.modifiers.new("Subdivision", "SUBSURF").render_levels = 3
    displace = detailed.modifiers.new("Displace", "DISPLACE")
    displace.texture, displace.strength = bpy.data.textures.new("Clouds", "CLOUDS"), 0.1
    detailed.modifiers.new("Last", "SUBSURF").render_levels = 1
    displace.texture.noise_scale, target.scale = 1, (1, 1, 1)
    settings = {"type": "NORMAL", "normal_space": space, "normal_g": "NEG_Y", "side": 128}
    select(target)
    plain = baked("WARPATH", **settings)
    select(detailed, target)
    settings |= {"use_selected_to_active": True, "cage_extrusion": 0.3, "max_ray_distance": 1}
    expected, ours = baked("CYCLES", **settings), baked("WARPATH", **settings)

    def near(image):
        first, second = (2 * each[..., :3] - 1 for each in (image, expected))
        cosines = (first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)
        return (cosines > np.cos(np.radians(1))).mean()

    assert near(ours) >= 0.99 > 0.5 > near(plain)


def test_a_shared_mesh_among_others_with_two_materials(scene, target):
    target.data.materials.append(nodes.emission((1, 0, 0)))
    for face in list(target.data.polygons)[::3]:
        face.material_index = 1
    target.modifiers.new("Subdivision", "SUBSURF").render_levels = 1
    scene.collection.objects.link(twin := target.copy())
    twin.location.x = -3
    select(twin)
    assert assert_like_cycles(type="POSITION")[..., 0].min() < -3
    assert_like_cycles(type="EMIT", margin=4)


@pytest.mark.parametrize("domain", ["POINT", "CORNER"])
def test_a_colour_attribute(scene, target, domain):
    scene.cycles.samples, found = 256, []
    target.data.color_attributes.active_color = target.data.color_attributes.new("Light", "FLOAT_COLOR", domain)
    for scene.render.engine in ("CYCLES", "WARPATH"):
        bpy.ops.object.bake(type="AO", target="VERTEX_COLORS")
        found.append(np.array([each.color[0] for each in target.data.color_attributes["Light"].data]))
    assert np.abs(found[1] - found[0]).mean() < 0.02 < 0.1 < found[0].std()


def test_udim_tiles(scene, target, tmp_path):
    for corner in target.data.uv_layers[0].data:
        corner.uv.x *= 2
    scene.cycles.samples, found = 1, []
    for scene.render.engine in ("CYCLES", "WARPATH"):
        image = new_targets(target.data.materials, tiled=True)
        with bpy.context.temp_override(edit_image=image):
            bpy.ops.image.tile_add(number=1002, width=SIDE, height=SIDE, float=True)
        bpy.ops.object.bake(type="POSITION")
        image.file_format = "OPEN_EXR"
        image.save(filepath=str(tmp_path / f"{scene.render.engine}.<UDIM>.exr"))
        found.append([blender.read_picture(tmp_path / f"{scene.render.engine}.{tile}.exr") for tile in (1001, 1002)])
    assert all(map(is_like, found[1], found[0])) and not is_like(*found[0])


def test_an_object_that_is_not_rendered_is_an_error(scene, target):
    for ray in ("camera", "diffuse", "glossy", "transmission", "shadow", "volume_scatter"):
        setattr(target, f"visible_{ray}", False)
    with pytest.raises(RuntimeError, match="cannot be baked"):
        baked("WARPATH", type="EMIT")


def test_maps_of_a_textured_material(scene, target):
    """Its bump shows in the normals, and only its lobes that are not Lambert's in the roughness."""
    noise = node("TexNoise", Scale=2.0, Detail=0.0)
    bump = node("Bump", Height=noise, Distance=0.5)
    glossy = node("BsdfPrincipled", Base_Color=noise["Color"], Roughness=noise, Normal=bump, Coat_Weight=0.3)
    smooth = baked("CYCLES", type="NORMAL")
    target.data.materials[0] = nodes.material(glossy)
    assert not is_like(assert_like_cycles(type="NORMAL"), smooth)
    assert_like_cycles(type="ROUGHNESS")
    assert_like_cycles(type="DIFFUSE", pass_filter={"COLOR"})


def test_subsurface_scattering_within_a_volume_on_a_shared_tree(scene, target, monkeypatch):
    target.data.materials[0] = nodes.material(node("BsdfPrincipled", Subsurface_Weight=0.7, Subsurface_Scale=0.2))
    fog = node("VolumeAbsorption", Color=(0.9, 0.6, 0.3, 1), Density=0.3)
    build.cube(nodes.set_tree(bpy.data.materials.new("Fog"), "OutputMaterial", Volume=fog), size=9)
    scene.collection.objects.link(twin := target.copy())
    twin.location.x = -2.2
    options = bake.render_options(scene)
    shared = replace(options, tuning=replace(options.tuning, flatten_triangles=0), scheduler="SPLIT")
    monkeypatch.setattr(bake, "render_options", lambda _: shared)
    select(twin)
    assert_like_cycles(type="COMBINED")


def test_several_objects_into_one_image(scene, target):
    other = ball(target.data.materials[0], location=(-3, 0, 0))
    for side, each in enumerate((target, other)):
        for corner in each.data.uv_layers[0].data:
            corner.uv.x = (corner.uv.x + side) / 2
    select(other, target)
    left, right = np.split(assert_like_cycles(type="POSITION")[..., 0], 2, 1)
    assert left.mean() - right.mean() > 2


def test_several_selected_objects_through_a_cage(scene, target):
    target.scale = (1, 1, 1)
    cage = build.add_object(target.data.copy(), rotation=target.rotation_euler, scale=(2, 2, 2))
    cage.hide_render = True
    colors = {-0.6: (1, 0, 0), 0.6: (0, 0, 1)}
    select(*(ball(nodes.emission(color), location=(0, 0, height)) for height, color in colors.items()), target)
    settings = {"type": "EMIT", "use_selected_to_active": True}
    caged = assert_like_cycles(**settings, use_cage=True, cage_object=cage.name)
    assert caged[..., [0, 2]].mean((0, 1)).min() > 0.3 and not is_like(baked("WARPATH", **settings), caged)


@pytest.fixture
def spy(monkeypatch):
    """Returns the list that gets the arguments of each call of a function."""

    def spy(owner, name):
        calls, real = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or real(*arguments))
        return calls

    return spy


def test_one_call_loads_the_scene_once_and_keeps_nothing(scene, target, spy):
    target.data.materials.append(nodes.emission((1, 0, 0)))
    for face in list(target.data.polygons)[::2]:
        face.material_index = 1
    other = ball(nodes.emission((0, 1, 0)), location=(-3, 0, 0))
    for each, levels in ((other, 1), (bystander := ball(None, location=(0, 3, 0)), 3)):
        each.modifiers.new("Subdivision", "SUBSURF").render_levels = levels
    materials = (*target.data.materials, *other.data.materials)
    images = [new_targets([material], side) for material, side in zip(materials, (32, 16, 24), strict=True)]
    select(other, target)

    def baked_by(engine):
        scene.render.engine = engine
        bpy.ops.object.bake(type="COMBINED")
        return [np.reshape(image.pixels[:], (*image.size, 4)) for image in images]

    devices, uploads = spy(bake, "open_device"), spy(MeshStore, "_append_meshes")
    first = baked_by("WARPATH")
    assert all(map(is_like, first, baked_by("CYCLES")))
    names = [mesh.name for _, _, placed, *_ in uploads for mesh in placed.meshes]
    assert (len(devices), names.count(bystander.name), names.count(target.name)) == (
        1,
        1,
        1,
    ) and bake_call._call is None

    scene.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 4
    other.data.materials[0].node_tree.nodes["Emission"].inputs["Strength"].default_value = 2
    second = baked_by("WARPATH")
    assert all(map(is_like, second, baked_by("CYCLES"))) and not is_like(second[0], first[0])

    reads = spy(library, "export_mesh")
    with bpy.context.temp_override(selected_objects=[target]):
        baked_by("WARPATH")
    assert len(reads) == len({name for name, *_ in reads}) > 1 and bake_call._call is None


def test_a_call_that_was_stopped_leaves_nothing_to_the_next(scene, target, monkeypatch):
    scene.cycles.samples = 1
    target.data.materials[0] = glow = nodes.emission((1, 0, 0))
    select(target, ball(glow, location=(-3, 0, 0)))
    with monkeypatch.context() as patch:  # as if Blender had not come to the second
        selected = bake_call._selected
        patch.setattr(bake_call, "_selected", lambda depsgraph: [*selected(depsgraph), 0])
        baked("WARPATH", type="EMIT")
    assert bake_call._call
    glow.node_tree.nodes["Emission"].inputs["Color"].default_value = (0, 1, 0, 1)
    assert baked("WARPATH", type="EMIT")[..., :2].max((0, 1)).tolist() == [0, 1] and bake_call._call is None


def test_the_unset_weights_of_empty_texels_are_not_used(device, monkeypatch):
    monkeypatch.setattr(upload, "BAND_TEXELS", 2)
    weights = np.array([[(3e38, 3e38), (np.nan, -np.inf), (0.5, 0.125)]], np.float32)
    slopes = np.array([[np.full((2, 2), 3e38), np.full((2, 2), np.nan), [(1, 2), (3, np.inf)]]], np.float32)
    points = Bake(np.array([[-1, -1, 4]], np.int32), weights, slopes, triangle_count=5)
    with np.errstate(all="raise"):
        texels = device.download(upload._upload_texels(device, points))
    assert texels["triangle"].view(np.int32).tolist() == [-1, -1, 4]
    assert np.column_stack([texels[name] for name in ("u", "v", "du", "dv")]).tolist() == [
        *[[0, 1, 0, 0, 0, 0]] * 2,
        [0.125, 0.375, 3, 0, -4, -2],
    ]


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="an older Cycles weighs them differently")
def test_shadow_caustics_are_baked_as_indirect_light(scene):
    scene.cycles.samples, scene.render.bake.margin = 32, 0
    caustics.ball()
    caustics.caustic_lamp()
    select(caustics.floor())
    both, direct = (assert_like_cycles(type="DIFFUSE", pass_filter={"DIRECT", way}) for way in ("INDIRECT", "DIRECT"))
    assert (both - direct)[12:20, 12:20, 0].mean() > 0.1
