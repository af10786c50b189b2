"""What the scenes are put together from."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

Vec = tuple[float, float, float]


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


def empty_tree(owner: Any) -> Any:
    if owner.node_tree is None:  # before Blender 5.0
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner.node_tree


def material(shader: Callable[[Any], Any], output: str = "Surface") -> Any:
    made = bpy.data.materials.new("material")
    tree = empty_tree(made)
    node(tree, "OutputMaterial", {output: shader(tree).outputs[0]})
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
    tree = empty_tree(world)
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
