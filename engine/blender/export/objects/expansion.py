"""Works out from arrays, in Blender's order, the instances that geometry nodes and collections make of an object."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....render.chunks import in_chunks
from ....render.monitor import RenderError
from ....scene.arrays import Bools, Floats, Ints
from ..util.arrays import affine, read_array
from ..util.hashing import Words, hash_pairs, name_sum
from .geometry_sets import PATH_LEVELS, count_parts, has_nodes, instance_cloud, shown_members

MAX_INSTANCES = 1 << 27
_IDENTITY = np.eye(3, 4, dtype=np.float32)
_WITH_A_MESH_INSIDE = ("CURVE", "FONT", "SURFACE")


class NoExpansionError(Exception):
    """The error of instances that Blender gives out only one by one, such as those of particles."""


@dataclass(frozen=True, eq=False)
class Expansion:
    """Instances in the space of what holds them, one row each. Those of one leaf show the same thing."""

    leaf_names: Ints  # distinct numbers, in order
    leaves: Ints  # into `leaf_names`
    transforms: Floats  # (rows, 3, 4)
    hashes: Words  # the random ids, as far as the levels of the path so far take them
    renumbered: Bools  # whether an id on the path is a repeat, for which Blender draws another
    levels: int = 0  # of the longest path

    def __len__(self) -> int:
        return len(self.leaves)


def _blank(leaf_names: Ints, count: int, levels: int) -> Expansion:
    leaves, transforms = np.empty(count, np.int32), np.empty((count, 3, 4), np.float32)
    return Expansion(leaf_names, leaves, transforms, np.empty(count, np.uint32), np.empty(count, bool), levels)


_NOTHING = _blank(np.zeros(0, np.int32), 0, 0)


def check_count(count: int, name: str) -> None:
    if count > MAX_INSTANCES:
        raise RenderError(f'"{name}" takes the scene past {MAX_INSTANCES:,} objects and instances')


def composed(outer: Floats, inner: Floats) -> Floats:
    """Not by `@`, which takes a lock of BLAS's for each small matrix, and so gets slower with each thread."""
    left, right = (np.ascontiguousarray(each.transpose(1, 2, 0)) for each in (outer, inner))
    product = left[:, :1] * right[0] + left[:, 1:2] * right[1] + left[:, 2:3] * right[2]
    product[:, 3] += left[:, 3]
    return np.asarray(product.transpose(2, 0, 1))


