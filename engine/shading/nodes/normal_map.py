"""Normal maps, and the nodes that turn a height or a vector into a displacement."""

from ...scene.geometry import AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, declare
from .attribute import slot
from .expression import alternatives, mode
from .geometry import CENTRE, NORMAL

CONVENTIONS = alternatives("float3(float3)", OPENGL="2 * {0} - 1", DIRECTX="(2 * {0} - 1) * make_float3(1, -1, 1)")
# Blender Internal baked its maps with Y and Z reversed.
NORMAL_SPACES = alternatives(
    "float3(ShadingPoint, float3)",
    OBJECT="normal_to_world({0}, {1})",
    WORLD="safe_normalize({1})",
    BLENDER_OBJECT="normal_to_world({0}, {1} * make_float3(1, -1, -1))",
    BLENDER_WORLD="safe_normalize({1} * make_float3(1, -1, -1))",
)
HEIGHT_DIRECTIONS = alternatives(
    "float3(ShadingPoint, float3)",
    OBJECT="transform_direction(object_to_world({0}), normal_to_object({0}, {1}))",
    WORLD="{1}",
)
DISPLACEMENT_SPACES = alternatives(
    "float3(ShadingPoint, float3)", OBJECT="transform_direction(object_to_world({0}), {1})", WORLD="{1}"
)
TOWARDS = declare("float3 normal_towards(ShadingPoint, float3, float)")
FROM_TANGENT_SPACE = declare("float3 tangent_space_normal(ShadingPoint, uint, float3, float)")
FROM_UNDISPLACED_SPACE = declare("float3 undisplaced_tangent_space_normal(ShadingPoint, uint, uint, float3, float)")
TANGENT_OFFSET = declare("float3 tangent_space_offset(ShadingPoint, uint, float3)")


@lowers("NormalMap")
def normal_map(node: NodeContext) -> Outputs:
    mapped, strength = mode(node, "convention", CONVENTIONS)(node.vector("Color")), node.scalar("Strength")
    if node["space"] != "TANGENT":
        return {"Normal": TOWARDS(POINT, mode(node, "space", NORMAL_SPACES)(POINT, mapped), strength)}
    displaced = node.material.graph.displacement is not None and node.material.displacement_method != "BUMP"
    if displaced and node.get("base") == "ORIGINAL":
        slots = slot(AttributeKind.UNDISPLACED_TANGENT, node["uv_map"]), slot(AttributeKind.UNDISPLACED_NORMAL)
        return {"Normal": FROM_UNDISPLACED_SPACE(CENTRE, *slots, mapped, strength)}
    return {"Normal": FROM_TANGENT_SPACE(CENTRE, slot(AttributeKind.TANGENT, node["uv_map"]), mapped, strength)}


@lowers("Displacement")
def displacement(node: NodeContext) -> Outputs:
    direction = mode(node, "space", HEIGHT_DIRECTIONS)(POINT, node.vector("Normal", NORMAL))
    return {"Displacement": direction * ((node.scalar("Height") - node.scalar("Midlevel")) * node.scalar("Scale"))}


@lowers("VectorDisplacement")
def vector_displacement(node: NodeContext) -> Outputs:
    offset = (node.vector("Vector") - node.scalar("Midlevel")) * node.scalar("Scale")
    if node["space"] == "TANGENT":
        return {"Displacement": TANGENT_OFFSET(CENTRE, slot(AttributeKind.UNDISPLACED_TANGENT), offset)}
    return {"Displacement": mode(node, "space", DISPLACEMENT_SPACES)(POINT, offset)}
