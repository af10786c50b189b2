"""The pilot: what its paths leave behind, and the trees in which that is summed."""

from enum import IntEnum

from ...device.layout import FLOAT, FLOAT3, UCHAR, UINT, UINT64, Struct, Type, members, pointer

LOGGED_HITS = 8  # of a path
FIXED_ONE = 1 << 20  # in the pilot's sums, which are integers so that their order does not matter
CELL_LEAF = 7  # in place of an axis
IMPORTANCE_SIDE = 32  # blocks along each side of the frame


class Work(IntEnum):
    """The relative times of what the pilot counts, as measured on an H100. A ray includes its shading."""

    STEP = 5  # beneath a surface
    FIRST_SHADOW = 10
    LATER_SHADOW = 12
    FIRST_RAY = 17
    LATER_RAY = 20


# Of a k-d tree over a position and a normal. `link` has the axis in three bits, and above them
# the first of two children. A leaf has its cell there.
CELL_NODE = Struct("CellNode", 8, split=FLOAT, link=UINT)
# What decides when and where a cell splits. The moments are of its points' offsets from `center`, in units of `scale`.
CELL_GROWTH = Struct(
    "CellGrowth",
    8,
    sums=UINT64[6],
    squares=UINT64[6],
    weight=UINT,
    inherited=UINT,  # the weight that its row had at first
    node=UINT,
    scale=FLOAT,
    center=FLOAT3,
    extent=FLOAT3,  # half the sides of a box that is filled as the cell is
)
CELL_TREE = Struct(
    "CellTree",
    nodes=pointer(CELL_NODE),
    cells=pointer(CELL_GROWTH),
    rows=pointer(UINT64),  # of sums, one for each cell
    row_length=UINT,
    capacity=UINT,
    split_weight=UINT,  # at which a cell splits
    count=UINT,
    settled=UINT,  # the count before the splits in hand
    wanted=UINT,  # splits
)
# A path's hit, its light sample and its bounce.
LOGGED_HIT = Struct(
    "LoggedHit",
    16,
    position=FLOAT3,
    normal=UINT,
    light=UINT64,  # that the ray found, and that its light sample brought
    sampled=FLOAT,  # the light sample's part
    light_chance=FLOAT,  # with which its light was chosen; 0 if a guide has nothing to learn from that
    direction=UINT,
    density=FLOAT,  # 0 unless the bounce could be guided
    unguidable=UCHAR,  # whether there was one that could not
    light_slot=UCHAR,
    from_guide=UCHAR,  # the guide's part of `light_chance`, and its two of `density`, in 255ths and rounded up
    from_bins=UCHAR,
    from_spots=UCHAR,
)
PIXEL_TALLY = Struct("PixelTally", 8, light=UINT64, work=UINT64)
PHOTON = Struct("Photon", origin=FLOAT3, direction=FLOAT3)  # one with no direction is not traced
PILOT = Struct(
    "Pilot",
    pixels=pointer(PIXEL_TALLY),  # null unless the pilot runs
    log=pointer(LOGGED_HIT),  # null but in the survey
    photons=pointer(PHOTON),  # if not null, these take the place of camera rays
)
# A pass of the survey, with one path for each pixel.
SURVEY_PASS = Struct(
    "SurveyPass",
    log=pointer(LOGGED_HIT),
    scales=pointer(FLOAT),  # that bring the usual light of each block of the frame near 1
    width=UINT,
    height=UINT,
    mask=UINT,  # covers the index of any pixel
    camera=FLOAT3,
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"pilot": PILOT}
CONSTANTS = {
    "LOGGED_HITS": LOGGED_HITS,
    "FIXED_ONE": FIXED_ONE,
    "CELL_LEAF": CELL_LEAF,
    "IMPORTANCE_SIDE": IMPORTANCE_SIDE,
    **members("WORK", Work),
}
