"""Texture coordinates, and the vector that a texture node looks up."""

from ...scene.geometry import AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, Value, declare, parameter
from .attribute import read_vector, slot
from .expression import TRANSFORM_POINT, UNIT, WORLD_TO_OBJECT, matrix
from .geometry import POSITION

GENERATED = declare("float3 generated_coordinates(ShadingPoint, uint)")(POINT, slot(AttributeKind.GENERATED))
UV = declare("float3 uv_coordinates(ShadingPoint, uint)")(POINT, slot(AttributeKind.UV))
NORMAL_IN_OBJECT = declare("float3(ShadingPoint)", "normal_to_object({0}, {0}.normal)")
OBJECT_NORMAL = NORMAL_IN_OBJECT(POINT)
OF_THE_VIEW = {
    name: declare(f"float3 {name.lower()}_coordinates(ShadingPoint)")(POINT)
    for name in ("Camera", "Window", "Reflection")
}
LIMITS = {"min": declare("float3 max(float3, float3)"), "max": declare("float3 min(float3, float3)")}


def texture_vector(node: NodeContext, default: Value = GENERATED) -> Value:
    """The node's Vector, after the mapping that its sidebar holds."""
    value, mapping = node.vector("Vector", default), node.get("texture_mapping")
    if mapping is None:
        return value
    value = TRANSFORM_POINT(matrix(mapping["matrix"]), value)
    for limit, within in LIMITS.items():
        if mapping[limit] is not None:
            value = within(value, parameter(tuple(mapping[limit])))
    return UNIT(value) if mapping["normalize"] else value


@lowers("TexCoord")
def texture_coordinate(node: NodeContext) -> Outputs:
    inverse, from_instancer = node.get("object_inverse"), node.get("from_instancer")
    to_object = WORLD_TO_OBJECT(POINT) if inverse is None else matrix(inverse)
    return {
        "Generated": read_vector(AttributeKind.INSTANCER_GENERATED) if from_instancer else GENERATED,
        "Normal": OBJECT_NORMAL,
        "UV": read_vector(AttributeKind.INSTANCER_UV) if from_instancer else UV,
        "Object": TRANSFORM_POINT(to_object, POSITION),
        **OF_THE_VIEW,
    }


@lowers("UVMap")
def uv_map(node: NodeContext) -> Outputs:
    if node.get("from_instancer"):
        return {"UV": read_vector(AttributeKind.INSTANCER_UV)}
    return {"UV": read_vector(AttributeKind.UV, node["uv_map"]) if node["uv_map"] else UV}
