"""Values a step away from the shading point, for bump mapping and for the footprints of rays."""

from collections.abc import Callable

from ..value import POINT, Value, declare, dependencies, overloads
from .coordinates import OBJECT_NORMAL
from .geometry import CENTRE

INTERPOLATED_NORMAL = declare("float3 interpolated_object_normal(ShadingPoint)")
_IN_FOOTPRINT = [
    declare("ShadingPoint(ShadingPoint)", f"footprint_neighbour({{0}}, {axis})")(CENTRE) for axis in (0, 1)
]
_WIDTHS = overloads(
    "footprint_widths({0}, {1}, {2})", "float3(float2, float2, float2)", "float3(float3, float3, float3)"
)


def moved_to(point: Value, value: Value, adapt: Callable[[Value], Value] = lambda value: value) -> Value:
    """`adapt` gets each step that moves.

    A neighbour keeps the shading normal, but Texture Coordinate's Normal follows the surface's curvature.
    """
    moved = {POINT: point, OBJECT_NORMAL: INTERPOLATED_NORMAL(point)}
    for each in dependencies([value]):
        if each not in moved and each is not CENTRE and not moved.keys().isdisjoint(each.arguments):
            moved[each] = adapt(Value(each.operation, tuple(moved.get(it, it) for it in each.arguments)))
    return moved.get(value, value)


def footprint_in(place: Value) -> Value:
    """How far each of its coordinates changes across the ray's footprint. A bump's three heights all see the same."""
    return _WIDTHS(*(moved_to(point, place) for point in (CENTRE, *_IN_FOOTPRINT)))
