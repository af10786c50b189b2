"""The shaders of surfaces, lamps and the world, each exported once, and the graphs that stand in for missing ones."""

from collections.abc import Iterable
from typing import Any

import bpy

from ....render.monitor import Monitor
from ....scene.arrays import Color
from ....scene.geometry import AttributeKey
from ....scene.graph import Graph, Input, Link, Node, is_animated
from ....scene.material import EmissionSampling, Material
from ....shading.program import required_attributes
from ..util.arrays import triple
from ..util.cycles_settings import MATERIAL_DEFAULTS, cycles_settings
from .flatten import Flattener

_WHITE = (1.0, 1.0, 1.0)


class MaterialLibrary:
    """The materials of one export. The `add_` methods return an index into `exported`."""

    def __init__(self, flattener: Flattener, monitor: Monitor) -> None:
        self.exported: list[Material] = []
        self._monitor = monitor
        self._flattener = flattener
        self._indices: dict[Any, int] = {}
        self._required: list[frozenset[AttributeKey]] = []

    def add_surface(self, material: Any | None) -> int:
        """None, an empty slot, gets Cycles' default surface, under the name that Cryptomatte knows it by."""
        if material not in self._indices:
            default = material is None
            self._store(
                material, Material("default_surface", default_surface_graph()) if default else self._surface(material)
            )
        return self._indices[material]

    def add_default_volume(self) -> int:
        """For a volume with an empty slot."""
        if "volume" not in self._indices:
            self._store("volume", Material("default_volume", default_volume_graph()))
        return self._indices["volume"]

    def add_lamp(self, light: Any) -> int | None:
        """None if the lamp has no tree, or only the one that every new lamp gets."""
        if light not in self._indices and _uses_nodes(light, always_from=(5, 1)) and not _is_new(light.node_tree):
            graph = self._flattener.flatten(light)
            if not _is_unit_emission(graph):
                self._store(light, Material(light.name, graph))
        return self._indices.get(light)

    def add_world(self, world: Any) -> int:
        uses_nodes = _uses_nodes(world, always_from=(5, 0))
        graph = self._flattener.flatten(world) if uses_nodes else background_graph(triple(world.color))
        self._store(world, Material(world.name, graph))
        return self._indices[world]

    def required_attributes(self, indices: Iterable[int] | None = None) -> list[AttributeKey]:
        """What the given materials read, or all of them, in an order that is the same in every run."""
        chosen = self._required if indices is None else [self._required[index] for index in indices]
        return sorted(frozenset[AttributeKey]().union(*chosen), key=lambda key: (key.kind.value, key.name))

    def owners(self, first: int) -> list[Any]:
        """What `add_again` takes to export the materials from that index on."""
        return list(self._indices)[first:]

    def add_again(self, owners: Iterable[Any]) -> None:
        for owner in owners:
            if isinstance(owner, bpy.types.Light):
                self.add_lamp(owner)
            elif owner == "volume":
                self.add_default_volume()
            else:
                self.add_surface(owner)

    def _store(self, owner: Any, material: Material) -> None:
        self._indices[owner] = len(self.exported)
        self.exported.append(material)
        self._required.append(required_attributes(material))

    def _surface(self, material: Any) -> Material:
        if _uses_nodes(material, always_from=(5, 0)):
            graph = self._flattener.flatten(material)
        else:
            graph = diffuse_graph(triple(material.diffuse_color))
        cycles = cycles_settings(material, MATERIAL_DEFAULTS)
        return Material(
            name=material.name,
            graph=graph,
            emission_sampling=EmissionSampling[cycles["emission_sampling"]],
            transparent_shadows=material.use_transparent_shadow,
            bump_correction=cycles["use_bump_map_correction"],
            pass_index=material.pass_index,
            displacement_method=material.displacement_method,
        )


def _is_new(tree: Any) -> bool:
    """Whether it is still as a new lamp has it, which is far quicker to see than by flattening it."""
    if len(tree.nodes) != 2 or len(tree.links) != 1 or tree.animation_data:
        return False
    link = tree.links[0]
    source, output = link.from_node, link.to_node
    if source.type != "EMISSION" or output.type != "OUTPUT_LIGHT" or link.is_muted or source.mute or output.mute:
        return False
    color, strength = source.inputs[0].default_value, source.inputs[1].default_value
    return bool(output.target == "ALL" and output.is_active_output and color[:3] == _WHITE and strength == 1)


def _is_unit_emission(graph: Graph) -> bool:
    if [node.kind for node in graph.nodes] != ["Emission"]:
        return False
    inputs = [graph.nodes[0].inputs[name] for name in ("Color", "Strength")]
    return inputs == [_WHITE, 1] and not any(map(is_animated, inputs))


def _uses_nodes(owner: Any, always_from: tuple[int, int]) -> bool:
    """From the given version of Blender, reading `use_nodes` is deprecated."""
    return owner.node_tree is not None and bool(bpy.app.version >= always_from or owner.use_nodes)


def default_surface_graph() -> Graph:
    inputs: dict[str, Input] = {
        "Base Color": (0.8, 0.8, 0.8),
        "Metallic": 0.0,
        "Roughness": 0.5,
        "IOR": 1.5,
        "Alpha": 1.0,
        "Thin Wall": 0.0,
        "Normal": None,
        "Diffuse Roughness": 0.0,
        "Subsurface Weight": 0.0,
        "Subsurface Radius": (0.1, 0.1, 0.1),
        "Subsurface Scale": 0.1,
        "Subsurface IOR": 1.4,
        "Subsurface Anisotropy": 0.0,
        "Specular IOR Level": 0.5,
        "Specular Tint": _WHITE,
        "Anisotropic": 0.0,
        "Anisotropic Rotation": 0.0,
        "Tangent": None,
        "Transmission Weight": 0.0,
        "Transmission Dispersion Scale": 0.0,
        "Transmission Dispersion Abbe Number": 20.0,
        "Coat Weight": 0.0,
        "Coat Roughness": 0.03,
        "Coat IOR": 1.5,
        "Coat Tint": _WHITE,
        "Coat Normal": None,
        "Sheen Weight": 0.0,
        "Sheen Roughness": 0.5,
        "Sheen Tint": _WHITE,
        "Emission Color": _WHITE,
        "Emission Strength": 0.0,
        "Thin Film Thickness": 0.0,
        "Thin Film IOR": 1.33,
    }
    return _single_node("BsdfPrincipled", "BSDF", inputs, distribution="MULTI_GGX", subsurface_method="RANDOM_WALK")


def default_volume_graph() -> Graph:
    inputs: dict[str, Input] = {
        "Color": (0.5, 0.5, 0.5),
        "Density": 1.0,
        "Anisotropy": 0.0,
        "Absorption Color": (0.0, 0.0, 0.0),
        "Emission Strength": 0.0,
        "Blackbody Intensity": 0.0,
    }
    node = Node("VolumePrincipled", "VolumePrincipled", inputs, {"Density Attribute": "density"})
    return Graph((node,), volume=Link(0, "Volume"))


def diffuse_graph(color: Color) -> Graph:
    return _single_node("BsdfDiffuse", "BSDF", {"Color": color, "Roughness": 0.0, "Normal": None})


def background_graph(color: Color) -> Graph:
    return _single_node("Background", "Background", {"Color": color, "Strength": 1.0})


def _single_node(kind: str, output: str, inputs: dict[str, Input], **properties: Any) -> Graph:
    node = Node(kind, kind, inputs, {**properties, "linked_outputs": frozenset({output})})
    return Graph((node,), surface=Link(0, output))
