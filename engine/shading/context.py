"""What a node's lowering function is given, and the registry of those functions."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..scene.graph import Link, Node
from ..scene.image import AnyImage
from ..scene.material import Material
from .closure import Closure
from .value import BLACK, ZERO, Value, parameter

Outputs = Mapping[str, Value | Closure]


@dataclass(frozen=True)
class NodeContext:
    """A node, as its lowering sees it.

    Gives a node's inputs by identifier.

    `default` stands in for an input that Cycles fills in when unlinked, or that this version of Blender lacks. An
    unsupported node's outputs read as zero.
    """

    node: Node
    material: Material
    upstream: Sequence[Outputs]
    warnings: list[str]
    whole_images: Container[AnyImage] = ()  # that must not be paged

    def __getitem__(self, name: str) -> Any:
        return self.node.properties[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.node.properties.get(name, default)

    def linked(self, socket: str) -> bool:
        return isinstance(self.node.inputs.get(socket), Link)

    def scalar(self, socket: str, default: Value = ZERO) -> Value:
        return self._value(socket, default, ZERO)

    def vector(self, socket: str, default: Value = BLACK) -> Value:
        return self._value(socket, default, BLACK)

    def shader(self, socket: str) -> Closure:
        source = self.node.inputs.get(socket)
        found = self.upstream[source.node].get(source.socket) if isinstance(source, Link) else None
        return found if isinstance(found, Closure) else Closure()

    def unsupported(self, what: str) -> None:
        self.warnings.append(f'"{self.material.name}", node "{self.node.name}": {what} is not supported')

    def _value(self, socket: str, default: Value, zero: Value) -> Value:
        source = self.node.inputs.get(socket)
        if source is None:
            return default
        if not isinstance(source, Link):
            return parameter(source)
        found = self.upstream[source.node].get(source.socket)
        return found if isinstance(found, Value) else zero


Lowering = Callable[[NodeContext], Outputs]
LOWERINGS: dict[str, Lowering] = {}


def lowers(*kinds: str) -> Callable[[Lowering], Lowering]:
    """Register the function that gives these nodes' outputs. Outputs that go unused cost nothing."""

    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(kinds, lowering))
        return lowering

    return register
