"""Works out what a scene will take on a device, without building any of it."""

import math
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.geometry import AttributeSlots, Domain, Mesh
from ..accel.binary_tree import CLUSTER, SCRATCH_BYTES_PER_LEAF
from ..accel.bvh import piece_ends
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..geometry.attributes import indexed_domains
from ..geometry.instancing import SceneInstances
from ..geometry.motion import motion_bytes
from ..geometry.palettes import PIECE_BYTES, PIECE_RECORDS
from ..lights.mesh_lights import MAX_EMITTERS
from ..lights.world import map_width
from ..structs.geometry import ATTRIBUTE_LAYOUT, BVH_NODE, INSTANCE, PRIMITIVE, SEGMENT, TRIANGLE_SHADING
from ..structs.lights import EMITTER, LAMP, LIGHT_NODE
from ..textures.upload import whole_bytes, whole_images
from .mesh_store import POINT_BYTES
from .opacity_masks import mask_bytes

INDEX_BYTES = 12  # of a triangle's points, or of its corners
TANGENT_BYTES = 4
SORTING_BYTES = 16  # for each leaf, beyond those of its place
# Of typical 8-wide trees.
PRIMITIVES_PER_NODE, INSTANCES_PER_NODE = 10, 6
DEEPEST_FANOUT = 3  # on the way to their deepest leaf
# For each primitive of a typical palette: what the cuts between blocks add to a mesh's own share, and those of hair.
CUT_VERTICES, CUT_NORMALS, CURVE_ITEMS = 0.5, 0.4, 2.8
LIGHT_TREE_BYTES = 2 * LIGHT_NODE.dtype.itemsize + 12  # for each light


class Lifetime(Enum):
    """The last step that reads a buffer. A persistent store keeps them all."""

    PACKING = auto()
    BUILDING = auto()
    SAMPLING = auto()


@dataclass(frozen=True)
class PlannedBuffer:
    """A buffer that an upload will allocate."""

    category: Category
    owner: str
    size: int
    lifetime: Lifetime = Lifetime.SAMPLING


def buffers_before_trees(
    placed: SceneInstances, attributes: AttributeSlots, persistent: bool = False
) -> list[PlannedBuffer]:
    """In the upload's order, which decides what stays on a device that is short of memory."""
    triangles, geometry = int(placed.triangle_counts.sum()), Category.GEOMETRY
    curves = [mesh.curves for mesh in placed.meshes if mesh.curves]
    domains, of_curves = (indexed_domains(placed, attributes, each) for each in (False, True))
    points = sum(_elements(mesh, Domain.POINT, len(mesh.positions)) for mesh in placed.meshes)
    segments = sum(len(each.segment_points) for each in curves)
    indices = triangles * INDEX_BYTES
    packing, building, sampling = Lifetime
    return [
        PlannedBuffer(
            geometry, "normals", triangles * TRIANGLE_SHADING.dtype.itemsize, packing if placed.packed else sampling
        ),
        PlannedBuffer(geometry, "triangle corners", indices * (persistent or Domain.CORNER in domains)),
        PlannedBuffer(geometry, "triangle points", indices, sampling if Domain.POINT in domains else building),
        PlannedBuffer(Category.SCRATCH, "meshes", points * POINT_BYTES + 4 * triangles, building),
        PlannedBuffer(
            geometry, "hair segments", segments * SEGMENT.dtype.itemsize, sampling if of_curves else building
        ),
        PlannedBuffer(Category.SCRATCH, "hair", 4 * sum(len(each.radii) for each in curves), building),
        PlannedBuffer(geometry, "instances", len(placed.instanced) * INSTANCE.dtype.itemsize),
    ]


def build_scratch(placed: SceneInstances) -> int:
    """The most that the builder holds beside `place_bytes`. It is freed before the trees are allocated."""
    leaves, piece = _leaves(placed), piece_ends(_leaves(placed))[1]
    if piece == leaves:
        return leaves * SCRATCH_BYTES_PER_LEAF + max(_node_bytes(placed) - 4 * leaves, 0)
    return max(piece * SCRATCH_BYTES_PER_LEAF + 4 * leaves + _node_bytes(placed), SORTING_BYTES * leaves)


