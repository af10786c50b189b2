"""The part of the light tree that holds one kind of light. It is built from the top, a whole level at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..structs.geometry import NONE
from ..structs.lights import LIGHT_NODE, LIGHT_TREE_WIDTH
from .bounds import Array, Flags, Indices, LightBounds, enclosing_nodes


@dataclass(frozen=True)
class Subtrees:
    """Numbered as if they were the whole tree. The first group has their roots."""

    nodes: NDArray[np.void]
    parents: Indices  # of each later group
    leaves: NDArray[np.uint32]  # the node of each light, or NONE for a dark one


class Branch:
    """Lights of one kind. It keeps what it has worked out, so that a change to another kind costs it nothing."""

    def __init__(self, lights: LightBounds) -> None:
        self.lights, self._places = lights, np.ascontiguousarray(lights.center.T)
        rows = np.flatnonzero(lights.intensity > 0)
        self.size = len(rows)
        self._cuts = [(rows, np.arange(len(rows)) == 0)]  # into one root, two roots and so on
        self._vaguest: dict[int, tuple[float, int]] = {}
        self._built: dict[int, Subtrees] = {}

    def vagueness(self, roots: int) -> float:
        """Of the one among so many roots that would be halved next. There must be more lights than roots."""
        if roots not in self._vaguest:
            rows, begins = self._cut(roots)
            firsts = np.flatnonzero(begins)
            extents = _sides(rows, firsts, self._places)[1].max(0)
            vagueness = extents * np.add.reduceat(self.lights.intensity[rows], firsts) ** 0.25
            vaguest = int(np.lexsort((vagueness, np.diff(firsts, append=len(rows)) > 1))[-1])
            self._vaguest[roots] = float(vagueness[vaguest]), vaguest
        return self._vaguest[roots][0]

    def subtrees(self, roots: int) -> Subtrees:
        if roots not in self._built:
            self._built = {roots: self._build(*self._cut(roots))}
        return self._built[roots]

    def _cut(self, roots: int) -> tuple[Indices, Flags]:
        while (known := len(self._cuts)) < roots:
            self.vagueness(known)
            self._cuts.append(_halve(*self._cuts[-1], self._places, self._vaguest[known][1]))
        return self._cuts[roots - 1]

    def _build(self, rows: Indices, begins_child: Flags) -> Subtrees:
        leaves = np.full(len(self.lights.link), NONE, np.uint32)
        levels: list[NDArray[np.void]] = []
        parents, begins_group, first_node = [], np.arange(len(rows)) == 0, 0
        while len(rows):
            if levels:
                rows, begins_child = _divide(rows, begins_group, self._places)
            firsts = np.flatnonzero(begins_child)
            sizes = np.diff(firsts, append=len(rows))
            group = np.cumsum(begins_group[firsts]) - 1
            slots = group * LIGHT_TREE_WIDTH + _ranks(begins_group[firsts])
            level = LIGHT_NODE.zeros((group[-1] + 1) * LIGHT_TREE_WIDTH)
            inner = sizes > 1
            children = first_node + len(level) + (np.cumsum(inner) - 1) * LIGHT_TREE_WIDTH
            level[slots] = enclosing_nodes(self.lights[rows], firsts, sizes, children)
            levels.append(level)
            parents.append(first_node + slots[inner])
            leaves[rows[firsts[~inner]]] = first_node + slots[~inner]
            first_node += len(level)
            going_on = np.repeat(inner, sizes)
            rows, begins_group = rows[going_on], begins_child[going_on]
        return Subtrees(np.concatenate(levels), np.concatenate(parents), leaves)


def _ranks(begins: Flags) -> Indices:
    """Each element's place within its run."""
    ranks: Indices = np.arange(len(begins)) - np.flatnonzero(begins)[np.cumsum(begins) - 1]
    return ranks


def _sides(rows: Indices, firsts: Indices, places: Array) -> tuple[Array, Array]:
    """The middle and the length of each side of each run's bounds."""
    points = places[:, rows]
    low, high = np.minimum.reduceat(points, firsts, 1), np.maximum.reduceat(points, firsts, 1)
    return (low + high) / 2, high - low


def _halve(rows: Indices, begins: Flags, places: Array, only: int | None = None) -> tuple[Indices, Flags]:
    """Cut each run, or only one, across the longest side of its bounds."""
    firsts, run = np.flatnonzero(begins), np.cumsum(begins) - 1
    middles, lengths = _sides(rows, firsts, places)
    longest = lengths.argmax(0)
    upper = places[longest[run], rows] > middles[longest, np.arange(len(firsts))][run]
    coincident = ~np.logical_or.reduceat(upper, firsts)
    halves = 2 * run + np.where(coincident[run], _ranks(begins) % 2, upper) * (only is None or run == only)
    order = np.argsort(halves, kind="stable")
    return rows[order], np.diff(halves[order], prepend=-1) > 0


def _divide(rows: Indices, begins: Flags, places: Array) -> tuple[Indices, Flags]:
    """Cut each run into as many children as a group has room for."""
    sizes = np.diff(np.flatnonzero(begins), append=len(rows))
    fits = np.repeat(sizes <= LIGHT_TREE_WIDTH, sizes)
    for _ in range(LIGHT_TREE_WIDTH.bit_length() - 1):
        rows, begins = _halve(rows, begins, places)
    return rows, begins | fits
