"""Small scenes. Each stands for one kind of production work, and keeps Cycles' default bounces and clamps."""

import math
from functools import partial
from typing import Any

import bpy
import numpy as np

from .kit import add, camera, image, light, link, material, mottled, node, planks, principled, quads, sky, stage


def cube() -> None:
    """Blender's start-up scene: what a render costs when there is nothing to render."""
    bpy.ops.wm.read_factory_settings()


def showroom() -> None:
    """Product shot: coated paint, metal, glass and bump on 0.9 M triangles."""
    stage()
    looks = [
        principled((0.6, 0.03, 0.02), Metallic=0.6, Roughness=0.35, Coat_Weight=1),
        principled((1, 1, 1), Transmission_Weight=1, Roughness=0, IOR=1.5),
        principled((0.95, 0.7, 0.3), Metallic=1, Roughness=0.2),
        mottled((0.01, 0.01, 0.01), (0.04, 0.04, 0.04), 40, 0.5, 0.6),
        principled((0.9, 0.9, 0.9), Metallic=1, Roughness=0.03),
        principled((0.7, 0.9, 1), Transmission_Weight=1, Roughness=0.2),
        principled((0.05, 0.1, 0.4), Roughness=0.8, Sheen_Weight=0.6),
    ]
    for index in range(7):
        add("monkey", looks[index], (2.6 * (index % 4) - 3.9 + 1.3 * (index // 4), 2.8 * (index // 4), 1), 1, 4)
        add("torus", looks[(index + 3) % 7], (1.5 * index - 4.5, -2, 0.15), 0.55, 3)
    camera((1.5, -11, 5), (0, 0.3, 0.6), 38)


def classroom() -> None:
    """Interior lit through windows and by twelve lamps: mostly indirect light, image textures."""
    wall = mottled((0.7, 0.68, 0.6), (0.78, 0.76, 0.7), 12, 0.9, 0.1)
    add("plane", planks(1), (0, 0, 0), (4.2, 6.2, 1))
    slabs = [
        ((0, 0, 3.3), (4.2, 6.2, 0.1)),
        ((0, 6.1, 1.6), (4.2, 0.1, 1.6)),
        ((0, -6.1, 1.6), (4.2, 0.1, 1.6)),
        ((4.1, 0, 1.6), (0.1, 6, 1.6)),
        ((-4.1, 0, 0.5), (0.1, 6, 0.5)),
        ((-4.1, 0, 3), (0.1, 6, 0.2)),
    ]
    for at, size in slabs + [((-4.1, y, 1.9), (0.1, 0.5, 0.9)) for y in (-6, -3, 0, 3, 6)]:
        add("cube", wall, at, size)
    add("cube", mottled((0.02, 0.06, 0.03), (0.04, 0.1, 0.06), 2, 0.6, 0), (0, 5.97, 1.7), (2.5, 0.03, 0.7))
    steel = principled((0.6, 0.6, 0.6), Metallic=1, Roughness=0.3)
    parts = [
        add("cube", planks(2), (0, 0, 0.72), (0.55, 0.3, 0.02)),
        add("cube", planks(3), (0, -0.55, 0.42), (0.22, 0.2, 0.02)),
        add("monkey", principled((0.8, 0.8, 0.8), Roughness=0.15), (0.3, 0.1, 0.84), 0.1, 3),
    ]
    parts += [add("cylinder", steel, (x, y, 0.35), (0.02, 0.02, 0.35)) for x in (-0.5, 0.5) for y in (-0.25, 0.25)]
    parts += [add("cylinder", steel, (0, -0.55, 0.2), (0.03, 0.03, 0.2))]
    desk = bpy.data.collections.new("desk")
    for part in parts:
        part.users_collection[0].objects.unlink(part)
        desk.objects.link(part)
    for x in (-2.7, -0.9, 0.9, 2.7):
        for y in (-3.5, -2, -0.5, 1, 2.5, 4):
            bpy.ops.object.collection_instance_add(collection="desk", location=(x, y, 0))
    for x in (-2.5, 0, 2.5):
        for y in (-4.5, -1.5, 1.5, 4.5):
            light("AREA", 10, (x, y, 3.15), (x, y + 1e-4, 0), shape="RECTANGLE", size=0.2, size_y=1.2)
    light("SUN", 8, (-10, -3, 6), (0, 0, 0), color=(1, 0.9, 0.75))
    sky((1, 1, 1), (0.3, 0.5, 1), 3)
    camera((3, -5.5, 1.6), (-0.8, 2, 1.1), 22)


def pavilion() -> None:
    """Exterior: 2,500 instanced trees of cut-out leaves (15 M triangles in view), water and glass."""
    rng = np.random.default_rng(4)
    y, x = np.mgrid[-1:1:256j, -1:1:256j]
    inside = np.abs(x) < 0.6 * (1 - y * y)
    texture = image(np.dstack([0.25 + 0.1 * y, 0.5 - 0.2 * np.abs(x), 0.1 + 0 * x, inside]))

    def leaf(tree: Any) -> Any:
        color, alpha = node(tree, "TexImage", image=texture).outputs
        front = node(tree, "BsdfPrincipled", {"Base Color": color, "Roughness": 0.4}).outputs[0]
        both = node(tree, "MixShader", {0: 0.3, 1: front, 2: node(tree, "BsdfTranslucent", {0: color}).outputs[0]})
        return node(tree, "MixShader", {0: alpha, 1: node(tree, "BsdfTransparent").outputs[0], 2: both.outputs[0]})

    centres = rng.normal(size=(3000, 1, 3)) * (0.8, 0.8, 0.9) + (0, 0, 4)
    across = rng.normal(size=(3000, 1, 3))
    along = np.cross(across, rng.normal(size=(3000, 1, 3)))
    across, along = (0.16 * axis / np.linalg.norm(axis, axis=2, keepdims=True) for axis in (across, along))
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    crown = quads(centres + square[:, :1] * across + square[:, 1:] * along, material(leaf))
    trunk = add("cylinder", mottled((0.05, 0.03, 0.02), (0.2, 0.12, 0.07), 9, 0.9, 1), (0, -50, 0)).data
    for _ in range(2500):
        at, size = (rng.uniform(-70, 70), rng.uniform(7, 110), 0), rng.uniform(0.8, 1.6)
        planted = link(crown, at)
        planted.scale, planted.rotation_euler[2] = (size,) * 3, rng.uniform(0, 6.28)
        link(trunk, at).scale = (0.12, 0.12, 4 * size)
    stone = mottled((0.5, 0.45, 0.38), (0.7, 0.66, 0.58), 2, 0.4, 0.2)
    add("plane", mottled((0.03, 0.08, 0.02), (0.1, 0.16, 0.04), 1, 0.9, 0.5), (0, 0, -0.3), 300)
    add("cube", stone, (0, 1, -0.1), (9, 3, 0.2))
    add("cube", stone, (0, 1, 3.2), (9, 3, 0.12))
    add("cube", mottled((0.02, 0.1, 0.06), (0.3, 0.4, 0.3), 1.5, 0.1, 0), (3, 2, 1.6), (3, 0.1, 1.5))
    add("cube", principled((0.9, 1, 0.95), Transmission_Weight=1, Roughness=0), (-3, -1, 1.6), (4, 0.02, 1.5))
    add(
        "plane",
        mottled((0.8, 0.95, 1), (0.8, 0.95, 1), 3, 0, 0.4, Transmission_Weight=1, IOR=1.33),
        (0, -9, -0.05),
        (9, 7, 1),
    )
    for x in (-8, -4, 0, 4, 8):
        add("cylinder", principled((0.9, 0.9, 0.9), Metallic=1, Roughness=0.1), (x, -1.5, 1.6), (0.08, 0.08, 1.5))
    light("SUN", 4, (-6, -5, 7), (0, 0, 0))
    sky((1, 0.95, 0.9), (0.2, 0.4, 1), 1)
    camera((6, -14, 2), (0, 2, 2.8), 26)


def city() -> None:
    """Night street: 12,000 emissive windows and 80 street lamps."""
    rng = np.random.default_rng(5)
    add("plane", mottled((0.02, 0.02, 0.02), (0.08, 0.08, 0.08), 0.6, 0.25, 0.2), (0, 0, 0), 300)
    concrete = mottled((0.25, 0.24, 0.22), (0.4, 0.38, 0.35), 0.8, 0.8, 0.3)
    windows = []
    for side in (-1, 1):
        for block in range(20):
            y, near, height = block * 14, side * rng.uniform(8, 11), rng.uniform(22, 46)
            add("cube", concrete, (near + side * 6, y, height / 2), (6, 6, height / 2))
            cells = rng.choice(20 * 30, 300, replace=False)
            for u, v in zip(y - 5.7 + cells % 20 * 0.6, 2 + cells // 20 * (height - 3) / 30, strict=True):
                windows.append(
                    [(near - side * 0.03, u + du, v + dv) for du, dv in ((0, 0), (0.25, 0), (0.25, 0.35), (0, 0.35))]
                )
            for offset in (0, 7):
                light("POINT", 250, (side * 5.5, y + offset, 4), (0, 0, 0), color=(1, 0.6, 0.25), shadow_soft_size=0.15)
            add(
                "monkey",
                principled(tuple(rng.uniform(0, 0.8, 3)), Roughness=0.3, Coat_Weight=1),
                (side * 3.5, y, 1),
                1,
                2,
            )
    for index, color in enumerate([(1, 0.7, 0.4, 1), (0.6, 0.8, 1, 1), (1, 0.9, 0.8, 1)]):
        glow = material(partial(node, kind="Emission", inputs={0: color, 1: 4}))
        link(quads(np.array(windows[index::3]), glow))
    sky((0.02, 0.02, 0.04), (0, 0, 0.01), 0.5)
    camera((1, -9, 2.5), (0, 30, 7), 24)


def skin() -> None:
    """Character close-up: random-walk subsurface scattering on 3 M triangles."""
    stage()
    for x, dark, pale, radius in (
        (-2.5, (0.8, 0.45, 0.35), (0.85, 0.55, 0.42), (1, 0.35, 0.2)),
        (0, (0.3, 0.7, 0.4), (0.6, 0.85, 0.6), (0.4, 1, 0.5)),
        (2.5, (0.85, 0.8, 0.7), (0.9, 0.88, 0.8), (1, 0.8, 0.6)),
    ):
        look = mottled(dark, pale, 14, 0.4, 0.15, Subsurface_Weight=1, Subsurface_Radius=radius, Subsurface_Scale=0.12)
        add("monkey", look, (x, 0, 1), 1, 5)
    camera((0.5, -7.5, 2), (0, 0, 1), 36)


def fur() -> None:
    """Furry creature: 200,000 five-point hair curves with the Principled Hair BSDF."""
    stage()
    rng = np.random.default_rng(6)
    add("uv_sphere", principled((0.1, 0.05, 0.02)), (0, 0, 1.6), 1)
    roots = rng.normal(size=(200_000, 1, 3))
    roots /= np.linalg.norm(roots, axis=2, keepdims=True)
    t = np.linspace(0, 1, 5)[None, :, None]
    bend = 0.12 * np.sin(7 * roots[..., ::-1]) + 0.04 * rng.normal(size=roots.shape) - (0, 0, 0.2)
    curves = bpy.data.hair_curves.new("fur")
    curves.add_curves([5] * len(roots))
    curves.points.foreach_set("position", (roots * (1 + 0.45 * t) + bend * t * t).astype(np.float32).ravel())
    radius = curves.attributes.get("radius") or curves.attributes.new("radius", "FLOAT", "POINT")
    radius.data.foreach_set("value", np.tile(np.array([20, 18, 15, 10, 3], np.float32) * 1e-4, len(roots)))
    curves.materials.append(material(lambda tree: node(tree, "BsdfHairPrincipled", {"Color": (0.5, 0.25, 0.1, 1)})))
    link(curves, (0, 0, 1.6))
    camera((1, -7, 2.6), (0, 0, 1.5), 42)


def smoke() -> None:
    """A noise-density cloud inside even fog, crossed by spot lights."""

    def cloud(tree: Any) -> Any:
        position = node(tree, "TexCoord").outputs["Object"]
        noise = node(tree, "TexNoise", {"Vector": position, "Scale": 2.5, "Detail": 2}).outputs[0]
        falloff = node(tree, "TexGradient", {"Vector": position}, gradient_type="SPHERICAL").outputs[0]
        shape = node(tree, "Math", {0: falloff, 1: 0.5, 2: noise}, operation="MULTIPLY_ADD").outputs[0]
        density = node(tree, "MapRange", {0: shape, 1: 0.62, 2: 0.8, 4: 4}).outputs[0]
        return node(tree, "VolumePrincipled", {"Color": (0.85, 0.85, 0.85, 1), "Density": density, "Anisotropy": 0.3})

    stage()
    bpy.context.scene.cycles.volume_bounces = 2
    add("cube", material(cloud, "Volume"), (0, 0, 1.8), (1.8, 1.1, 1.3))
    add(
        "cube", material(lambda tree: node(tree, "VolumeScatter", {"Density": 0.02}), "Volume"), (0, 0, 4.02), (8, 6, 4)
    )
    for x, color in ((-4, (1, 0.3, 0.2)), (4, (0.2, 0.5, 1))):
        light("SPOT", 4000, (x, 1, 7), (-x / 2, 0, 0), spot_size=math.radians(25), color=color)
        add("monkey", principled((0.8, 0.8, 0.8)), (x, 0, 1), 1, 2)
    camera((0, -13, 3), (0, 0, 2.4), 36)


SCENES = (cube, showroom, classroom, pavilion, city, skin, fur, smoke)
