"""Scenes of production size, and with light that is hard to find. Each is saved as an artist would render it."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .kit import add, camera, light, link, material, mottled, node, planks, principled, quads, sky, stage
from .stills import classroom


def as_delivered(samples: int, threshold: float) -> None:
    cycles = bpy.context.scene.cycles
    cycles.samples, cycles.adaptive_threshold = samples, threshold
    cycles.use_denoising = cycles.denoising_use_gpu = True


def scatter(ground: Any, model: Any, density: float, seed: int) -> None:
    """Geometry nodes: instances of `model` over a copy of `ground`, turned and scaled at random."""
    tree = bpy.data.node_groups.new("scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    source, result, points, info, place, turn, size = map(
        tree.nodes.new,
        (
            "NodeGroupInput",
            "NodeGroupOutput",
            "GeometryNodeDistributePointsOnFaces",
            "GeometryNodeObjectInfo",
            "GeometryNodeInstanceOnPoints",
            "FunctionNodeRandomValue",
            "FunctionNodeRandomValue",
        ),
    )
    points.inputs["Density"].default_value, points.inputs["Seed"].default_value = density, seed
    info.inputs["Object"].default_value = model
    turn.data_type = "FLOAT_VECTOR"
    turn.inputs["Max"].default_value = (0.2, 0.2, math.tau)
    size.inputs["Min"].default_value, size.inputs["Max"].default_value = 0.6, 1.4
    for start, end in (
        (source.outputs[0], points.inputs["Mesh"]),
        (points.outputs["Points"], place.inputs["Points"]),
        (info.outputs["Geometry"], place.inputs["Instance"]),
        (turn.outputs["Value"], place.inputs["Rotation"]),
        (size.outputs["Value"], place.inputs["Scale"]),
        (place.outputs[0], result.inputs[0]),
    ):
        tree.links.new(start, end)
    link(ground.data).modifiers.new("scatter", "NODES").node_group = tree
    model.hide_render = True


def foliage(color: tuple[float, float, float]) -> Any:
    def shader(tree: Any) -> Any:
        hue = node(tree, "MapRange", {0: node(tree, "ObjectInfo").outputs["Random"], 3: 0.45, 4: 0.53}).outputs[0]
        tint = node(tree, "HueSaturation", {"Hue": hue, "Color": (*color, 1)}).outputs[0]
        front = node(tree, "BsdfPrincipled", {"Base Color": tint, "Roughness": 0.45}).outputs[0]
        return node(tree, "MixShader", {0: 0.3, 1: front, 2: node(tree, "BsdfTranslucent", {0: tint}).outputs[0]})

    return material(shader)


def forest() -> None:
    """Landscape: 2 M tufts of grass and 1,200 trees, scattered by geometry nodes."""
    rng = np.random.default_rng(7)
    ground = add(
        "grid",
        mottled((0.04, 0.03, 0.01), (0.08, 0.07, 0.03), 1, 0.9, 0.5),
        (0, 0, 0),
        size=200,
        x_subdivisions=100,
        y_subdivisions=100,
    )
    for vertex in ground.data.vertices:
        vertex.co.z = 2 * math.sin(vertex.co.x / 13) * math.cos(vertex.co.y / 17)
    roots, leans = (rng.normal(size=(30, 1, 3)) * (0.08, 0.08, 0) for _ in range(2))
    blade = np.array([[-0.008, 0, 0], [0.008, 0, 0], [0.002, 0, 0.3], [-0.002, 0, 0.3]])
    scatter(ground, link(quads(roots + blade + leans * blade[:, 2:] * 4, foliage((0.15, 0.35, 0.05)))), 50, 1)
    heights = rng.uniform(0, 1, (8000, 1, 1))
    centres = rng.normal(size=(8000, 1, 3)) * (0.9, 0.9, 0) * (1.05 - heights) + (0, 0, 7) * heights + (0, 0, 0.5)
    across, along = (0.06 * rng.normal(size=(8000, 1, 3)) for _ in range(2))
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    scatter(
        ground,
        link(quads(centres + square[:, :1] * across + square[:, 1:] * along, foliage((0.05, 0.2, 0.04)))),
        0.03,
        2,
    )
    light("SUN", 4, (-6, -3, 5), (0, 0, 0), color=(1, 0.9, 0.75))
    sky((1, 0.95, 0.9), (0.2, 0.4, 1), 1)
    camera((0, -104, 7), (0, -70, 0), 28)
    as_delivered(512, 0.02)


def painted(texture: Any) -> Any:
    def shader(tree: Any) -> Any:
        color = node(tree, "TexImage", image=texture).outputs[0]
        return node(tree, "BsdfPrincipled", {"Base Color": color, "Roughness": 0.4})

    return material(shader)


def gallery() -> None:
    """Asset-heavy set: 48 different 4K textures on disk (3 GiB as pixels), each small in the frame."""
    stage()
    rng = np.random.default_rng(8)
    folder = Path("gallery").resolve()
    folder.mkdir(exist_ok=True)
    canvas, pixels = bpy.data.images.new("canvas", 4096, 4096), np.ones((4096, 4096, 4), np.float32)
    canvas.file_format = "JPEG"
    grain = rng.random((4096, 4096, 1), np.float32) * 0.15
    for index in range(48):
        path = folder / f"{index:02}.jpg"
        if not path.exists():
            colors = np.random.default_rng(index).random((16, 16, 3), np.float32) * 0.8
            np.add(colors.repeat(256, 0).repeat(256, 1), grain, out=pixels[..., :3])
            canvas.pixels.foreach_set(pixels.ravel())
            canvas.save(filepath=str(path), quality=85)
        texture = bpy.data.images.load(str(path))
        add(
            ("cube", "uv_sphere")[index % 2],
            painted(texture),
            (1.5 * (index % 8) - 5.2, 1.7 * (index // 8) - 3, 0.5),
            0.5,
        )
    bpy.data.images.remove(canvas)
    camera((1, -12, 7), (0, 0.5, 0), 36)
    if hasattr(render := bpy.context.scene.render, "use_auto_generate_texture_cache"):  # since Blender 5.2
        render.use_auto_generate_texture_cache = True
    as_delivered(512, 0.02)


def random_graph(rng: np.random.Generator) -> Any:
    """Three to six procedural layers, mixed; almost no two calls give the same topology."""

    def shader(tree: Any) -> Any:
        position = node(tree, "TexCoord").outputs["Object"]
        color = node(tree, "RGB").outputs[0]
        color.default_value = (*rng.uniform(0.1, 0.8, 3), 1)
        for _ in range(rng.integers(3, 7)):
            kind = str(rng.choice(["TexNoise", "TexVoronoi", "TexWave", "TexMagic", "TexChecker"]))
            layer = node(tree, kind, {"Vector": position, "Scale": rng.uniform(2, 20)}).outputs[0]
            blend = str(rng.choice(["MIX", "MULTIPLY", "OVERLAY", "SCREEN"]))
            color = node(
                tree, "Mix", {0: rng.uniform(0.1, 0.4), 6: color, 7: layer}, data_type="RGBA", blend_type=blend
            ).outputs[2]
        inputs = {"Base Color": color, "Roughness": rng.uniform(0.2, 0.7), "Metallic": float(rng.random() < 0.3)}
        if rng.random() < 0.5:
            inputs["Normal"] = node(tree, "Bump", {"Height": layer, "Strength": 0.2, "Distance": 0.02}).outputs[0]
        return node(tree, "BsdfPrincipled", inputs)

    return material(shader)


def kitbash() -> None:
    """Assembled set: 10,000 different meshes (10 M triangles) and 300 different node graphs."""
    stage()
    rng = np.random.default_rng(9)
    looks = [random_graph(rng) for _ in range(300)]
    part = add("monkey", looks[0], (0, 0, -5)).data
    points = np.array([vertex.co for vertex in part.vertices], np.float32)
    for index in range(10_000):
        mesh = part.copy()
        mesh.vertices.foreach_set("co", (points + 0.15 * np.sin(3 * points[:, ::-1] + rng.uniform(0, 6, 3))).ravel())
        mesh.materials[0] = looks[rng.integers(300)]
        made = link(mesh, (0.3 * (index % 100) - 15, 0.3 * (index // 100) - 8, rng.uniform(0.15, 0.8)))
        made.scale, made.rotation_euler[2] = (0.15,) * 3, rng.uniform(-1, 1)
    camera((1, -11, 4), (0, 0, 0), 32)
    as_delivered(512, 0.02)


def terrain() -> None:
    """Ground to the horizon: 200 m of true displacement, diced by adaptive subdivision."""
    look = mottled((0.12, 0.09, 0.06), (0.4, 0.35, 0.28), 2, 0.8, 0)
    look.displacement_method, tree = "DISPLACEMENT", look.node_tree
    position = node(tree, "NewGeometry").outputs["Position"]
    pebbles = node(tree, "TexVoronoi", {"Vector": position, "Scale": 4}).outputs[0]
    hills = node(tree, "TexNoise", {"Vector": position, "Scale": 0.04, "Detail": 6}).outputs[0]
    height = node(tree, "Math", {0: hills, 1: -40, 2: pebbles}, operation="MULTIPLY_ADD").outputs[0]
    tree.links.new(
        node(tree, "Displacement", {"Height": height, "Midlevel": -20, "Scale": -0.2}).outputs[0],
        tree.nodes["Material Output"].inputs["Displacement"],
    )
    modifier = add("grid", look, (0, 90, 0), size=200, x_subdivisions=20, y_subdivisions=20).modifiers.new(
        "dice", "SUBSURF"
    )
    modifier.subdivision_type = "SIMPLE"
    if hasattr(modifier, "use_adaptive_subdivision"):  # since Blender 5.0
        modifier.use_adaptive_subdivision = True
    else:
        bpy.context.scene.cycles.feature_set = "EXPERIMENTAL"
        modifier.id_data.cycles.use_adaptive_subdivision = True
    light("SUN", 4, (-6, 3, 3), (0, 0, 0), color=(1, 0.9, 0.75))
    sky((1, 0.95, 0.9), (0.2, 0.4, 1), 0.6)
    camera((0, 0, 2.5), (0, 12, 0), 30)
    as_delivered(512, 0.02)


def key(owner: Any, path: str, *frames_and_values: tuple[int, Any]) -> None:
    for frame, value in frames_and_values:
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def shot() -> None:
    """Animation, 12 frames with motion blur: a moving camera, a deforming figure, a fade, a lamp that comes on."""
    classroom()
    fade = material(
        lambda tree: node(
            tree,
            "MixShader",
            {
                1: node(tree, "BsdfPrincipled", {"Base Color": (0.7, 0.2, 0.1, 1)}).outputs[0],
                2: node(tree, "BsdfGlass", {"Roughness": 0.1}).outputs[0],
            },
        )
    )
    key(fade.node_tree.nodes["Mix Shader"].inputs[0], "default_value", (4, 0), (10, 1))
    figure = add("monkey", fade, (1, -2.6, 1.5), 0.45, 4)
    wave = figure.modifiers.new("wave", "WAVE")
    wave.height, wave.width, wave.speed = 0.15, 0.8, 0.08
    key(figure, "rotation_euler", (1, (0, 0, 0)), (12, (0, 0, 0.8)))
    light("SPOT", 300, (2, -4, 3), (1, -2.6, 1.5), color=(0.4, 0.6, 1))
    key(next(lamp for lamp in bpy.data.lights if lamp.type == "SPOT"), "energy", (7, 0), (9, 300))
    current = bpy.context.scene
    key(current.camera, "location", (1, (3, -5.5, 1.6)), (12, (2.8, -5.3, 1.65)))
    current.frame_end, current.render.use_motion_blur, current.render.use_persistent_data = 12, True, True
    current.frame_set(1)
    as_delivered(128, 0.05)


def crowd() -> None:
    """Animation, 6 frames: a fly-over of 10,000 collection instances of ten objects each. Only the camera moves."""
    stage()
    rng = np.random.default_rng(10)
    figure = bpy.data.collections.new("figure")
    for index in range(10):
        look = principled(tuple(rng.uniform(0.05, 0.8, 3)), Roughness=0.4)
        part = add(("monkey", "torus", "cone")[index % 3], look, (0, 0, 0.05 + 0.06 * index), 0.09 - 0.005 * index)
        part.users_collection[0].objects.unlink(part)
        figure.objects.link(part)
    current = bpy.context.scene
    for index in range(10_000):
        placed = bpy.data.objects.new(f"figure {index}", None)
        placed.instance_type, placed.instance_collection = "COLLECTION", figure
        placed.location, placed.rotation_euler[2] = (
            (0.3 * (index % 100) - 15, 0.3 * (index // 100) - 8, 0),
            rng.uniform(0, 6),
        )
        current.collection.objects.link(placed)
    camera((1, -11, 4), (0, 0, 0), 32)
    key(current.camera, "location", (1, (1, -11, 4)), (6, (1.5, -10.5, 4)))
    current.frame_end, current.render.use_persistent_data = 6, True
    current.frame_set(1)
    as_delivered(128, 0.05)


def turntable() -> None:
    """Animation, 12 light frames of one turning object: what a denoised frame costs apart from sampling."""
    stage()
    key(
        add("monkey", principled((0.7, 0.3, 0.1), Roughness=0.3), (0, 0, 1), 1, 2),
        "rotation_euler",
        (1, (0, 0, 0)),
        (12, (0, 0, 1)),
    )
    camera((1, -7, 2.6), (0, 0, 1), 50)
    current = bpy.context.scene
    current.frame_end, current.render.use_persistent_data = 12, True
    current.frame_set(1)
    as_delivered(16, 0.1)


def door() -> None:
    """A room lit only through a door that stands ajar."""
    wall = mottled((0.7, 0.68, 0.6), (0.78, 0.76, 0.7), 12, 0.9, 0.1)
    add("plane", planks(1), (0, 1.5, 0), (3.1, 4.6, 1))
    for at, size in (
        ((0, 1.5, 2.9), (3.1, 4.6, 0.1)),
        ((0, -3.1, 1.4), (3.1, 0.1, 1.4)),
        ((0, 6.1, 1.4), (3.1, 0.1, 1.4)),
        ((-3.1, 1.5, 1.4), (0.1, 4.6, 1.4)),
        ((3.1, 1.5, 1.4), (0.1, 4.6, 1.4)),
        ((-1, 3, 1.4), (2, 0.06, 1.4)),
        ((2.5, 3, 1.4), (0.5, 0.06, 1.4)),
        ((1.5, 3, 2.45), (0.5, 0.06, 0.35)),
    ):
        add("cube", wall, at, size)
    add("cube", planks(2), (1.53, 2.78, 1.05), (0.5, 0.02, 1.05)).rotation_euler[2] = math.radians(20)
    add("cube", planks(3), (-1, 1.2, 0.35), (1.3, 0.5, 0.35))
    for x, look in (
        (-1.8, principled((0.95, 0.7, 0.3), Metallic=1, Roughness=0.25)),
        (-1, principled((0.8, 0.8, 0.8), Roughness=0.2)),
        (-0.2, principled((1, 1, 1), Transmission_Weight=1, Roughness=0)),
    ):
        add("monkey", look, (x, 1.2, 1), 0.3, 2)
    light("AREA", 4000, (-2, 4.5, 2.7), (-2, 4.5001, 0), size=0.6, color=(1, 0.9, 0.8))
    camera((-1.5, -2.7, 1.5), (0.2, 3, 1), 26)
    cycles = bpy.context.scene.cycles
    cycles.diffuse_bounces, cycles.sample_clamp_indirect = 8, 0


def pool() -> None:
    """Caustics: one small lamp over rippled water, a glass ball and a metal ring. No clamp and no Filter Glossy."""
    add("plane", principled((0.7, 0.75, 0.8), Roughness=0.8), (0, 0, 0), 20)
    water = add(
        "grid",
        principled((0.85, 0.97, 1), Transmission_Weight=1, Roughness=0, IOR=1.33),
        (-2, 0, 1),
        size=4,
        x_subdivisions=200,
        y_subdivisions=200,
    )
    for vertex in water.data.vertices:
        x, y, _ = vertex.co
        vertex.co.z = 0.04 * math.sin(7 * x + 2 * math.sin(3 * y)) + 0.035 * math.sin(8 * y + 2 * math.sin(4 * x))
    add("uv_sphere", principled((1, 1, 1), Transmission_Weight=1, Roughness=0), (1.6, 1, 0.8), 0.8, 2)
    add(
        "cylinder",
        principled((0.95, 0.75, 0.35), Metallic=1, Roughness=0),
        (2, -1.3, 0.25),
        (0.9, 0.9, 0.25),
        vertices=96,
        end_fill_type="NOTHING",
    )
    light("AREA", 700, (3, 5, 7), (0, 0, 0), size=0.4)
    sky((0.3, 0.3, 0.3), (0.1, 0.12, 0.2), 0.2)
    camera((0, -8, 5), (-0.3, 0, 0.3), 36)
    cycles = bpy.context.scene.cycles
    cycles.blur_glossy = cycles.sample_clamp_indirect = 0


SCENES = (forest, gallery, kitbash, terrain, shot, crowd, turntable, door, pool)
