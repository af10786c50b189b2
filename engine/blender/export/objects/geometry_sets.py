"""What Blender makes instances of, and how it numbers them.

An instance's persistent id is the path to it through the nested geometry, collections and instancers, from the inside.
"""

from typing import Any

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
