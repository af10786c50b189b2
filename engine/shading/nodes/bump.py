"""Bump mapping, which evaluates a height at three points."""

from ..context import NodeContext, Outputs, lowers
from ..value import ONE, POINT, Value, declare, parameter
from .expression import DOT, UNIT
from .geometry import NORMAL
from .neighbours import moved_to
from .texture.image import exactly_filtered

DEFAULT_FILTER_WIDTH = 0.1  # pixels
BUMP = declare("float3 bump_normal(ShadingPoint, float3, float, float, float, float, float, float)")
NEIGHBOURS = [declare("ShadingPoint(ShadingPoint, float)", f"bump_neighbour({{0}}, {axis}, {{1}})") for axis in (0, 1)]


def _in_a_height(step: Value) -> Value:
    """As in Cycles, a Bump node within a height takes its own three heights at one point, and so tilts nothing."""
    return UNIT(step.arguments[1]) if step.operation is BUMP else exactly_filtered(step)


def _neighbours(value: Value, width: Value) -> list[Value]:
    """The value here, and a step away along each of the two axes of bump mapping."""
    points = POINT, *(neighbour(POINT, width) for neighbour in NEIGHBOURS)
    return [moved_to(point, value, _in_a_height) for point in points]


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
