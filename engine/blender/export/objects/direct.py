"""Reads the items of a scene with many instances without `depsgraph.object_instances`.

That iterator makes a list of all instances and then a copy of an object for each, which takes longer than the rest of
the export. Nothing checks the result here, so whatever the expansions are not sure to cover is left to it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ....render.chunks import counted
from ....render.monitor import Monitor
from ..geometry.stand_ins import InstancedMesh, Item
from ..geometry.vertex_groups import has_weights
from ..util.arrays import affines_of_columns, read_array
from .expansion import Expander, Expansion, Leaf, NoExpansionError, check_count
from .items import SINGLE, Contents, Items, Kinds, Run

TESTED_VERSIONS = ((5, 0), (5, 1), (5, 2), (5, 3))  # before these, random ids are hashed in another way
MANY_INSTANCES = 1 << 15
SMALL_EXPANSION = 1000  # instances. The iterator passes them in the time that it takes to make an expansion
MAX_SMALL_EXPANSIONS = 256  # and one more for each `SMALL_EXPANSION` instances of the scene
_MULTIPLIERS = {"GeometryNodeInstanceOnPoints", "GeometryNodeDuplicateElements"}


def read_directly(depsgraph: Any, kinds: Kinds, expander: Expander, monitor: Monitor) -> Items:
    """Raises NoExpansionError, before `kinds` has met any item, if the scene needs the iterator."""
    if bpy.app.version[:2] not in TESTED_VERSIONS or not _may_have_many(depsgraph) or _hides_instancers(depsgraph):
        raise NoExpansionError
    owners = list(depsgraph.objects)
    expansions = _expansions(owners, expander, monitor)
    shown = _shown(expander.leaves, Counter(expansions))
    runs: list[Run] = []
    contents, numbers, place = list[Contents](), dict[Expansion, int](), 0
    for number, (owner, expansion) in enumerate(zip(owners, expansions, strict=True)):
        runs.append(Run(place, number, False, SINGLE, kinds.of(Item(owner), instanced=False)))
        if len(expansion):
            if expansion not in numbers:
                numbers[expansion] = len(contents)
                contents.append(_contents(expansion, owner, shown, kinds))
            runs.append(Run(place + 1, number, True, numbers[expansion]))
        place += 1 + len(expansion)
    columns = read_array(depsgraph.objects, "matrix_world", np.float32, 16, len(owners))
    matrices = affines_of_columns(columns)[[run.owner for run in runs]]
    return Items(depsgraph, kinds.sources, owners, runs, matrices, contents, {})


def _may_have_many(depsgraph: Any) -> bool:
    """A guess, which spares other scenes the expansions."""
    trees = (tree for tree in bpy.data.node_groups if tree.type == "GEOMETRY")
    if any(node.bl_idname in _MULTIPLIERS for tree in trees for node in tree.nodes):
        return True
    users = Counter(each.instance_collection for each in depsgraph.objects if each.is_instancer)
    return sum(len(each.all_objects) * count for each, count in users.items() if each) >= MANY_INSTANCES


def _hides_instancers(depsgraph: Any) -> bool:
    """`depsgraph.objects` lacks an instancer that hides itself."""
    shows = "show_instancer_for_render" if depsgraph.mode == "RENDER" else "show_instancer_for_viewport"
    return not all(getattr(each, shows) for each in depsgraph.ids if isinstance(each, bpy.types.Object))


def _expansions(owners: Sequence[Any], expander: Expander, monitor: Monitor) -> list[Expansion]:
    expansions, small, count = [], set(), 0
    for owner in owners:
        expansions.append(expansion := expander.contents(owner))
        if len(expansion):
            monitor.raise_if_cancelled()
            count += len(expansion)
            check_count(len(expansions) + count, owner.name)
            small |= {expansion} if len(expansion) < SMALL_EXPANSION else set()
            if len(small) > MAX_SMALL_EXPANSIONS + count // SMALL_EXPANSION:
                raise NoExpansionError
    if count < MANY_INSTANCES:
        raise NoExpansionError
    return expansions


def _shown(leaves: Sequence[Leaf], users: Counter[Expansion]) -> dict[int, Item]:
    """An item for each leaf that has instances, by its name."""
    counts = np.zeros(len(leaves), np.int64)
    for expansion, count in users.items():
        counts[expansion.leaf_names] += count * counted(expansion.leaves, len(expansion.leaf_names))
    items = {name: _item(leaves[name]) for name in np.flatnonzero(counts).tolist()}
    meshes = {name: item.object.data for name, item in items.items() if isinstance(item.object, InstancedMesh)}
    if meshes and any(each.vertex_groups for each in bpy.data.objects) and any(map(has_weights, meshes.values())):
        raise NoExpansionError  # only an object tells the names of the groups
    # Copies hide which leaves share a mesh. That matters if it is large, or would seem to have a single user.
    sizes = {name: (len(mesh.vertices), len(mesh.loops), *mesh.materials) for name, mesh in meshes.items()}
    alike = Counter(sizes.values())
    copied = sum((count - 1) * (SMALL_EXPANSION + size[1]) for size, count in alike.items())
    if copied > counts.sum() or any(alike[size] > 1 and counts[name] == 1 for name, size in sizes.items()):
        raise NoExpansionError
    return items


def _item(leaf: Leaf) -> Item:
    source, geometry = leaf.source, leaf.geometry
    if geometry is None:
        return Item(source, source)
    if leaf.part != "mesh_base" or source.type != "MESH" or source.mode == "EDIT" or geometry.mesh_base.is_editmode:
        raise NoExpansionError
    return Item(InstancedMesh(source, geometry, leaf.number), source)


def _contents(expansion: Expansion, owner: Any, shown: dict[int, Item], kinds: Kinds) -> Contents:
    """Its kinds are met in the order of their first instances."""
    first_rows = expansion.first_rows()
    numbers, foreign = np.zeros(len(first_rows), np.int32), np.zeros(len(first_rows), bool)
    for leaf in np.argsort(first_rows)[: np.count_nonzero(first_rows < len(expansion))].tolist():
        item = shown[int(expansion.leaf_names[leaf])]
        numbers[leaf], foreign[leaf] = kinds.of(item, instanced=True), item.instance_object != owner
    return Contents(expansion, numbers, foreign)
