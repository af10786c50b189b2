"""Shares the surface functions among modules, which compile in parallel."""

import math
from collections.abc import Iterable, Sequence

from ...shading.function import Function
from ..structs.paths import BRANCHED_MODULES

# Each module costs a launch in every round and a copy of the integrator, so their number grows only as the square
# root of the lines of generated code.
LINES_OF_ONE_MODULE = 250
MEGAKERNEL_LINES = 1200  # past this, one kernel takes too long to compile


def in_order(functions: Iterable[Function]) -> list[Function]:
    """Those that share an ending are adjacent."""
    return sorted(set(functions), key=lambda function: (function.ending, function.variables, function.body))


def added_lines(functions: Sequence[Function]) -> list[int]:
    """What each function adds to those before it."""
    endings = ["", *(function.ending for function in functions)]
    return [
        function.body.count("\n") + function.ending.count("\n") * (function.ending != last)
        for function, last in zip(functions, endings, strict=False)
    ]


def group_into_modules(functions: Sequence[Function]) -> list[list[Function]]:
    """Modules of about equal size. There is always one, which also shades the misses."""
    sizes = added_lines(functions)
    total, lines = sum(sizes), 0
    count = min(1 + math.isqrt(total // LINES_OF_ONE_MODULE), BRANCHED_MODULES)
    modules: list[list[Function]] = [[] for _ in range(count)]
    for function, size in zip(functions, sizes, strict=True):
        modules[(2 * lines + size) * count // (2 * total)].append(function)
        lines += size
    return [module for module in modules if module] or [[]]
