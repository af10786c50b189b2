"""Nodes that read the shading point."""

from ...scene.geometry import AttributeKind
from ..context import NodeContext, Outputs, lowers
from ..value import POINT, Value, declare
from .attribute import NORMAL_OF, POSITION_OF, read_number, slot
from .convert import separated
from .expression import TRANSFORM_POINT, UNIT, member, mode


def flag(name: str) -> Value:
    return declare("float(ShadingPoint)", f"{{0}}.flags & {name} ? 1.0f : 0.0f")(POINT)


# The shading point, for what Cycles reads there even while bump mapping steps aside.
CENTRE = declare("ShadingPoint(ShadingPoint)", "{0}")(POINT)
POSITION, NORMAL = POSITION_OF(POINT), NORMAL_OF(POINT)
TANGENT = declare("float3 default_tangent(ShadingPoint, uint)")(CENTRE, slot(AttributeKind.GENERATED))
GEOMETRY = {
    "Position": POSITION,
    "Normal": NORMAL,
    "Tangent": TANGENT,
    "True Normal": member("float3", "ShadingPoint", "geometric_normal")(POINT),
    "Incoming": member("float3", "ShadingPoint", "incoming")(POINT),
    "Parametric": declare("float3 parametric_coordinates(ShadingPoint)")(POINT),
    "Backfacing": flag("POINT_BACKFACING"),
    "Pointiness": read_number(AttributeKind.POINTINESS),
    "Random Per Island": read_number(AttributeKind.ISLAND_RANDOM),
}
UV_TANGENT = declare("float3 uv_tangent(ShadingPoint, uint)")
RADIAL_TANGENTS = {
    name: declare("float3(ShadingPoint, uint)", f"radial_tangent({{0}}, {{1}}, {axis})")
    for axis, name in enumerate("XYZ")
}
WORLD_TO_VIEW, VIEW_TO_WORLD = declare("Transform world_to_view()")(), declare("Transform view_to_world()")()
LENGTH = declare("float length(float3)")
PIXEL_WIDTH = declare("float apparent_pixel_width(ShadingPoint)")
WIREFRAME = declare("float wireframe(ShadingPoint, float)")


@lowers("NewGeometry")
def geometry(node: NodeContext) -> Outputs:
    return GEOMETRY


@lowers("Tangent")
def tangent(node: NodeContext) -> Outputs:
    if mode(node, "direction_type", {"RADIAL": False, "UV_MAP": True}):
        return {"Tangent": UV_TANGENT(CENTRE, slot(AttributeKind.TANGENT, node["uv_map"]))}
    return {"Tangent": mode(node, "axis", RADIAL_TANGENTS)(CENTRE, slot(AttributeKind.GENERATED))}


@lowers("CameraData")
def camera_data(node: NodeContext) -> Outputs:
    seen = TRANSFORM_POINT(WORLD_TO_VIEW, POSITION_OF(CENTRE))
    return {"View Vector": UNIT(seen), "View Z Depth": separated(seen)[2], "View Distance": LENGTH(seen)}


@lowers("Wireframe")
def wireframe(node: NodeContext) -> Outputs:
    width = node.scalar("Size")
    return {"Fac": WIREFRAME(POINT, width * PIXEL_WIDTH(POINT) if node["use_pixel_size"] else width)}
