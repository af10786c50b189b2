"""Shares the surface functions among modules, which compile in parallel.

Both the order of the functions and the cuts between modules follow from the functions' own digests. An edit therefore
changes only the module that loses a function and the one that gains one.
"""

import itertools
import math
from collections.abc import Iterable, Sequence

from ...shading.function import Function
from ..structs.paths import BRANCHED_MODULES

# Each module costs a launch in every round and a copy of the integrator, so their number grows only as the square
# root of the lines of generated code.
LINES_OF_ONE_MODULE = 512
MEGAKERNEL_LINES = 1500  # past this, one kernel takes too long to compile


def in_order(functions: Iterable[Function]) -> list[Function]:
    """Those that share an ending are adjacent."""
    return sorted(set(functions), key=lambda function: function.digests)


def added_lines(functions: Sequence[Function]) -> list[int]:
    """What each function adds to those before it."""
    endings = ["", *(function.source.ending for function in functions)]
    return [
        function.source.body.count("\n") + function.source.ending.count("\n") * (function.source.ending != last)
        for function, last in zip(functions, endings, strict=False)
    ]


def group_into_modules(functions: Sequence[Function]) -> list[list[Function]]:
    """There is always one, which also shades the misses."""
    total = max(sum(added_lines(functions)), LINES_OF_ONE_MODULE)
    # It grows in steps, so that it seldom changes.
    limit = LINES_OF_ONE_MODULE << round(math.log(total / LINES_OF_ONE_MODULE, 4))
    while len(modules := _cut(list(functions), limit)) > BRANCHED_MODULES:
        limit *= 2
    return modules


def surface_numbers(modules: Sequence[Sequence[Function]]) -> dict[Function, int]:
    """Divided by BRANCHED_MODULES, each gives the function's place in its module, which no edit elsewhere changes."""
    return {
        function: place * BRANCHED_MODULES + index
        for index, module in enumerate(modules)
        for place, function in enumerate(module, 1)
    }


def _cut(functions: list[Function], limit: int) -> list[list[Function]]:
    """Cuts in the middle half of the lines, before the function with the least hash, until the parts are small."""
    ends = list(itertools.accumulate(added_lines(functions)))
    if len(functions) < 2 or ends[-1] <= limit:
        return [functions]
    place = min(
        range(1, len(functions)),
        key=lambda each: (max(abs(ends[each - 1] / ends[-1] - 0.5), 0.25), functions[each].digests[1][::-1]),
    )
    return _cut(functions[:place], limit) + _cut(functions[place:], limit)
