"""What Blender makes instances of, and how it numbers them.

An instance's persistent id is the path to it through the nested geometry, collections and instancers, from the inside.
"""

import ctypes
from typing import Any

import numpy as np

from ....scene.arrays import Floats
from ..util.arrays import affines_of_columns, read_array

PATH_LEVELS = 8
UNUSED_LEVEL = 2**31 - 1
# Each part of a geometry is a step in the path, unless its object is of the type that holds such a part.
_PARTS = {
    "mesh_base": ("MESH",),  # `mesh` would subdivide it
    "volume": ("VOLUME",),
    "curves": ("CURVE", "FONT", "CURVES"),
    "pointcloud": ("POINTCLOUD",),
    "grease_pencil": ("GREASEPENCIL",),
}


def has_nodes(holder: Any) -> bool:
    return any(modifier.type == "NODES" for modifier in holder.modifiers)


def shows_own_mesh(source: Any) -> bool:
    """Whether all instances of the object show its own data. To compare the data would have Blender subdivide it."""
    return source.type == "MESH" and not has_nodes(source)


def instanced_parts(geometry: Any, object_type: str | None = None) -> list[str]:
    """Those that become instances. `object_type` is for an object's own geometry."""
    return [part for part, types in _PARTS.items() if object_type not in types and getattr(geometry, part) is not None]


def instance_cloud(geometry: Any) -> Any | None:
    cloud = geometry.instances_pointcloud()
    return cloud if cloud is not None and cloud.points else None


def instance_transforms(geometry: Any) -> Floats:
    """(instances, 3, 4). The geometry set is Python's own copy, so the array can share its memory and keep it alive."""
    data = geometry.instances_pointcloud().attributes["instance_transform"].data
    first, size = data[0].as_pointer(), 16 * len(data)
    if data[-1].as_pointer() - first == 4 * (size - 16):
        memory: Any = (ctypes.c_float * size).from_address(first)
        memory.owner, columns = geometry, np.frombuffer(memory, np.float32)
        columns.flags.writeable = False
    else:
        columns = read_array(data, "value", np.float32, 16)
    return affines_of_columns(columns)


def hiding_switch(depsgraph: Any) -> str:
    """Of objects and collections."""
    return "hide_render" if depsgraph.mode == "RENDER" else "hide_viewport"


def shown_members(collection: Any, depsgraph: Any) -> list[Any]:
    hidden = hiding_switch(depsgraph)
    shown, pending = set(), [collection]
    for each in pending:
        if not getattr(each, hidden):
            shown |= set(each.objects)
            pending += each.children
    return [member for member in collection.all_objects if member in shown and not getattr(member, hidden)]
