"""Mixing numbers, vectors and colours."""

from ..context import NodeContext, Outputs, lowers
from ..value import Value, declare, overloads
from .expression import channelwise, folded, mode, saturated

# {0} is the colour below, {1} the colour above, and {2} the factor.
CHANNEL_BLENDS = {
    "DARKEN": "mix({0}, min({0}, {1}), {2})",
    "MULTIPLY": "{0} * mix(1.0f, {1}, {2})",
    "BURN": "blend_burn({0}, {1}, {2})",
    "LIGHTEN": "mix({0}, max({0}, {1}), {2})",
    "SCREEN": "{0} + (1 - {0}) * {1} * {2}",
    "DODGE": "blend_dodge({0}, {1}, {2})",
    "ADD": "{0} + {1} * {2}",
    "OVERLAY": "{0} + min({0}, 1 - {0}) * (2 * {1} - 1) * {2}",
    "SOFT_LIGHT": "{0} + {0} * (1 - {0}) * (2 * {1} - 1) * {2}",
    "LINEAR_LIGHT": "{0} + (2 * {1} - 1) * {2}",
    "DIFFERENCE": "mix({0}, fabsf({0} - {1}), {2})",
    "EXCLUSION": "max({0} + (1 - 2 * {0}) * {1} * {2}, 0.0f)",
    "SUBTRACT": "{0} - {1} * {2}",
    "DIVIDE": "{1} != 0 ? mix({0}, {0} / {1}, {2}) : {0}",
}
BLENDS = {
    **{name: channelwise(code, "float3", "float3", "float") for name, code in CHANNEL_BLENDS.items()},
    **{
        name: declare(f"float3 blend_{name.lower()}(float3, float3, float)")
        for name in ("HUE", "SATURATION", "COLOR", "VALUE")
    },
}
INTERPOLATE = overloads(
    "{0} * (1 - {2}) + {1} * {2}",
    "float(float, float, float)",
    "float3(float3, float3, float)",
    "float3(float3, float3, float3)",
)


def _interpolated(first: Value, second: Value, factor: Value) -> Value:
    if factor.equals(0) or factor.equals(1):
        return second if factor.equals(1) else first
    return folded(INTERPOLATE(first, second, factor), lambda a, b, t: a * (1 - t) + b * t)


def _blended(node: NodeContext, below: Value, above: Value, factor: Value, clamp: bool) -> Value:
    if node["blend_type"] == "MIX":
        color = _interpolated(below, above, factor)
    else:
        color = mode(node, "blend_type", BLENDS)(below, above, factor)
    return saturated(color) if clamp else color


@lowers("Mix")
def mix(node: NodeContext) -> Outputs:
    kind = mode(node, "data_type", {"FLOAT": "Float", "VECTOR": "Vector", "RGBA": "Color"})
    per_channel = kind == "Vector" and node["factor_mode"] == "NON_UNIFORM"
    factor = node.vector("Factor_Vector") if per_channel else node.scalar("Factor_Float")
    if node["clamp_factor"]:
        factor = saturated(factor)
    first, second = map(node.scalar if kind == "Float" else node.vector, (f"A_{kind}", f"B_{kind}"))
    if kind == "Color":
        return {"Result_Color": _blended(node, first, second, factor, node["clamp_result"])}
    return {f"Result_{kind}": _interpolated(first, second, factor)}


@lowers("MixRGB")
def legacy_mix(node: NodeContext) -> Outputs:
    factor = saturated(node.scalar("Fac"))
    return {"Color": _blended(node, node.vector("Color1"), node.vector("Color2"), factor, node["use_clamp"])}
