"""The benchmark scenes, built from code so that they cost nothing to copy to a GPU host.

    python benchmarks/scenes.py OUT_DIR [NAME ...]      writes OUT_DIR/NAME.blend

Each stands for one kind of production work, and keeps Cycles' default bounces and clamps.
"""

import math
import sys
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

Vec = tuple[float, float, float]
SCENES: dict[str, Callable[[], None]] = {}


def scene(build: Callable[[], None]) -> Callable[[], None]:
    SCENES[build.__name__] = build
    return build


def node(tree: Any, kind: str, inputs: dict[Any, Any] | None = None, **properties: Any) -> Any:
    """Add a shader node; an input that is a socket is linked, any other is assigned."""
    made = tree.nodes.new("ShaderNode" + kind)
    for name, value in properties.items():
        setattr(made, name, value)
    for name, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[name])
        else:
            made.inputs[name].default_value = value
    return made


def material(shader: Callable[[Any], Any], output: str = "Surface") -> Any:
    made = bpy.data.materials.new("material")
    made.node_tree.nodes.clear()
    node(made.node_tree, "OutputMaterial", {output: shader(made.node_tree).outputs[0]})
    return made


def principled(color: Vec, **inputs: Any) -> Any:
    values = {"Base Color": (*color, 1), **{name.replace("_", " "): value for name, value in inputs.items()}}
    return material(lambda tree: node(tree, "BsdfPrincipled", values))


def mottled(dark: Vec, light: Vec, scale: float, roughness: float, bump: float, **inputs: Any) -> Any:
    """Noise through a colour ramp, with bump from the same noise."""

    def shader(tree: Any) -> Any:
        position = node(tree, "NewGeometry").outputs["Position"]
        noise = node(tree, "TexNoise", {"Vector": position, "Scale": scale, "Detail": 4}).outputs[0]
        ramp = node(tree, "ValToRGB", {0: noise})
        for stop, at, color in zip(ramp.color_ramp.elements, (0.35, 0.65), (dark, light), strict=True):
            stop.position, stop.color = at, (*color, 1)
        normal = node(tree, "Bump", {"Height": noise, "Strength": bump, "Distance": 0.02}).outputs[0]
        values = {"Base Color": ramp.outputs[0], "Roughness": roughness, "Normal": normal}
        return node(tree, "BsdfPrincipled", values | {k.replace("_", " "): v for k, v in inputs.items()})

    return material(shader)


def image(rgba: np.ndarray) -> Any:
    made = bpy.data.images.new("texture", rgba.shape[1], rgba.shape[0], alpha=True)
    made.pixels.foreach_set(rgba.astype(np.float32).ravel())
    made.pack()
    return made


def planks(seed: int) -> Any:
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:1024, :1024]
    shade = rng.uniform(0.6, 1, 16)[x // 64] * (0.85 + 0.15 * np.sin(x * 0.9 + 4 * np.sin(y * 0.01 + x // 64)))
    shade[x % 64 < 2] = 0.15
    texture = image(np.dstack([shade * 0.75, shade * 0.55, shade * 0.35, np.ones_like(shade)]))

    def shader(tree: Any) -> Any:
        color = node(tree, "TexImage", image=texture).outputs[0]
        rough = node(tree, "MapRange", {0: color, 3: 0.6, 4: 0.2}).outputs[0]
        return node(tree, "BsdfPrincipled", {"Base Color": color, "Roughness": rough})

    return material(shader)


def add(kind: str, look: Any, at: Vec, scale: Vec | float = 1, subdivide: int = 0, **options: Any) -> Any:
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=at, **options)
    made = bpy.context.object
    made.scale = scale if isinstance(scale, tuple) else (scale,) * 3
    made.data.materials.append(look)
    if kind not in ("cube", "plane"):
        made.data.shade_smooth()
    if subdivide:
        modifier = made.modifiers.new("subdivide", "SUBSURF")
        modifier.levels = modifier.render_levels = subdivide
    return made


def link(data: Any, at: Vec = (0, 0, 0), toward: Vec | None = None) -> Any:
    made = bpy.data.objects.new(data.name, data)
    made.location = at
    if toward:
        made.rotation_euler = (Vector(toward) - Vector(at)).to_track_quat("-Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(made)
    return made


def quads(corners: np.ndarray, look: Any) -> Any:
    """A mesh of separate quads, each with the unit square as its UVs."""
    mesh = bpy.data.meshes.new("quads")
    mesh.from_pydata(corners.reshape(-1, 3).tolist(), [], np.arange(len(corners) * 4).reshape(-1, 4).tolist())
    mesh.uv_layers.new().data.foreach_set("uv", np.tile(np.array([0, 0, 1, 0, 1, 1, 0, 1], np.float32), len(corners)))
    mesh.materials.append(look)
    return mesh


def light(kind: str, energy: float, at: Vec, toward: Vec, **properties: Any) -> None:
    data = bpy.data.lights.new("light", kind)
    data.energy = energy
    for name, value in properties.items():
        setattr(data, name, value)
    link(data, at, toward)


def camera(at: Vec, toward: Vec, lens: float) -> None:
    data = bpy.data.cameras.new("camera")
    data.lens = lens
    bpy.context.scene.camera = link(data, at, toward)


def sky(horizon: Vec, zenith: Vec, strength: float) -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    tree = world.node_tree
    tree.nodes.clear()
    height = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord").outputs["Generated"]}).outputs["Z"]
    ramp = node(tree, "ValToRGB", {0: height})
    ramp.color_ramp.elements[0].color, ramp.color_ramp.elements[1].color = (*horizon, 1), (*zenith, 1)
    node(tree, "OutputWorld", {"Surface": node(tree, "Background", {0: ramp.outputs[0], 1: strength}).outputs[0]})


def stage() -> None:
    add("plane", mottled((0.2, 0.2, 0.2), (0.35, 0.35, 0.35), 3, 0.35, 0.15), (0, 0, 0), 30)
    sky((0.3, 0.3, 0.3), (0.1, 0.12, 0.2), 0.5)
    light("AREA", 900, (-5, -5, 7), (0, 0, 1), size=4)
    light("AREA", 700, (5, 5, 4), (0, 0, 1), size=2, color=(1, 0.8, 0.6))
    light("AREA", 200, (7, -4, 3), (0, 0, 1), size=3, color=(0.6, 0.8, 1))


@scene
def cube() -> None:
    """Blender's start-up scene: what a render costs when there is nothing to render."""
    bpy.ops.wm.read_factory_settings()


@scene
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


@scene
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


@scene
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


@scene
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


@scene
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


@scene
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


@scene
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


def build(name: str, folder: Path) -> Path:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with chdir(folder):  # a scene writes its textures there
        SCENES[name]()
    render = bpy.context.scene.render
    render.engine, render.resolution_x, render.resolution_y = "CYCLES", 1920, 1080
    path = folder.resolve() / f"{name}.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def main(usage: str) -> None:
    """Build the scenes that the command line names, or else all that the running script defines."""
    if len(sys.argv) < 2:
        sys.exit(usage)
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or [name for name, make in SCENES.items() if make.__module__ == "__main__"]:
        print(build(name, out))


if __name__ == "__main__":
    main(__doc__)
