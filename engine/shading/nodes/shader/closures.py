"""The surface shaders, except Principled, Subsurface Scattering and hair."""

from ...closure import Closure, Scattering, emission, lobe, transparency
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, ZERO, Value, scalar, vector
from ..expression import call, mode
from ..geometry import NORMAL, TANGENT

# By Blender's name: the kernel's flags, and the code that they need.
DISTRIBUTIONS = {
    "GGX": ("0", ()),
    "MULTI_GGX": ("MICROFACET_MULTISCATTER", ()),
    "BECKMANN": ("MICROFACET_BECKMANN", (Scattering.BECKMANN,)),
    "ASHIKHMIN_SHIRLEY": ("MICROFACET_ASHIKHMIN_SHIRLEY", (Scattering.ASHIKHMIN_SHIRLEY,)),
}


class Microfacets:
    """A node's normal, roughness and distribution, as one value."""

    def __init__(self, node: NodeContext, normal: Value, stretch: str = "", amount: Value = ZERO) -> None:
        """`stretch` names the kernel function that gives this node's meaning to `amount` of anisotropy."""
        flags, needs = DISTRIBUTIONS[node["distribution"]]
        self.scattering: tuple[Scattering, ...] = (Scattering.MICROFACET, *needs)
        roughness = node.scalar("Roughness")
        if node.node.kind == "BsdfRefraction":  # the one node that Cycles squares before it clamps
            roughness = scalar("fabsf({0})", roughness)
        arguments = (POINT, normal, roughness)
        self.value = Value("Microfacets", f"microfacets({{0}}, {{1}}, {{2}}, {flags})", arguments)
        if amount is not ZERO and not amount.equals(0):
            rotation = node.scalar("Rotation", node.scalar("Anisotropic Rotation"))
            stretched = (self.value, amount, node.vector("Tangent", TANGENT), rotation)
            self.value = Value("Microfacets", f"{stretch}({{0}}, {{1}}, {{2}}, {{3}})", stretched)
            self.scattering += (Scattering.ANISOTROPY,)
        if not absent(thickness := node.scalar("Thin Film Thickness")):
            self.value = call("Microfacets", "under_film", self.value, thickness, node.scalar("Thin Film IOR"))
            self.scattering += (Scattering.THIN_FILM,)

    def lobe(self, constructor: str, *arguments: Value, refracts: bool = False) -> Closure:
        value = call("Lobe", constructor, POINT, self.value, *arguments)
        return lobe(value, *self.scattering, *([Scattering.REFRACTION] if refracts else []))


def shading_normal(node: NodeContext, socket: str = "Normal") -> Value:
    return vector("normalize_or({0}, {1})", node.vector(socket), NORMAL) if node.linked(socket) else NORMAL


def absent(amount: Value) -> bool:
    return amount is ZERO or amount.equals(0)


def diffuse_lobe(weight: Value, normal: Value, color: Value, roughness: Value) -> Closure:
    if absent(roughness):
        return lobe(call("Lobe", "diffuse_lobe", weight, normal))
    return lobe(call("Lobe", "oren_nayar_lobe", POINT, weight, normal, color, roughness), Scattering.OREN_NAYAR)


@lowers("BsdfDiffuse")
def diffuse(node: NodeContext) -> Outputs:
    color = node.vector("Color")
    return {"BSDF": diffuse_lobe(color, shading_normal(node), color, node.scalar("Roughness"))}


@lowers("BsdfTranslucent")
def translucent(node: NodeContext) -> Outputs:
    value = call("Lobe", "translucent_lobe", POINT, node.vector("Color"), shading_normal(node))
    return {"BSDF": lobe(value, Scattering.TRANSLUCENT)}


@lowers("BsdfSheen")
def sheen(node: NodeContext) -> Outputs:
    arguments = (node.vector("Color"), shading_normal(node), node.scalar("Roughness"))
    if node["distribution"] == "ASHIKHMIN":
        return {"BSDF": lobe(call("Lobe", "velvet_lobe", *arguments), Scattering.VELVET)}
    return {"BSDF": lobe(call("Lobe", "sheen_lobe", POINT, *arguments), Scattering.SHEEN)}


@lowers("BsdfAnisotropic", "BsdfGlossy")
def glossy(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node), "glossy_anisotropy", node.scalar("Anisotropy"))
    return {"BSDF": facets.lobe("glossy_lobe", node.vector("Color"))}


@lowers("BsdfMetallic")
def metallic(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node), "principled_anisotropy", node.scalar("Anisotropy"))
    if node["fresnel_type"] == "F82":
        colors = (node.vector("Base Color"), node.vector("Edge Tint"))
        return {"BSDF": facets.lobe("metal_lobe", vector("splat(1)"), *colors)}
    facets.scattering += (Scattering.CONDUCTOR,)
    return {"BSDF": facets.lobe("conductor_lobe", node.vector("IOR"), node.vector("Extinction"))}


@lowers("BsdfToon")
def toon(node: NodeContext) -> Outputs:
    constructor = mode(node, "component", {"DIFFUSE": "diffuse_toon_lobe", "GLOSSY": "glossy_toon_lobe"})
    arguments = (node.vector("Color"), shading_normal(node), node.scalar("Size"), node.scalar("Smooth"))
    return {"BSDF": lobe(call("Lobe", constructor, POINT, *arguments), Scattering.TOON)}


@lowers("BsdfGlass")
def glass(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node), "glossy_anisotropy", node.scalar("Anisotropy"))
    return {"BSDF": facets.lobe("glass_lobe", node.vector("Color"), node.scalar("IOR"), refracts=True)}


@lowers("BsdfRefraction")
def refraction(node: NodeContext) -> Outputs:
    facets = Microfacets(node, shading_normal(node))
    return {"BSDF": facets.lobe("refraction_lobe", node.vector("Color"), node.scalar("IOR"), refracts=True)}


@lowers("BsdfTransparent")
def transparent(node: NodeContext) -> Outputs:
    return {"BSDF": transparency(node.vector("Color"))}


@lowers("BsdfRayPortal")
def ray_portal(node: NodeContext) -> Outputs:
    arguments = (node.vector("Color"), node.vector("Position", vector("{0}.position", POINT)), node.vector("Direction"))
    return {"BSDF": lobe(call("Lobe", "portal_lobe", POINT, *arguments), Scattering.PORTAL)}


@lowers("Holdout")
def holdout(node: NodeContext) -> Outputs:
    return {"Holdout": lobe(call("Lobe", "holdout_lobe"), Scattering.HOLDOUT)}


@lowers("Emission", "Background")
def emitter(node: NodeContext) -> Outputs:
    # Never folded away, so that fading a light from black compiles nothing.
    return {node.node.kind: emission(vector("{0} * {1}", node.vector("Color"), node.scalar("Strength")))}


@lowers("AddShader")
def add(node: NodeContext) -> Outputs:
    return {"Shader": node.shader("Shader") + node.shader("Shader_001")}


@lowers("MixShader")
def mix(node: NodeContext) -> Outputs:
    factor, first, second = node.scalar("Fac"), node.shader("Shader"), node.shader("Shader_001")
    if factor.equals(0) or factor.equals(1):
        return {"Shader": second if factor.equals(1) else first}
    factor = scalar("saturate({0})", factor)
    return {"Shader": first.scaled(scalar("1 - {0}", factor)) + second.scaled(factor)}
