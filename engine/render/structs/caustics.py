"""Shadow caustics."""

from enum import IntFlag

from ...device.layout import FLOAT, FLOAT3, UINT, Struct, Type, members, pointer
from ...scene.caustics import CausticRole

CHAIN_BYTES = 384  # of the row in which a thread of the split scheduler keeps its chain


class CausticFlag(IntFlag):
    """What shadow caustics have made of a path."""

    PAST_RECEIVER = 1
    CULLED = 2  # since then it has come off a caster, so its ray finds no caustic light
    SHARP = 4  # its last sample of a caustic light met a caster, which switches Filter Glossy off
    LACKS_PAGE = 8  # a caster's graph did, so its hit must wait


# A light sample that casters refract onto a receiver. It takes the place of the straight one.
CAUSTIC = Struct(
    "Caustic",
    16,
    direction=FLOAT3,  # in which the receiver sees it
    key=UINT,  # see caustic_key()
    radiance=FLOAT3,  # over the sample's density
    bounces=UINT,  # this and the next two are of the shadow ray from the last caster
    origin=FLOAT3,
    span=FLOAT3,
    next=Type("const Caustic*", pointer(UINT).dtype, 8),  # of the same hit, or null
)
# Only the split scheduler uses `first`, from the caustics kernel until the hit is shaded.
PATH_CAUSTICS = Struct("PathCaustics", 16, first=pointer(CAUSTIC), flags=UINT)
CAUSTICS = Struct(
    "Caustics",
    roles_slot=UINT,
    from_world=UINT,
    world_weight=FLOAT,  # Cycles' light tree multiplies the world's light by its graph's numbers once more
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"caustics": CAUSTICS}
CONSTANTS = {"CHAIN_BYTES": CHAIN_BYTES, **members("CAUSTIC", CausticRole), **members("CAUSTIC", CausticFlag)}
