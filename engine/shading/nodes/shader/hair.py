"""The two hair shaders."""

from ....scene.geometry import AttributeKind
from ...closure import Closure, Scattering, lobe, transparency
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, Value, scalar, vector
from ..attribute import slot
from ..expression import call, mode

COMPONENTS = {"Reflection": "LOBE_HAIR_REFLECTION", "Transmission": "LOBE_HAIR_TRANSMISSION"}


@lowers("BsdfHair")
def simple_hair(node: NodeContext) -> Outputs:
    tangent, offset = node.vector("Tangent"), node.scalar("Offset")
    if not node.linked("Tangent"):
        tangent = vector("on_curve({0}) ? {0}.dpdu : {0}.dpdv", POINT)
        offset = scalar("on_curve({0}) ? {1} : 0.0f", POINT, offset)
    kind = Value("uint", mode(node, "component", COMPONENTS))
    arguments = (node.vector("Color"), tangent, offset, node.scalar("RoughnessU"), node.scalar("RoughnessV"))
    return {"BSDF": lobe(call("Lobe", "simple_hair_lobe", POINT, kind, *arguments), Scattering.SIMPLE_HAIR)}


@lowers("BsdfHairPrincipled")
def principled_hair(node: NodeContext) -> Outputs:
    roughness = _varied(node, "Roughness", node.scalar("Random Roughness"))
    if node["model"] == "HUANG":
        return {"BSDF": _huang(node, roughness)}
    radial = _varied(node, "Radial Roughness", node.scalar("Random Roughness"))
    arguments = (_absorption(node, radial), roughness, radial, *map(node.scalar, ("Coat", "Offset", "IOR")))
    return {"BSDF": lobe(call("Lobe", "chiang_hair_lobe", POINT, *arguments), Scattering.CHIANG_HAIR)}


def _varied(node: NodeContext, socket: str, spread: Value) -> Value:
    """An input that differs from hair to hair, by up to `spread` times itself."""
    if spread.equals(0):
        return node.scalar(socket)
    random = node.scalar("Random")
    if not node.linked("Random"):
        random = scalar("attribute_read({0}, {1}, {{{2}}}).x", POINT, slot(AttributeKind.CURVE_RANDOM), random)
    spread = scalar("saturate({0})", spread) if socket == "Melanin" else spread
    return scalar("{0} * (1 + (2 * {1} - 1) * {2})", node.scalar(socket), random, spread)


def _absorption(node: NodeContext, roughness: Value) -> Value:
    match node["parametrization"]:
        case "ABSORPTION":
            return node.vector("Absorption Coefficient")
        case "COLOR":
            return call("float3", "absorption_from_color", node.vector("Color"), roughness)
    melanin = _varied(node, "Melanin", node.scalar("Random Color"))
    code = "absorption_from_melanin({0}, {1}) + absorption_from_color({2}, {3})"
    return vector(code, melanin, node.scalar("Melanin Redness"), node.vector("Tint"), roughness)


def _huang(node: NodeContext, roughness: Value) -> Closure:
    aspect = node.scalar("Aspect Ratio")
    long_axis = vector("splat(1)")
    if not aspect.equals(1):
        long_axis = vector("xyz(attribute_read({0}, {1}, {{1, 1, 1}}))", POINT, slot(AttributeKind.CURVE_NORMAL))
    radius = call("float", "curve_radius", POINT, slot(AttributeKind.RADIUS))
    strengths = call("float3", "make_float3", *map(node.scalar, ("R lobe", "TT lobe", "TRT lobe")))
    shape = (node.scalar("Offset"), node.scalar("IOR"), aspect, long_axis, radius)
    hair = call("HuangHair", "huang_hair", POINT, _absorption(node, roughness), roughness, *shape, strengths)
    closure = lobe(Value("Lobe", "{0}.lobe", (hair,)), Scattering.HUANG_HAIR)
    return closure if aspect.equals(1) else closure + transparency(vector("{0}.transparency", hair))
