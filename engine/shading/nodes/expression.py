"""Operations, and ways to build values, that several families of nodes share."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...scene.graph import animated
from ..context import NodeContext
from ..value import READS, Operation, Value, declare, overloads, parameter

T = TypeVar("T")

SATURATE = overloads("saturate({0})", "float(float)", "float3(float3)")
COMPLEMENT = overloads("1 - {0}", "float(float)", "float3(float3)")
MIX = overloads("mix({0}, {1}, {2})", "float(float, float, float)", "float3(float3, float3, float)")
CHOOSE = overloads("{0} != 0 ? {1} : {2}", "float(float, float, float)", "float3(float, float3, float3)")
AT_LEAST_ZERO, NON_NEGATIVE = declare("float(float)", "max({0}, 0.0f)"), declare("float3 non_negative(float3)")
SPLAT, AVERAGE = declare("float3 splat(float)"), declare("float average(float3)")
DOT, UNIT = declare("float dot(float3, float3)"), declare("float3 safe_normalize(float3)")
XYZ = declare("float3 xyz(float4)")
RED, ALPHA = declare("float(float4)", "{0}.x"), declare("float(float4)", "{0}.w")
EQUAL = declare("float(float, float)", "float({0} == {1})")
TRANSFORM_POINT = declare("float3 transform_point(Transform, float3)")
TRANSFORM_DIRECTION = declare("float3 transform_direction(Transform, float3)")
OBJECT_TO_WORLD = declare("Transform object_to_world(ShadingPoint)")
WORLD_TO_OBJECT = declare("Transform world_to_object(ShadingPoint)")


def mode(node: NodeContext, name: str, meanings: Mapping[str, T]) -> T:
    """What an enum property stands for. The first meaning serves where this Blender lacks the property."""
    first = next(iter(meanings))
    chosen = node.get(name, first)
    if chosen not in meanings:
        node.unsupported(f"{name.replace('_', ' ')} {chosen}")
        chosen = first
    return meanings[chosen]


def member(kind: str, owner: str, name: str) -> Operation:
    return declare(f"{kind}({owner})", f"{{0}}.{name}")


def alternatives(signature: str, **codes: str) -> dict[str, Operation]:
    return {name: declare(signature, code) for name, code in codes.items()}


def _arity(code: str) -> int:
    return max(map(int, re.findall(r"\{(\d+)\}", code))) + 1


def formula(code: str) -> Operation:
    """Of as many numbers as the code uses."""
    return declare(f"float({', '.join(['float'] * _arity(code))})", code)


def channelwise(code: str, *kinds: str) -> Operation:
    """A scalar formula for each channel. Parameters are vectors, unless `kinds` says that one number serves all."""
    kinds = kinds or ("float3",) * _arity(code)

    def channel(axis: str) -> str:
        return code.format(*(f"{{{i}}}.{axis}" if kind == "float3" else f"{{{i}}}" for i, kind in enumerate(kinds)))

    return declare(f"float3({', '.join(kinds)})", f"make_float3({', '.join(map(channel, 'xyz'))})")


def known(*values: Value) -> list[Any] | None:
    """The numbers and vectors that these values hold, if all are plain parameters."""
    if all(isinstance(value.resource, tuple if value.type == "float3" else float) for value in values):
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
    return Value(READS["Transform"], resource=tuple(np.ravel(rows).astype(float).tolist()))


def grey(value: Value) -> Value:
    return folded(SPLAT(value), lambda number: number)


def saturated(value: Value) -> Value:
    return folded(SATURATE(value), lambda known: np.clip(known, 0, 1))


def color_and_alpha(value: Value) -> dict[str, Value]:
    return {"Color": XYZ(value), "Alpha": ALPHA(value)}
