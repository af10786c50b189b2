"""Ways to build values that several families of nodes share."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...scene.graph import animated
from ..context import NodeContext
from ..value import Value, parameter, vector

T = TypeVar("T")


def call(result: str, function: str, *arguments: Value) -> Value:
    return Value(result, f"{function}({', '.join(f'{{{index}}}' for index in range(len(arguments)))})", arguments)


def mode(node: NodeContext, name: str, meanings: Mapping[str, T]) -> T:
    """What an enum property stands for. The first meaning serves where this Blender lacks the property."""
    first = next(iter(meanings))
    chosen = node.get(name, first)
    if chosen not in meanings:
        node.unsupported(f"{name.replace('_', ' ')} {chosen}")
        chosen = first
    return meanings[chosen]


def formula(result: str, code: str, *candidates: Value) -> Value:
    """Leaves out the trailing arguments that `code` does not use, so that they are neither read nor stored."""
    used = max(map(int, re.findall(r"\{(\d+)\}", code))) + 1
    return Value(result, code, candidates[:used])


def channelwise(code: str, *arguments: Value) -> Value:
    """Apply a scalar formula to each channel. Scalar arguments serve all three."""

    def channel(axis: str) -> str:
        return code.format(*(f"{{{i}}}.{axis}" if a.type == "float3" else f"{{{i}}}" for i, a in enumerate(arguments)))

    return formula("float3", f"make_float3({', '.join(map(channel, 'xyz'))})", *arguments)


def known(*values: Value) -> list[Any] | None:
    """The numbers and vectors that these values hold, if all are plain parameters."""
    if all(isinstance(value.constant, tuple if value.type == "float3" else float) for value in values):
        return [np.array(value.constant) for value in values]
    return None


def folded(value: Value, function: Callable[..., Any]) -> Value:
    """`value`, or a parameter in its place if its arguments are all known. Only links decide which, never numbers."""
    arguments = known(*value.arguments)
    if arguments is None:
        return value
    with np.errstate(all="ignore"):
        result = np.asarray(function(*arguments), np.float32)
    constant = tuple(np.broadcast_to(result, 3).tolist()) if value.type == "float3" else float(result)
    return parameter(animated(constant) if any(each.animated for each in value.arguments) else constant)


def matrix(rows: ArrayLike) -> Value:
    """A 3x4 transform, kept in the material's buffer."""
    return Value("Transform", "value_transform(values + {0})", resource=tuple(np.ravel(rows).astype(float).tolist()))


def grey(value: Value) -> Value:
    return folded(vector("splat({0})", value), lambda number: number)


def saturated(value: Value) -> Value:
    return folded(Value(value.type, "saturate({0})", (value,)), lambda known: np.clip(known, 0, 1))
