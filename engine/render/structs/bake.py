"""The points of a bake."""

from ...device.layout import FLOAT, UINT, Struct, Type, members, pointer
from ...scene.bake import BakeFilter, BakeOutput

# The weights are those of the second and third corners, as a hit has them.
BAKE_TEXEL = Struct("BakeTexel", triangle=UINT, u=FLOAT, v=FLOAT, du=FLOAT[2], dv=FLOAT[2])
BAKE = Struct(
    "Bake",
    texels=pointer(BAKE_TEXEL),
    primitives=pointer(UINT),  # of each of the mesh's triangles
    seeds=pointer(UINT),  # or null
    instance=UINT,
    output=UINT,
    kept=UINT,
    from_camera=UINT,
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"bake": BAKE}
CONSTANTS = {**members("BAKE", BakeOutput), **members("BAKE_KEEPS", BakeFilter)}
