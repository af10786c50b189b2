"""Bump mapping, which evaluates a height at three points."""

from ..context import NodeContext, Outputs, lowers
from ..value import ONE, POINT, Value, dependencies, parameter, scalar, vector
from .coordinates import OBJECT_NORMAL
from .geometry import CENTRE, NORMAL

DEFAULT_FILTER_WIDTH = 0.1  # pixels
BUMP = "bump_normal({0}, {1}, {2}, {3}, {4}, {5}, {6}, {7})"


def _at(point: Value, value: Value) -> Value:
    """A neighbour keeps the shading normal, but Texture Coordinate's Normal follows the surface's curvature.

    As in Cycles, a Bump node within a height takes its own three heights at this one point, and so tilts nothing.
    """
    moved = {POINT: point, OBJECT_NORMAL: vector("interpolated_object_normal({0})", point)}
    for each in dependencies([value]):
        if each not in moved and each is not CENTRE and any(argument in moved for argument in each.arguments):
            arguments = tuple(moved.get(argument, argument) for argument in each.arguments)
            nested = each.code == BUMP
            moved[each] = (
                vector("safe_normalize({0})", arguments[1]) if nested else Value(each.type, each.code, arguments)
            )
    return moved.get(value, value)


def _neighbours(value: Value, width: Value) -> list[Value]:
    """The value here, and a step away along each of the two axes of bump mapping."""
    points = [Value("ShadingPoint", f"bump_neighbour({{0}}, {axis}, {{1}})", (POINT, width)) for axis in (0, 1)]
    return [_at(point, value) for point in (POINT, *points)]


def _bumped(normal: Value, heights: list[Value], width: Value, distance: Value, strength: Value) -> Value:
    return vector(BUMP, POINT, normal, *heights, width, distance, strength)


def displaced_normal(displacement: Value) -> Value:
    width = parameter(DEFAULT_FILTER_WIDTH)
    heights = [scalar("dot({0}, {1})", offset, NORMAL) for offset in _neighbours(displacement, width)]
    return _bumped(NORMAL, heights, width, ONE, ONE)


@lowers("Bump")
def bump(node: NodeContext) -> Outputs:
    normal, strength, distance = node.vector("Normal", NORMAL), node.scalar("Strength"), node.scalar("Distance")
    if not node.linked("Height") or strength.equals(0):
        return {"Normal": normal}
    # Blender had no such socket while the step was a whole pixel.
    width = node.scalar("Filter Width", ONE)
    if node["invert"]:
        distance = scalar("-{0}", distance)
    return {"Normal": _bumped(normal, _neighbours(node.scalar("Height"), width), width, distance, strength)}
