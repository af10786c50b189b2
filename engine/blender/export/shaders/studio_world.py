"""The world of a view whose Scene World is switched off."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....render.monitor import Monitor
from ....scene.arrays import Color
from ....scene.graph import Graph, Input, Link, Node, animated
from ....scene.image import AnyImage
from ....scene.light import World
from ....scene.material import Material
from ....scene.scene import Scene
from ..images.library import ImageLibrary
from ..settings.shading import StudioLight
from ..util.arrays import triple


def studio_image(path: str, depsgraph: Any, monitor: Monitor) -> AnyImage:
    with bpy.data.temp_data() as temporary, ImageLibrary(monitor, depsgraph) as images:
        image = images.add(temporary.images.load(path), None)
        images.wait()
    return image


def with_studio_world(scene: Scene, light: StudioLight, image: AnyImage, depsgraph: Any) -> Scene:
    """As in Cycles, only the world's shader is replaced. Its visibility and its sampling still count."""
    own = depsgraph.view_layer_eval.world_override or depsgraph.scene_eval.world
    material = Material("Studio Light", _graph(light, image, triple(own.color) if own else (0.0, 0.0, 0.0)))
    world = scene.world or World(len(scene.materials))
    materials = (*scene.materials[: world.material], material, *scene.materials[world.material + 1 :])
    return replace(scene, world=world, materials=materials)


def _graph(light: StudioLight, image: AnyImage, backdrop: Color) -> Graph:
    """Its numbers count as animated, so that dragging a slider compiles nothing."""

    def mixed(blend: str, factor: Input, first: Input, second: Input) -> Node:
        inputs = {"Fac": factor, "Color1": first, "Color2": second}
        return Node("MixRGB", "Mix", inputs, {"blend_type": blend, "use_clamp": False})

    turn = np.array(Matrix.Rotation(light.rotation, 4, "Z"), np.float32)[:3]
    mapping = {"matrix": turn, "normalize": False, "min": None, "max": None}
    lookup = {"image": image, "projection": "EQUIRECTANGULAR", "interpolation": "Linear", "texture_mapping": mapping}
    texel, lit, seen, is_camera, color = (Link(index, "Color") for index in range(5))
    nodes = (
        Node("TexEnvironment", "Studio Light", {"Vector": None}, lookup),
        mixed("MULTIPLY", 1.0, texel, animated((light.intensity,) * 3)),
        mixed("MIX", animated(light.opacity), animated(backdrop), lit),
        Node("LightPath", "Light Path"),
        mixed("MIX", replace(is_camera, socket="Is Camera Ray"), lit, seen),
        Node("Background", "Background", {"Color": color, "Strength": 1.0}),
    )
    return Graph(nodes, surface=Link(len(nodes) - 1, "Background"))
