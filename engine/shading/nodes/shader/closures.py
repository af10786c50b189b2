"""The surface shaders, except Principled, Subsurface Scattering and hair."""

from ...closure import Closure, Scattering, emission, lobe, transparency
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, WHITE, ZERO, Operation, Value, declare, literal
from ..expression import COMPLEMENT, SATURATE, formula, mode
from ..geometry import NORMAL, POSITION, TANGENT

# By Blender's name: the kernel's flags, and the code that they need.
DISTRIBUTIONS = {
    "GGX": (literal("uint", "0"), ()),
    "MULTI_GGX": (literal("uint", "MICROFACET_MULTISCATTER"), ()),
    "BECKMANN": (literal("uint", "MICROFACET_BECKMANN"), (Scattering.BECKMANN,)),
    "ASHIKHMIN_SHIRLEY": (literal("uint", "MICROFACET_ASHIKHMIN_SHIRLEY"), (Scattering.ASHIKHMIN_SHIRLEY,)),
}
ABSOLUTE, NORMALIZE_OR = formula("fabsf({0})"), declare("float3 normalize_or(float3, float3)")
MICROFACETS = declare("Microfacets microfacets(ShadingPoint, float3, float, uint)")
UNDER_FILM = declare("Microfacets under_film(Microfacets, float, float)")
GLOSSY_ANISOTROPY = declare("Microfacets glossy_anisotropy(Microfacets, float, float3, float)")
PRINCIPLED_ANISOTROPY = declare("Microfacets principled_anisotropy(Microfacets, float, float3, float)")

DIFFUSE = declare("Lobe diffuse_lobe(float3, float3)")
OREN_NAYAR = declare("Lobe oren_nayar_lobe(ShadingPoint, float3, float3, float3, float)")
TRANSLUCENT = declare("Lobe translucent_lobe(ShadingPoint, float3, float3)")
VELVET = declare("Lobe velvet_lobe(float3, float3, float)")
SHEEN = declare("Lobe sheen_lobe(ShadingPoint, float3, float3, float)")
GLOSSY = declare("Lobe glossy_lobe(ShadingPoint, Microfacets, float3)")
METAL = declare("Lobe metal_lobe(ShadingPoint, Microfacets, float3, float3, float3)")
CONDUCTOR = declare("Lobe conductor_lobe(ShadingPoint, Microfacets, float3, float3)")
GLASS = declare("Lobe glass_lobe(ShadingPoint, Microfacets, float3, float)")
REFRACTION = declare("Lobe refraction_lobe(ShadingPoint, Microfacets, float3, float)")
TOONS = {
    name: declare(f"Lobe {name.lower()}_toon_lobe(ShadingPoint, float3, float3, float, float)")
    for name in ("DIFFUSE", "GLOSSY")
}
PORTAL = declare("Lobe portal_lobe(ShadingPoint, float3, float3, float3)")
HOLDOUT = declare("Lobe holdout_lobe()")


class Microfacets:
    """A node's normal, roughness and distribution, as one value."""

    def __init__(
        self, node: NodeContext, normal: Value, stretch: Operation = GLOSSY_ANISOTROPY, amount: Value = ZERO
    ) -> None:
        """`stretch` gives this node's meaning to `amount` of anisotropy."""
        flags, needs = DISTRIBUTIONS[node["distribution"]]
        self.scattering: tuple[Scattering, ...] = (Scattering.MICROFACET, *needs)
        roughness = node.scalar("Roughness")
        if node.node.kind == "BsdfRefraction":  # the one node that Cycles squares before it clamps
            roughness = ABSOLUTE(roughness)
        self.value = MICROFACETS(POINT, normal, roughness, flags)
        if not absent(amount):
            rotation = node.scalar("Rotation", node.scalar("Anisotropic Rotation"))
            self.value = stretch(self.value, amount, node.vector("Tangent", TANGENT), rotation)
            self.scattering += (Scattering.ANISOTROPY,)
        if not absent(thickness := node.scalar("Thin Film Thickness")):
            self.value = UNDER_FILM(self.value, thickness, node.scalar("Thin Film IOR"))
            self.scattering += (Scattering.THIN_FILM,)

    def lobe(self, constructor: Operation, *arguments: Value, refracts: bool = False) -> Closure:
        value = constructor(POINT, self.value, *arguments)
        return lobe(value, *self.scattering, *([Scattering.REFRACTION] if refracts else []))


