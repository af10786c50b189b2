"""The attributes that geometry nodes store on instances.

The depsgraph does not give them. It gives each instance's persistent id, which is the path to it through the nested
geometry, collections and instancers, and that leads to the value.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....scene.arrays import Floats, Ints
from ..geometry.attributes import layer_values
from ..util.arrays import grouped, read_array
from .geometry_sets import UNUSED_LEVEL, has_nodes, instance_cloud, instanced_parts, shown_members

_MAX_NESTING = 4  # Blender looks for an attribute on this many levels of instances, from the inside
Items = NDArray[np.intp]  # into `depsgraph.object_instances`, in its order


class InstanceLayer:
    """One attribute's RGBA for each item of the depsgraph that has it. The innermost level wins.

    `placed` is the object that each item places, as an index into `objects`.
    """

    def __init__(self, depsgraph: Any, name: str, persistent_ids: Ints, placed: Ints, objects: list[Any]) -> None:
        self._name, self._placed, self._objects = name, placed, objects
        self._depsgraph = depsgraph
        self._depths = (persistent_ids != UNUSED_LEVEL).sum(axis=1)
        levels = self._depths[:, None] - 1 - np.arange(persistent_ids.shape[1])
        self._paths = np.take_along_axis(persistent_ids, levels, axis=1)  # from the outside in
        self.colors: Floats = np.zeros((len(persistent_ids), 4), np.float32)
        self._nesting = np.full(len(persistent_ids), _MAX_NESTING)  # the levels of instances below the one that has it

    @property
    def found(self) -> NDArray[np.bool_]:
        return self._nesting < _MAX_NESTING

    def read(self, holder: Any, items: Items, level: int = 0) -> None:
        """`items` are within the object `holder`, and their paths reach it at `level`."""
        items = items[self._depths[items] > level]
        if not len(items):
            return
        if has_nodes(holder) and instance_cloud(geometry := holder.evaluated_geometry()):
            self._read_geometry(geometry, items, level, holder.type)
        elif holder.instance_type == "COLLECTION" and holder.instance_collection:
            self._read_members(dict(enumerate(holder.instance_collection.all_objects)), items, level)
        elif holder.instance_type in ("VERTS", "FACES"):
            self._read_children(holder, items, level + 1)

    def _read_members(self, members: dict[int, Any], items: Items, level: int) -> None:
        items = items[self._depths[items] > level + 1]
        for step, inside in grouped(items, self._paths[items, level]):
            if step in members:
                self.read(members[step], inside, level + 1)

    def _read_children(self, parent: Any, items: Items, level: int) -> None:
        """The step names the vertex or face, and not the child. A child's own item comes just before its contents."""
        own = self._depths[items] == level
        if own.all():
            return
        heads = items[np.maximum.accumulate(np.where(own, np.arange(len(items)), 0))]
        headed = (self._depths[heads] == level) & (self._paths[items, :level] == self._paths[heads, :level]).all(1)
        for number, contents in grouped(items[headed & ~own], self._placed[heads[headed & ~own]]):
            child = self._objects[number]
            headed[np.isin(items, contents)] = has_nodes(child) or child.is_instancer
            self.read(child, contents, level)
        for child in parent.original.children if not headed.all() else ():
            if not (child.show_instancer_for_render and child.show_instancer_for_viewport):  # and so has no own item
                self.read(child.evaluated_get(self._depsgraph), items[~headed], level)

    def _read_geometry(self, geometry: Any, items: Items, level: int, object_type: str | None = None) -> None:
        if (cloud := instance_cloud(geometry)) is None:
            return
        items = items[self._depths[items] > level]
        if parts := len(instanced_parts(geometry, object_type)):
            items, level = items[(self._paths[items, level] == parts) & (self._depths[items] > level + 1)], level + 1
        if not len(items):
            return
        references = geometry.instance_references()
        numbers = read_array(cloud.attributes[".reference_index"].data, "value", np.int32)
        shown = np.array([self._has_contents(reference) for reference in references])[numbers]
        indices = _instance_indices(cloud, self._paths[items, level], shown)
        items, indices = items[indices >= 0], indices[indices >= 0]

        self._nesting[items] += 1
        layer = cloud.attributes.get(self._name) if self._name != "position" else None  # which only the cloud has
        if layer is not None and layer.data_type != "QUATERNION" and (values := layer_values(layer)) is not None:
            self.colors[items], self._nesting[items] = (0, 0, 0, 1), 0
            self.colors[items, : 3 if values.shape[1] == 1 else values.shape[1]] = values[indices]
        for number, inside in grouped(items, numbers[indices]):
            reference = references[number]
            if hasattr(reference, "all_objects"):  # a member takes two numbers: its own, and that of its contents
                members = {
                    2 * place + 1: member for place, member in enumerate(shown_members(reference, self._depsgraph))
                }
                self._read_members(members, inside, level + 1)
            elif hasattr(reference, "modifiers"):
                self.read(reference, inside, level + 1)
            elif reference is not None:
                self._read_geometry(reference, inside, level + 1)

    def _has_contents(self, reference: Any) -> bool:
        """Whether an instance of it gives the depsgraph any item."""
        if hasattr(reference, "all_objects"):
            return bool(shown_members(reference, self._depsgraph))
        if hasattr(reference, "instance_references"):
            return bool(instanced_parts(reference)) or any(map(self._has_contents, reference.instance_references()))
        return reference is not None


def _instance_indices(cloud: Any, steps: Ints, shown: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The instance behind each step of a path, or -1.

    The step is the instance's id. Where ids repeat, Blender gives the later instances random ones instead, and only
    their order tells which is which.
    """
    stored = cloud.attributes.get("id")
    ids = read_array(stored.data, "value", np.int32) if stored else np.arange(len(shown))
    distinct, firsts = np.unique(ids, return_index=True)
    indices: NDArray[np.intp] = firsts.take(np.searchsorted(distinct, steps), mode="clip")
    replaced = ids[indices] != steps
    repeats = np.setdiff1d(np.flatnonzero(shown), firsts)
    _, appearances, randoms = np.unique(steps[replaced], return_index=True, return_inverse=True)
    indices[replaced] = np.append(repeats, -1).take(appearances.argsort().argsort()[randoms], mode="clip")
    return indices
