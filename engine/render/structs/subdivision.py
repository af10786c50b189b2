"""The levels of a Catmull-Clark surface."""

from ...device.layout import FLOAT, FLOAT4, UINT, Struct, Type, members
from ...scene.subdivision import INFINITELY_SHARP, Interpolation

# Of a corner's flags, above its interpolation.
SHADED_SHARP, SHADED_FLAT = 8, 16

# A corner also stands for the edge that leaves it.
CONTROL_CORNER = Struct(
    "ControlCorner", value=FLOAT4, point_sharpness=FLOAT, edge_sharpness=FLOAT, twin=UINT, flags=UINT
)
# A mesh among those of a level, which each number their own points and edges.
CONTROL_MESH = Struct(
    "ControlMesh", first_corner=UINT, first_face=UINT, first_point=UINT, points=UINT, edges=UINT, faces=UINT
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {}
CONSTANTS = {
    **members("INTERPOLATION", Interpolation),
    "INFINITELY_SHARP": INFINITELY_SHARP,
    "SHADED_SHARP": SHADED_SHARP,
    "SHADED_FLAT": SHADED_FLAT,
}
