"""Reads Blender's collections and small values into NumPy and plain Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ....scene.arrays import Floats


def read_array(collection: Any, field: str, dtype: DTypeLike, width: int = 0, count: int | None = None) -> NDArray[Any]:
    """One row per item, or one number if `width` is 0.

    `dtype` must be the field's own, sign included: any other is up to a hundred times slower.
    """
    rows = len(collection) if count is None else count
    values = np.empty(rows * max(width, 1), dtype)
    if rows:
        collection.foreach_get(field, values)
    return values.reshape(rows, width) if width else values


def affine(matrix: Any) -> Floats:
    """The top three rows of a 4x4 `mathutils.Matrix`."""
    return np.array([row[:] for row in matrix][:3], np.float32)


def affines(matrices: list[Any]) -> Floats:
    return np.array(matrices, np.float32).reshape(-1, 4, 4)[:, :3]


def affines_of_columns(floats: Floats) -> Floats:
    """A view of matrices as Blender stores them, and as a bulk read gives them."""
    return floats.reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]


def grouped(items: NDArray[np.intp], keys: NDArray[Any]) -> Iterator[tuple[int, NDArray[np.intp]]]:
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(items[order], starts[1:]), strict=False)


def triple(values: Any) -> tuple[float, float, float]:
    """The first three components, padded with zeros."""
    x, y, z = (*values[:], 0.0, 0.0)[:3]
    return float(x), float(y), float(z)
