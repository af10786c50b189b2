"""Bump mapping on a surface that has also been displaced."""

from ...scene.geometry import AttributeKind
from ..value import POINT, Value, declare, evaluated_at
from .attribute import slot

FIND = declare("Undisplaced find_undisplaced(ShadingPoint, uint)")
UNDISPLACED_POINT = declare("ShadingPoint undisplaced_point(ShadingPoint, Undisplaced, uint, uint)")
UNDISPLACED_BUMP = declare(
    "float3(Undisplaced, ShadingPoint, float, float3, float, float, float)",
    "undisplaced_bump({0}, {1}.footprint * {2}, {3}, {5} - {4}, {6} - {4})",
)


def before_displacement(bumped: Value) -> Value:
    """Redoes `bump.displaced_normal` on the surface as it was, so that its normals are not tilted twice."""
    positions, normals = slot(AttributeKind.UNDISPLACED_POSITION), slot(AttributeKind.UNDISPLACED_NORMAL)
    before = FIND(POINT, positions)
    point = UNDISPLACED_POINT(POINT, before, positions, normals)
    _, normal, height, height_x, height_y, width, *_ = bumped.arguments
    moved = evaluated_at(point, normal, height, height_x, height_y)
    return UNDISPLACED_BUMP(before, POINT, width, *moved)
