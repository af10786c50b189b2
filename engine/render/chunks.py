"""Runs NumPy work on long arrays in chunks that stay in the cache, on all cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.cores import core_count

CHUNK_ROWS = 1 << 15
MAX_THREADS = 8  # more only wait for Python's lock


def in_chunks(work: Callable[[slice], None], count: int, rows: int = CHUNK_ROWS) -> None:
    """`work` fills its part of the caller's arrays. It gets no warnings of overflow or of NaN."""

    def run(first: int) -> None:
        with np.errstate(all="ignore"):
            work(slice(first, min(first + rows, count)))

    if count <= rows:
        run(0)
        return
    with ThreadPoolExecutor(min(core_count(), MAX_THREADS), "warpath-chunks") as threads:
        list(threads.map(run, range(0, count, rows)))


def taken(array: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    result = np.empty((len(rows), *array.shape[1:]), array.dtype)

    def fill(chunk: slice) -> None:
        result[chunk] = array.take(rows[chunk], 0)

    in_chunks(fill, len(rows))
    return result


def counted(numbers: NDArray[Any], limit: int) -> NDArray[np.int64]:
    """How often each number below the limit occurs. `np.bincount` alone would first widen them all."""
    counts, rows = np.zeros(limit, np.int64), max(CHUNK_ROWS, limit)
    for first in range(0, len(numbers), rows):
        counts += np.bincount(numbers[first : first + rows], minlength=limit)
    return counts


def first_places(numbers: NDArray[Any], limit: int) -> NDArray[np.intp]:
    """Where each number below the limit first occurs. For one that does not, it is past the end."""
    places, rows = np.full(limit, len(numbers)), max(CHUNK_ROWS, limit)
    for first in range(0, len(numbers), rows):
        some = numbers[first : first + rows]
        np.minimum.at(places, some, np.arange(first, first + len(some)))
        if places.max() < len(numbers):
            break
    return places
