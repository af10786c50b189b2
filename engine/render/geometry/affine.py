"""Arithmetic on many (3, 4) transforms. It works on (3, 4, n) components, along which NumPy's loops are long."""

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Floats

Doubles = NDArray[np.float64]


def components(transforms: Floats) -> Doubles:
    return np.ascontiguousarray(transforms.transpose(1, 2, 0), np.float64)


def adjugate(axes: Doubles) -> tuple[Doubles, Doubles]:
    """Of (3, 3, n) matrices, with their determinants."""
    result = np.empty(axes.shape)
    for row, column in np.ndindex(3, 3):
        a, b = axes[:, row - 2], axes[:, row - 1]
        result[row, column] = a[column - 2] * b[column - 1] - a[column - 1] * b[column - 2]
    return result, (result[0] * axes[:, 0]).sum(0)


def determinants(axes: Doubles) -> Doubles:
    """Of (3, 3, n) matrices."""
    (a, b, c), (d, e, f), (g, h, i) = axes
    return np.asarray(a * (e * i - f * h) + d * (h * c - i * b) + g * (b * f - c * e))


def invert(transforms: Floats) -> Floats:
    """A flat transform gets a matrix that still carries normals."""
    matrix = components(transforms)
    inverse, (axes, determinant) = np.empty(matrix.shape), adjugate(matrix[:, :3])
    inverse[:, :3] = axes / np.where(np.abs(determinant) > 1e-30, determinant, 1)
    inverse[:, 3] = -(inverse[:, :3] * matrix[:, 3]).sum(1)
    return np.ascontiguousarray(inverse.transpose(2, 0, 1), np.float32)
