"""Constants, and conversions between types of socket. Integers and booleans are held as floats."""

from operator import itemgetter

import numpy as np

from ..closure import emission
from ..context import NodeContext, Outputs, lowers
from ..value import Value, declare, parameter
from .expression import AVERAGE, DOT, folded, formula, grey, member

VECTOR_TYPES = ("VECTOR", "COLOR")
REC709_LUMINANCE = (0.2126729, 0.7151521, 0.0721750)
COMPONENTS = [member("float", "float3", axis) for axis in "xyz"]
COMBINE = declare("float3 make_float3(float, float, float)")
IS_NOT_ZERO = declare("float(float3)", "float(!is_zero({0}))")
TRUNCATE, IS_POSITIVE = formula("truncf({0})"), formula("float({0} > 0)")


def luminance(node: NodeContext, color: Value) -> Value:
    """The weights sum to one, so that white is known to give exactly 1."""
    return folded(DOT(color, parameter(node.get("luminance", REC709_LUMINANCE))), np.dot)


def separated(value: Value) -> list[Value]:
    return [folded(component(value), itemgetter(index)) for index, component in enumerate(COMPONENTS)]


def combined(*channels: Value) -> Value:
    return folded(COMBINE(*channels), lambda *numbers: numbers)


@lowers("Convert")
def convert(node: NodeContext) -> Outputs:
    source, target = node["source"], node["target"]
    if source == "SHADER":
        return {}
    value = node.vector("Value") if source in VECTOR_TYPES else node.scalar("Value")
    if target in (*VECTOR_TYPES, "SHADER"):
        value = value if source in VECTOR_TYPES else grey(value)
        return {"Value": emission(value) if target == "SHADER" else value}
    if source == "VECTOR" and target == "BOOLEAN":
        return {"Value": folded(IS_NOT_ZERO(value), np.any)}
    if source in VECTOR_TYPES:
        value = luminance(node, value) if source == "COLOR" else folded(AVERAGE(value), np.mean)
    if target == "INT":
        value = folded(TRUNCATE(value), np.trunc)
    if target == "BOOLEAN":
        value = folded(IS_POSITIVE(value), lambda number: number > 0)
    return {"Value": value}


@lowers("Value")
def number(node: NodeContext) -> Outputs:
    return {"Value": parameter(node["value"])}


@lowers("RGB")
def color(node: NodeContext) -> Outputs:
    return {"Color": parameter(tuple(node["value"])[:3])}


@lowers("RGBToBW")
def black_and_white(node: NodeContext) -> Outputs:
    return {"Val": luminance(node, node.vector("Color"))}


@lowers("SeparateXYZ")
def separate(node: NodeContext) -> Outputs:
    return dict(zip("XYZ", separated(node.vector("Vector")), strict=True))


@lowers("CombineXYZ")
def combine(node: NodeContext) -> Outputs:
    return {"Vector": combined(*map(node.scalar, "XYZ"))}
