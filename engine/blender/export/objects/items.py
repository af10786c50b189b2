"""Reads `depsgraph.object_instances` as columns.

Python looks at each object, and at a few of an instancer's items. The rest come from an expansion, which those few
check, and the iterator is run past them.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....render.chunks import in_chunks
from ....render.monitor import Monitor
from ....scene.arrays import Bools, Floats, Ints
from ..util.arrays import read_array
from ..util.hashing import Words, hash_pairs, name_sum
from .expansion import Expander, Expansion, NoExpansionError, check_count, composed, instanced_collection
from .geometry_sets import shows_own_mesh

FEW_ITEMS = 64  # of an instancer, or of all instancers of a collection. Looking at them is quicker than expanding them
CANCEL_INTERVAL = 1 << 16  # items
ROUNDING = 1e-4  # of a transform's largest entry


@dataclass(frozen=True, eq=False)
class Items:
    """A row for each item. Those of one kind show the same data of the same source object."""

    kinds: Ints
    sources: list[Any]  # of each kind; for geometry that nodes made, the object with the modifier
    owner_of_item: Ints
    owners: list[Any]  # the objects of the scene that are items, or have them as instances
    instanced: Bools
    transforms: Floats  # (items, 3, 4)
    random_ids: Callable[[], Words]  # of the instances

    def __len__(self) -> int:
        return len(self.kinds)


def read_items(depsgraph: Any, new_kind: Callable[[Any], None], monitor: Monitor) -> Items:
    """`new_kind` gets the first item of each kind, in the order of their numbers."""
    kinds = _Kinds(new_kind)
    try:
        return _Reader(depsgraph, kinds, monitor, Expander(depsgraph)).read()
    except _MismatchError:
        return _Reader(depsgraph, kinds, monitor, None).read()


class _MismatchError(Exception):
    """The error of an expansion that is not what this Blender makes."""


class _Kinds:
    """The kinds of item met so far."""

    def __init__(self, new_kind: Callable[[Any], None]) -> None:
        self.sources: list[Any] = []
        self._numbers: dict[Hashable, int] = {}
        self._new_kind, self._shows_own_mesh = new_kind, cache(shows_own_mesh)

    def of(self, item: Any, instanced: bool) -> int:
        # An instance's `object` is one temporary, reused for them all, so it cannot be the key.
        key: tuple[Any, ...]
        if instanced:
            source = item.instance_object
            key = source, None if self._shows_own_mesh(source) else item.object.data, item.particle_system
        else:
            key = (item.object,)
        if (kind := self._numbers.get(key)) is None:
            kind = self._numbers[key] = len(self.sources)
            self.sources.append(key[0])
            self._new_kind(item)
        return kind


@dataclass
class _Copies:
    """An expansion that has been checked, and the instancers that have it."""

    expansion: Expansion
    kinds: Ints  # of its leaves
    renumbered: list[int]  # rows
    firsts: list[int] = field(default_factory=list)  # items
    owners: list[int] = field(default_factory=list)
    matrices: list[Any] = field(default_factory=list)

    def rows(self, chunk: slice) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The instancers and the expansion's rows, for a part of all its items."""
        return np.divmod(np.arange(chunk.start, chunk.stop), len(self.expansion))