def place_bytes(placed: SceneInstances) -> int:
    """The builder's list of the primitives, which lasts until those are written."""
    return _leaves(placed) * CLUSTER.itemsize


def tree_buffers(placed: SceneInstances) -> list[PlannedBuffer]:
    primitives = int(primitives_in_bvh(placed).sum())
    plain = PlannedBuffer(Category.BVH, "primitives", primitives * PRIMITIVE.dtype.itemsize)
    piece = PlannedBuffer(Category.SCRATCH, "packing", min(primitives, PIECE_RECORDS) * PIECE_BYTES, Lifetime.BUILDING)
    return [piece] if placed.packed else [PlannedBuffer(Category.BVH, "nodes", _node_bytes(placed)), plain]


def packed_buffers(placed: SceneInstances) -> list[PlannedBuffer]:
    """They are uploaded once the trees are built."""
    if not placed.packed:
        return []
    in_bvh, triangles = primitives_in_bvh(placed), placed.triangle_counts
    vertices, words = np.array([_palette_items(mesh) for mesh in placed.meshes]).reshape(-1, 2).T
    return [
        PlannedBuffer(Category.BVH, "nodes", _node_bytes(placed)),
        PlannedBuffer(Category.BVH, "primitives", 4 * int(in_bvh.sum())),
        PlannedBuffer(Category.BVH, "primitives", int(POINT_BYTES * vertices @ in_bvh)),
        PlannedBuffer(Category.GEOMETRY, "normals", 4 * int(triangles.sum())),
        PlannedBuffer(Category.GEOMETRY, "normals", int(4 * words @ triangles)),
        PlannedBuffer(Category.GEOMETRY, "triangles", 4 * int(in_bvh.sum())),
    ]


def packing_gain(placed: SceneInstances) -> int:
    """Roughly, in bytes."""
    return int(primitives_in_bvh(placed).sum()) * PRIMITIVE.dtype.itemsize // 2


def _palette_items(mesh: Mesh) -> tuple[float, float]:
    """How many vertices one of its primitives adds to its block, and how many normals and faces."""
    if mesh.curves:
        return CURVE_ITEMS, 0
    triangles = max(mesh.triangle_count, 1)
    points = _elements(mesh, Domain.POINT, len(mesh.positions)) / triangles
    faces = _elements(mesh, Domain.FACE, len(mesh.face_materials)) / triangles
    normals = min(points + CUT_NORMALS, 3) if mesh.face_smooth.any() else 0
    return min(points + CUT_VERTICES, 3), faces + normals


def attribute_buffers(placed: SceneInstances, attributes: AttributeSlots) -> list[PlannedBuffer]:
    values = sum(4 * column.size for key, column in placed.instances.attributes.items() if key in attributes)
    for mesh in placed.meshes:
        read = [each for key, each in mesh.attributes.items() if key in attributes]
        values += sum(4 * each.values.shape[1] * _elements(mesh, each.domain, len(each.values)) for each in read)
        tangents = sum(key in attributes for key in mesh.tangent_maps)
        values += tangents * TANGENT_BYTES * _elements(mesh, Domain.CORNER, len(mesh.corner_points))
    layouts = len(placed.meshes) * (max(attributes.values(), default=-1) + 1) * ATTRIBUTE_LAYOUT.dtype.itemsize
    # A cage's shifts are subdivided with it, and those of the normals join them.
    cages = [(each.subdivision, each.deformation) for each in placed.meshes if each.subdivision and each.deformation]
    shifts = sum(
        2 * POINT_BYTES * cage.quads * moves.positions.shape[1] - moves.positions.nbytes for cage, moves in cages
    )
    sizes = {"attribute layouts": layouts, "attributes": values, "motion": motion_bytes(placed) + shifts}
    return [PlannedBuffer(Category.GEOMETRY, owner, size) for owner, size in sizes.items()]


