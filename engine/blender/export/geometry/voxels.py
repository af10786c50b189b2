"""Reads grids of voxels into bricks, visiting only the parts that have active voxels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.grid import BRICK_ROW, BRICK_SIZE, Grid

_CELL_BRICKS = 4  # a side. Cells are read or skipped whole
_CELL = _CELL_BRICKS * BRICK_SIZE
_MARGIN = 4  # voxels: as far as the cubic filter reads from the faces of the box
_VDB_TYPES = {"float": np.float32, "double": np.float64, "int32": np.int32, "int64": np.int64, "bool": np.bool_}
_VDB_VECTOR_TYPES = {"vec3s": np.float32, "vec3d": np.float64, "vec3i": np.int32}

Matrix = NDArray[np.float64]
Box = NDArray[np.int64]  # (2, 3): the first and the last voxel


@dataclass(frozen=True, eq=False)
class GridSource:
    """A grid that has yet to be read."""

    to_object: Matrix  # (4, 4), from voxels
    bounds: Box  # of the active voxels
    background: Floats
    read: Callable[[NDArray[np.int64], tuple[int, ...]], Floats]  # from a voxel on, a block of that shape
    occupied: Callable[[], Iterator[Box]]  # boxes that together cover the active voxels


def vdb_source(grid: Any) -> GridSource | None:
    kind = getattr(grid, "valueTypeName", "")
    if kind not in _VDB_TYPES | _VDB_VECTOR_TYPES or not grid.transform.isLinear:
        return None

    def read(first: NDArray[np.int64], shape: tuple[int, ...]) -> Floats:
        block = (
            np.zeros(shape, _VDB_TYPES[kind]) if kind in _VDB_TYPES else np.zeros((*shape, 3), _VDB_VECTOR_TYPES[kind])
        )
        grid.copyToArray(block, ijk=tuple(first.tolist()))
        return block.astype(np.float32, copy=False).reshape(*shape, -1)

    origin, *ends = np.array([grid.transform.indexToWorld(tuple(at)) for at in np.eye(4, 3, -1).tolist()])
    to_object = np.vstack([np.column_stack([*(end - origin for end in ends), origin]), [0, 0, 0, 1]])
    bounds = np.array(grid.evalActiveVoxelBoundingBox(), np.int64)
    # The inside of a level set is inactive, but is not the background.
    occupied = partial(iter, [bounds]) if grid.gridClass == "level set" else partial(_active_cells, grid)
    return GridSource(to_object, bounds, np.array(grid.background, np.float32, ndmin=1), read, occupied)


def _active_cells(grid: Any) -> Iterator[Box]:
    """Python is given no leaves, and voxels only one by one. So each find is cleared from a copy, with its cell."""
    left = grid.deepCopy()
    while (found := next(left.citerOnValues(), None)) is not None:
        box = np.array([found.min, found.max], np.int64) // _CELL * _CELL
        box[1] += _CELL - 1
        left.fill(*map(tuple, box.tolist()), left.background, False)
        yield box


def dense_source(values: Floats, to_object: Matrix) -> GridSource:
    reach = _MARGIN + BRICK_ROW
    padded = np.pad(values, [(reach, reach)] * 3 + [(0, 0)])

    def read(first: NDArray[np.int64], shape: tuple[int, ...]) -> Floats:
        return padded[tuple(slice(start, start + size) for start, size in zip(first + reach, shape, strict=True))]

    bounds = np.array([(0, 0, 0), np.subtract(values.shape[:3], 1)], np.int64)
    return GridSource(to_object, bounds, np.zeros(values.shape[3], np.float32), read, partial(iter, [bounds]))


def read_bricks(source: GridSource, clipping: float, cubic: bool, monitor: Monitor) -> tuple[Grid, Box]:
    """Also returns the bounds of the active voxels that are above `clipping`."""
    first = source.bounds[0] - _MARGIN
    size = -((first - source.bounds[1] - _MARGIN) // BRICK_SIZE)
    shown = [np.zeros(count * BRICK_SIZE + 1, bool) for count in size]

    def blocks() -> Iterator[tuple[list[int], Floats]]:
        for corner, end in _runs_of_cells(source, first, size, monitor):
            monitor.raise_if_cancelled()
            block = source.read(first + corner * BRICK_SIZE, tuple((end - corner) * BRICK_SIZE + 1))
            above = (np.abs(block) > clipping).any(-1)
            for axis, others in enumerate([(1, 2), (0, 2), (0, 1)]):
                shown[axis][corner[axis] * BRICK_SIZE :][: above.shape[axis]] |= above.any(others)
            yield corner.tolist(), block

    to_voxels = np.linalg.inv(source.to_object)[:3]
    to_voxels[:, 3] -= first
    grid = Grid.of_blocks(size.tolist(), blocks(), source.background, to_voxels.astype(np.float32), cubic)
    if not shown[0].any():
        return grid, source.bounds[::-1] + np.array([[1], [0]])
    found = np.transpose([np.flatnonzero(axis)[[0, -1]] for axis in shown]) + first
    return grid, np.array([np.maximum(found[0], source.bounds[0]), np.minimum(found[1], source.bounds[1])])


def _runs_of_cells(
    source: GridSource, first: NDArray[np.int64], size: NDArray[np.int64], monitor: Monitor
) -> Iterator[Box]:
    """The first brick and the end of each row of cells along Z that touches active voxels."""
    wanted = np.zeros(-(-size // _CELL_BRICKS), bool)
    for box in source.occupied():
        monitor.raise_if_cancelled()
        # A cell also holds the next one's first layer.
        ends = ((box - first - [[1], [0]]) // _CELL + [[0], [1]]).clip(0)
        wanted[tuple(map(slice, *ends))] = True
    edges = np.argwhere(np.diff(wanted, prepend=False, append=False)).reshape(-1, 2, 3)
    for run in edges + np.array([[0, 0, 0], [1, 1, 0]]):
        yield np.minimum(run * _CELL_BRICKS, size)


def has_voxels(bounds: Box) -> bool:
    return bool((bounds[0] <= bounds[1]).all())
