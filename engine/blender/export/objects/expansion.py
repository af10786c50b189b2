"""Works out from arrays, in Blender's order, the instances that geometry nodes and collections make of an object."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....render.chunks import first_places, in_chunks
from ....render.monitor import RenderError
from ....scene.arrays import Bools, Floats, Ints
from ..util.arrays import affines, read_array
from ..util.hashing import Words, hash_pairs, name_sum
from .geometry_sets import (
    PATH_LEVELS,
    UNUSED_LEVEL,
    has_nodes,
    hiding_switch,
    instance_cloud,
    instance_transforms,
    instanced_parts,
    shown_members,
)
from .unique_ids import unique_ids

MAX_INSTANCES = 1 << 27
_IDENTITY = np.eye(3, 4, dtype=np.float32)
_WITH_A_MESH_INSIDE = ("CURVE", "FONT", "SURFACE")


class NoExpansionError(Exception):
    """The error of instances that Blender gives out only one by one, such as those of particles."""


class Leaf(NamedTuple):
    """What an instance shows: an object, or a part of a geometry that the object's modifiers made."""

    source: Any
    geometry: Any = None
    part: str = ""
    number: int = 0  # among the source's parts


@dataclass(frozen=True, eq=False)
class Expansion:
    """Instances in the space of what holds them, one row each. Those of one leaf show the same thing."""

    leaf_names: Ints  # into `Expander.leaves`: distinct, and in order
    leaves: Ints  # into `leaf_names`
    transforms: Floats  # (rows, 3, 4)
    hashes: Words  # the random ids, as far as the levels of the path so far take them
    renumbered: Bools  # whether an id on the path is a repeat, for which Blender draws another
    levels: int = 0  # of the longest path

    def __len__(self) -> int:
        return len(self.leaves)

    def first_rows(self) -> NDArray[np.intp]:
        """Of each leaf. For one that has no instance, it is past the end."""
        return first_places(self.leaves, len(self.leaf_names))


def _blank(leaf_names: Ints, count: int, levels: int) -> Expansion:
    leaves, transforms = np.empty(count, np.int32), np.empty((count, 3, 4), np.float32)
    return Expansion(leaf_names, leaves, transforms, np.empty(count, np.uint32), np.empty(count, bool), levels)


_NOTHING = _blank(np.zeros(0, np.int32), 0, 0)


def check_count(count: int, name: str) -> None:
    if count > MAX_INSTANCES:
        raise RenderError(f'"{name}" takes the scene past {MAX_INSTANCES:,} objects and instances')


def composed(outer: Floats, inner: Floats) -> Floats:
    """Not by `@`, which takes a lock of BLAS's for each small matrix, and so gets slower with each thread."""
    if len(outer) == 1 and (outer == _IDENTITY).all():
        return inner
    left, right = (np.ascontiguousarray(each.transpose(1, 2, 0)) for each in (outer, inner))
    product = left[:, :1] * right[0] + left[:, 1:2] * right[1] + left[:, 2:3] * right[2]
    product[:, 3] += left[:, 3]
    return np.asarray(product.transpose(2, 0, 1))


