"""Regular patterns: checker, gradient, wave, magic and brick."""

from ...context import NodeContext, Outputs, lowers
from ...value import Value, declare, parameter
from ..coordinates import texture_vector
from ..expression import AVERAGE, CHOOSE, MIX, SATURATE, alternatives, grey, mode

# The radius falls just short of one, so that unit vectors give exactly zero.
GRADIENTS = alternatives(
    "float(float3)",
    LINEAR="{0}.x",
    QUADRATIC="square(max({0}.x, 0.0f))",
    EASING="smoothstep({0}.x)",
    DIAGONAL="({0}.x + {0}.y) * 0.5f",
    SPHERICAL="0.999999f - length({0})",
    QUADRATIC_SPHERE="square(max(0.999999f - length({0}), 0.0f))",
    RADIAL="polar_angle({0}.y, {0}.x) * (0.5f * INV_PI) + 0.5f",
)
# The phase of a wave, in radians.
BANDS = alternatives("float(float3)", X="20 * {0}.x", Y="20 * {0}.y", Z="20 * {0}.z", DIAGONAL="10 * sum({0})")
RINGS = alternatives(
    "float(float3)",
    X="20 * length(make_float3(0, {0}.y, {0}.z))",
    Y="20 * length(make_float3({0}.x, 0, {0}.z))",
    Z="20 * length(make_float3({0}.x, {0}.y, 0))",
    SPHERICAL="20 * length({0})",
)
PROFILES = alternatives(
    "float(float)",
    SIN="0.5f - 0.5f * wide_cos({0})",
    SAW="fractional({0} / TWO_PI)",
    TRI="fabsf(2 * fractional({0} / TWO_PI + 0.5f) - 1)",
)
CHECKER, OFF_WHOLE_NUMBERS = declare("float checker(float3)"), declare("float3 off_whole_numbers(float3)")
TURBULENCE = declare("float wave_turbulence(float3, float, float, float)")
MAGIC = declare("float3 magic(float3, float, float)")
BRICK = declare("Brick find_brick(float3, float, float, float, float, float, float)")
MORTAR = declare("float brick_mortar(Brick, float, float)")
BRICK_TINT = declare("float(Brick, float)", "saturate({0}.random + {1})")


def _scaled_vector(node: NodeContext) -> Value:
    return texture_vector(node) * node.scalar("Scale")


@lowers("TexChecker")
def checker(node: NodeContext) -> Outputs:
    factor = CHECKER(_scaled_vector(node))
    return {"Fac": factor, "Color": CHOOSE(factor, node.vector("Color1"), node.vector("Color2"))}


@lowers("TexGradient")
def gradient(node: NodeContext) -> Outputs:
    factor = SATURATE(mode(node, "gradient_type", GRADIENTS)(texture_vector(node)))
    return {"Fac": factor, "Color": grey(factor)}


@lowers("TexWave")
def wave(node: NodeContext) -> Outputs:
    place = OFF_WHOLE_NUMBERS(_scaled_vector(node))
    shape = mode(
        node, *mode(node, "wave_type", {"BANDS": ("bands_direction", BANDS), "RINGS": ("rings_direction", RINGS)})
    )
    phase = shape(place) + node.scalar("Phase Offset")
    if not (distortion := node.scalar("Distortion")).equals(0):
        detail = map(node.scalar, ("Detail Scale", "Detail", "Detail Roughness"))
        phase += distortion * TURBULENCE(place, *detail)
    factor = mode(node, "wave_profile", PROFILES)(phase)
    return {"Fac": factor, "Color": grey(factor)}


@lowers("TexMagic")
def magic(node: NodeContext) -> Outputs:
    color = MAGIC(_scaled_vector(node), parameter(node["turbulence_depth"]), node.scalar("Distortion"))
    return {"Color": color, "Fac": AVERAGE(color)}


@lowers("TexBrick")
def brick(node: NodeContext) -> Outputs:
    bond = (parameter(node[name]) for name in ("offset", "offset_frequency", "squash", "squash_frequency"))
    found = BRICK(_scaled_vector(node), node.scalar("Brick Width"), node.scalar("Row Height"), *bond)
    mortar = MORTAR(found, node.scalar("Mortar Size"), node.scalar("Mortar Smooth"))
    tint = BRICK_TINT(found, node.scalar("Bias"))
    face = MIX(node.vector("Color1"), node.vector("Color2"), tint)
    return {"Color": MIX(face, node.vector("Mortar"), mortar), "Fac": mortar}