def light_buffers(analysis: Analysis) -> list[PlannedBuffer]:
    scene, placed, materials = analysis.scene, analysis.placed, analysis.materials
    emitters = 0
    for mesh, users in zip(placed.meshes if materials.emitting else (), placed.user_counts.tolist(), strict=False):
        count = int(users * mesh.triangle_count * np.isin(mesh.face_materials, materials.emitting).mean())
        emitters += count if emitters + count <= MAX_EMITTERS else 0
    width = map_width(scene.world, materials) if scene.world and Feature.WORLD_MAP in analysis.features else 0
    sizes = {
        "emitters": emitters * EMITTER.dtype.itemsize,
        "emitter ranks": 4 * int(placed.triangle_counts.sum()) * bool(materials.emitting),
        "world map": 4 * (width // 2) * (width + 1),
        "lamps": len(scene.lamps) * LAMP.dtype.itemsize,
        "light tree": (emitters + len(scene.lamps)) * LIGHT_TREE_BYTES,
    }
    return [PlannedBuffer(Category.LIGHTS, owner, size) for owner, size in sizes.items()]


def geometry_sizes(placed: SceneInstances, attributes: AttributeSlots) -> Counter[Category]:
    """What a transient store will hold, and the scratch that building its trees will take."""
    sizes = Counter({Category.SCRATCH: build_scratch(placed) + place_bytes(placed)})
    built = tree_buffers(placed) + packed_buffers(placed)
    for each in buffers_before_trees(placed, attributes) + built + attribute_buffers(placed, attributes):
        sizes[each.category if each.lifetime is Lifetime.SAMPLING else Category.SCRATCH] += each.size
    return sizes


def scene_sizes(analysis: Analysis, device: Device) -> Counter[Category]:
    """Lights and tables, which are usually small, are left out, and so is the texture cache, which can be."""
    sizes = geometry_sizes(analysis.placed, analysis.materials.attributes)
    sizes[Category.BVH] += mask_bytes(analysis.placed, analysis.materials)
    sizes[Category.TEXTURES] = sum(whole_bytes(device, image) for image in whole_images(analysis.materials.textures))
    sizes[Category.VOLUMES] = sum(grid_bytes(analysis).values())
    return sizes


def grid_bytes(analysis: Analysis) -> dict[int, int]:
    """For each mesh that has voxel grids, by its index."""
    keys = set(analysis.materials.attributes)
    return {
        index: sum(
            grid.bricks.nbytes + grid.voxels.nbytes + grid.ranges.nbytes
            for key, grid in mesh.grids.items()
            if key in keys
        )
        for index, mesh in enumerate(analysis.placed.meshes)
        if mesh.grids
    }


def primitives_in_bvh(placed: SceneInstances) -> NDArray[np.int64]:
    """For each mesh. One whose instances were flattened is there once for each."""
    return placed.primitive_counts * (placed.flattened_counts + (placed.trees > 0))


def typical_mesh_bytes(placed: SceneInstances) -> dict[Category, NDArray[np.float64]]:
    """For each mesh, with all its instances."""
    node, shared = BVH_NODE.dtype.itemsize, placed.user_counts - placed.flattened_counts
    record = INSTANCE.dtype.itemsize + sum(4.0 * each.shape[1] for each in placed.instances.attributes.values())
    return {
        Category.GEOMETRY: placed.primitive_counts * TRIANGLE_SHADING.dtype.itemsize
        + placed.user_counts * float(record),
        Category.BVH: primitives_in_bvh(placed) * (PRIMITIVE.dtype.itemsize + node / PRIMITIVES_PER_NODE)
        + shared * (node + node / INSTANCES_PER_NODE),
    }


def likely_stack_depth(placed: SceneInstances) -> int:
    return math.ceil(math.log(_leaves(placed) + 1, DEEPEST_FANOUT)) * (1 + bool(placed.instanced.any()))


def _node_bytes(placed: SceneInstances) -> int:
    """An instance is a node itself."""
    primitives, instances = int(primitives_in_bvh(placed).sum()), int(placed.instanced.sum())
    return (
        primitives // PRIMITIVES_PER_NODE + instances + instances // INSTANCES_PER_NODE + 1
    ) * BVH_NODE.dtype.itemsize


def _leaves(placed: SceneInstances) -> int:
    return int(primitives_in_bvh(placed).sum() + placed.instanced.sum())


def _elements(mesh: Mesh, domain: Domain, given: int) -> int:
    """Of which it has `given` now, once it is subdivided."""
    if not mesh.subdivision or (mesh.adaptive and domain is Domain.FACE):
        return given
    return mesh.subdivision.corners if domain is Domain.CORNER else mesh.subdivision.quads
