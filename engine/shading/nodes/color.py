"""Colour adjustments and colour models."""

from ..context import NodeContext, Outputs, lowers
from ..spectra import OBSERVER
from ..value import Value, declare, table
from .convert import combined, separated
from .expression import NON_NEGATIVE, TRANSFORM_DIRECTION, channelwise, folded, matrix, mode

CHANNELS = ("Red", "Green", "Blue")
FROM_RGB = {"RGB": None, **{name: declare(f"float3 {name.lower()}_from_rgb(float3)") for name in ("HSV", "HSL")}}
TO_RGB = {"RGB": None, **{name: declare(f"float3 rgb_from_{name.lower()}(float3)") for name in ("HSV", "HSL")}}
ADJUST_HSV = declare("float3 adjust_hsv(float3, float, float, float, float)")
INVERT = declare("float3(float3, float)", "mix({0}, 1 - {0}, {1})")
GAMMA = channelwise("apply_gamma({0}, {1})", "float3", "float")
BRIGHTEN = declare("float3(float3, float, float)", "non_negative({0} + ({0} - 0.5f) * {2} + {1})")
BLACKBODY_COLOR = declare("float3 blackbody_color(float)")
WAVELENGTH_COLOR = declare("float3 wavelength_color(float*, float)")


@lowers("HueSaturation")
def hue_saturation(node: NodeContext) -> Outputs:
    amounts = map(node.scalar, ("Hue", "Saturation", "Value", "Fac"))
    return {"Color": ADJUST_HSV(node.vector("Color"), *amounts)}


@lowers("Invert")
def invert(node: NodeContext) -> Outputs:
    value = INVERT(node.vector("Color"), node.scalar("Fac"))
    return {"Color": folded(value, lambda color, factor: color + (1 - 2 * color) * factor)}


@lowers("Gamma")
def gamma(node: NodeContext) -> Outputs:
    return {"Color": GAMMA(node.vector("Color"), node.scalar("Gamma"))}


@lowers("BrightContrast")
def brightness_contrast(node: NodeContext) -> Outputs:
    return {"Color": BRIGHTEN(node.vector("Color"), node.scalar("Bright"), node.scalar("Contrast"))}


@lowers("SeparateColor")
def separate(node: NodeContext) -> Outputs:
    color = node.vector("Color")
    if converted := mode(node, "mode", FROM_RGB):
        color = converted(color)
    return dict(zip(CHANNELS, separated(color), strict=True))


@lowers("CombineColor")
def combine(node: NodeContext) -> Outputs:
    color, converted = combined(*map(node.scalar, CHANNELS)), mode(node, "mode", TO_RGB)
    return {"Color": converted(color) if converted else color}


def from_rec709(node: NodeContext, color: Value) -> Value:
    transform = node.get("from_rec709")
    return color if transform is None else TRANSFORM_DIRECTION(matrix(transform), color)


def in_working_space(node: NodeContext, rec709: Value) -> Value:
    """Clipped to that space's gamut."""
    return NON_NEGATIVE(from_rec709(node, rec709))


@lowers("Blackbody")
def blackbody(node: NodeContext) -> Outputs:
    return {"Color": in_working_space(node, BLACKBODY_COLOR(node.scalar("Temperature")))}


@lowers("Wavelength")
def wavelength(node: NodeContext) -> Outputs:
    return {"Color": in_working_space(node, WAVELENGTH_COLOR(table(OBSERVER), node.scalar("Wavelength")))}