class Expander:
    """Expands each object and collection of a depsgraph once."""

    def __init__(self, depsgraph: Any) -> None:
        self._depsgraph, self._leaf_names = depsgraph, itertools.count()
        self._done: dict[Any, Expansion | None] = {}
        self._selves: dict[Any, Expansion] = {}

    def contents(self, holder: Any) -> Expansion:
        """Raises NoExpansionError if any of them has to be asked of Blender."""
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
        if holder.type == "META" or holder.instance_type != "NONE" or holder.particle_systems:
            raise NoExpansionError
        if not (has_nodes(holder) or holder.type in _WITH_A_MESH_INSIDE):
            return _NOTHING
        if not hasattr(holder, "evaluated_geometry"):  # before Blender 4.5
            raise NoExpansionError
        return self._geometry(holder.evaluated_geometry(), holder, holder.type)

    def _leaf(self, source: Any) -> Expansion:
        name, hashes = np.array([next(self._leaf_names)], np.int32), np.array([name_sum(source.name)], np.uint32)
        return Expansion(name, np.zeros(1, np.int32), _IDENTITY[None], hashes, np.zeros(1, bool))

    def _object(self, source: Any) -> list[Expansion]:
        """The object itself, and its contents."""
        hides_itself = not (source.show_instancer_for_render and source.show_instancer_for_viewport)
        if hides_itself or (source.parent and source.parent.instance_type in ("VERTS", "FACES")):
            raise NoExpansionError
        if source not in self._selves:
            self._selves[source] = self._leaf(source)
        return [self._selves[source], self.contents(source)]

    def _members(self, collection: Any, members: Sequence[Any], steps: NDArray[Any]) -> Expansion:
        """`steps` has two numbers for each member: its own, and that of its contents."""
        transforms = np.array([affine(member.matrix_world) for member in members], np.float32).reshape(-1, 3, 4)
        transforms[..., 3] -= np.array(collection.instance_offset, np.float32)
        parts = [part for member in members for part in self._object(member)]
        return _placed(collection.name, parts, np.arange(len(parts)), steps, transforms.repeat(2, axis=0))

    def _geometry(self, geometry: Any, source: Any, object_type: str | None = None) -> Expansion:
        parts, instances = [self._leaf(source) for _ in range(count_parts(geometry, object_type))], _NOTHING
        if (cloud := instance_cloud(geometry)) is not None:
            references = [self._reference(each, source) for each in geometry.instance_references()]
            numbers = read_array(cloud.attributes[".reference_index"].data, "value", np.int32)
            ids = read_array(it.data, "value", np.int32) if (it := cloud.attributes.get("id")) else None
            columns = read_array(cloud.attributes["instance_transform"].data, "value", np.float32, 16)
            transforms = columns.reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
            steps = np.arange(len(numbers)) if ids is None else ids
            instances = _placed(
                source.name, references, numbers, steps, transforms, None if ids is None else _repeats(ids)
            )
        if not parts:
            return instances
        steps = np.arange(len(parts) + 1)
        return _placed(source.name, [*parts, instances], steps, steps, np.broadcast_to(_IDENTITY, (len(steps), 3, 4)))

    def _reference(self, reference: Any, source: Any) -> Expansion:
        if hasattr(reference, "all_objects"):
            members = shown_members(reference, self._depsgraph)
            return self._members(reference, members, np.arange(2 * len(members)))
        if hasattr(reference, "modifiers"):
            return _joined(self._object(reference))
        return _NOTHING if reference is None else self._geometry(reference, source)


def instanced_collection(holder: Any) -> Any | None:
    return holder.instance_collection if holder.instance_type == "COLLECTION" and holder.type == "EMPTY" else None


def _repeats(ids: Ints) -> Bools:
    """Marks all ids that occur more than once. Few do, so a table of their low bits narrows the search."""
    ordered = np.sort(ids)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    low_bits = np.zeros(1 << 16, bool)
    low_bits[repeated.astype(np.uint16)] = True
    marks: Bools = low_bits[ids.astype(np.uint16)]
    marks[marks] = np.isin(ids[marks], repeated)
    return marks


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
    sizes = lengths[numbers]
    check_count(count := int(sizes.sum()), name)
    if pool.levels >= PATH_LEVELS - 2:  # Blender stops near here
        raise NoExpansionError
    places = np.arange(len(numbers), dtype=np.int32).repeat(sizes)
    shifts = (np.cumsum(lengths) - lengths)[numbers] - (np.cumsum(sizes) - sizes)
    moves = (pool.transforms != _IDENTITY).any()
    placed = _blank(pool.leaf_names, count, pool.levels + 1)
    if shares_transforms := not moves and (sizes == 1).all():  # as when plain meshes are scattered
        placed = replace(placed, transforms=transforms)

    def fill(chunk: slice) -> None:
        outer = places[chunk]
        inner = np.arange(chunk.start, chunk.stop) + shifts[outer]
        placed.leaves[chunk] = pool.leaves[inner]
        if not shares_transforms:
            own = transforms[outer]
            placed.transforms[chunk] = composed(own, pool.transforms[inner]) if moves else own
        placed.hashes[chunk] = hash_pairs(pool.hashes[inner], steps[outer].astype(np.uint32))
        placed.renumbered[chunk] = pool.renumbered[inner] | (renumbered is not None and renumbered[outer])

    in_chunks(fill, count)
    return placed
