"""The Principled BSDF: layers from the top down, each taking its share of the light that reaches it."""

from ...closure import Closure, Output, Scattering, dispersion, emission, lobe, transparency
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, WAVELENGTH, WHITE, Operation, Value, declare
from ..color import from_rec709
from ..expression import COMPLEMENT, NON_NEGATIVE, SATURATE, SPLAT, formula, member, mode
from .closures import METAL, PRINCIPLED_ANISOTROPY, Microfacets, absent, diffuse_lobe, shading_normal
from .subsurface import METHODS, subsurface_lobes

SHEEN = declare("Layer sheen_layer(ShadingPoint, float3, float, float3, float3, float)")
COAT = declare("Layer coat_layer(ShadingPoint, float3, float, float3, float3, float, float)")
SPECULAR = declare("Layer specular_layer(ShadingPoint, float3, Microfacets, float3, float, float)")
LOBE_OF, BELOW = member("Lobe", "Layer", "lobe"), member("float3", "Layer", "below")
SHARE = declare("float3(float3, float)", "{0} * saturate({1})")
BLEND_NORMALS = declare("float3(float3, float3, float)", "normalize_or(mix({0}, {1}, saturate({2})), {0})")
IS_SOLID, IS_THIN = formula("float({0} == 0)"), formula("float({0} != 0)")
TRANSMISSION = declare("Lobe transmission_lobe(ShadingPoint, Microfacets, float3, float3, float3, float)")
INVERSE_ABBE = formula("safe_divide(saturate({0}), max({1}, 0.0f))")
DISPERSED_IOR = declare("float dispersed_ior(float, float, float)")
UNDISPERSED_TINT = declare("float3 undispersed_tint(float3, float, float)")
DRAWN_COLOR, SUM = declare("float3 drawn_color(float)"), declare("float sum(float3)")
PANE = declare("Pane glass_pane(ShadingPoint, Microfacets, float3, float3, float3, float)")
THROUGH_PANE = member("float3", "Pane", "transparency")
SIDES_OF_PANE = [member("Lobe", "Pane", side) for side in ("reflection", "transmission")]
NEAR_SHARE, FAR_SHARE = (formula(f"saturate((1 {sign} {{0}}) / 2)") for sign in "-+")
THROUGH_SHEET = declare("Lobe through_sheet(Lobe)")
SPECULAR_IOR, ALPHA_OF = declare("float specular_ior(float, float)"), formula("square(saturate({0}))")


class _Stack:
    """The layers so far, and the light that gets through them."""

    def __init__(self) -> None:
        self.closure = Closure()
        self.light = WHITE
        self.opaque = False

    def cover(self, constructor: Operation, arguments: list[Value], *scattering: Scattering) -> None:
        """Add a layer that passes on what it does not reflect."""
        layer = constructor(POINT, self.light, *arguments)
        self.closure += lobe(LOBE_OF(layer), *scattering)
        self.light = BELOW(layer)

    def take(self, share: Value) -> Value:
        """Split off a share of the light."""
        self.opaque = share.equals(1)
        taken = SHARE(self.light, share)
        self.light -= taken
        return taken


@lowers("BsdfPrincipled")
def principled(node: NodeContext) -> Outputs:
    normal = shading_normal(node)
    stack = _Stack()
    _add_coatings(node, normal, stack)
    strength = node.scalar("Emission Strength")
    color = node.vector("Emission Color")
    if not strength.equals(0) and not color.equals(0):
        stack.closure += emission(stack.light * color * strength, Output.SURFACE)
    _add_base(node, normal, stack)
    alpha = node.scalar("Alpha")
    if alpha.equals(1):
        return {"BSDF": stack.closure}
    alpha = SATURATE(alpha)
    return {"BSDF": stack.closure.scaled(alpha) + transparency(SPLAT(COMPLEMENT(alpha)))}


def _add_coatings(node: NodeContext, normal: Value, stack: _Stack) -> None:
    sheen, coat = node.scalar("Sheen Weight"), node.scalar("Coat Weight")
    coat_normal = shading_normal(node, "Coat Normal")
    if not absent(sheen):
        blended = BLEND_NORMALS(normal, coat_normal, coat)
        arguments = [sheen, node.vector("Sheen Tint"), blended, node.scalar("Sheen Roughness")]
        stack.cover(SHEEN, arguments, Scattering.SHEEN)
    if not absent(coat):
        arguments = [
            coat,
            node.vector("Coat Tint"),
            coat_normal,
            node.scalar("Coat Roughness"),
            node.scalar("Coat IOR"),
        ]
        stack.cover(COAT, arguments, Scattering.MICROFACET)


