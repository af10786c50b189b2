"""Nodes that work on colours."""

import bpy

from support.nodes import node

from .chart import Cell, options, outputs, switch, variants
from .inputs import ABOVE, BELOW, DIVISORS, FACTOR, A, C, U, V, slope

# Published fits stand in for Cycles' tables. Wyman's is good to about 0.015 in XYZ, which the conversion to RGB and
# Blender's scale turn into 0.02.
BLACKBODY_TOLERANCE = 0.01


def colors():
    def mixed(blend, below=BELOW, above=ABOVE, **settings):
        return node("Mix", FACTOR, below, above, data_type="RGBA", blend_type=blend, **settings)

    blends = options("Mix", "blend_type")
    yield from variants("mix", mixed, blends)
    yield from variants("mix out of range", lambda blend: mixed(blend, U, DIVISORS, clamp_factor=False), blends)
    for blend in ("HUE", "COLOR"):
        yield Cell(f"{blend} of grey", mixed(blend, above=0.4), mixed(blend))
    yield Cell("saturation on grey", mixed("SATURATION", below=C), mixed("COLOR", below=C))
    yield Cell("mix clamps result", mixed("ADD", U, clamp_result=True), mixed("ADD", U))
    yield from switch("legacy mix, clamp", lambda on: node("MixRGB", FACTOR, U, V, blend_type="SCREEN", use_clamp=on))
    see_through = node("MixRGB", FACTOR, U, (0.2, 0.9, 0.4, 0.1), use_alpha=True)
    yield Cell("legacy mix ignores alpha", see_through, U)
    yield from variants("legacy mix", lambda blend: node("MixRGB", FACTOR, BELOW, ABOVE, blend_type=blend), blends)
    yield from _adjustments()
    yield from _ramps()


def _adjustments():
    for socket, amount in {"Hue": FACTOR, "Saturation": C, "Value": A, "Fac": FACTOR}.items():
        base = {"Color": BELOW, "Hue": 0.7}
        yield Cell(f"adjust {socket}", node("HueSaturation", **base | {socket: amount}), node("HueSaturation", **base))
    yield Cell("invert", node("Invert", FACTOR, U), U)
    yield Cell("gamma", node("Gamma", U, C), U)
    yield Cell("gamma of its hidden white", node("Gamma", Gamma=C), node("Gamma", 0.5, C))
    yield Cell("gamma zero", node("Gamma", U, 0), U)
    yield Cell("brightness and contrast", node("BrightContrast", BELOW, A, C), node("BrightContrast", BELOW, A, 0))
    models = options("CombineColor", "mode")
    for model in models:
        yield from outputs(f"separate {model}", node("SeparateColor", BELOW, mode=model), range(3))
    yield from variants("combine", lambda model: node("CombineColor", FACTOR, C, slope(1, 0, 0.5), mode=model), models)
    for low, high in ((500, 2000), (2000, 7000), (6000, 14000)):
        right, wrong = (node("Blackbody", slope(high - low, 0, (low + high) * share)) for share in (0.5, 0.6))
        yield Cell(f"blackbody from {low}", right, wrong, tolerance=BLACKBODY_TOLERANCE)
    right, wrong = (node("Wavelength", slope(440, 22, middle)) for middle in (580, 590))
    yield Cell("wavelength", right, wrong)
    right, wrong = (node("Wavelength", slope(20, 2, middle)) for middle in (705, 708))
    yield Cell("far red", *(node("VectorMath", each, (60,) * 3, operation="MULTIPLY") for each in (right, wrong)))


def _ramp(interpolation):
    def configure(made):
        made.color_ramp.interpolation = interpolation
        made.color_ramp.elements.new(0.3).color = (0.9, 0.1, 0.4, 0.2)
        made.color_ramp.elements.new(0.6).color = (0.2, 0.8, 2.0, 0.7)

    return node("ValToRGB", FACTOR, configure=configure)


def _curves(kind, value, extend):
    def configure(made):
        made.mapping.extend, made.mapping.use_clip = extend, False
        for number, curve in enumerate(made.mapping.curves):
            curve.points[0].location.x += 0.1
            curve.points.new(0.3 + 0.1 * number, 0.6 - 0.1 * number)
        made.mapping.update()

    return node(kind, 0.8, value, configure=configure)


def _ramps():
    yield from variants("ramp", _ramp, ("LINEAR", "CONSTANT", "EASE", "B_SPLINE", "CARDINAL"))
    yield Cell("ramp alpha", _ramp("LINEAR")["Alpha"], _ramp("CONSTANT")["Alpha"])
    for kind, value in {"RGBCurve": U, "VectorCurve": U, "FloatCurve": A}.items():
        yield Cell(kind, _curves(kind, value, "HORIZONTAL"), value)
        yield Cell(f"{kind} extrapolated", _curves(kind, value, "EXTRAPOLATED"), _curves(kind, value, "HORIZONTAL"))


def wide_gamut():
    """What depends on the file's working space."""
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=False)
    weighed_as_rec709 = node("VectorMath", BELOW, (0.2126, 0.7152, 0.0722), operation="DOT_PRODUCT")
    yield Cell("to grey", node("RGBToBW", BELOW), weighed_as_rec709)
    yield Cell("as a number", node("Math", node("Gamma", BELOW), 0), weighed_as_rec709)
    yield Cell(
        "blackbody",
        node("Blackbody", node("Math", C, 2000, 3000, operation="MULTIPLY_ADD")),
        BELOW,
        tolerance=BLACKBODY_TOLERANCE,
    )
    yield Cell(
        "wavelength",
        node("Wavelength", node("Math", C, 10, 600, operation="MULTIPLY_ADD")),
        BELOW,
    )
    yield Cell("sky", node("TexSky", node("VectorMath", BELOW, operation="NORMALIZE"), sky_type="PREETHAM"), BELOW)
