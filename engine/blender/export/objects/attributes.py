"""The attributes of instances: those that geometry nodes store, and those of the particles under them.

The depsgraph does not give the former. It gives each instance's persistent id, which is the path to it
through the nested geometry, and that leads to the value.
"""

from typing import Any

import numpy as np

from ....scene.arrays import Floats, Ints
from ..geometry.attributes import layer_values
from ..util.arrays import read_array
from ..util.hashing import index_randoms

_UNUSED_LEVEL = np.iinfo(np.int32).max
# Each part of a geometry is a step in the path, unless its object is of the type that holds such a part.
_PARTS = {
    "mesh": ("MESH",),
    "volume": ("VOLUME",),
    "curves": ("CURVE", "FONT", "CURVES"),
    "pointcloud": ("POINTCLOUD",),
    "grease_pencil": ("GREASEPENCIL",),
}
VECTOR_FIELDS = {"Location": "location", "Velocity": "velocity", "Angular Velocity": "angular_velocity"}
_NUMBER_FIELDS = {"Lifetime": "lifetime", "Size": "size", "Age": "birth_time"}


def has_nodes(holder: Any) -> bool:
    return any(modifier.type == "NODES" for modifier in holder.modifiers)


def overlay_instance_layer(instancer: Any, name: str, persistent_ids: Ints, colors: Floats) -> Floats:
    """Replaces the RGBA of each instance that has the attribute. The innermost level wins."""
    depths = (persistent_ids != _UNUSED_LEVEL).sum(axis=1, keepdims=True)
    levels = depths - 1 - np.arange(persistent_ids.shape[1])
    paths = np.where(levels >= 0, np.take_along_axis(persistent_ids, levels, axis=1), _UNUSED_LEVEL)
    result = colors.copy()
    _descend(instancer, name, paths, np.arange(len(paths), dtype=np.int32), result)
    return result


def _descend(holder: Any, name: str, paths: Ints, rows: Ints, colors: Floats) -> None:
    """`holder` is an object or a geometry, and `paths` start at it."""
    if not len(rows) or paths.shape[1] < 2:
        return
    object_type = getattr(holder, "type", None)
    if object_type is not None and has_nodes(holder):
        holder = holder.evaluated_geometry()
    elif object_type is not None and holder.instance_type == "COLLECTION" and holder.instance_collection:
        for number, member in enumerate(holder.instance_collection.all_objects):
            _descend(member, name, paths[paths[:, 0] == number, 1:], rows[paths[:, 0] == number], colors)
    cloud = holder.instances_pointcloud() if hasattr(holder, "instances_pointcloud") else None
    if cloud is None or not cloud.points:
        return
    parts = sum(getattr(holder, part) is not None and object_type not in types for part, types in _PARTS.items())
    if parts:
        inside = paths[:, 0] == parts
        paths, rows = paths[inside, 1:], rows[inside]

    stored_ids = cloud.attributes.get("id")
    ids = read_array(stored_ids.data, "value", np.int32) if stored_ids else np.arange(len(cloud.points))
    order = np.argsort(ids, kind="stable")
    indices = order.take(np.searchsorted(ids[order], paths[:, 0]), mode="clip")
    found = ids[indices] == paths[:, 0]
    paths, rows, indices = paths[found], rows[found], indices[found]

    layer = cloud.attributes.get(name)
    if layer is not None and (values := layer_values(layer)) is not None:
        colors[rows] = (0, 0, 0, 1)
        colors[rows, : 3 if values.shape[1] == 1 else values.shape[1]] = values[indices]
    references = read_array(cloud.attributes[".reference_index"].data, "value", np.int32)[indices]
    for number, reference in enumerate(holder.instance_references()):
        _descend(reference, name, paths[references == number, 1:], rows[references == number], colors)


def particle_values(system: Any | None, output: str, indices: Ints, frame: float) -> Floats:
    """Child particles, and instances of no particle system, read as a particle of zeros."""
    real = (indices >= 0) & (indices < (len(system.particles) if system else 0))
    values = np.zeros((len(indices), 3 if output in VECTOR_FIELDS else 1), np.float32)
    if output in ("Index", "Random"):
        values[:, 0] = indices * real if output == "Index" else index_randoms(indices * real)
    elif system:
        stored = read_array(system.particles, (VECTOR_FIELDS | _NUMBER_FIELDS)[output], np.float32, values.shape[1])
        values[real] = frame - stored[indices[real]] if output == "Age" else stored[indices[real]]
    return values