def _add_base(node: NodeContext, normal: Value, stack: _Stack) -> None:
    color = NON_NEGATIVE(node.vector("Base Color"))
    tint = NON_NEGATIVE(node.vector("Specular Tint"))
    ior = node.scalar("IOR")
    facets = Microfacets(node, normal, PRINCIPLED_ANISOTROPY, node.scalar("Anisotropic"))
    if not absent(metallic := node.scalar("Metallic")):
        stack.closure += facets.lobe(METAL, stack.take(metallic), color, tint)
    if not stack.opaque and not absent(transmission := node.scalar("Transmission Weight")):
        solid, thin = _by_wall(node, stack.take(transmission))
        if solid:
            stack.closure += _solid_glass(node, facets, solid, color, tint)
        if thin:
            stack.closure += _glass_pane(facets, thin, color, tint, ior)
    if stack.opaque:
        return
    if not absent(level := node.scalar("Specular IOR Level")) or Scattering.THIN_FILM in facets.scattering:
        stack.cover(SPECULAR, [facets.value, tint, ior, level], *facets.scattering)
    if not absent(subsurface := node.scalar("Subsurface Weight")):
        solid, thin = _by_wall(node, stack.take(subsurface))
        if solid:
            _add_subsurface(node, normal, color, solid, stack)
        if thin:
            stack.closure += _diffuse_sheet(node, normal, color, thin)
    if not stack.opaque:
        stack.closure += diffuse_lobe(stack.light * color, normal, color, node.scalar("Diffuse Roughness"))


def _by_wall(node: NodeContext, light: Value) -> tuple[Value | None, Value | None]:
    """The light that enters a solid, and the light that enters a thin wall."""
    thin = node.scalar("Thin Wall")
    if node.linked("Thin Wall") or thin.animated:
        return light * IS_SOLID(thin), light * IS_THIN(thin)
    return (light, None) if absent(thin) else (None, light)


def _solid_glass(node: NodeContext, facets: Microfacets, light: Value, color: Value, tint: Value) -> Closure:
    ior, scale = node.scalar("IOR"), node.scalar("Transmission Dispersion Scale")
    if absent(scale):
        return facets.lobe(TRANSMISSION, light, color, tint, ior, refracts=True)
    abbe = node.scalar("Transmission Dispersion Abbe Number")
    inverse_abbe = INVERSE_ABBE(scale, abbe)
    dispersed = DISPERSED_IOR(ior, inverse_abbe, WAVELENGTH)
    tint = UNDISPERSED_TINT(tint, ior, dispersed)
    narrowing = dispersion(from_rec709(node, DRAWN_COLOR(WAVELENGTH)))
    glass = facets.lobe(TRANSMISSION, light, color, tint, dispersed, refracts=True)
    return glass + narrowing.scaled(inverse_abbe * SUM(light))


def _glass_pane(facets: Microfacets, light: Value, color: Value, tint: Value, ior: Value) -> Closure:
    pane = PANE(POINT, facets.value, light, color, tint, ior)
    closure = transparency(THROUGH_PANE(pane))
    for side in SIDES_OF_PANE:
        closure += lobe(side(pane), *facets.scattering, Scattering.THIN_WALL)
    return closure


def _diffuse_sheet(node: NodeContext, normal: Value, color: Value, light: Value) -> Closure:
    def side(share: Operation) -> Closure:
        weight = light * SATURATE(color) * share(node.scalar("Subsurface Anisotropy"))
        return diffuse_lobe(weight, normal, color, node.scalar("Diffuse Roughness"))

    (far,) = side(FAR_SHARE).weights
    through = THROUGH_SHEET(far.value)
    return side(NEAR_SHARE) + lobe(through, *far.scattering, Scattering.TRANSLUCENT, Scattering.THIN_WALL)


def _add_subsurface(node: NodeContext, normal: Value, color: Value, light: Value, stack: _Stack) -> None:
    method = mode(node, "subsurface_method", METHODS)
    albedo = SATURATE(color)
    radius = node.vector("Subsurface Radius") * node.scalar("Subsurface Scale")
    ior = SPECULAR_IOR(node.scalar("IOR"), node.scalar("Specular IOR Level"))
    entry = (
        ALPHA_OF(node.scalar("Roughness")),
        node.scalar("Subsurface IOR") if method is METHODS["RANDOM_WALK_SKIN"] else ior,
        node.scalar("Subsurface Anisotropy"),
    )
    stack.closure += subsurface_lobes(method, light * albedo, albedo, normal, radius, *entry)
