"""Shader node trees as expressions.

    material(node("BsdfDiffuse", Color=node("TexNoise", Scale=3, noise_dimensions="2D")["Color"]))

A lower-case keyword sets a property of the node. A capitalised keyword sets an input, with `_` for a space;
positional arguments set the inputs in order, leaving out those that the properties switch off. A node stands for its
first output, and `node[...]` picks another by name or position. A node that is used twice is built once.
"""

from dataclasses import dataclass

import bpy


@dataclass(eq=False)
class Node:
    kind: str
    positional: tuple
    keywords: dict
    configure: object

    def __getitem__(self, key):
        return Output(self, key)


@dataclass
class Output:
    node: Node
    key: str | int


def node(kind, *positional, configure=None, **keywords):
    """`kind` is the type's name without "ShaderNode". `configure` is called with the bpy node, for ramps and curves."""
    return Node(kind, positional, keywords, configure)


def find_socket(sockets, key):
    available = [socket for socket in sockets if socket.enabled]
    if isinstance(key, int):
        return available[key]
    for socket in [*available, *sockets]:
        if {key, key.replace("_", " ")} & {socket.name, socket.identifier}:
            return socket
    raise KeyError(f"no socket {key!r} among {[socket.name for socket in sockets]}")


def connect(tree, source, socket, built=None):
    """Give `socket` a value, or build the nodes of `source` in `tree` and link them to it."""
    built = {} if built is None else built
    if isinstance(source, Node):
        source = source[0]
    if isinstance(source, Output):
        tree.links.new(find_socket(build(tree, source.node, built).outputs, source.key), socket)
    elif socket.type == "RGBA":
        color = (source,) * 3 if isinstance(source, int | float) else tuple(source)
        socket.default_value = (*color, 1)[:4]
    else:
        socket.default_value = source


def joining(sources):
    """A `configure` that links them all to a node's first input."""

    def configure(made):
        for source in sources:
            connect(made.id_data, source, made.inputs[0])

    return configure


def build(tree, source, built):
    if source not in built:
        made = built[source] = tree.nodes.new(source.kind if "Node" in source.kind else f"ShaderNode{source.kind}")
        inputs = dict(enumerate(source.positional))
        for key, value in source.keywords.items():
            if key[0].islower():
                setattr(made, key, value)
            else:
                inputs[key] = value
        if source.configure:
            source.configure(made)
        for key, value in inputs.items():
            if value is not None:
                connect(tree, value, find_socket(made.inputs, key), built)
    return built[source]


def set_tree(owner, output_kind, **inputs):
    """Replace the node tree of a material, world or light."""
    if owner.node_tree is None:
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    build(owner.node_tree, node(output_kind, **inputs), {})
    return owner


def material(surface, name="Material", **other_outputs):
    return set_tree(bpy.data.materials.new(name), "OutputMaterial", Surface=surface, **other_outputs)


def emission(color, strength=1.0, name="Emission"):
    """A material that shows `color`, which may be any node output, with no noise from lighting."""
    return material(node("Emission", Color=color, Strength=strength), name)


def world(color=1.0, strength=1.0):
    """Give the current scene a world. `color` may be any node output."""
    background = node("Background", Color=color, Strength=strength)
    bpy.context.scene.world = set_tree(bpy.data.worlds.new("World"), "OutputWorld", Surface=background)
    return bpy.context.scene.world
