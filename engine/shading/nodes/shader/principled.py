"""The Principled BSDF: layers from the top down, each taking its share of the light that reaches it."""

from ...closure import Closure, Output, Scattering, dispersion, emission, lobe, transparency
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, Value, scalar, vector
from ..color import from_rec709
from ..expression import call, mode
from .closures import Microfacets, absent, diffuse_lobe, shading_normal
from .subsurface import METHODS, subsurface_lobes


class _Stack:
    """The layers so far, and the light that gets through them."""

    def __init__(self) -> None:
        self.closure = Closure()
        self.light: Value = vector("splat(1)")
        self.opaque = False

    def cover(self, constructor: str, arguments: list[Value], *scattering: Scattering) -> None:
        """Add a layer that passes on what it does not reflect."""
        layer = call("Layer", constructor, POINT, self.light, *arguments)
        self.closure += lobe(Value("Lobe", "{0}.lobe", (layer,)), *scattering)
        self.light = vector("{0}.below", layer)

    def take(self, share: Value) -> Value:
        """Split off a share of the light."""
        self.opaque = share.equals(1)
        taken = vector("{0} * saturate({1})", self.light, share)
        self.light = vector("{0} - {1}", self.light, taken)
        return taken


@lowers("BsdfPrincipled")
def principled(node: NodeContext) -> Outputs:
    normal = shading_normal(node)
    stack = _Stack()
    _add_coatings(node, normal, stack)
    strength = node.scalar("Emission Strength")
    color = node.vector("Emission Color")
    if not strength.equals(0) and not color.equals(0):
        stack.closure += emission(vector("{0} * {1} * {2}", stack.light, color, strength), Output.SURFACE)
    _add_base(node, normal, stack)
    alpha = node.scalar("Alpha")
    if alpha.equals(1):
        return {"BSDF": stack.closure}
    alpha = scalar("saturate({0})", alpha)
    return {"BSDF": stack.closure.scaled(alpha) + transparency(vector("splat(1 - {0})", alpha))}


def _add_coatings(node: NodeContext, normal: Value, stack: _Stack) -> None:
    sheen, coat = node.scalar("Sheen Weight"), node.scalar("Coat Weight")
    coat_normal = shading_normal(node, "Coat Normal")
    if not absent(sheen):
        blended = vector("normalize_or(mix({0}, {1}, saturate({2})), {0})", normal, coat_normal, coat)
        arguments = [sheen, node.vector("Sheen Tint"), blended, node.scalar("Sheen Roughness")]
        stack.cover("sheen_layer", arguments, Scattering.SHEEN)
    if not absent(coat):
        arguments = [
            coat,
            node.vector("Coat Tint"),
            coat_normal,
            node.scalar("Coat Roughness"),
            node.scalar("Coat IOR"),
        ]
        stack.cover("coat_layer", arguments, Scattering.MICROFACET)


def _add_base(node: NodeContext, normal: Value, stack: _Stack) -> None:
    color = vector("non_negative({0})", node.vector("Base Color"))
    tint = vector("non_negative({0})", node.vector("Specular Tint"))
    ior = node.scalar("IOR")
    facets = Microfacets(node, normal, "principled_anisotropy", node.scalar("Anisotropic"))
    if not absent(metallic := node.scalar("Metallic")):
        stack.closure += facets.lobe("metal_lobe", stack.take(metallic), color, tint)
    if not stack.opaque and not absent(transmission := node.scalar("Transmission Weight")):
        solid, thin = _by_wall(node, stack.take(transmission))
        if solid:
            stack.closure += _solid_glass(node, facets, solid, color, tint)
        if thin:
            stack.closure += _glass_pane(facets, thin, color, tint, ior)
    if stack.opaque:
        return
    if not absent(level := node.scalar("Specular IOR Level")) or Scattering.THIN_FILM in facets.scattering:
        stack.cover("specular_layer", [facets.value, tint, ior, level], *facets.scattering)
    if not absent(subsurface := node.scalar("Subsurface Weight")):
        solid, thin = _by_wall(node, stack.take(subsurface))
        if solid:
            _add_subsurface(node, normal, color, solid, stack)
        if thin:
            stack.closure += _diffuse_sheet(node, normal, color, thin)
    if not stack.opaque:
        weight = vector("{0} * {1}", stack.light, color)
        stack.closure += diffuse_lobe(weight, normal, color, node.scalar("Diffuse Roughness"))


