"""Lists the steps of a shader, apart from the resources that it reads."""

import functools
import hashlib
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

from .closure import Scattering
from .specialiser import Source, Step, write_source
from .value import Operation, Resource, Value, dependencies


@dataclass(frozen=True, eq=False)
class Function:
    """The code of one shader. All graphs of one topology have the very same function."""

    steps: tuple[Step, ...]
    lobes: int = 0
    scattering: frozenset[Scattering] = frozenset()
    is_surface: bool = False

    @functools.cached_property
    def source(self) -> Source:
        return write_source(self.steps, self.is_surface)

    @functools.cached_property
    def traces(self) -> bool:
        """Whether any of its nodes traces rays of its own."""
        return any("TRACES" in operation.code for operation, _ in self.steps)

    @functools.cached_property
    def digests(self) -> tuple[bytes, bytes]:
        """Of its ending and of its body. They are the same in every process."""
        ending, body = self.source.variables + self.source.ending, self.source.body
        return hashlib.sha256(ending.encode()).digest(), hashlib.sha256((ending + body).encode()).digest()


@dataclass(frozen=True)
class Shader:
    """A function, with what one material gives it to read."""

    function: Function
    resources: tuple[Resource, ...]


_functions: WeakValueDictionary[Hashable, Function] = WeakValueDictionary()


def resource_width(resource: Resource) -> int:
    return len(resource) if isinstance(resource, tuple) else 1


@functools.cache
def passed_on(operation: Operation) -> int | None:
    """The argument that the operation merely returns, if that is all it does."""
    return int(operation.code[1]) if re.fullmatch(r"\{\d\}", operation.code) else None


def make_shader(
    statements: Sequence[Value],
    lobes: int = 0,
    scattering: frozenset[Scattering] = frozenset(),
    is_surface: bool = False,
) -> Shader:
    """Each common subexpression becomes one step."""
    steps: list[Step] = []
    resources: list[Resource] = []
    numbers: dict[Value, int] = {}
    known: dict[Step, int] = {}
    offset = 0
    for value in dependencies(statements):
        operation = value.operation
        if value.resource is None:
            step = operation, tuple([numbers[each] for each in value.arguments])
            if (passed := passed_on(operation)) is not None:
                numbers[value] = step[1][passed]
                continue
        else:
            step = operation, (offset,)
            resources.append(value.resource)
            offset += resource_width(value.resource)
        number = numbers[value] = len(steps) if operation.result == "void" else known.setdefault(step, len(steps))
        if number == len(steps):
            steps.append(step)
    key = tuple(steps), lobes, scattering, is_surface
    return Shader(_functions.setdefault(key, Function(*key)), tuple(resources))
