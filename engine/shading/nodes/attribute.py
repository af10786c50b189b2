"""Nodes that read attributes of meshes and instances."""

from dataclasses import dataclass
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
# Names that Cycles reserves for data of its own. A layer of the same name comes before these,
YIELDING_NAMES = {
    "uv": AttributeKind.UV,
    "vertex_color": AttributeKind.COLOR,
    "undisplaced": AttributeKind.UNDISPLACED_POSITION,
    "undisplaced_N": AttributeKind.UNDISPLACED_NORMAL,
}
# and after these.
STANDARD_NAMES = {
    "generated": AttributeKind.GENERATED,
    "pointiness": AttributeKind.POINTINESS,
    "random_per_island": AttributeKind.ISLAND_RANDOM,
    "N": AttributeKind.CURVE_NORMAL,
    "curve_intercept": AttributeKind.CURVE_INTERCEPT,
    "curve_length": AttributeKind.CURVE_LENGTH,
    "curve_random": AttributeKind.CURVE_RANDOM,
    "point_random": AttributeKind.SPHERE_RANDOM,
}
# These may follow the name of a UV map and a dot, and may end in "_sign".
TANGENT_NAMES = {"tangent": AttributeKind.TANGENT, "undisplaced_tangent": AttributeKind.UNDISPLACED_TANGENT}


@cache
def slot(kind: AttributeKind, name: str = "") -> Value:
    """The same value for every node that asks, so that a graph reads an attribute once."""
    return attribute_slot(AttributeKey(kind, name))


def read(kind: AttributeKind, name: str = "", missing_alpha: int = 0) -> Value:
    """Black where the attribute is missing."""
    return rgba(f"attribute_read({{0}}, {{1}}, make_float4(0, 0, 0, {missing_alpha}))", POINT, slot(kind, name))


def read_vector(kind: AttributeKind, name: str = "") -> Value:
    return vector("xyz({0})", read(kind, name))


@dataclass(frozen=True)
class _Reading:
    """An attribute's value, and its value as one number."""

    value: Value
    factor: Value

    @staticmethod
    def of(kind: AttributeKind, name: str = "") -> "_Reading":
        value = read(kind, name, missing_alpha=1)
        color = vector("xyz({0})", value)
        return _Reading(value, scalar("attribute_factor({0}, {1}, {2})", POINT, slot(kind, name), color))

    @staticmethod
    def of_vector(color: Value) -> "_Reading":
        return _Reading(rgba("with_w({0}, 1)", color), scalar("average({0})", color))

    def unless_missing(self, kind: AttributeKind, name: str, other: "_Reading") -> "_Reading":
        code, where = "attribute_exists({0}, {1}) ? {2} : {3}", (POINT, slot(kind, name))
        return _Reading(rgba(code, *where, self.value, other.value), scalar(code, *where, self.factor, other.factor))


def _of_geometry(name: str) -> _Reading:
    layer = _Reading.of(AttributeKind.NAMED, name)
    uv_map, _, last = name.rpartition(".")
    if kind := TANGENT_NAMES.get(last.removesuffix("_sign")):
        tangent = vector("splat({0}.w)" if last.endswith("_sign") else "xyz({0})", read(kind, uv_map))
        return layer.unless_missing(AttributeKind.NAMED, name, _Reading.of_vector(tangent))
    if kind := YIELDING_NAMES.get(name):
        return layer.unless_missing(AttributeKind.NAMED, name, _Reading.of(kind))
    if name == "generated":  # without either, it is the position in the object
        position = _Reading.of_vector(vector("transform_point(world_to_object({0}), {0}.position)", POINT))
        layer = layer.unless_missing(AttributeKind.NAMED, name, position)
    if kind := STANDARD_NAMES.get(name):
        return _Reading.of(kind).unless_missing(kind, "", layer)
    return layer


@lowers("Attribute")
def attribute(node: NodeContext) -> Outputs:
    kind, name = mode(node, "attribute_type", ATTRIBUTE_TYPES), node["attribute_name"]
    reading = _of_geometry(name) if kind is AttributeKind.NAMED else _Reading.of(kind, name)
    color = vector("xyz({0})", reading.value)
    return {"Color": color, "Vector": color, "Fac": reading.factor, "Alpha": scalar("{0}.w", reading.value)}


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
