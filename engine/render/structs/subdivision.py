"""The levels of a Catmull-Clark surface, and the patches that adaptive subdivision dices."""

from ...device.layout import FLOAT, FLOAT2, FLOAT3, FLOAT4, UINT, UINT3, Struct, Type, members, pointer
from ...scene.subdivision import INFINITELY_SHARP, ISOLATION_LEVELS, Interpolation
from .geometry import TRANSFORM

# Of a corner's flags, above its interpolation.
SHADED_SHARP, SHADED_FLAT = 32, 64
# Of a triangle's tag while it is displaced, below its material.
TAG_DISPLACES, TAG_RENORMALISES = 1, 2

# A corner also stands for the edge that leaves it.
CONTROL_CORNER = Struct(
    "ControlCorner", value=FLOAT4, point_sharpness=FLOAT, edge_sharpness=FLOAT, twin=UINT, flags=UINT
)
# A mesh among those of a level, which each number their own points and edges.
CONTROL_MESH = Struct(
    "ControlMesh", first_corner=UINT, first_face=UINT, first_point=UINT, points=UINT, edges=UINT, faces=UINT
)

# The other four are offsets from the point: the control points on its two edges, and in the face beside each.
GREGORY_CORNER = Struct(
    "GregoryCorner", point=FLOAT3, leaving=FLOAT3, arriving=FLOAT3, by_leaving=FLOAT3, by_arriving=FLOAT3
)
GREGORY_PATCH = Struct("GregoryPatch", corners=GREGORY_CORNER.type[4])
# It has values, which are blended linearly, or else patches. The first level has a quad for each corner.
CAGE_SURFACE = Struct(
    "CageSurface",
    faces=pointer(UINT3),
    values=pointer(FLOAT4),
    centres=pointer(FLOAT4),
    patches=pointer(GREGORY_PATCH)[ISOLATION_LEVELS],
    children=pointer(UINT)[ISOLATION_LEVELS],  # of each quad, the first of four or NONE. Null at the last level
)
DICING_VIEW = Struct(
    "DicingView",
    to_camera=TRANSFORM,
    window=FLOAT4,
    perspective=UINT,
    segment_length=FLOAT,  # one unit away, if in perspective
    offscreen_growth=FLOAT,  # of that length, for each unit outside the view
    most_segments=FLOAT,  # along one of the cage's edges
)
PATCH_EDGE = Struct(
    "PatchEdge", start=FLOAT2, end=FLOAT2, patch=UINT, segments=UINT, halves=UINT, depth=UINT, length=FLOAT
)
# `side` is twice the edge that leaves the corner, plus one if that runs the other way. A triangle's fourth is NONE.
SUBPATCH_CORNER = Struct("SubpatchCorner", uv=FLOAT2, point=UINT, side=UINT)
SUBPATCH = Struct("Subpatch", corners=SUBPATCH_CORNER.type[4], patch=UINT)
PATCH_PLACE = Struct("PatchPlace", patch=UINT, u=FLOAT, v=FLOAT)

GLOBAL_FIELDS: dict[str, Type | Struct] = {}
CONSTANTS = {
    **members("INTERPOLATION", Interpolation),
    "INFINITELY_SHARP": INFINITELY_SHARP,
    "SHADED_SHARP": SHADED_SHARP,
    "SHADED_FLAT": SHADED_FLAT,
    "TAG_DISPLACES": TAG_DISPLACES,
    "TAG_RENORMALISES": TAG_RENORMALISES,
}
