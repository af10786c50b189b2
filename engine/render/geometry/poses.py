"""Takes tracks of transforms apart into a rotation and the rest, and bounds what moves along them.

A track is (steps, 3, 4), and every function takes several of one length.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Floats
from ..structs.geometry import POSE, TRANSFORM

Doubles = NDArray[np.float64]
FLAT = 1e-9  # the ratio of two axes' lengths from which a transform has no rotation of its own


def pose_records(tracks: NDArray[Any]) -> NDArray[np.void]:
    quaternions, stretches = _taken_apart(tracks)
    rest = np.concatenate([stretches, tracks[..., 3:]], -1).astype(np.float32).reshape(-1, 12)
    return POSE.columns(len(rest), rotation=quaternions.reshape(-1, 4), rest=rest.view(TRANSFORM.dtype)[:, 0])


def swept_bounds(tracks: Floats, corners: Floats) -> Floats:
    """(tracks, 2, 3): a box around the (tracks, 8, 3) corners at all times."""
    quaternions, stretches = _taken_apart(tracks)
    columns = corners.transpose(0, 2, 1)[:, None]
    placed, arms = tracks[..., :3] @ columns + tracks[..., 3:], stretches @ columns
    # A corner strays from the line between two steps by at most an eighth of its acceleration.
    angles = 2 * np.arccos((quaternions[:, 1:] * quaternions[:, :-1]).sum(2).clip(-1, 1)).max(1)
    radii, growth = (np.linalg.norm(each, axis=2).max((1, 2)) for each in (arms, np.diff(arms, axis=1)))
    margins = (angles * (angles * radii + 2 * growth) / 8 + 1e-5 * radii)[:, None]
    return np.stack([placed.min((1, 3)) - margins, placed.max((1, 3)) + margins], 1).astype(np.float32)


def _taken_apart(tracks: NDArray[Any]) -> tuple[Doubles, Doubles]:
    """Quaternions (x, y, z, w), and the matrices that come before their rotations."""
    axes = tracks[..., :3].astype(np.float64)
    rotations, triangles = np.linalg.qr(axes)
    scales = np.diagonal(triangles, axis1=2, axis2=3)
    rotations = rotations * np.where(scales < 0, -1, 1)[..., None, :]
    rotations *= np.sign(np.linalg.det(rotations))[..., None, None]
    flat = np.abs(scales).min(2) <= FLAT * np.abs(scales).max(2)
    rotations = np.where(flat[..., None, None], rotations[:, tracks.shape[1] // 2, None], rotations)
    quaternions = _quaternions(rotations)
    turns_back = (quaternions[:, 1:] * quaternions[:, :-1]).sum(2) < 0
    quaternions[:, 1:] *= np.cumprod(np.where(turns_back, -1, 1), axis=1)[..., None]
    return quaternions, rotations.swapaxes(2, 3) @ axes


def _quaternions(rotations: Doubles) -> Doubles:
    """From the longest row of the quaternion's product with itself (Shepperd 1978)."""
    trace = np.trace(rotations, axis1=2, axis2=3)
    products = np.empty((*trace.shape, 4, 4))
    products[..., :3, :3] = rotations + rotations.swapaxes(2, 3) + (1 - trace)[..., None, None] * np.eye(3)
    products[..., 3, :3] = products[..., :3, 3] = (rotations - rotations.swapaxes(2, 3))[..., [2, 0, 1], [1, 2, 0]]
    products[..., 3, 3] = 1 + trace
    longest = np.diagonal(products, axis1=2, axis2=3).argmax(2)
    rows = np.take_along_axis(products, longest[..., None, None], 2)[:, :, 0]
    return np.asarray(rows / np.linalg.norm(rows, axis=2, keepdims=True))
