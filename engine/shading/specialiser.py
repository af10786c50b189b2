"""Writes the steps of a shader out as C++."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .value import POINT, READS, Operation

# An operation, with the numbers of the earlier steps that it takes. One that reads a resource has its place instead.
Step = tuple[Operation, tuple[int, ...]]

LOBE_TYPES = {"void", "Lobe", "Layer", "Microfacets", "Pane", "SubsurfaceLobes"}  # with which an ending begins
# A compiler's time grows as the square of a function's length, so a long body is cut into functions of this many steps.
PIECE_STEPS = 384
MOST_STEPS_IN_ONE = 1536


@dataclass(frozen=True)
class Source:
    """A surface's `body` only sets the `variables`, and its `ending` makes lobes of them. Many topologies share an
    ending, and a module compiles it once."""

    body: str
    variables: str = ""
    ending: str = ""


def is_read(step: Step) -> bool:
    return READS.get(step[0].result) is step[0]


def arguments_of(step: Step) -> tuple[int, ...]:
    return () if is_read(step) else step[1]


def write_source(steps: Sequence[Step], is_surface: bool) -> Source:
    if not is_surface:
        return Source(_body(steps, range(len(steps)), (), {}))
    late = _ending_steps(steps)
    walk = _walk(steps, late)
    passed = [number for number in walk if number not in late]
    variables = {number: f"a{index}" for index, number in enumerate(passed)}
    names: dict[int, str] = {}
    body = _body(steps, sorted(_needed(steps, passed)), passed, names)
    return Source(
        body + "".join(f"  {variable} = {names[number]};\n" for number, variable in variables.items()),
        "".join(f"  {cpp_type(steps[number][0].result)} {variable};\n" for number, variable in variables.items()),
        _block(steps, [number for number in walk if number in late], "w", dict(variables)),
    )


def cpp_type(kind: str) -> str:
    return "const float*" if kind == "float*" else kind


def _body(steps: Sequence[Step], numbers: Sequence[int], kept: Iterable[int], names: dict[int, str]) -> str:
    """`kept` are the steps whose results are needed afterwards."""
    if len(numbers) <= MOST_STEPS_IN_ONE:
        return _block(steps, numbers, "v", names)
    effects = [number for number in numbers if steps[number][0].result == "void"]
    pure = [number for number in numbers if steps[number][0].result != "void"]
    last_use = {argument: number for number in pure + effects for argument in arguments_of(steps[number])}
    last_use |= dict.fromkeys(kept, len(steps))
    text = ""
    for first in range(0, len(pure), PIECE_STEPS):
        piece = pure[first : first + PIECE_STEPS]
        block, inside = _block(steps, piece, f"v{first}_", names), set(piece)
        results = [each for each in piece if last_use[each] not in inside and not _is_unnamed(steps[each][0])]
        members = "".join(f"{cpp_type(steps[each][0].result)} {names[each]}; " for each in results)
        text += f"  const auto p{first} = called_apart([=] {{\n{block}  struct Results {{ {members}}};\n"
        text += f"  return Results{{{', '.join(names[each] for each in results)}}};\n  }});\n"
        text += "".join(f"  const auto {names[each]} = p{first}.{names[each]};\n" for each in results)
    return text + _block(steps, effects, "v", names)


def _is_unnamed(operation: Operation) -> bool:
    return operation is POINT.operation or operation.result == "Mode"


def _block(steps: Sequence[Step], numbers: Iterable[int], prefix: str, names: dict[int, str]) -> str:
    """Adds the names of its results to `names`."""
    lines: list[str] = []
    for number in numbers:
        operation, operands = step = steps[number]
        code = operation.code.format(*(operands if is_read(step) else [names[each] for each in operands]))
        if _is_unnamed(operation):
            names[number] = code
        elif operation.result == "void":
            lines.append(f"  {code};\n")
        else:
            names[number] = f"{prefix}{len(lines)}"
            lines.append(f"  const {operation.result} {names[number]} = {code};\n")
    return "".join(lines)


def _ending_steps(steps: Sequence[Step]) -> set[int]:
    """Lobes and what depends on them; and the literals and points that they use, which are not worth passing."""
    late: set[int] = set()
    for number, step in enumerate(steps):
        if step[0].result in LOBE_TYPES or not late.isdisjoint(arguments_of(step)):
            late.add(number)
    for number in reversed(range(len(steps))):
        if number in late:
            used = arguments_of(steps[number])
            late.update(each for each in used if not steps[each][1] or steps[each][0].result == "ShadingPoint")
    return late


def _walk(steps: Sequence[Step], late: set[int]) -> list[int]:
    """The ending and what it is given. Walking it alone numbers its variables alike, whatever graph feeds them."""
    walk: dict[int, None] = {}
    pending = [(number, False) for number in reversed(range(len(steps))) if steps[number][0].result == "void"]
    while pending:
        number, expanded = pending.pop()
        if expanded or number not in late:
            walk[number] = None
        elif number not in walk:
            pending += [(number, True), *((each, False) for each in reversed(arguments_of(steps[number])))]
    return list(walk)


def _needed(steps: Sequence[Step], roots: Iterable[int]) -> set[int]:
    needed = set(roots)
    for number in reversed(range(len(steps))):
        if number in needed:
            needed.update(arguments_of(steps[number]))
    return needed
