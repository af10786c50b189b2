"""Nodes that read attributes of meshes and instances."""

from functools import cache

from ...scene.geometry import AttributeKey, AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, Value, attribute_slot, parameter, rgba, scalar, vector
from .expression import mode

ATTRIBUTE_TYPES = {
    "GEOMETRY": AttributeKind.NAMED,
    "OBJECT": AttributeKind.OBJECT_PROPERTY,
    "INSTANCER": AttributeKind.INSTANCER_PROPERTY,
}
# Names that Cycles reserves for data of its own.
STANDARD_NAMES = {
    "uv": AttributeKind.UV,
    "generated": AttributeKind.GENERATED,
    "vertex_color": AttributeKind.COLOR,
    "pointiness": AttributeKind.POINTINESS,
    "random_per_island": AttributeKind.ISLAND_RANDOM,
    "undisplaced": AttributeKind.UNDISPLACED_POSITION,
    "undisplaced_N": AttributeKind.UNDISPLACED_NORMAL,
}


@cache
def slot(kind: AttributeKind, name: str = "") -> Value:
    """The same value for every node that asks, so that a graph reads an attribute once."""
    return attribute_slot(AttributeKey(kind, name))


def read(kind: AttributeKind, name: str = "", missing_alpha: int = 0) -> Value:
    """Black where the attribute is missing."""
    return rgba(f"attribute_read({{0}}, {{1}}, make_float4(0, 0, 0, {missing_alpha}))", POINT, slot(kind, name))


def read_vector(kind: AttributeKind, name: str = "") -> Value:
    return vector("xyz({0})", read(kind, name))


@lowers("Attribute")
def attribute(node: NodeContext) -> Outputs:
    kind, name = mode(node, "attribute_type", ATTRIBUTE_TYPES), node["attribute_name"]
    if kind is AttributeKind.NAMED and name in STANDARD_NAMES:
        kind, name = STANDARD_NAMES[name], ""
    value = read(kind, name, missing_alpha=1)
    color = vector("xyz({0})", value)
    factor = scalar("attribute_factor({0}, {1}, {2})", POINT, slot(kind, name), color)
    return {"Color": color, "Vector": color, "Fac": factor, "Alpha": scalar("{0}.w", value)}


@lowers("VertexColor")
def color_attribute(node: NodeContext) -> Outputs:
    value = read(AttributeKind.COLOR, node["layer_name"])
    return {"Color": vector("xyz({0})", value), "Alpha": scalar("{0}.w", value)}


@lowers("ObjectInfo")
def object_info(node: NodeContext) -> Outputs:
    color = read(AttributeKind.OBJECT_COLOR)
    return {
        "Location": vector("translation(object_to_world({0}))", POINT),
        "Color": vector("xyz({0})", color),
        "Alpha": scalar("{0}.w", color),
        "Object Index": scalar("{0}.x", read(AttributeKind.OBJECT_INDEX)),
        "Material Index": parameter(node.material.pass_index),
        "Random": scalar("{0}.x", read(AttributeKind.OBJECT_RANDOM)),
    }
