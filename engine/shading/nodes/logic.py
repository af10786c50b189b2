"""Integers, booleans, and switches whose choice varies. Those with a fixed choice are gone before a graph gets here."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..closure import Closure
from ..context import NodeContext, Outputs, lowers
from ..value import BLACK, ZERO, Value, declare, parameter
from .expression import CHOOSE, EQUAL, folded, formula, mode

# Bit 2a + b is the result for a and b.
TRUTH_TABLES = {
    "AND": 0b1000,
    "OR": 0b1110,
    "NOT": 0b0011,
    "NAND": 0b0111,
    "NOR": 0b0001,
    "XNOR": 0b1001,
    "XOR": 0b0110,
    "IMPLY": 0b1011,
    "NIMPLY": 0b0100,
}


def _dividing(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: function(a, b) if b else 0


# The code, and the same on known numbers, which may have to give a repeat zone its count or a switch its choice.
INTEGER_OPERATIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "ADD": ("{0} + {1}", operator.add),
    "SUBTRACT": ("{0} - {1}", operator.sub),
    "MULTIPLY": ("{0} * {1}", operator.mul),
    "MULTIPLY_ADD": ("{0} * {1} + {2}", lambda a, b, c: a * b + c),
    "ABSOLUTE": ("fabsf({0})", abs),
    "NEGATE": ("-{0}", operator.neg),
    "POWER": ("whole_power({0}, {1})", lambda a, b: np.trunc(a**b) if a or b >= 0 else 0),
    "MINIMUM": ("min({0}, {1})", min),
    "MAXIMUM": ("max({0}, {1})", max),
    "SIGN": ("clamp({0}, -1.0f, 1.0f)", np.sign),
    "DIVIDE": ("whole_quotient({0}, {1})", _dividing(lambda a, b: np.trunc(a / b))),
    "DIVIDE_ROUND": ("rounded_quotient({0}, {1})", _dividing(lambda a, b: np.trunc(a / b + np.copysign(0.5, a / b)))),
    "DIVIDE_FLOOR": ("floored_quotient({0}, {1})", _dividing(operator.floordiv)),
    "DIVIDE_CEIL": ("-floored_quotient({0}, -{1})", _dividing(lambda a, b: -(a // -b))),
    "FLOORED_MODULO": ("{1} != 0 ? {0} - floored_quotient({0}, {1}) * {1} : 0.0f", _dividing(operator.mod)),
    "MODULO": ("whole_remainder({0}, {1})", _dividing(np.fmod)),
    "GCD": ("greatest_common_divisor({0}, {1})", lambda a, b: math.gcd(int(a), int(b))),
    "LCM": (
        "fabsf(whole_quotient({0}, greatest_common_divisor({0}, {1})) * {1})",
        lambda a, b: math.lcm(int(a), int(b)),
    ),
}
ON_INTEGERS = {name: (formula(code), function) for name, (code, function) in INTEGER_OPERATIONS.items()}
ON_BOOLEANS = {
    name: (formula(f"float({truth} >> (2 * ({{0}} > 0) + ({{1}} > 0)) & 1)"), truth)
    for name, truth in TRUTH_TABLES.items()
}
COMPONENT = declare("float(float3, float)", "{1} >= 0 && {1} < 3 ? component({0}, uint({1})) : 0.0f")


@lowers("FunctionNodeBooleanMath")
def boolean_math(node: NodeContext) -> Outputs:
    operation, truth = mode(node, "operation", ON_BOOLEANS)
    operands = [node.scalar("Boolean"), node.scalar("Boolean_001" if "Boolean_001" in node.node.inputs else "Boolean")]
    return {"Boolean": folded(operation(*operands), lambda a, b: truth >> (2 * int(a > 0) + int(b > 0)) & 1)}


@lowers("FunctionNodeIntegerMath")
def integer_math(node: NodeContext) -> Outputs:
    operation, function = mode(node, "operation", ON_INTEGERS)
    return {"Value": folded(operation.of_first(*map(node.scalar, ("Value", "Value_001", "Value_002"))), function)}


@lowers("FunctionNodeGetVectorComponent")
def vector_component(node: NodeContext) -> Outputs:
    value = COMPONENT(node.vector("Vector"), node.scalar("Index"))
    return {"Value": folded(value, lambda channels, index: channels[int(index)] if 0 <= index < 3 else 0)}


def _chosen(node: NodeContext, kind: str, index: Value, sockets: list[str]) -> Outputs:
    """An index beyond the sockets gives zero."""
    is_chosen = [EQUAL(index, parameter(number)) for number in range(len(sockets))]
    if kind == "SHADER":
        return {"Output": sum(map(Closure.scaled, map(node.shader, sockets), is_chosen), Closure())}
    read, result = (node.vector, BLACK) if kind in ("VECTOR", "RGBA") else (node.scalar, ZERO)
    if kind not in ("VECTOR", "RGBA", "FLOAT", "INT", "BOOLEAN"):
        node.unsupported(f"a varying choice of {kind}")
    for socket, condition in zip(sockets, is_chosen, strict=True):
        result = CHOOSE(condition, read(socket), result)
    return {"Output": result}


@lowers("GeometryNodeSwitch")
def switch(node: NodeContext) -> Outputs:
    return _chosen(node, node["input_type"], node.scalar("Switch"), ["False", "True"])


@lowers("GeometryNodeIndexSwitch")
def index_switch(node: NodeContext) -> Outputs:
    return _chosen(
        node, node["data_type"], node.scalar("Index"), [name for name in node.node.inputs if name != "Index"]
    )
