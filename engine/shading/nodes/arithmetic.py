"""Math, Vector Math, Clamp and Map Range."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..context import NodeContext, Outputs, lowers
from ..value import Operation, Value, declare
from .expression import DOT, UNIT, channelwise, folded, formula, mode, saturated

OPERATIONS = {
    "ADD": "{0} + {1}",
    "SUBTRACT": "{0} - {1}",
    "MULTIPLY": "{0} * {1}",
    "DIVIDE": "safe_divide({0}, {1})",
    "MULTIPLY_ADD": "{0} * {1} + {2}",
    "POWER": "real_power({0}, {1})",
    "LOGARITHM": "logarithm({0}, {1})",
    "SQRT": "safe_sqrt({0})",
    "INVERSE_SQRT": "{0} > 0 ? rsqrtf({0}) : 0.0f",
    "ABSOLUTE": "fabsf({0})",
    "EXPONENT": "expf({0})",
    "MINIMUM": "min({0}, {1})",
    "MAXIMUM": "max({0}, {1})",
    "LESS_THAN": "float({0} < {1})",
    "GREATER_THAN": "float({0} > {1})",
    "SIGN": "{0} == 0 ? 0.0f : copysignf(1.0f, {0})",
    "COMPARE": "float({0} == {1} || fabsf({0} - {1}) <= max({2}, 0x1p-23f))",
    "SMOOTH_MIN": "smooth_minimum({0}, {1}, {2})",
    "SMOOTH_MAX": "-smooth_minimum(-{0}, -{1}, {2})",
    "ROUND": "floorf({0} + 0.5f)",
    "FLOOR": "floorf({0})",
    "CEIL": "ceilf({0})",
    "TRUNC": "truncf({0})",
    "FRACT": "fractional({0})",
    "MODULO": "truncated_modulo({0}, {1})",
    "FLOORED_MODULO": "floored_modulo({0}, {1})",
    "WRAP": "floored_modulo({0} - {2}, {1} - {2}) + {2}",
    "SNAP": "floorf(safe_divide({0}, {1})) * {1}",
    "PINGPONG": "fabsf(floored_modulo({0} - {1}, 2 * {1}) - {1})",
    "SINE": "wide_sin({0})",
    "COSINE": "wide_cos({0})",
    "TANGENT": "wide_sin({0}) / wide_cos({0})",
    "ARCSINE": "asinf(clamp({0}, -1.0f, 1.0f))",
    "ARCCOSINE": "acosf(clamp({0}, -1.0f, 1.0f))",
    "ARCTANGENT": "atanf({0})",
    "ARCTAN2": "polar_angle({0}, {1})",
    "SINH": "sinhf({0})",
    "COSH": "coshf({0})",
    "TANH": "tanhf({0})",
    "RADIANS": "{0} * (PI / 180)",
    "DEGREES": "{0} * (180 / PI)",
}
OPERATIONS["FRACTION"] = OPERATIONS["FRACT"]  # Vector Math's name for it
ON_NUMBERS = {name: formula(code) for name, code in OPERATIONS.items()}
# Those that Vector Math has too.
CHANNELWISE = """ADD SUBTRACT MULTIPLY DIVIDE MULTIPLY_ADD POWER ABSOLUTE MINIMUM MAXIMUM SIGN ROUND FLOOR CEIL FRACTION
    MODULO WRAP SNAP SINE COSINE TANGENT"""

# What node groups commonly do to their sliders on the way to a shader's weights.
FOLDS: dict[str, Callable[..., Any]] = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "DIVIDE": lambda a, b: np.where(b != 0, a / b, 0),
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS_THAN": np.less,
    "GREATER_THAN": np.greater,
    "ABSOLUTE": np.abs,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "ROUND": lambda a: np.floor(a + 0.5),
}

ON_VECTORS = {
    **{name: channelwise(OPERATIONS[name]) for name in CHANNELWISE.split()},
    "CROSS_PRODUCT": declare("float3 cross(float3, float3)"),
    "PROJECT": declare("float3(float3, float3)", "{1} * safe_divide(dot({0}, {1}), dot({1}, {1}))"),
    "REFLECT": declare("float3(float3, float3)", "-mirror_about({0}, safe_normalize({1}))"),
    "REFRACT": declare("float3(float3, float3, float)", "refracted_vector({0}, safe_normalize({1}), {2})"),
    "FACEFORWARD": declare("float3(float3, float3, float3)", "dot({2}, {1}) < 0 ? {0} : -{0}"),
    "NORMALIZE": UNIT,
    "SCALE": declare("float3(float3, float)", "{0} * {1}"),
    "DOT_PRODUCT": DOT,
    "DISTANCE": declare("float(float3, float3)", "length({0} - {1})"),
    "LENGTH": declare("float length(float3)"),
}


def _by_type(code: str) -> dict[str, Operation]:
    return {"float": formula(code), "float3": channelwise(code)}


BETWEEN_EITHER = _by_type("clamp({0}, min({1}, {2}), max({1}, {2}))")
CLAMPS = {"MINMAX": formula("clamp({0}, {1}, {2})"), "RANGE": BETWEEN_EITHER["float"]}
PROGRESS, BLEND = _by_type("safe_divide({0} - {1}, {2} - {1})"), _by_type("mix({0}, {1}, {2})")
UNLESS_EMPTY = formula("{1} != {2} ? {0} : 0.0f")
EASINGS = {
    "LINEAR": {kind: declare(f"{kind}({kind})", "{0}") for kind in ("float", "float3")},
    "STEPPED": _by_type("{1} > 0 ? floorf({0} * ({1} + 1)) / {1} : 0.0f"),
    "SMOOTHSTEP": _by_type("smoothstep({0})"),
    "SMOOTHERSTEP": _by_type("quintic_step(saturate({0}))"),
}
RANGE_SOCKETS = ("Value", "From Min", "From Max", "To Min", "To Max", "Steps")
VECTOR_RANGE_SOCKETS = ("Vector", *(f"{name.replace(' ', '_')}_FLOAT3" for name in RANGE_SOCKETS[1:]))


def _folded_if_simple(node: NodeContext, value: Value) -> Value:
    return folded(value, FOLDS[node["operation"]]) if node["operation"] in FOLDS else value


@lowers("Math")
def math(node: NodeContext) -> Outputs:
    operands = map(node.scalar, ("Value", "Value_001", "Value_002"))
    value = _folded_if_simple(node, mode(node, "operation", ON_NUMBERS).of_first(*operands))
    return {"Value": saturated(value) if node["use_clamp"] else value}


@lowers("VectorMath")
def vector_math(node: NodeContext) -> Outputs:
    operation = mode(node, "operation", ON_VECTORS)
    sockets = zip(operation.parameters, ("Vector", "Vector_001", "Vector_002"), strict=False)
    value = operation(*(node.vector(socket) if kind == "float3" else node.scalar("Scale") for kind, socket in sockets))
    return {"Value" if value.type == "float" else "Vector": _folded_if_simple(node, value)}


@lowers("Clamp")
def clamp(node: NodeContext) -> Outputs:
    return {"Result": mode(node, "clamp_type", CLAMPS)(*map(node.scalar, ("Value", "Min", "Max")))}


@lowers("MapRange")
def map_range(node: NodeContext) -> Outputs:
    kind = mode(node, "data_type", {"FLOAT": "float", "FLOAT_VECTOR": "float3"})
    sockets = map(node.scalar, RANGE_SOCKETS) if kind == "float" else map(node.vector, VECTOR_RANGE_SOCKETS)
    value, from_min, from_max, to_min, to_max, steps = sockets
    eased = mode(node, "interpolation_type", EASINGS)[kind].of_first(PROGRESS[kind](value, from_min, from_max), steps)
    result = BLEND[kind](to_min, to_max, eased)
    if kind == "float":
        result = UNLESS_EMPTY(result, from_min, from_max)
    if node["clamp"]:
        result = BETWEEN_EITHER[kind](result, to_min, to_max)
    return {"Result" if kind == "float" else "Vector": result}
