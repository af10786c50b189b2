"""The BVH, instances, triangles and attributes."""

from enum import IntFlag

import numpy as np

from ...device.layout import FLOAT, FLOAT2, FLOAT3, FLOAT4, UINT, UINT2, UINT3, UINT4, Struct, Type, members, pointer
from ...scene.geometry import Domain, Packing, Shape
from ...scene.grid import BRICK_SIZE

NONE = 0xFFFFFFFF
FACE_SMOOTH = 1 << 31
FACE_STRETCHED = 1 << 30  # its corners' normals have unit length in world space when they are blended
MATERIAL_SHIFT = 8  # of a primitive's tag, above its visibility and PRIMITIVE_ bits
# Where a triangle has its index, a subsegment or a sphere has CURVE_PRIMITIVE | shape << SHAPE_SHIFT | its number.
CURVE_PRIMITIVE, SHAPE_SHIFT = 1 << 31, 29
LEAF_TRIANGLES = 3
PALETTE_RECORDS = 64  # see kernels/geometry/palette.cuh
GRAFT = 1 << 31  # see kernels/bvh/leaves.cuh
FRAGMENTS = NONE - 1  # in place of a run's first triangle
COPIED = 1 << 30  # added to the instance of a leaf whose primitive has another leaf
MAX_FRAGMENTS = 256  # of a triangle
MAX_CUT_RATE = 1 << 10  # fragments for a need of one
NEED_SHIFT = 20  # takes a float to its bin
POINT_CURVE = 1 << 13  # of a shading point's flags


class PrimitiveFlag(IntFlag):
    """The bits of a primitive's tag, above its visibility."""

    TRANSPARENT_SHADOW = 1 << 5
    BOUNDARY = 1 << 6  # of a volume
    COPY = 1 << 7  # of another, for a further fragment or for the tree of boundaries


TRANSFORM = Struct("Transform", x=FLOAT4, y=FLOAT4, z=FLOAT4)  # the rows of an affine matrix

# A node of the compressed 8-wide BVH, after Ylitie et al. 2017. A child's box is origin + byte * scale.
BVH_NODE = Struct(
    "BvhNode",
    origin=FLOAT3,
    scale_xy=UINT,  # two bfloat16
    first_child=UINT,
    first_primitive=UINT,
    slots=UINT,  # bit 24 + i: slot i is a node; bits 3i to 3i + 2: its triangles. 0 marks a BvhInstance
    scale_z=FLOAT,  # see kernels/bvh/orientation.cuh for its low half
    planes=UINT4[3],  # for each axis, the low and the high byte of each slot
)
BVH_INSTANCE = Struct(
    "BvhInstance", unused=FLOAT3, visibility=UINT, root=UINT, instance=UINT, slots=UINT, to_object=TRANSFORM
)
# In world space, with its instance; or in a shared tree, in object space, with NONE. See also Subsegment.
PRIMITIVE = Struct("Primitive", 16, a=FLOAT3, triangle=UINT, b=FLOAT3, instance=UINT, c=FLOAT3, tag=UINT)
# A run of the builder's input: the primitives of a mesh, or with triangle NONE one instance.
BUILD_RUN = Struct("BuildRun", 16, first=UINT, triangle=UINT, instance=UINT, tree=UINT, first_point=UINT, points=UINT)
BINARY_NODE = Struct("BinaryNode", 16, low=FLOAT3, left=UINT, high=FLOAT3, right=UINT)
# The least SAH cost of a subtree as 1 to 7 children of a wide node.
COLLAPSE_COSTS = Struct("CollapseCosts", 16, in_slots=FLOAT[7], triangles=UINT)
NODE_FIT = Struct("NodeFit", 16, low=FLOAT3, cost=FLOAT, high=FLOAT3)  # a wide node's box, and its subtree's SAH cost

