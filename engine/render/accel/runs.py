"""What the BVH's builder is to build trees over."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...scene.geometry import Domain, Visibility
from ..chunks import in_chunks
from ..geometry.buffers import MeshOffsets
from ..geometry.instancing import SceneInstances
from ..structs.geometry import BUILD_RUN, NONE, PrimitiveFlag

# An instance is bounded by its mesh's points, within these limits, and else by the corners of the mesh's bounds.
MAX_BOUNDING_POINTS, MAX_BOUNDING_WORK = 1 << 16, 1 << 26


def build_runs(
    placed: SceneInstances, offsets: MeshOffsets, mesh_tags: NDArray[np.uint32], wanted: NDArray[np.int64]
) -> tuple[NDArray[np.void], int]:
    """A run for each instance in each top-level tree, then one for each shared mesh; and the number of leaves."""
    meshes, with_tree, points = placed.instances.meshes, np.flatnonzero(placed.trees), offsets.point_counts
    exact = (points <= MAX_BOUNDING_POINTS) & (points * placed.user_counts <= MAX_BOUNDING_WORK)
    exact &= placed.triangle_counts > 0  # curves reach beyond their points
    # The run of each mesh's primitives, and then that of a pointer to its tree. Until the end, `first` is the size.
    of_meshes = BUILD_RUN.columns(
        len(points),
        first=placed.primitive_counts,
        triangle=offsets.first_primitives,
        instance=NONE,
        tree=np.searchsorted(wanted, placed.trees),
        first_point=np.where(exact, offsets.domains[Domain.POINT][: len(points)], offsets.first_bounds),
        points=np.where(exact, points, 8),
    )
    kinds = np.repeat(of_meshes, 2)
    kinds["first"][1::2], kinds["triangle"][1::2] = 1, NONE
    rows_of_trees = {}
    for tree, bits in ((0, Visibility.ALL), (len(with_tree) + 1, PrimitiveFlag.BOUNDARY)):
        if tree in wanted:
            rows = np.flatnonzero((mesh_tags & np.uint32(bits) > 0)[meshes])
            rows_of_trees[tree] = rows if len(rows) or tree else np.arange(1)  # the scene's tree cannot be empty
    shared = of_meshes[with_tree[np.isin(placed.trees[with_tree], wanted)]]
    runs, place = BUILD_RUN.zeros(sum(map(len, rows_of_trees.values())) + len(shared)), 0

    def fill(part: NDArray[np.void], rows: NDArray[np.intp], chunk: slice) -> None:
        part[chunk] = kinds.take(2 * meshes[rows[chunk]] + placed.instanced[rows[chunk]])
        part["instance"][chunk] = rows[chunk]

    for tree, rows in rows_of_trees.items():
        kinds["tree"] = np.searchsorted(wanted, tree)
        in_chunks(partial(fill, runs[place:], rows), len(rows))
        place += len(rows)
    runs[place:] = shared
    ends = np.cumsum(runs["first"], dtype=np.int64)
    runs["first"][0], runs["first"][1:] = 0, ends[:-1]
    return runs, int(ends[-1])


def joined_runs(parts: list[NDArray[np.void]]) -> NDArray[np.void]:
    """As bytes, which is quicker than by fields and keeps the padding."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(BUILD_RUN.dtype)


def tree_cubes(placed: SceneInstances, has_boundaries: bool) -> NDArray[np.float32]:
    """The corner and the inverse size of a cube around each tree."""
    corners = placed.mesh_corners[placed.trees > 0]
    low = np.vstack([[column.min() for column in placed.bounds[:, 0].T], corners[:, 0]])
    high = np.vstack([[column.max() for column in placed.bounds[:, 1].T], corners[:, 7]])
    cubes = np.column_stack([low, 1 / np.maximum((high - low).max(1), 1e-20)]).astype(np.float32)
    return np.concatenate([cubes, cubes[: int(has_boundaries)]])
