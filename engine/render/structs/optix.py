"""What OptiX's trees are built from, and what its programs leave for CUDA's kernels."""

from ...device.layout import FLOAT, UINT, UINT64, Struct, Type, pointer
from .geometry import TRANSFORM

MAX_CROSSINGS = 4  # transparent surfaces that are recorded for a shadow ray

# The primitives of one tree: the world's or a mesh's, and either the triangles that OptiX tests or all the others.
# Part 2i + 1 has the others of tree i.
TREE_PART = Struct(
    "TreePart",
    first=UINT,  # among the places
    count=UINT,
    keys=UINT,
    instance=UINT,  # one that deforms as all do
    shapes=pointer(FLOAT),
)
# The primitives that are numbered from `first`, in a tree that instances share.
SHARED_MESH = Struct("SharedMesh", first=UINT, count=UINT, large=FLOAT)
OPTIX_SCENE = Struct("OptixScene", root=UINT64, places=pointer(UINT))  # `places` leads from a hit to its primitive
# A part under one of the scene's instances, or under NONE if it is in world space.
PLACED_PART = Struct(
    "PlacedPart", tree=UINT64, motion=UINT64, motion_handle=UINT64, instance=UINT, has_boxes=UINT, keys=UINT
)
# These two are laid out by OptiX. The keys of a transform follow its head.
OPTIX_INSTANCE = Struct(
    "OptixInstance", to_world=TRANSFORM, id=UINT, record=UINT, mask=UINT, flags=UINT, child=UINT64, pad=UINT[2]
)
MOTION_HEAD = Struct("MotionHead", child=UINT64, keys=UINT, begin=FLOAT, end=FLOAT, pad=UINT[3])
CROSSING = Struct("ShadowCrossing", t=FLOAT, u=FLOAT, v=FLOAT, primitive=UINT, instance=UINT)

GLOBAL_FIELDS: dict[str, Type | Struct] = {}
CONSTANTS = {"MAX_CROSSINGS": MAX_CROSSINGS}
