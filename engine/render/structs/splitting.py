"""Learnt roulette and splitting, and the pilot that learns them."""

from enum import IntEnum

from ...device.layout import CHAR, FLOAT, FLOAT3, UINT, UINT64, Struct, Type, members, pointer
from .guiding import GUIDE_NODE

# Counts are powers of two, which keep the Sobol points stratified. These limits are their exponents.
SPLIT_BITS = 3  # of the bounces, or the light samples, at one hit
LINEAGE_BITS = 5  # of all the paths that one camera ray becomes
MAX_SPLITS = 2  # along one path: the megakernel saves a hit for each
LEAST_SPLITTING_POOL = 4 * (LINEAGE_BITS + 1) << SPLIT_BITS  # paths
IMPORTANCE_SIDE = 32  # blocks along each side of the frame


class Work(IntEnum):
    """The relative times of what the pilot counts, as measured on an H100. A ray includes its shading."""

    STEP = 5  # beneath a surface
    FIRST_SHADOW = 10
    LATER_SHADOW = 12
    FIRST_RAY = 17
    LATER_RAY = 20


class Moment(IntEnum):
    """What is summed over the hits in a cell. The light and the work are those that follow a hit's bounce."""

    HITS = 0
    THROUGHPUT_SQUARED = 1
    SAMPLE_VARIANCE = 2  # of its light sample
    LIGHT_BY_THROUGHPUT = 3
    LIGHT_SQUARED = 4
    WORK = 5
    BOUNCES = 6
    BOUNCE_THROUGHPUT_SQUARED = 7


# Each is a count for unit throughput and importance.
SPLIT_CELL = Struct("SplitCell", 16, lights=FLOAT, bounces=FLOAT, survival=FLOAT)
# What one hit does. A bounce survives with the chance of its throughput times `survival`, unless that is 0.
HIT_SPLIT = Struct("HitSplit", 8, survival=FLOAT, light_bits=CHAR, bounce_bits=CHAR)
SPLITTING = Struct(
    "Splitting",
    nodes=pointer(GUIDE_NODE),  # null unless paths split
    cells=pointer(SPLIT_CELL),
    importance=pointer(FLOAT),  # of each block of the frame
)
# The end of a ray of the survey. Its `throughput` is 0 if there was no such ray, and `material` NONE if it hit nothing.
LOGGED_HIT = Struct(
    "LoggedHit", 8, position=FLOAT3, throughput=FLOAT, material=UINT, work=UINT, found=UINT64, sampled=UINT64[2]
)
PIXEL_TALLY = Struct("PixelTally", 8, light=UINT64, work=UINT64)
PILOT = Struct(
    "Pilot",
    pixels=pointer(PIXEL_TALLY),  # null unless the pilot runs
    branches=pointer(UINT),  # the rays that splitting has added, for each material
    log=pointer(LOGGED_HIT),  # null but in the survey
    log_mask=UINT,
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"splitting": SPLITTING, "pilot": PILOT}
CONSTANTS = {
    "SPLIT_BITS": SPLIT_BITS,
    "LINEAGE_BITS": LINEAGE_BITS,
    "MAX_SPLITS": MAX_SPLITS,
    "IMPORTANCE_SIDE": IMPORTANCE_SIDE,
    "MOMENTS": len(Moment),
    **members("WORK", Work),
    **members("MOMENT", Moment),
}
