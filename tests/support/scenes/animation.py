"""Keyframes around the rendered frame."""

import numpy as np

FRAME = 5


def animate(owner, path, *changes):
    """Keys the value plus each change, evenly from a frame before to a frame after."""
    start = np.array(getattr(owner, path))
    for frame, change in zip(np.linspace(FRAME - 1, FRAME + 1, len(changes)), changes, strict=True):
        setattr(owner, path, (start + change).tolist())
        owner.keyframe_insert(path, frame=frame)
    return owner


def shaped(owner, change):
    owner.shape_key_add()
    key = owner.shape_key_add()
    for point in key.data:
        point.co = change(*point.co)
    key.value = 0
    animate(key, "value", 0, 1)
    return owner
