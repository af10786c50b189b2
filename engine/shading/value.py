"""Pure expressions, which is what nodes are lowered to.

Numbers from the graph never enter the code: they are resources, read from the material's buffer.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..scene.arrays import Floats
from ..scene.geometry import AttributeKey
from ..scene.graph import Animated, is_animated
from ..scene.image import Texture

Constant = float | tuple[float, ...]
Resource = Constant | Texture | AttributeKey | Floats


@dataclass(frozen=True, eq=False)
class Value:
    """A C++ expression of type `type`, where `{0}`, `{1}`... in `code` stand for the arguments.

    With a resource, `{0}` is its index in the `values` buffer.
    """

    type: str
    code: str
    arguments: tuple["Value", ...] = ()
    resource: Resource | None = None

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


POINT = Value("ShadingPoint&", "point")
GRID_POINT = Value("ShadingPoint&", "point")  # the same, for a volume's lookups that vary only where it has grids
ZERO = Value("float", "0.0f")
ONE = Value("float", "1.0f")
BLACK = Value("float3", "splat(0)")


def scalar(code: str, *arguments: Value) -> Value:
    return Value("float", code, arguments)


def vector(code: str, *arguments: Value) -> Value:
    """A vector or an RGB colour."""
    return Value("float3", code, arguments)


def rgba(code: str, *arguments: Value) -> Value:
    return Value("float4", code, arguments)


def parameter(constant: Constant) -> Value:
    number = Animated if is_animated(constant) else float
    if isinstance(constant, tuple):
        return Value("float3", "value_vector(values + {0})", resource=tuple(map(number, constant)))
    return Value("float", "read_only(values[{0}])", resource=number(constant))


def texture(sampled: Texture) -> Value:
    return Value("Texture", "value_texture(values + {0})", resource=sampled)


def attribute_slot(key: AttributeKey) -> Value:
    return Value("uint", "value_index(values + {0})", resource=key)


def table(numbers: Floats) -> Value:
    """A pointer to `numbers`, flattened. Their count is no part of the topology."""
    return Value("float*", "values + value_index(values + {0})", resource=np.asarray(numbers, np.float32).ravel())


def dependencies(roots: Iterable[Value], opens: Callable[[Value], bool] = bool) -> Iterator[Value]:
    """Yield the roots and all that they use, once each, arguments first. `opens` says whose arguments count."""
    seen: set[Value] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        value, expanded = pending.pop()
        if expanded:
            yield value
        elif value not in seen:
            seen.add(value)
            pending.append((value, True))
            pending.extend((argument, False) for argument in reversed(value.arguments) if opens(value))


def evaluated_at(point: Value, *roots: Value) -> list[Value]:
    """The same expressions at another shading point."""
    moved = {POINT: point}
    for value in dependencies(roots):
        if any(argument in moved for argument in value.arguments):
            moved[value] = Value(value.type, value.code, tuple(moved.get(each, each) for each in value.arguments))
    return [moved.get(root, root) for root in roots]