INSTANCE = Struct(
    "Instance",
    to_world=TRANSFORM,
    to_object=TRANSFORM,
    mesh=UINT,
    mirrored=UINT,
    terminator_geometry=FLOAT,
    terminator_frequency=FLOAT,
    root=UINT,
    visibility=UINT,
    first_emitter=UINT,
)
TRIANGLE_SHADING = Struct("TriangleShading", 16, normals=UINT[3], face=UINT)  # packed directions; FACE_ bits
# Four bytes of indices for each record, where each block's palette begins, and the palettes.
PACKED_RECORDS = Struct("PackedRecords", indices=pointer(UINT), firsts=pointer(UINT), items=pointer(UINT))
ATTRIBUTE_LAYOUT = Struct("AttributeLayout", 16, offset=UINT, first=UINT, domain=UINT, channels=UINT)
VOXEL_GRID = Struct(
    "VoxelGrid",
    to_voxels=TRANSFORM,
    background=FLOAT4,
    size=UINT3,  # in bricks
    channels=UINT,
    bricks=pointer(UINT),
    voxels=pointer(Type("unsigned short", np.dtype(np.uint16), 2)),
    ranges=pointer(FLOAT2),
    cubic=UINT,
)
SEGMENT = Struct("Segment", 8, point=UINT, face=UINT)
# For each mesh. The shifts lead from the index of a point to its radius, and from that of a face to its tag.
CURVE_SET = Struct(
    "CurveSet", first_subsegment=UINT, first_segment=UINT, subsegment_bits=UINT, radius_shift=UINT, tag_shift=UINT
)
# A transform taken apart, so that it can be blended: a quaternion, and the stretch before it with the translation.
POSE = Struct("Pose", rotation=FLOAT4, rest=TRANSFORM)
# For each instance. Poses and steps are spread evenly over the shutter; there are none if nothing changes.
MOTION = Struct(
    "Motion",
    8,
    first_pose=UINT,
    poses=UINT,
    steps=UINT,
    normal_domain=UINT,  # 0 if the normals stay
    point_shifts=UINT,  # plus `steps` times an element's number in the scene, the place of its first shift
    normal_shifts=UINT,
)
SWEEP = Struct("Sweep", low=FLOAT3, high=FLOAT3, moves=UINT)
FRAGMENT = Struct("Fragment", 16, triangle=UINT, instance=UINT, number=UINT, count=UINT)
BUILD_INPUT = Struct(
    "BuildInput",
    positions=pointer(FLOAT3),
    instances=pointer(INSTANCE),
    triangle_points=pointer(UINT3),
    triangle_tags=pointer(UINT),
    curve_sets=pointer(CURVE_SET),
    segments=pointer(SEGMENT),
    radii=pointer(FLOAT),
    curve_tags=pointer(UINT),
    instance_sweeps=pointer(SWEEP),  # these two are null without motion
    point_sweeps=pointer(FLOAT3),  # the lowest and the highest shift of each point
    meshes=UINT,
    segment_count=UINT,
    cube=FLOAT4,  # these three are for kernels/bvh/fragments.cuh
    fragments=pointer(FRAGMENT),
    cut_rate=FLOAT,
)
TANGENT_INPUT = Struct(
    "TangentInput",
    positions=pointer(FLOAT3),
    points=pointer(UINT),  # three for each triangle, like the next two
    corners=pointer(UINT),
    vertices=pointer(UINT),  # hashes
    shading=pointer(TRIANGLE_SHADING),
    uvs=pointer(FLOAT2),  # for each corner, like the next
    owners=pointer(UINT),
    meshes=pointer(UINT2),  # the first triangle, and whether it has UVs
    mesh_count=UINT,
)


GLOBAL_FIELDS: dict[str, Type | Struct] = {
    "nodes": pointer(BVH_NODE),
    "primitives": pointer(PRIMITIVE),
    "node_count": UINT,  # the counts are for run-time checks
    "primitive_count": UINT,
    "instance_count": UINT,
    "boundary_root": UINT,
    "instances": pointer(INSTANCE),
    "triangle_shading": pointer(TRIANGLE_SHADING),
    "triangle_points": pointer(UINT3),
    "triangle_corners": pointer(UINT3),
    "curve_sets": pointer(CURVE_SET),
    "segments": pointer(SEGMENT),
    "attribute_layouts": pointer(ATTRIBUTE_LAYOUT),
    "attribute_values": pointer(FLOAT),
    "attribute_slots": UINT,
    "grids": pointer(VOXEL_GRID),
    "texture_spaces": pointer(TRANSFORM),  # of each mesh
    "generated_slot": UINT,
    "motions": pointer(MOTION),
    "poses": pointer(POSE),
    "shifts": pointer(FLOAT3),
    "packed_primitives": PACKED_RECORDS,  # these three stand for `primitives` and `triangle_shading`, or are null
    "primitive_triangles": pointer(UINT),
    "packed_shading": PACKED_RECORDS,
}
CONSTANTS = {
    "FACE_SMOOTH": FACE_SMOOTH,
    "FACE_STRETCHED": FACE_STRETCHED,
    "MATERIAL_SHIFT": MATERIAL_SHIFT,
    "BRICK_SIZE": BRICK_SIZE,
    "CURVE_PRIMITIVE": CURVE_PRIMITIVE,
    "SHAPE_SHIFT": SHAPE_SHIFT,
    "LEAF_TRIANGLES": LEAF_TRIANGLES,
    "PALETTE_RECORDS": PALETTE_RECORDS,
    "GRAFT": GRAFT,
    "FRAGMENTS": FRAGMENTS,
    "COPIED": COPIED,
    "MAX_FRAGMENTS": MAX_FRAGMENTS,
    "MAX_CUT_RATE": MAX_CUT_RATE,
    "NEED_SHIFT": NEED_SHIFT,
    "POINT_CURVE": POINT_CURVE,
    **members("SHAPE", Shape),
    **members("PRIMITIVE", PrimitiveFlag),
    **members("DOMAIN", Domain),
    **members("PACKING", Packing),
}
