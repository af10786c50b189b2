"""Pure expressions, which is what nodes are lowered to.

Each applies an operation from one closed table, so that the same graph can be written out as C++ or interpreted by the
general kernels. Numbers from the graph never enter the code: they are resources, read from the material's buffer.
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..scene.arrays import Floats
from ..scene.geometry import AttributeKey
from ..scene.graph import Animated, is_animated
from ..scene.image import Texture

Constant = float | tuple[float, ...]
Resource = Constant | Texture | AttributeKey | Floats

_SIGNATURE = re.compile(r"(\S+?)(?: (\S+))?\((.*)\)")


@dataclass(frozen=True, eq=False)
class Operation:
    """A C++ expression of type `result`, where `{0}`, `{1}`... in `code` stand for the parameters."""

    result: str
    parameters: tuple[str, ...]
    code: str

    def __call__(self, *arguments: "Value") -> "Value":
        if tuple([each.operation.result for each in arguments]) != self.parameters:
            raise TypeError(f"{self.code} takes {self.parameters}, not {[each.type for each in arguments]}")
        return Value(self, arguments)

    def of_first(self, *candidates: "Value") -> "Value":
        """Leaves out the trailing arguments that it does not take, so that they are neither read nor stored."""
        return self(*candidates[: len(self.parameters)])


class Overloads:
    """Operations, of which the arguments' types choose one."""

    def __init__(self, *operations: Operation) -> None:
        self._by_parameters = {each.parameters: each for each in operations}

    def __call__(self, *arguments: "Value") -> "Value":
        return Value(self._by_parameters[tuple([each.operation.result for each in arguments])], arguments)


class Value:
    """An operation on other values, or a resource. It is never changed."""

    __slots__ = ("arguments", "operation", "resource")

    def __init__(
        self, operation: Operation, arguments: tuple["Value", ...] = (), resource: Resource | None = None
    ) -> None:
        self.operation, self.arguments, self.resource = operation, arguments, resource

    @property
    def type(self) -> str:
        return self.operation.result

    @property
    def constant(self) -> Constant | None:
        return self.resource if isinstance(self.resource, float | tuple) else None

    @property
    def animated(self) -> bool:
        return is_animated(self.resource)

    def equals(self, number: float) -> bool:
        """Whether this is known to be `number` in every channel. Asking makes the answer part of the topology."""
        known = None if self.animated else self.constant
        return known is not None and all(x == number for x in (known if isinstance(known, tuple) else (known,)))

    def __add__(self, other: "Value") -> "Value":
        return _SUM(self, other)

    def __sub__(self, other: "Value") -> "Value":
        return _DIFFERENCE(self, other)

    def __mul__(self, other: "Value") -> "Value":
        return _PRODUCT(self, other)

    def __neg__(self) -> "Value":
        return _NEGATIVE(self)


_table: dict[tuple[str, tuple[str, ...], str], Operation] = {}


def declare(signature: str, code: str | None = None) -> Operation:
    """Enters an operation in the table, at import. The signature is `float(float3, float3)` with some code, or
    `float dot(float3, float3)` for a plain call."""
    match = _SIGNATURE.fullmatch(signature)
    if not match or closed_table.cache_info().currsize:
        raise ValueError(f"{signature} is malformed, or is declared after the table was closed")
    result, name, parameters = match[1], match[2], tuple(filter(None, match[3].split(", ")))
    code = code or f"{name}({', '.join(f'{{{index}}}' for index in range(len(parameters)))})"
    return _table.setdefault((result, parameters, code), Operation(result, parameters, code))


@functools.cache
def closed_table() -> tuple[Operation, ...]:
    """All operations, in an order that does not depend on that of the imports."""
    return tuple(_table[key] for key in sorted(_table))


def overloads(code: str, *signatures: str) -> Overloads:
    return Overloads(*(declare(each, code) for each in signatures))


def literal(kind: str, code: str) -> Value:
    return declare(f"{kind}()", code)()


def literal_mode(code: str) -> Value:
    """A choice that specialised code makes at compile time, and the general kernels as they run."""
    return literal("Mode", f"Fixed<{code}>()")


_BINARY = ("float(float, float)", "float3(float3, float3)", "float3(float3, float)")
_SUM, _DIFFERENCE, _PRODUCT = (overloads(f"{{0}} {sign} {{1}}", *_BINARY) for sign in "+-*")
_NEGATIVE = overloads("-{0}", "float(float)", "float3(float3)")
TEXTURE, TABLE = declare("Texture texture_at(uint)"), declare("float*(uint)", "table_at(values, {0})")

# What a shader is given. These are no part of the table.
POINT = Operation("ShadingPoint", (), "point")()
GRID_POINT = POINT.operation()  # the same, for a volume's lookups that vary only where it has grids
WAVELENGTH = Operation("float", (), "surface.wavelength")()
# How resources are read, by their types. `{0}` is the place in the buffer.
READS = {
    kind: Operation(kind, (), code)
    for kind, code in {
        "float": "read_only(values[{0}])",
        "float3": "value_vector(values + {0})",
        "uint": "value_index(values + {0})",
        "Transform": "value_transform(values + {0})",
    }.items()
}

ZERO, ONE = literal("float", "0.0f"), literal("float", "1.0f")
BLACK, WHITE = literal("float3", "splat(0)"), literal("float3", "splat(1)")


def parameter(constant: Constant) -> Value:
    number = Animated if is_animated(constant) else float
    if isinstance(constant, tuple):
        return Value(READS["float3"], resource=tuple(map(number, constant)))
    return Value(READS["float"], resource=number(constant))


def slot_of(resource: AttributeKey | Texture) -> Value:
    return Value(READS["uint"], resource=resource)


def texture(sampled: Texture) -> Value:
    return TEXTURE(slot_of(sampled))


def table(numbers: Floats) -> Value:
    """A pointer to `numbers`, flattened. Their count is no part of the topology."""
    return TABLE(Value(READS["uint"], resource=np.asarray(numbers, np.float32).ravel()))


def dependencies(roots: Iterable[Value], opens: Callable[[Value], bool] = bool) -> Iterator[Value]:
    """Yield the roots and all that they use, once each, arguments first. `opens` says whose arguments count."""
    seen: set[Value] = set()
    pending: list[tuple[Value | None, Iterator[Value]]] = [(None, iter(roots))]
    while pending:
        for value in pending[-1][1]:
            if value not in seen:
                seen.add(value)
                if value.arguments and opens(value):
                    pending.append((value, iter(value.arguments)))
                    break
                yield value
        else:
            if finished := pending.pop()[0]:
                yield finished


def evaluated_at(point: Value, *roots: Value) -> list[Value]:
    """The same expressions at another shading point."""
    moved = {POINT: point}
    for value in dependencies(roots):
        if not moved.keys().isdisjoint(value.arguments):
            moved[value] = Value(value.operation, tuple(moved.get(each, each) for each in value.arguments))
    return [moved.get(root, root) for root in roots]
