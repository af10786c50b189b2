"""Gives a thickness to moving instances that are scaled to zero, since rays meet what moves in its own space."""

from dataclasses import replace

import numpy as np

from ...scene.arrays import Bools, Floats
from ...scene.geometry import Instances

THICKNESS = 1e-5  # of the longest axis that the instance has while the shutter is open


def thickened(instances: Instances, flat: Bools) -> Instances:
    """`flat` are the instances that cannot be inverted at mid-shutter. Those with no size at any time stay so."""
    transforms = instances.transforms.copy()
    transforms[flat] = _thickened(transforms[flat, None])[:, 0]
    if instances.tracks is None or instances.poses is None:
        return replace(instances, transforms=transforms)
    poses = instances.poses.copy()
    for rows, tracks in instances.by_pose_count():
        chosen, thick, count = rows[flat[rows]], _thickened(tracks[flat[rows]]), tracks.shape[1]
        poses[instances.tracks[chosen, :1] + np.arange(count)], transforms[chosen] = thick, thick[:, count // 2]
    return replace(instances, transforms=transforms, poses=poses)


def _thickened(tracks: Floats) -> Floats:
    """A lost axis takes its direction from the fullest pose, or else from the other two axes."""
    axes = tracks[..., :3].astype(np.float64)
    fullest = axes[np.arange(len(axes)), np.linalg.svd(axes, compute_uv=False).sum(2).argmax(1), None]
    left, lengths, right = np.linalg.svd(axes + THICKNESS * fullest)
    least = THICKNESS * lengths.max((1, 2), keepdims=True, initial=0) / 2
    # The sign of a direction without length is arbitrary, and must not mirror one pose against the next.
    lost = lengths[..., 2] < least[..., 0]
    left[..., 2] *= np.where(lost, np.linalg.det(left @ right), 1)[..., None]
    thick = left * np.maximum(lengths, least)[..., None, :] @ right
    return np.concatenate([thick, tracks[..., 3:]], -1).astype(np.float32)
