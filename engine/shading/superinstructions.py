"""Trees of operations that the interpreter runs as one (Proebsting 1995, "Optimizing an ANSI C Interpreter with
Superoperators").

Fetching an instruction and passing its result through a slot takes longer than most operations do. These are the usual
forms of the commonest nodes. Their code is composed from that of their parts.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .nodes.arithmetic import BETWEEN_EITHER, BLEND, PROGRESS, UNLESS_EMPTY
from .nodes.expression import AT_LEAST_ZERO, AVERAGE, DOT, NON_NEGATIVE, SPLAT, TRANSFORM_POINT, WORLD_TO_OBJECT
from .nodes.ramp import BLENDED
from .nodes.shader.closures import DIFFUSE, GLOSSY, MICROFACETS
from .nodes.shader.principled import SPECULAR
from .nodes.shader.volume import PHASES, READ_GRID, SCATTERER, UNSCATTERED
from .nodes.texture.image import IMAGE_COLOR, PAGED, PROJECTIONS
from .nodes.texture.noise import COORDS, FRACTALS, OCTAVES, SCALED
from .specialiser import Step, arguments_of, cpp_type
from .value import TABLE, TEXTURE, Operation, Value, declare


@dataclass(frozen=True)
class Superinstruction:
    """An operation that stands for a tree of others. The leaves are its parameters."""

    operation: Operation
    tree: Value
    leaves: list[Value]


_by_root: dict[Operation, Superinstruction] = {}  # no two trees have the same root


def _code(tree: Value) -> str:
    def argument(number: re.Match[str]) -> str:
        part = tree.arguments[int(number[1])]
        return f"static_cast<{cpp_type(part.type)}>({_code(part)})" if part.arguments else part.operation.code

    return re.sub(r"\{(\d+)\}", argument, tree.operation.code)


def _declare(parameters: str, build: Callable[..., Value]) -> None:
    leaves = [Value(Operation(kind, (), f"{{{index}}}")) for index, kind in enumerate(parameters.split(", "))]
    tree = build(*leaves)
    _by_root[tree.operation] = Superinstruction(declare(f"{tree.type}({parameters})", _code(tree)), tree, leaves)


def _map_range(value: Value, from_min: Value, from_max: Value, to_min: Value, to_max: Value) -> Value:
    mapped = BLEND["float"](to_min, to_max, PROGRESS["float"](value, from_min, from_max))
    return BETWEEN_EITHER["float"](UNLESS_EMPTY(mapped, from_min, from_max), to_min, to_max)


def _lattice(place: Value, scale: Value) -> Value:
    return SCALED(COORDS[3](place), scale)


_FBM, _FLAT, _HENYEY_GREENSTEIN = FRACTALS["FBM"][0], PROJECTIONS["FLAT"], PHASES["HENYEY_GREENSTEIN"][0]
# These take less than an instruction, so each of their users may have its own.
_WORTH_REPEATING = {COORDS[3], OCTAVES, TABLE, TEXTURE}

_declare("float, float, float, float, float", _map_range)
_declare("float, float3", lambda grey, weights: DOT(SPLAT(grey), weights))
_declare("ShadingPoint, float3", lambda point, place: TRANSFORM_POINT(WORLD_TO_OBJECT(point), place))
_declare("uint, float, float", lambda rows, *rest: BLENDED(TABLE(rows), *rest))
_declare("float3, float", _lattice)
_declare(
    "float3, float, float, float, float, float",
    lambda place, scale, normalize, *octaves: _FBM(_lattice(place, scale), OCTAVES(*octaves), normalize),
)
_declare("Mode, uint, float3", lambda mode, image, place: IMAGE_COLOR(mode, TEXTURE(image), _FLAT(place)))
_declare("Mode, uint, float2, float3", lambda mode, image, *rest: PAGED[IMAGE_COLOR](mode, TEXTURE(image), *rest))
_declare("float3, float3, float3", lambda light, color, normal: DIFFUSE(light * color, normal))
_declare(
    "ShadingPoint, float3, float3, float, uint",
    lambda point, color, *facets: GLOSSY(point, MICROFACETS(point, *facets), color),
)
_declare(
    "ShadingPoint, float3, float3, float, float, float3, float, uint",
    lambda point, light, tint, ior, level, *facets: SPECULAR(
        point, light, MICROFACETS(point, *facets), NON_NEGATIVE(tint), ior, level
    ),
)
_declare(
    "float, ShadingPoint, uint",
    lambda density, *grid: AT_LEAST_ZERO(density) * AT_LEAST_ZERO(AVERAGE(READ_GRID[1](*grid))),
)
_declare("float3, float3, float", lambda color, absorbed, density: UNSCATTERED(color, absorbed) * density)
_declare(
    "float3, float, float",
    lambda color, density, anisotropy: SCATTERER(color * density, _HENYEY_GREENSTEIN(anisotropy)),
)


def is_superinstruction(operation: Operation) -> bool:
    return any(each.operation is operation for each in _by_root.values())


def fused(steps: Sequence[Step]) -> dict[int, Step]:
    """The steps by their numbers, without those that superinstructions have taken in."""
    uses = Counter(argument for step in steps for argument in arguments_of(step))

    def matches(tree: Value, number: int, found: dict[Value, int], is_root: bool = False) -> bool:
        if not tree.arguments:
            return found.setdefault(tree, number) == number
        operation, arguments = steps[number]
        return (
            operation is tree.operation
            and (is_root or uses[number] == 1 or operation in _WORTH_REPEATING)
            and all(matches(part, each, found) for part, each in zip(tree.arguments, arguments, strict=True))
        )

    def widest(number: int) -> Step:
        found: dict[Value, int] = {}
        if (whole := _by_root.get(steps[number][0])) and matches(whole.tree, number, found, is_root=True):
            return whole.operation, tuple(found[leaf] for leaf in whole.leaves)
        return steps[number]

    kept, needed = {}, set[int]()
    for number in reversed(range(len(steps))):
        if number in needed or steps[number][0].result == "void":
            kept[number] = widest(number)
            needed.update(arguments_of(kept[number]))
    return dict(reversed(kept.items()))
