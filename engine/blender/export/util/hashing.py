"""The hashes behind the random numbers of objects, hairs and islands, and an animated seed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....scene.arrays import Floats

Words = NDArray[np.uint32]
_MASK = 0xFFFFFFFF


def hash_pair(x: int, y: int) -> int:
    return int(_lookup3(x, y))


def index_randoms(indices: NDArray[Any]) -> Floats:
    """From 0 to 1, for the numbers of hairs, points and particles."""
    return np.asarray(_lookup3(indices.astype(np.int64), 0) / _MASK, np.float32)


def single_randoms(numbers: NDArray[Any]) -> Floats:
    return np.asarray(_lookup3(numbers.astype(np.int64)) / _MASK, np.float32)


def _lookup3(*keys: Any) -> Any:
    """Bob Jenkins' hash of one or two 32-bit words, or arrays of them, with the initial value 13."""
    start = 0xDEADBEEF + (len(keys) << 2) + 13
    words = [(start + key) & _MASK for key in (*keys, 0, 0)[:3]]
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        source, target = words[(step + 1) % 3], (step + 2) % 3
        rotated = (source << bits | source >> (32 - bits)) & _MASK
        words[target] = ((words[target] ^ source) - rotated) & _MASK
    return words[2]


def hash_pairs(x: Words, y: Words | int) -> Words:
    return np.asarray(_lookup3(x, y))


def name_sum(name: str) -> int:
    """Blender's hash of a string, from which the random ids of objects and instances begin."""
    total = 0
    for byte in name.encode(errors="surrogateescape"):
        total = (total * 37 + byte) & _MASK
    return total
