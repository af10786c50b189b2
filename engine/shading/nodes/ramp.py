"""Colour ramps and curves, which arrive as evenly spaced samples."""

from ...scene.arrays import Floats
from ..context import NodeContext, Outputs, lowers
from ..value import Value, declare, parameter, table
from .convert import combined, separated
from .expression import MIX, color_and_alpha

BLENDED, STEPPED = (declare(f"float4 ramp_{kind}(float*, float, float)") for kind in ("blended", "stepped"))
CURVE = declare("SampledCurve sampled_curve(float*, float, float, float, float)")
ALONG_CURVE = [declare("float(SampledCurve, float)", f"{{0}}.at({{1}}, {channel})") for channel in range(3)]


def _samples(rows: Floats) -> tuple[Value, Value]:
    """The rows, and the number of intervals between them."""
    return table(rows), parameter(len(rows) - 1)


def _curved(node: NodeContext, channels: list[Value]) -> list[Value]:
    curve = CURVE(*_samples(node["curve"]), *map(parameter, _domain(node)))
    return [along(curve, channel) for along, channel in zip(ALONG_CURVE, channels, strict=False)]


def _domain(node: NodeContext) -> tuple[float, float, float]:
    return node["min_x"], node["max_x"], float(node["extrapolate"])


@lowers("ValToRGB")
def color_ramp(node: NodeContext) -> Outputs:
    ramp = BLENDED if node["interpolate"] else STEPPED
    return color_and_alpha(ramp(*_samples(node["ramp"]), node.scalar("Fac")))


@lowers("RGBCurve", "VectorCurve")
def curves(node: NodeContext) -> Outputs:
    socket = "Color" if node.node.kind == "RGBCurve" else "Vector"
    value = node.vector(socket)
    return {socket: MIX(value, combined(*_curved(node, separated(value))), node.scalar("Fac"))}


@lowers("FloatCurve")
def float_curve(node: NodeContext) -> Outputs:
    value = node.scalar("Value")
    return {"Value": MIX(value, *_curved(node, [value]), node.scalar("Factor"))}
