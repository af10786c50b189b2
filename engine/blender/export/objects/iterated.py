"""Reads the items through `depsgraph.object_instances`.

Python looks at each object, and at a few of an instancer's items. The rest come from an expansion, which those few
check, and the iterator is run past them.
"""

import itertools
from collections import Counter
from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ..util.arrays import affines
from .expansion import Expander, Expansion, NoExpansionError, check_count, composed, instanced_collection
from .items import SINGLE, Contents, Items, Kinds, Run

FEW_ITEMS = 64  # of an instancer, or of all instancers of a collection. Looking at them is quicker than expanding them
CHECKED_DRAWS = 8  # of the ids that replace repeats
CANCEL_INTERVAL = 1 << 16  # items
ROUNDING = 1e-4  # of a transform's largest entry


def read_by_iterator(depsgraph: Any, kinds: Kinds, expander: Expander, monitor: Monitor) -> Items:
    try:
        return _Reader(depsgraph, kinds, monitor, expander).read()
    except _MismatchError:
        return _Reader(depsgraph, kinds, monitor, None).read()


class _MismatchError(Exception):
    """The error of an expansion that is not what this Blender makes."""


class _Reader:
    """One pass over the items."""

    def __init__(self, depsgraph: Any, kinds: Kinds, monitor: Monitor, expander: Expander | None) -> None:
        self._depsgraph, self._kinds, self._monitor, self._expander = depsgraph, kinds, monitor, expander
        self._iterator = iter(depsgraph.object_instances)
        self._item: Any = next(self._iterator, None)
        self._place = 0
        self._owners: list[Any] = []
        self._runs: list[tuple[Any, ...]] = []  # plain tuples are quicker to make than `Run`s
        self._matrices: list[Any] = []
        self._looked_at = Counter[Any]()
        self._contents: list[Contents] = []
        self._numbers: dict[Any, int] = {}  # into the contents
        self._known_ids: dict[int, int] = {}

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
        parts = self._owners, self._runs, affines(self._matrices), self._contents, self._known_ids
        return Items(self._depsgraph, self._kinds.sources, *parts)

    def _look(self, *, instanced: bool = True) -> None:
        item, owner = self._item, len(self._owners) - 1
        self._runs.append((self._place, owner, instanced, SINGLE, self._kinds.of(item, instanced), item.random_id))
        self._matrices.append(item.matrix_world.copy())
        self._item, self._place = next(self._iterator, None), self._place + 1
        if len(self._runs) % 1024 == 0:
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
        key, first, first_run = instanced_collection(owner) or owner, self._place, len(self._runs)
        if key not in self._numbers:
            while self._looked_at[key] < FEW_ITEMS and self._is_within(owner):
                self._looked_at[key] += 1
                self._look()
            if (expansion := self._expansion(owner)) is None:
                while self._is_within(owner):
                    self._look()
                return
            self._numbers[key] = len(self._contents)
            self._contents.append(self._checked(expansion, owner, first, first_run))
            del self._runs[first_run:], self._matrices[first_run:]
        if self._place < (end := first + len(self._contents[self._numbers[key]].expansion)):
            self._skip_to(end - 1, owner)
            self._item, self._place = next(self._iterator, None), end
        if self._is_within(owner):
            raise _MismatchError
        self._runs.append(Run(first, len(self._owners) - 1, True, self._numbers[key]))
        self._matrices.append(owner.matrix_world.copy())

    def _expansion(self, owner: Any) -> Expansion | None:
        try:
            return self._expander.contents(owner) if self._expander and self._is_within(owner) else None
        except NoExpansionError:
            return None

    def _checked(self, expansion: Expansion, owner: Any, first: int, first_run: int) -> Contents:
        """Looks at the first instance of each leaf, which tells its kind, and at some whose id was drawn."""
        if self._place - first >= len(expansion):
            raise _MismatchError
        firsts, draws = expansion.first_rows(), np.flatnonzero(expansion.renumbered)[:CHECKED_DRAWS]
        for row in np.union1d(firsts[firsts < len(expansion)], draws).tolist():
            if first + row >= self._place:
                self._skip_to(first + row, owner)
                self._look()
        places, *_, found, ids = np.array(self._runs[first_run:]).T
        rows, kinds = places - first, np.zeros(len(firsts), np.int32)
        kinds[expansion.leaves[rows]] = found
        seen = affines(self._matrices[first_run:])
        with np.errstate(all="ignore"):
            errors = np.abs(composed(affines([owner.matrix_world]), expansion.transforms[rows]) - seen)
            misplaced = errors > ROUNDING * np.abs(seen).max((1, 2), keepdims=True)
        if misplaced.any() or (kinds[expansion.leaves[rows]] != found).any():
            raise _MismatchError
        self._known_ids.update(zip(places.tolist(), ids.tolist(), strict=True))
        return Contents(expansion, kinds, np.array([self._kinds.sources[kind] != owner for kind in kinds]))