def shading_normal(node: NodeContext, socket: str = "Normal") -> Value:
    return NORMALIZE_OR(node.vector(socket), NORMAL) if node.linked(socket) else NORMAL


def absent(amount: Value) -> bool:
    return amount is ZERO or amount.equals(0)


def diffuse_lobe(weight: Value, normal: Value, color: Value, roughness: Value) -> Closure:
    if absent(roughness):
        return lobe(DIFFUSE(weight, normal))
    return lobe(OREN_NAYAR(POINT, weight, normal, color, roughness), Scattering.OREN_NAYAR)


@lowers("BsdfDiffuse")
def diffuse(node: NodeContext) -> Outputs:
    color = node.vector("Color")
    return {"BSDF": diffuse_lobe(color, shading_normal(node), color, node.scalar("Roughness"))}


@lowers("BsdfTranslucent")
def translucent(node: NodeContext) -> Outputs:
    value = TRANSLUCENT(POINT, node.vector("Color"), shading_normal(node))
    return {"BSDF": lobe(value, Scattering.TRANSLUCENT)}


@lowers("BsdfSheen")
def sheen(node: NodeContext) -> Outputs:
    arguments = (node.vector("Color"), shading_normal(node), node.scalar("Roughness"))
    if node["distribution"] == "ASHIKHMIN":
        return {"BSDF": lobe(VELVET(*arguments), Scattering.VELVET)}
    return {"BSDF": lobe(SHEEN(POINT, *arguments), Scattering.SHEEN)}


@lowers("BsdfAnisotropic", "BsdfGlossy")
def glossy(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node), GLOSSY_ANISOTROPY, node.scalar("Anisotropy"))
    return {"BSDF": facets.lobe(GLOSSY, node.vector("Color"))}


@lowers("BsdfMetallic")
def metallic(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node), PRINCIPLED_ANISOTROPY, node.scalar("Anisotropy"))
    if node["fresnel_type"] == "F82":
        colors = (node.vector("Base Color"), node.vector("Edge Tint"))
        return {"BSDF": facets.lobe(METAL, WHITE, *colors)}
    facets.scattering += (Scattering.CONDUCTOR,)
    return {"BSDF": facets.lobe(CONDUCTOR, node.vector("IOR"), node.vector("Extinction"))}


@lowers("BsdfToon")
def toon(node: NodeContext) -> Outputs:
    arguments = (node.vector("Color"), shading_normal(node), node.scalar("Size"), node.scalar("Smooth"))
    return {"BSDF": lobe(mode(node, "component", TOONS)(POINT, *arguments), Scattering.TOON)}


@lowers("BsdfGlass")
def glass(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node), GLOSSY_ANISOTROPY, node.scalar("Anisotropy"))
    return {"BSDF": facets.lobe(GLASS, node.vector("Color"), node.scalar("IOR"), refracts=True)}


@lowers("BsdfRefraction")
def refraction(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node))
    return {"BSDF": facets.lobe(REFRACTION, node.vector("Color"), node.scalar("IOR"), refracts=True)}


@lowers("BsdfTransparent")
def transparent(node: NodeContext) -> Outputs:
    return {"BSDF": transparency(node.vector("Color"))}


@lowers("BsdfRayPortal")
def ray_portal(node: NodeContext) -> Outputs:
    arguments = (node.vector("Color"), node.vector("Position", POSITION), node.vector("Direction"))
    return {"BSDF": lobe(PORTAL(POINT, *arguments), Scattering.PORTAL)}


@lowers("Holdout")
def holdout(node: NodeContext) -> Outputs:
    return {"Holdout": lobe(HOLDOUT(), Scattering.HOLDOUT)}


@lowers("Emission", "Background")
def emitter(node: NodeContext) -> Outputs:
    # Never folded away, so that fading a light from black compiles nothing.
    return {node.node.kind: emission(node.vector("Color") * node.scalar("Strength"))}


@lowers("AddShader")
def add(node: NodeContext) -> Outputs:
    return {"Shader": node.shader("Shader") + node.shader("Shader_001")}


@lowers("MixShader")
def mix(node: NodeContext) -> Outputs:
    factor, first, second = node.scalar("Fac"), node.shader("Shader"), node.shader("Shader_001")
    if factor.equals(0) or factor.equals(1):
        return {"Shader": second if factor.equals(1) else first}
    factor = SATURATE(factor)
    return {"Shader": first.scaled(COMPLEMENT(factor)) + second.scaled(factor)}