def _by_wall(node: NodeContext, light: Value) -> tuple[Value | None, Value | None]:
    """The light that enters a solid, and the light that enters a thin wall."""
    thin = node.scalar("Thin Wall")
    if node.linked("Thin Wall") or thin.animated:
        return vector("{0} * float({1} == 0)", light, thin), vector("{0} * float({1} != 0)", light, thin)
    return (light, None) if absent(thin) else (None, light)


def _solid_glass(node: NodeContext, facets: Microfacets, light: Value, color: Value, tint: Value) -> Closure:
    ior, scale = node.scalar("IOR"), node.scalar("Transmission Dispersion Scale")
    if absent(scale):
        return facets.lobe("transmission_lobe", light, color, tint, ior, refracts=True)
    abbe = node.scalar("Transmission Dispersion Abbe Number")
    inverse_abbe = scalar("safe_divide(saturate({0}), max({1}, 0.0f))", scale, abbe)
    dispersed = scalar("dispersed_ior({0}, {1}, surface.wavelength)", ior, inverse_abbe)
    tint = call("float3", "undispersed_tint", tint, ior, dispersed)
    narrowing = dispersion(from_rec709(node, vector("drawn_color(surface.wavelength)")))
    glass = facets.lobe("transmission_lobe", light, color, tint, dispersed, refracts=True)
    return glass + narrowing.scaled(scalar("{0} * sum({1})", inverse_abbe, light))


def _glass_pane(facets: Microfacets, light: Value, color: Value, tint: Value, ior: Value) -> Closure:
    pane = call("Pane", "glass_pane", POINT, facets.value, light, color, tint, ior)
    closure = transparency(vector("{0}.transparency", pane))
    for side in ("reflection", "transmission"):
        closure += lobe(Value("Lobe", f"{{0}}.{side}", (pane,)), *facets.scattering, Scattering.THIN_WALL)
    return closure


def _diffuse_sheet(node: NodeContext, normal: Value, color: Value, light: Value) -> Closure:
    def side(sign: str) -> Closure:
        code = f"{{0}} * saturate({{1}}) * saturate((1 {sign} {{2}}) / 2)"
        weight = vector(code, light, color, node.scalar("Subsurface Anisotropy"))
        return diffuse_lobe(weight, normal, color, node.scalar("Diffuse Roughness"))

    (far,) = side("+").weights
    through = call("Lobe", "through_sheet", far.value)
    return side("-") + lobe(through, *far.scattering, Scattering.TRANSLUCENT, Scattering.THIN_WALL)


def _add_subsurface(node: NodeContext, normal: Value, color: Value, light: Value, stack: _Stack) -> None:
    method = mode(node, "subsurface_method", METHODS)
    albedo = vector("saturate({0})", color)
    radius = vector("{0} * {1}", node.vector("Subsurface Radius"), node.scalar("Subsurface Scale"))
    ior = scalar("specular_ior({0}, {1})", node.scalar("IOR"), node.scalar("Specular IOR Level"))
    entry = (
        scalar("square(saturate({0}))", node.scalar("Roughness")),
        node.scalar("Subsurface IOR") if method == "SUBSURFACE_SKIN_WALK" else ior,
        node.scalar("Subsurface Anisotropy"),
    )
    stack.closure += subsurface_lobes(method, vector("{0} * {1}", light, albedo), albedo, normal, radius, *entry)
