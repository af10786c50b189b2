"""The two hair shaders."""

from ....scene.geometry import AttributeKind
from ...closure import Closure, Scattering, lobe, transparency
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, WHITE, Value, declare, literal
from ..attribute import slot
from ..convert import COMBINE
from ..expression import SATURATE, formula, member, mode

COMPONENTS = {name: literal("uint", f"LOBE_HAIR_{name.upper()}") for name in ("Reflection", "Transmission")}
ALONG_HAIR = declare("float3(ShadingPoint)", "on_curve({0}) ? {0}.dpdu : {0}.dpdv")
ONLY_ON_CURVES = declare("float(ShadingPoint, float)", "on_curve({0}) ? {1} : 0.0f")
SIMPLE = declare("Lobe simple_hair_lobe(ShadingPoint, uint, float3, float3, float, float, float)")
CHIANG = declare("Lobe chiang_hair_lobe(ShadingPoint, float3, float, float, float, float, float)")
HUANG = declare("HuangHair huang_hair(ShadingPoint, float3, float, float, float, float, float3, float, float3)")
HUANG_LOBE, HUANG_GAP = member("Lobe", "HuangHair", "lobe"), member("float3", "HuangHair", "transparency")
NUMBER_OR = declare("float(ShadingPoint, uint, float)", "attribute_read({0}, {1}, {{{2}}}).x")
VARY = formula("{0} * (1 + (2 * {1} - 1) * {2})")
OF_COLOR = declare("float3 absorption_from_color(float3, float)")
OF_MELANIN = declare("float3 absorption_from_melanin(float, float)")
LONG_AXIS = declare("float3(ShadingPoint, uint)", "xyz(attribute_read({0}, {1}, {{1, 1, 1}}))")
RADIUS = declare("float curve_radius(ShadingPoint, uint)")


@lowers("BsdfHair")
def simple_hair(node: NodeContext) -> Outputs:
    tangent, offset = node.vector("Tangent"), node.scalar("Offset")
    if not node.linked("Tangent"):
        tangent = ALONG_HAIR(POINT)
        offset = ONLY_ON_CURVES(POINT, offset)
    kind = mode(node, "component", COMPONENTS)
    arguments = (node.vector("Color"), tangent, offset, node.scalar("RoughnessU"), node.scalar("RoughnessV"))
    return {"BSDF": lobe(SIMPLE(POINT, kind, *arguments), Scattering.SIMPLE_HAIR)}


@lowers("BsdfHairPrincipled")
def principled_hair(node: NodeContext) -> Outputs:
    roughness = _varied(node, "Roughness", node.scalar("Random Roughness"))
    if node["model"] == "HUANG":
        return {"BSDF": _huang(node, roughness)}
    radial = _varied(node, "Radial Roughness", node.scalar("Random Roughness"))
    arguments = (_absorption(node, radial), roughness, radial, *map(node.scalar, ("Coat", "Offset", "IOR")))
    return {"BSDF": lobe(CHIANG(POINT, *arguments), Scattering.CHIANG_HAIR)}


def _varied(node: NodeContext, socket: str, spread: Value) -> Value:
    """An input that differs from hair to hair, by up to `spread` times itself."""
    if spread.equals(0):
        return node.scalar(socket)
    random = node.scalar("Random")
    if not node.linked("Random"):
        random = NUMBER_OR(POINT, slot(AttributeKind.CURVE_RANDOM), random)
    spread = SATURATE(spread) if socket == "Melanin" else spread
    return VARY(node.scalar(socket), random, spread)


def _absorption(node: NodeContext, roughness: Value) -> Value:
    match node["parametrization"]:
        case "ABSORPTION":
            return node.vector("Absorption Coefficient")
        case "COLOR":
            return OF_COLOR(node.vector("Color"), roughness)
    melanin = _varied(node, "Melanin", node.scalar("Random Color"))
    return OF_MELANIN(melanin, node.scalar("Melanin Redness")) + OF_COLOR(node.vector("Tint"), roughness)


def _huang(node: NodeContext, roughness: Value) -> Closure:
    aspect = node.scalar("Aspect Ratio")
    long_axis = WHITE
    if not aspect.equals(1):
        long_axis = LONG_AXIS(POINT, slot(AttributeKind.CURVE_NORMAL))
    radius = RADIUS(POINT, slot(AttributeKind.RADIUS))
    strengths = COMBINE(*map(node.scalar, ("R lobe", "TT lobe", "TRT lobe")))
    shape = (node.scalar("Offset"), node.scalar("IOR"), aspect, long_axis, radius)
    hair = HUANG(POINT, _absorption(node, roughness), roughness, *shape, strengths)
    closure = lobe(HUANG_LOBE(hair), Scattering.HUANG_HAIR)
    return closure if aspect.equals(1) else closure + transparency(HUANG_GAP(hair))
