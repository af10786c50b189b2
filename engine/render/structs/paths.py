"""The state of a path, its limits and its queues."""

from enum import IntFlag

from ...device.layout import FLOAT, FLOAT3, UINT, UINT4, Struct, Type, members, pointer
from ...scene.geometry import Visibility

SORT_KEYS = 256
SORT_CHUNK = 4096  # paths that one block sorts among themselves
MODULE_SHIFT = 24  # of an entry in the shading order, above the path's index
BRANCHED_MODULES = 64  # the number of the first module that shades branch roots
BRANCH_SHIFT = 24


class RayFlag(IntFlag):
    """The bits of a ray's flags, beside the Visibility bits that say what kind of ray it is."""

    SINGULAR = 1 << 5
    REFLECTION = 1 << 6
    EMISSION = 1 << 7  # a shader is being evaluated for a light sample
    NO_MIS = 1 << 8  # no light sample could have taken this direction
    TWO_SIDED_ORIGIN = 1 << 9  # its origin sampled lights on both sides
    SEES_FILM = 1 << 10  # a transparent film shows where it leaves the scene
    LAST_BOUNCE = 1 << 11  # it goes on through transparency alone
    LAST_SURFACE = 1 << 12
    WAITING = 1 << 13  # its hit lacked a page of a texture, and is to be shaded again. No shading point has this bit
    SHORT = 1 << 17  # of Fast GI. It shares its bit with BUMP_CORRECTION, which cannot matter where a path ends
    VOLUME_SCATTER = 1 << 19
    SUBSURFACE = 1 << 20  # it is under a surface, or has just come out


class PointFlag(IntFlag):
    """The bits that a shading point adds to its ray's flags."""

    BACKFACING = 1 << 14
    SMOOTH = 1 << 15
    WORLD = 1 << 16
    BUMP_CORRECTION = 1 << 17
    VOLUME = 1 << 18


SAMPLER = Struct("Sampler", sobol=pointer(UINT4), seed=UINT, sample_bits=UINT)
PATH_LIMITS = Struct(
    "PathLimits",
    bounces=UINT,
    diffuse=UINT,
    glossy=UINT,
    transmission=UINT,
    volume=UINT,
    transparent=UINT,
    min_bounces=UINT,
    min_transparent=UINT,
    clamp_direct=FLOAT,
    clamp_indirect=FLOAT,
    inverse_filter_glossy=FLOAT,
    survival_boost=FLOAT,
    reflective_caustics=UINT,
    refractive_caustics=UINT,
)
# A branch root is a camera ray in a render that branches.
BRANCHES = Struct(
    "Branches",
    on=UINT,
    counts=UINT[4],  # diffuse, glossy, transmission, subsurface
    volume=UINT,
    mesh_light=UINT,
    all_direct=UINT,
    all_indirect=UINT,
    max_paths=UINT,  # these three are those of branching.BranchLimits
    first_shadows=UINT,
    later_shadows=UINT,
)
RAY = Struct("Ray", 16, origin=FLOAT3, t_min=FLOAT, direction=FLOAT3, flags=UINT)
PATH = Struct(
    "Path",
    16,
    throughput=FLOAT3,
    scatter_pdf=FLOAT,
    pixel=UINT,  # x | y << 16, in the whole frame
    sample=UINT,  # with the number of its branch from BRANCH_SHIFT up
    bounces=UINT,
    origin_normal=UINT,
    lowest_pdf=FLOAT,  # a short ray scatters no more, and may have its length here
    relative_weight=FLOAT,  # its throughput over that of the plain path which it stands for
    footprint=FLOAT,
    spread=FLOAT,
)
HIT = Struct("Hit", 16, t=FLOAT, u=FLOAT, v=FLOAT, primitive=UINT)
SHADOW_RAY = Struct("ShadowRay", 16, origin=FLOAT3, flags=UINT, span=FLOAT3, bounces=UINT, radiance=FLOAT3, pixel=UINT)
# A path's entry beneath a surface. `path` is its place in the pool.
SUBSURFACE_ENTRY = Struct(
    "SubsurfaceEntry",
    16,
    albedo=FLOAT3,
    anisotropy=FLOAT,
    radius=FLOAT3,
    eta=FLOAT,
    instance=UINT,
    normal=UINT,
    method=UINT,
    path=UINT,
)
# The hit of a ray that is WAITING. `path` is its place in the pool.
WAITING_HIT = Struct("WaitingHit", 16, hit=HIT, instance=UINT, material=UINT, path=UINT)
POOL_COUNTS = Struct(
    "PoolCounts",
    pool=UINT,  # its number
    # This round's input.
    live=UINT,
    fresh=UINT,
    first_fresh=UINT,
    walks=UINT,
    waits=UINT,
    capacity=UINT,
    shadow_capacity=UINT,
    # Its output.
    survivors=UINT,
    branch_roots=UINT,
    shadows=UINT,
    next_walks=UINT,
    next_waits=UINT,
    # The cursors of its persistent kernels.
    traced=UINT,
    walked=UINT,
    shadowed=UINT,
)

GLOBAL_FIELDS: dict[str, Type | Struct] = {"sampler": SAMPLER, "limits": PATH_LIMITS, "branches": BRANCHES}
CONSTANTS = {
    "SORT_KEYS": SORT_KEYS,
    "SORT_CHUNK": SORT_CHUNK,
    "MODULE_SHIFT": MODULE_SHIFT,
    "BRANCHED_MODULES": BRANCHED_MODULES,
    "BRANCH_SHIFT": BRANCH_SHIFT,
    "ONE_TRANSPARENT_BOUNCE": 1 << 21,  # a ray's flags count them in their top bits
    **members("RAY", Visibility),
    **members("RAY", RayFlag),
    **members("POINT", PointFlag),
}
