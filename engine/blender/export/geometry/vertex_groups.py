"""Vertex groups, which shaders read by name. Blender gives their weights only a point at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import bmesh
import numpy as np

from ....render.monitor import Monitor
from ....scene.geometry import Attribute, AttributeKey, AttributeKind, Domain

_POINTS_PER_CHECKPOINT = 1 << 18


def group_weights(
    data: Any, groups: list[str], keys: Iterable[AttributeKey], monitor: Monitor
) -> dict[AttributeKey, Attribute]:
    """Those of the attributes that are among the named groups. A point outside a group has the weight zero."""
    wanted = [key for key in keys if key.kind in (AttributeKind.NAMED, AttributeKind.COLOR) and key.name in groups]
    weights = {key: np.zeros((len(data.vertices), 1), np.float32) for key in wanted}
    if not weights:
        return {}
    with _editable(data) as copy:
        layer = copy.verts.layers.deform.active
        for key, values in weights.items() if layer else ():
            group, points = groups.index(key.name), iter(copy.verts)
            for first in range(0, len(values), _POINTS_PER_CHECKPOINT):
                monitor.raise_if_cancelled()
                batch = [point[layer].get(group, 0.0) for point in islice(points, _POINTS_PER_CHECKPOINT)]
                values[first : first + len(batch), 0] = batch
    return {key: Attribute(Domain.POINT, values) for key, values in weights.items()}


def has_weights(data: Any) -> bool:
    with _editable(data) as copy:
        return copy.verts.layers.deform.active is not None


@contextmanager
def _editable(data: Any) -> Iterator[Any]:
    """A copy, which reads several times faster than the mesh's own points."""
    copy = bmesh.new()
    try:
        copy.from_mesh(data, face_normals=False, vertex_normals=False)
        yield copy
    finally:
        copy.free()
