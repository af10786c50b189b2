"""Nodes that read attributes of meshes and instances."""

from dataclasses import dataclass
from functools import cache

from ...scene.geometry import AttributeKey, AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, Value, declare, overloads, parameter, slot_of
from .expression import (
    ALPHA,
    AVERAGE,
    OBJECT_TO_WORLD,
    RED,
    SPLAT,
    TRANSFORM_POINT,
    WORLD_TO_OBJECT,
    XYZ,
    color_and_alpha,
    member,
    mode,
)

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

# By the alpha that a missing attribute has.
READ = [
    declare("float4(ShadingPoint, uint)", f"attribute_read({{0}}, {{1}}, make_float4(0, 0, 0, {a}))") for a in (0, 1)
]
FACTOR = declare("float attribute_factor(ShadingPoint, uint, float3)")
UNLESS_MISSING = overloads(
    "attribute_exists({0}, {1}) ? {2} : {3}",
    *(f"{kind}(ShadingPoint, uint, {kind}, {kind})" for kind in ("float", "float4")),
)
OPAQUE = declare("float4(float3)", "with_w({0}, 1)")
TRANSLATION = declare("float3 translation(Transform)")
POSITION_OF, NORMAL_OF = member("float3", "ShadingPoint", "position"), member("float3", "ShadingPoint", "normal")


@cache
def slot(kind: AttributeKind, name: str = "") -> Value:
    """The same value for every node that asks, so that a graph reads an attribute once."""
    return slot_of(AttributeKey(kind, name))


def read(kind: AttributeKind, name: str = "", missing_alpha: int = 0) -> Value:
    """Black where the attribute is missing."""
    return READ[missing_alpha](POINT, slot(kind, name))


def read_vector(kind: AttributeKind, name: str = "") -> Value:
    return XYZ(read(kind, name))


def read_number(kind: AttributeKind, name: str = "") -> Value:
    return RED(read(kind, name))


@dataclass(frozen=True)
class _Reading:
    """An attribute's value, and its value as one number."""

    value: Value
    factor: Value

    @staticmethod
    def of(kind: AttributeKind, name: str = "") -> "_Reading":
        value = read(kind, name, missing_alpha=1)
        return _Reading(value, FACTOR(POINT, slot(kind, name), XYZ(value)))

    @staticmethod
    def of_vector(color: Value) -> "_Reading":
        return _Reading(OPAQUE(color), AVERAGE(color))

    def unless_missing(self, kind: AttributeKind, name: str, other: "_Reading") -> "_Reading":
        where = POINT, slot(kind, name)
        return _Reading(
            UNLESS_MISSING(*where, self.value, other.value), UNLESS_MISSING(*where, self.factor, other.factor)
        )


def _of_geometry(name: str) -> _Reading:
    layer = _Reading.of(AttributeKind.NAMED, name)
    uv_map, _, last = name.rpartition(".")
    if kind := TANGENT_NAMES.get(last.removesuffix("_sign")):
        tangent = SPLAT(ALPHA(read(kind, uv_map))) if last.endswith("_sign") else read_vector(kind, uv_map)
        return layer.unless_missing(AttributeKind.NAMED, name, _Reading.of_vector(tangent))
    if kind := YIELDING_NAMES.get(name):
        return layer.unless_missing(AttributeKind.NAMED, name, _Reading.of(kind))
    if name == "generated":  # without either, it is the position in the object
        position = _Reading.of_vector(TRANSFORM_POINT(WORLD_TO_OBJECT(POINT), POSITION_OF(POINT)))
        layer = layer.unless_missing(AttributeKind.NAMED, name, position)
    if kind := STANDARD_NAMES.get(name):
        return _Reading.of(kind).unless_missing(kind, "", layer)
    return layer


@lowers("Attribute")
def attribute(node: NodeContext) -> Outputs:
    kind, name = mode(node, "attribute_type", ATTRIBUTE_TYPES), node["attribute_name"]
    reading = _of_geometry(name) if kind is AttributeKind.NAMED else _Reading.of(kind, name)
    return {**color_and_alpha(reading.value), "Vector": XYZ(reading.value), "Fac": reading.factor}


@lowers("VertexColor")
def color_attribute(node: NodeContext) -> Outputs:
    return color_and_alpha(read(AttributeKind.COLOR, node["layer_name"]))


@lowers("ObjectInfo")
def object_info(node: NodeContext) -> Outputs:
    return {
        **color_and_alpha(read(AttributeKind.OBJECT_COLOR)),
        "Location": TRANSLATION(OBJECT_TO_WORLD(POINT)),
        "Object Index": read_number(AttributeKind.OBJECT_INDEX),
        "Material Index": parameter(node.material.pass_index),
        "Random": read_number(AttributeKind.OBJECT_RANDOM),
    }
