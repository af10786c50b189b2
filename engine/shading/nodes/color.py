"""Colour adjustments and colour models."""

from ..context import NodeContext, Outputs, lowers
from ..spectra import OBSERVER
from ..value import Value, table, vector
from .convert import combined, separated
from .expression import call, channelwise, folded, matrix, mode

CHANNELS = ("Red", "Green", "Blue")
MODELS = {"RGB": None, "HSV": "hsv", "HSL": "hsl"}


@lowers("HueSaturation")
def hue_saturation(node: NodeContext) -> Outputs:
    amounts = map(node.scalar, ("Hue", "Saturation", "Value", "Fac"))
    return {"Color": call("float3", "adjust_hsv", node.vector("Color"), *amounts)}


@lowers("Invert")
def invert(node: NodeContext) -> Outputs:
    value = vector("mix({0}, 1 - {0}, {1})", node.vector("Color"), node.scalar("Fac"))
    return {"Color": folded(value, lambda color, factor: color + (1 - 2 * color) * factor)}


@lowers("Gamma")
def gamma(node: NodeContext) -> Outputs:
    return {"Color": channelwise("apply_gamma({0}, {1})", node.vector("Color"), node.scalar("Gamma"))}


@lowers("BrightContrast")
def brightness_contrast(node: NodeContext) -> Outputs:
    code = "non_negative({0} + ({0} - 0.5f) * {2} + {1})"
    return {"Color": vector(code, node.vector("Color"), node.scalar("Bright"), node.scalar("Contrast"))}


@lowers("SeparateColor")
def separate(node: NodeContext) -> Outputs:
    color = node.vector("Color")
    if model := mode(node, "mode", MODELS):
        color = call("float3", f"{model}_from_rgb", color)
    return dict(zip(CHANNELS, separated(color), strict=True))


@lowers("CombineColor")
def combine(node: NodeContext) -> Outputs:
    color, model = combined(*map(node.scalar, CHANNELS)), mode(node, "mode", MODELS)
    return {"Color": call("float3", f"rgb_from_{model}", color) if model else color}


def from_rec709(node: NodeContext, color: Value) -> Value:
    transform = node.get("from_rec709")
    return color if transform is None else vector("transform_direction({0}, {1})", matrix(transform), color)


def in_working_space(node: NodeContext, rec709: Value) -> Value:
    """Clipped to that space's gamut."""
    return vector("non_negative({0})", from_rec709(node, rec709))


@lowers("Blackbody")
def blackbody(node: NodeContext) -> Outputs:
    return {"Color": in_working_space(node, call("float3", "blackbody_color", node.scalar("Temperature")))}


@lowers("Wavelength")
def wavelength(node: NodeContext) -> Outputs:
    return {
        "Color": in_working_space(node, call("float3", "wavelength_color", table(OBSERVER), node.scalar("Wavelength")))
    }