class Expander:
    """Expands each object and collection of a depsgraph once."""

    def __init__(self, depsgraph: Any) -> None:
        self.leaves: list[Leaf] = []
        self._depsgraph, self._hidden, self._part_counts = depsgraph, hiding_switch(depsgraph), Counter[Any]()
        self._done: dict[Any, Expansion | None] = {}
        self._selves: dict[Any, Expansion] = {}

    def contents(self, holder: Any) -> Expansion:
        """Raises NoExpansionError if any of them has to be asked of Blender."""
        if holder.parent and holder.parent.instance_type in ("VERTS", "FACES"):  # which hides it
            raise NoExpansionError
        key = instanced_collection(holder) or holder
        if key not in self._done:
            self._done[key] = None  # so it stays if it fails, or contains itself
            self._done[key] = self._expanded(holder)
        if (expansion := self._done[key]) is None:
            raise NoExpansionError
        return expansion

    def _expanded(self, holder: Any) -> Expansion:
        if collection := instanced_collection(holder):
            members, shown = list(collection.all_objects), set(shown_members(collection, self._depsgraph))
            steps = [step for step, member in enumerate(members) if member in shown]
            return self._members(collection, [members[step] for step in steps], np.repeat(steps, 2))
        is_instancer = holder.instance_type != "NONE" and (holder.type != "EMPTY" or holder.instance_collection)
        if is_instancer or holder.type == "META" or holder.particle_systems:
            raise NoExpansionError
        if not (has_nodes(holder) or holder.type in _WITH_A_MESH_INSIDE):
            return _NOTHING
        if holder.type == "EMPTY":  # whose geometry set may be its collection, whatever its nodes make
            raise NoExpansionError
        try:
            geometry = holder.evaluated_geometry()
        except (AttributeError, TypeError):  # before Blender 4.5, or if it has none
            raise NoExpansionError from None
        return self._geometry(geometry, holder, holder.type)

    def _leaf(self, leaf: Leaf) -> Expansion:
        name, hashes = np.array([len(self.leaves)], np.int32), np.array([name_sum(leaf.source.name)], np.uint32)
        self.leaves.append(leaf)
        return Expansion(name, np.zeros(1, np.int32), _IDENTITY[None], hashes, np.zeros(1, bool))

    def _part(self, source: Any, geometry: Any, part: str) -> Expansion:
        self._part_counts[source] += 1
        return self._leaf(Leaf(source, geometry, part, self._part_counts[source]))

    def _object(self, source: Any) -> list[Expansion]:
        """The object itself, and its contents. A hidden one that nodes place has none."""
        if not (source.show_instancer_for_render and source.show_instancer_for_viewport):
            raise NoExpansionError
        if source not in self._selves:
            self._selves[source] = self._leaf(Leaf(source))
        contents = self.contents(source)
        return [self._selves[source], _NOTHING if getattr(source, self._hidden) else contents]

    def _members(self, collection: Any, members: Sequence[Any], steps: NDArray[Any]) -> Expansion:
        """`steps` has two numbers for each member: its own, and that of its contents."""
        transforms = affines([member.matrix_world for member in members])
        transforms[..., 3] -= np.array(collection.instance_offset, np.float32)
        parts = [part for member in members for part in self._object(member)]
        return _placed(collection.name, parts, np.arange(len(parts)), steps, transforms.repeat(2, axis=0))

    def _geometry(self, geometry: Any, source: Any, object_type: str | None = None) -> Expansion:
        parts = [self._part(source, geometry, part) for part in instanced_parts(geometry, object_type)]
        instances = self._instances(geometry, source)
        if not parts:
            return instances
        steps = np.arange(len(parts) + 1)
        return _placed(source.name, [*parts, instances], steps, steps, np.broadcast_to(_IDENTITY, (len(steps), 3, 4)))

    def _instances(self, geometry: Any, source: Any) -> Expansion:
        if (cloud := instance_cloud(geometry)) is None:
            return _NOTHING
        references = [self._reference(each, source) for each in geometry.instance_references()]
        numbers = read_array(cloud.attributes[".reference_index"].data, "value", np.int32)
        transforms = instance_transforms(geometry)
        if (layer := cloud.attributes.get("id")) is None:
            return _placed(source.name, references, numbers, np.arange(len(numbers), dtype=np.int32), transforms)
        if layer.data_type != "INT":
            raise NoExpansionError
        ids, rows = unique_ids(read_array(layer.data, "value", np.int32))
        if ids.max() == UNUSED_LEVEL:  # which would end the path
            raise NoExpansionError
        renumbered = np.zeros(len(ids), bool)
        renumbered[rows] = True
        return _placed(source.name, references, numbers, ids, transforms, renumbered)

    def _reference(self, reference: Any, source: Any) -> Expansion:
        if hasattr(reference, "all_objects"):
            members = shown_members(reference, self._depsgraph)
            return self._members(reference, members, np.arange(2 * len(members)))
        if hasattr(reference, "modifiers"):
            itself, contents = self._object(reference)
            if len(contents) and not reference.matrix_world.determinant():  # Blender undoes it, and applies it again
                raise NoExpansionError
            return _joined([itself, contents])
        return _NOTHING if reference is None else self._geometry(reference, source)


def instanced_collection(holder: Any) -> Any | None:
    is_plain = holder.instance_type == "COLLECTION" and holder.type == "EMPTY" and not holder.modifiers
    return holder.instance_collection if is_plain else None


def _joined(parts: Sequence[Expansion]) -> Expansion:
    names = np.unique(np.concatenate([part.leaf_names for part in (_NOTHING, *parts)]))
    renamed = [
        replace(part, leaves=np.searchsorted(names, part.leaf_names).astype(np.int32)[part.leaves]) for part in parts
    ]
    columns = ("leaves", "transforms", "hashes", "renumbered")
    joined: dict[str, Any] = {
        it: np.concatenate([getattr(part, it) for part in (_NOTHING, *renamed)]) for it in columns
    }
    return Expansion(names, **joined, levels=max((part.levels for part in parts), default=0))


def _placed(
    name: str,
    parts: Sequence[Expansion],
    numbers: NDArray[Any],
    steps: NDArray[Any],
    transforms: Floats,
    renumbered: Bools | None = None,
) -> Expansion:
    """For each number, that part under its transform, with one more step on its path."""
    pool, lengths = _joined(parts), np.array([len(part) for part in parts], np.int64)
    if pool.levels >= PATH_LEVELS - 2:  # Blender stops near here
        raise NoExpansionError
    if one_each := (lengths == 1).all():  # as when plain meshes are scattered
        count = len(numbers)
    else:
        sizes = lengths[numbers]
        check_count(count := int(sizes.sum()), name)
        places = np.arange(len(numbers), dtype=np.int32).repeat(sizes)
        shifts = (np.cumsum(lengths) - lengths)[numbers] - (np.cumsum(sizes) - sizes)
    moves = (pool.transforms != _IDENTITY).any()
    placed = _blank(pool.leaf_names, count, pool.levels + 1)
    if shares_transforms := one_each and not moves:
        placed = replace(placed, transforms=transforms)

    def fill(chunk: slice) -> None:
        outer: Any = chunk if one_each else places[chunk]
        inner = numbers[chunk].astype(np.intp) if one_each else np.arange(chunk.start, chunk.stop) + shifts[outer]
        placed.leaves[chunk] = pool.leaves[inner]
        if not shares_transforms:
            own = transforms[outer]
            placed.transforms[chunk] = composed(own, pool.transforms[inner]) if moves else own
        placed.hashes[chunk] = hash_pairs(pool.hashes[inner], steps[outer].astype(np.uint32))
        placed.renumbered[chunk] = pool.renumbered[inner] | (renumbered is not None and renumbered[outer])

    in_chunks(fill, count)
    return placed
