"""Bump mapping, which evaluates a height at three points."""

from ..context import NodeContext, Outputs, lowers
from ..value import ONE, POINT, Value, declare, dependencies, parameter
from .coordinates import OBJECT_NORMAL
from .expression import DOT, UNIT
from .geometry import CENTRE, NORMAL
from .texture.image import exactly_filtered

DEFAULT_FILTER_WIDTH = 0.1  # pixels
BUMP = declare("float3 bump_normal(ShadingPoint, float3, float, float, float, float, float, float)")
NEIGHBOURS = [declare("ShadingPoint(ShadingPoint, float)", f"bump_neighbour({{0}}, {axis}, {{1}})") for axis in (0, 1)]
INTERPOLATED_NORMAL = declare("float3 interpolated_object_normal(ShadingPoint)")


def _at(point: Value, value: Value) -> Value:
    """A neighbour keeps the shading normal, but Texture Coordinate's Normal follows the surface's curvature.

    As in Cycles, a Bump node within a height takes its own three heights at this one point, and so tilts nothing.
    """
    moved = {POINT: point, OBJECT_NORMAL: INTERPOLATED_NORMAL(point)}
    for each in dependencies([value]):
        if each not in moved and each is not CENTRE and not moved.keys().isdisjoint(each.arguments):
            arguments = tuple(moved.get(argument, argument) for argument in each.arguments)
            moved[each] = (
                UNIT(arguments[1]) if each.operation is BUMP else exactly_filtered(Value(each.operation, arguments))
            )
    return moved.get(value, value)


def _neighbours(value: Value, width: Value) -> list[Value]:
    """The value here, and a step away along each of the two axes of bump mapping."""
    return [_at(point, value) for point in (POINT, *(neighbour(POINT, width) for neighbour in NEIGHBOURS))]


def _bumped(normal: Value, heights: list[Value], width: Value, distance: Value, strength: Value) -> Value:
    return BUMP(POINT, normal, *heights, width, distance, strength)


def displaced_normal(displacement: Value) -> Value:
    width = parameter(DEFAULT_FILTER_WIDTH)
    heights = [DOT(offset, NORMAL) for offset in _neighbours(displacement, width)]
    return _bumped(NORMAL, heights, width, ONE, ONE)


@lowers("Bump")
def bump(node: NodeContext) -> Outputs:
    normal, strength, distance = node.vector("Normal", NORMAL), node.scalar("Strength"), node.scalar("Distance")
    if not node.linked("Height") or strength.equals(0):
        return {"Normal": normal}
    # Blender had no such socket while the step was a whole pixel.
    width = node.scalar("Filter Width", ONE)
    if node["invert"]:
        distance = -distance
    return {"Normal": _bumped(normal, _neighbours(node.scalar("Height"), width), width, distance, strength)}
