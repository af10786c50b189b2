"""The ids that Blender draws for instances whose own id is that of an earlier one."""

from bisect import bisect_left
from functools import cache

import numpy as np
from mathutils import noise
from numpy.typing import NDArray

from ....scene.arrays import Ints

_MAX_DRAWS = 101
_FIRST_OF_PERMUTATION = 162


def unique_ids(ids: Ints) -> tuple[Ints, NDArray[np.intp]]:
    """The ids as they enter the instances' paths, and the rows that got a new one."""
    ordered = np.sort(ids)
    rows = _repeats(ids, ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(rows):
        return ids, rows
    ids, repeated, given = ids.copy(), ids[rows].tolist(), ordered.data
    states, drawn, chosen = {each: _seeded(each) for each in set(repeated)}, set[int](), []
    for each in repeated:
        for _ in range(_MAX_DRAWS):
            states[each] = _advanced(states[each])
            number = states[each] >> 17
            if number not in drawn and given[bisect_left(given, number) % len(given)] != number:
                drawn.add(number)
                chosen.append(number)
                break
        else:
            chosen.append(each)
    ids[rows] = chosen
    return ids, rows


def _repeats(ids: Ints, repeated: Ints) -> NDArray[np.intp]:
    """All rows of the repeated ids but the first of each. A table of their low bits narrows the search."""
    low_bits = np.zeros(1 << 16, bool)
    low_bits[repeated.astype(np.uint16)] = True
    rows = np.flatnonzero(low_bits[ids.astype(np.uint16)] if len(repeated) else ())
    return np.delete(rows, np.unique(ids[rows], return_index=True)[1])


def _advanced(state: int) -> int:
    """As by drand48. A draw is the top 31 bits."""
    return (state * 0x5DEECE66D + 0xB) & ((1 << 48) - 1)


def _seeded(seed: int) -> int:
    for _ in range(3):
        state = ((seed + _permutation()[seed & 255]) & 0xFFFFFFFF) << 16 | 0x330E
        seed = _advanced(state) >> 17
    return state


@cache
def _permutation() -> list[int]:
    """Blender's permutation p of the bytes, which scrambles seeds, read off its Voronoi noise.

    The point in the cell (0, y, z) depends only on p[z] + y. So the cells (0, 0, z) and (0, p[z] - p[0], 0) agree.
    """

    def point(y: int, z: int) -> NDArray[np.float64]:
        centre = np.array([0.5, y + 0.5, z + 0.5])
        return np.asarray(noise.voronoi(centre, distance_metric="CHEBYCHEV")[1][0][:] - centre)

    along_y = np.array([point(y, 0) for y in range(256)])
    shifts = (np.abs(along_y - point(0, z)).sum(1).argmin() for z in range(256))
    return [int(_FIRST_OF_PERMUTATION + shift) & 255 for shift in shifts]
