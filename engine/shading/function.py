"""Writes expressions out as the body of a function, apart from the resources that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

from .closure import Scattering
from .value import Resource, Value, dependencies

LOBE_TYPES = {"void", "Lobe", "Layer", "Microfacets", "Pane", "SubsurfaceLobes"}  # with which an ending begins


@dataclass(frozen=True)
class Function:
    """The C++ of one shader, which is equal for all graphs of one topology.

    A surface's `body` only sets the `variables`, and its `ending` makes lobes of them. Many topologies share an ending,
    and a module compiles it once.
    """

    body: str
    lobes: int = 0
    scattering: frozenset[Scattering] = frozenset()
    variables: str = ""
    ending: str = ""


def resource_width(resource: Resource) -> int:
    return len(resource) if isinstance(resource, tuple) else 1


class _Block:
    """C++ that computes each common subexpression once."""

    def __init__(self, prefix: str) -> None:
        self.prefix, self.text, self.offset = prefix, "", 0
        self.resources: list[Resource] = []
        self.names: dict[Value, str] = {}
        self._named_code: dict[str, str] = {}

    def add(self, value: Value) -> None:
        if value.resource is None:
            code = value.code.format(*(self.names[argument] for argument in value.arguments))
        else:
            code = value.code.format(self.offset)
            self.resources.append(value.resource)
            self.offset += resource_width(value.resource)
        if value.type == "void":
            self.text += f"  {code};\n"
            return
        if code not in self._named_code:
            self._named_code[code] = f"{self.prefix}{len(self._named_code)}"
            self.text += f"  const {value.type} {self._named_code[code]} = {code};\n"
        self.names[value] = self._named_code[code]


def _block_of(values: Sequence[Value]) -> _Block:
    block = _Block("v")
    for value in dependencies(values):
        block.add(value)
    return block


def write_body(statements: Sequence[Value]) -> tuple[str, tuple[Resource, ...]]:
    block = _block_of(statements)
    return block.text, tuple(block.resources)


def write_surface(
    statements: Sequence[Value], lobes: int, scattering: frozenset[Scattering]
) -> tuple[Function, tuple[Resource, ...]]:
    late = _ending_values(list(dependencies(statements)))
    # Walking the ending alone numbers its variables alike, whatever graph feeds them.
    walk = list(dependencies(statements, late.__contains__))
    body, ending = _block_of([value for value in walk if value not in late]), _Block("w")
    variables: dict[str, Value] = {}  # by their names in the body
    for value in walk:
        if value in late:
            ending.add(value)
        else:
            first = variables.setdefault(body.names[value], value)
            ending.names[value] = ending.names.get(first, f"a{len(variables) - 1}")
    function = Function(
        body.text + "".join(f"  {ending.names[value]} = {name};\n" for name, value in variables.items()),
        lobes,
        scattering,
        "".join(f"  {value.type} {ending.names[value]};\n" for value in variables.values()),
        ending.text,
    )
    return function, tuple(body.resources)


def _ending_values(values: Sequence[Value]) -> set[Value]:
    """Lobes and what depends on them; and the literals and points that they use, which are not worth passing."""
    late: set[Value] = set()
    for value in values:
        if value.type in LOBE_TYPES or not late.isdisjoint(value.arguments):
            late.add(value)
    for value in reversed(values):
        if value in late:
            late.update(
                each
                for each in value.arguments
                if each.resource is None and (not each.arguments or each.type == "ShadingPoint")
            )
    return late
