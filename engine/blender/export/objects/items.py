"""The items of `depsgraph.object_instances` as columns, in its order."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....render.chunks import in_chunks
from ....scene.arrays import Bools, Floats, Ints
from ..util.arrays import grouped, read_array
from ..util.hashing import Words, hash_pairs, name_sum
from .expansion import Expansion, composed
from .geometry_sets import shows_own_mesh

Rows = NDArray[np.intp]
SINGLE = -1


class Kinds:
    """The kinds of item met so far. Those of one kind show the same data of the same source object."""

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


@dataclass(frozen=True, eq=False)
class Contents:
    """An expansion that one or more instancers have."""

    expansion: Expansion
    kinds: Ints  # of its leaves
    foreign: Bools  # of its leaves: whether the source is another object than the instancer, whose name then counts


class Run(NamedTuple):
    """A single item, or all the instances of an instancer."""

    first: int  # item
    owner: int
    instanced: bool
    contents: int = SINGLE
    kind: int = 0  # of a single item
    random_id: int = 0  # of a single item


class Items:
    """A row for each item. Transforms and random ids are worked out only for the rows that are asked for."""

    def __init__(
        self,
        depsgraph: Any,
        sources: list[Any],
        owners: list[Any],
        runs: Sequence[tuple[Any, ...]],
        matrices: Floats,
        contents: list[Contents],
        known_ids: dict[int, int],
    ) -> None:
        """`runs` are `Run`s, each with a matrix. `known_ids` are Blender's random ids of some rows, as a check."""
        self.sources = sources  # of each kind; for geometry that nodes made, the object with the modifier
        self.owners = owners  # the objects of the scene that are items, or have them as instances
        self._depsgraph, self._contents, self._known_ids = depsgraph, contents, known_ids
        self._matrices = matrices
        columns = np.fromiter(itertools.chain.from_iterable(runs), np.int64).reshape(-1, len(Run._fields)).T.copy()
        self._firsts, self._owners, instanced, self._numbers, kinds, self._ids = columns
        lengths = np.array([*(len(each.expansion) for each in contents), 1])[self._numbers]
        self.owner_of_item: Ints = self._owners.astype(np.int32).repeat(lengths)
        self.instanced: Bools = instanced.astype(bool).repeat(lengths)
        self.kinds: Ints = np.empty(len(self.instanced), np.int32)

        def fill(chunk: slice) -> None:
            for places, inside, outer, inner in self._pieces(np.arange(chunk.start, chunk.stop)):
                self.kinds[chunk][places] = inside.kinds[inside.expansion.leaves[inner]] if inside else kinds[outer]

        in_chunks(fill, len(self))

    def __len__(self) -> int:
        return len(self.kinds)

    def transforms(self, rows: Rows) -> Floats:
        """(rows, 3, 4)"""
        result = np.empty((len(rows), 3, 4), np.float32)

        def fill(chunk: slice) -> None:
            for places, inside, outer, inner in self._pieces(rows[chunk]):
                matrices = self._matrices[outer]
                result[chunk][places] = composed(matrices, inside.expansion.transforms[inner]) if inside else matrices

        in_chunks(fill, len(rows))
        return result

    def random_ids(self, rows: Rows) -> Words:
        """Zero for an item that is no instance."""
        known = np.array([*self._known_ids.items()], np.int64).reshape(-1, 2)
        if (self._worked_out_ids(known[:, 0]) != known[:, 1].astype(np.uint32)).any():
            return read_array(self._depsgraph.object_instances, "random_id", np.uint32, count=len(self))[rows]
        return self._worked_out_ids(rows)

    @cached_property
    def owner_hashes(self) -> Words:
        """Of their names."""
        return hash_pairs(np.array([name_sum(owner.name) for owner in self.owners], np.uint32), 0)

    def _worked_out_ids(self, rows: Rows) -> Words:
        result, names = np.empty(len(rows), np.uint32), self.owner_hashes[self._owners]

        def fill(chunk: slice) -> None:
            for places, inside, outer, inner in self._pieces(rows[chunk]):
                if inside:
                    foreign = inside.foreign[inside.expansion.leaves[inner]]
                    result[chunk][places] = inside.expansion.hashes[inner] ^ names[outer] * foreign
                else:
                    result[chunk][places] = self._ids[outer]

        in_chunks(fill, len(rows))
        return result

    def _pieces(self, rows: Rows) -> Iterator[tuple[Any, Contents | None, Any, Any]]:
        """Groups rows by their contents. Gives their places in `rows`, their runs, and their rows in the expansion."""
        if not len(rows):
            return
        run, last = np.searchsorted(self._firsts, rows[[0, -1]], "right") - 1
        if run == last and self._numbers[run] != SINGLE and (np.diff(rows) == 1).all():  # slices copy nothing
            first = rows[0] - self._firsts[run]
            yield slice(None), self._contents[self._numbers[run]], [run], slice(first, first + len(rows))
            return
        runs = np.searchsorted(self._firsts, rows, "right") - 1
        for number, places in grouped(np.arange(len(rows)), self._numbers[runs]):
            outer = runs[places]
            yield (
                places,
                None if number == SINGLE else self._contents[number],
                outer,
                rows[places] - self._firsts[outer],
            )
