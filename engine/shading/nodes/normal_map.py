"""Normal maps, and the nodes that turn a height or a vector into a displacement."""

from ...scene.geometry import AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, scalar, vector
from .attribute import slot
from .expression import call, mode
from .geometry import CENTRE, NORMAL

CONVENTIONS = {"OPENGL": "2 * {0} - 1", "DIRECTX": "(2 * {0} - 1) * make_float3(1, -1, 1)"}
# Blender Internal baked its maps with Y and Z reversed.
NORMAL_SPACES = {
    "OBJECT": "normal_to_world({0}, {1})",
    "WORLD": "safe_normalize({1})",
    "BLENDER_OBJECT": "normal_to_world({0}, {1} * make_float3(1, -1, -1))",
    "BLENDER_WORLD": "safe_normalize({1} * make_float3(1, -1, -1))",
}
HEIGHT_DIRECTIONS = {"OBJECT": "transform_direction(object_to_world({0}), normal_to_object({0}, {1}))", "WORLD": "{1}"}
DISPLACEMENT_SPACES = {"OBJECT": "transform_direction(object_to_world({0}), {1})", "WORLD": "{1}"}


@lowers("NormalMap")
def normal_map(node: NodeContext) -> Outputs:
    mapped, strength = vector(mode(node, "convention", CONVENTIONS), node.vector("Color")), node.scalar("Strength")
    if node["space"] != "TANGENT":
        mapped = vector(mode(node, "space", NORMAL_SPACES), POINT, mapped)
        return {"Normal": call("float3", "normal_towards", POINT, mapped, strength)}
    displaced = node.material.graph.displacement is not None and node.material.displacement_method != "BUMP"
    if displaced and node.get("base") == "ORIGINAL":
        slots = slot(AttributeKind.UNDISPLACED_TANGENT, node["uv_map"]), slot(AttributeKind.UNDISPLACED_NORMAL)
        return {"Normal": call("float3", "undisplaced_tangent_space_normal", CENTRE, *slots, mapped, strength)}
    tangents = slot(AttributeKind.TANGENT, node["uv_map"])
    return {"Normal": call("float3", "tangent_space_normal", CENTRE, tangents, mapped, strength)}


@lowers("Displacement")
def displacement(node: NodeContext) -> Outputs:
    direction = vector(mode(node, "space", HEIGHT_DIRECTIONS), POINT, node.vector("Normal", NORMAL))
    height = scalar("({0} - {1}) * {2}", node.scalar("Height"), node.scalar("Midlevel"), node.scalar("Scale"))
    return {"Displacement": vector("{0} * {1}", direction, height)}


@lowers("VectorDisplacement")
def vector_displacement(node: NodeContext) -> Outputs:
    offset = vector("({0} - {1}) * {2}", node.vector("Vector"), node.scalar("Midlevel"), node.scalar("Scale"))
    if node["space"] == "TANGENT":
        tangents = slot(AttributeKind.UNDISPLACED_TANGENT)
        return {"Displacement": call("float3", "tangent_space_offset", CENTRE, tangents, offset)}
    return {"Displacement": vector(mode(node, "space", DISPLACEMENT_SPACES), POINT, offset)}
