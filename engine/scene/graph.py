"""Shader graphs, with groups, reroutes and muted nodes already resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Link:
    """The output of a node that feeds an input."""

    node: int  # index into Graph.nodes
    socket: str  # the output's identifier


class Animated(float):
    """A number that is keyed or driven. Code is never specialised for its value, so no frame has to compile again."""


def animated(value: Any) -> Any:
    """Marks a number, or each of a tuple's."""
    return tuple(map(Animated, value)) if isinstance(value, tuple) else Animated(value)


def is_animated(value: object) -> bool:
    return isinstance(value[0] if isinstance(value, tuple) else value, Animated)


# What feeds an input: a link, a number, a vector or RGB colour, or None for an unlinked shader.
# An input that Cycles fills in when unlinked (a normal, a texture's vector) is None too.
Input = Link | float | tuple[float, float, float] | None


@dataclass(frozen=True, eq=False)
class Node:
    """One node. Sockets go by identifier, and properties by their RNA names.

    `kind` is the `bl_idname` without "ShaderNode". Both ends of a link have the same type: where
    Blender's differ, a node of kind "Convert" stands between them, with the socket "Value" on
    both sides and the properties `source` and `target`, each FLOAT, INT, BOOLEAN, VECTOR, COLOR
    or SHADER.
    """

    kind: str
    name: str = ""
    inputs: Mapping[str, Input] = field(default_factory=dict)
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Graph:
    """The nodes that reach the output, each after those that feed it."""

    nodes: tuple[Node, ...] = ()
    surface: Link | None = None
    volume: Link | None = None
    displacement: Link | None = None
    aovs: tuple[tuple[str, Input, Input], ...] = ()  # the name, Color and Value of each AOV Output that is in use