class _Reader:
    """One pass over the items."""

    def __init__(self, depsgraph: Any, kinds: _Kinds, monitor: Monitor, expander: Expander | None) -> None:
        self._depsgraph, self._kinds, self._monitor, self._expander = depsgraph, kinds, monitor, expander
        self._iterator = iter(depsgraph.object_instances)
        self._item: Any = next(self._iterator, None)
        self._place = 0
        self._owners: list[Any] = []
        self._looks: list[tuple[int, int, int, bool, int]] = []  # the place, kind, owner, whether instanced, random id
        self._matrices: list[Any] = []
        self._looked_at = Counter[Any]()
        self._copies: dict[Any, _Copies] = {}

    def read(self) -> Items:
        while (item := self._item) is not None:
            instanced = item.is_instance
            owner = item.parent if instanced else item.object
            if not (self._owners and self._owners[-1] == owner):
                self._owners.append(owner)
            if instanced:
                self._read_instances(owner)
            else:
                self._look(instanced=False)
            check_count(self._place, owner.name)
        return self._columns()

    def _look(self, *, instanced: bool = True) -> None:
        item, owner = self._item, len(self._owners) - 1
        self._looks.append((self._place, self._kinds.of(item, instanced), owner, instanced, item.random_id))
        self._matrices.append(item.matrix_world.copy())
        self._item, self._place = next(self._iterator, None), self._place + 1
        if len(self._looks) % 1024 == 0:
            self._monitor.raise_if_cancelled()
            check_count(self._place, self._owners[-1].name)

    def _skip_to(self, place: int, owner: Any) -> None:
        while self._place < place:
            step = min(place - self._place, CANCEL_INTERVAL)
            self._item, self._place = next(itertools.islice(self._iterator, step - 1, None), None), self._place + step
            if step == CANCEL_INTERVAL:
                self._monitor.raise_if_cancelled()
        if self._place != place or not self._is_within(owner):
            raise _MismatchError

    def _is_within(self, owner: Any) -> bool:
        return self._item is not None and bool(self._item.parent == owner)

    def _read_instances(self, owner: Any) -> None:
        key, first, first_look = instanced_collection(owner) or owner, self._place, len(self._looks)
        if copies := self._copies.get(key):
            self._look_at(copies.renumbered, first, owner)
        else:
            while self._looked_at[key] < FEW_ITEMS and self._is_within(owner):
                self._looked_at[key] += 1
                self._look()
            if (expansion := self._expansion(owner)) is None:
                while self._is_within(owner):
                    self._look()
                return
            copies = self._copies[key] = self._checked(expansion, owner, first, first_look)
        if self._place < (end := first + len(copies.expansion)):
            self._skip_to(end - 1, owner)
            self._item, self._place = next(self._iterator, None), end
        if self._is_within(owner):
            raise _MismatchError
        copies.firsts.append(first)
        copies.owners.append(len(self._owners) - 1)
        copies.matrices.append(owner.matrix_world.copy())

    def _expansion(self, owner: Any) -> Expansion | None:
        try:
            return self._expander.contents(owner) if self._expander and self._is_within(owner) else None
        except NoExpansionError:
            return None

    def _look_at(self, rows: list[int], first: int, owner: Any) -> None:
        for row in rows:
            if first + row >= self._place:
                self._skip_to(first + row, owner)
                self._look()

    def _checked(self, expansion: Expansion, owner: Any, first: int, first_look: int) -> _Copies:
        """Looks at the first instance of each leaf, which tells its kind, and at those whose id is not known."""
        count, renumbered = len(expansion), np.flatnonzero(expansion.renumbered)
        if self._place - first >= count:
            raise _MismatchError
        firsts = np.full(len(expansion.leaf_names), count - 1)
        np.minimum.at(firsts, expansion.leaves, np.arange(count))
        self._look_at(np.union1d(firsts, renumbered).tolist(), first, owner)
        places, found = np.array(self._looks[first_look:])[:, :2].T
        rows, kinds = places - first, np.zeros(len(firsts), np.int32)
        kinds[expansion.leaves[rows]] = found
        seen = _affines(self._matrices[first_look:])
        with np.errstate(all="ignore"):
            errors = np.abs(composed(_affines([owner.matrix_world]), expansion.transforms[rows]) - seen)
            misplaced = errors > ROUNDING * np.abs(seen).max((1, 2), keepdims=True)
        if misplaced.any() or (kinds[expansion.leaves[rows]] != found).any():
            raise _MismatchError
        return _Copies(expansion, kinds, renumbered.tolist())

    def _columns(self) -> Items:
        count, looks = self._place, np.array(self._looks, np.int64).reshape(-1, 5)
        kinds, owners = np.empty((2, count), np.int32)
        instanced, transforms = np.ones(count, bool), np.empty((count, 3, 4), np.float32)

        def fill(
            copies: _Copies, firsts: NDArray[np.intp], numbers: NDArray[np.intp], matrices: Floats, chunk: slice
        ) -> None:
            outer, inner = copies.rows(chunk)
            places = firsts[outer] + inner
            kinds[places], owners[places] = copies.kinds[copies.expansion.leaves[inner]], numbers[outer]
            transforms[places] = composed(matrices.take(outer, 0), copies.expansion.transforms[inner])

        for each in self._copies.values():
            work = partial(fill, each, np.array(each.firsts), np.array(each.owners), _affines(each.matrices))
            in_chunks(work, len(each.firsts) * len(each.expansion))
        places = looks[:, 0]
        kinds[places], owners[places], instanced[places] = looks[:, 1:4].T
        transforms[places] = _affines(self._matrices)
        random_ids = _RandomIds(
            self._depsgraph, count, looks, list(self._copies.values()), self._kinds.sources, self._owners
        )
        return Items(kinds, self._kinds.sources, owners, self._owners, instanced, transforms, random_ids)


@dataclass(frozen=True, eq=False)
class _RandomIds:
    """The instances' random ids, worked out when they are asked for, and checked against those that were looked at."""

    _depsgraph: Any
    _count: int
    _looks: NDArray[np.int64]
    _copies: list[_Copies]
    _sources: list[Any]
    _owners: list[Any]

    def __call__(self) -> Words:
        ids, known = np.zeros(self._count, np.uint32), np.zeros(self._count, bool)
        for copies in self._copies:
            expansion, owners = copies.expansion, [self._owners[number] for number in copies.owners]
            # The instancer's name enters, unless the instance is of its own geometry.
            foreign = np.array([self._sources[kind] != owners[0] for kind in copies.kinds])[expansion.leaves]
            names = hash_pairs(np.array([name_sum(owner.name) for owner in owners], np.uint32), 0)
            places = np.add.outer(copies.firsts, np.arange(len(expansion)))
            ids[places], known[places] = expansion.hashes ^ names[:, None] * foreign, ~expansion.renumbered
        places, seen = self._looks[:, 0], self._looks[:, 4].astype(np.uint32)
        if (ids[places] != seen)[known[places]].any():
            return read_array(self._depsgraph.object_instances, "random_id", np.uint32, count=self._count)
        ids[places] = seen
        return ids


def _affines(matrices: list[Any]) -> Floats:
    return np.array(matrices, np.float32).reshape(-1, 4, 4)[:, :3]
