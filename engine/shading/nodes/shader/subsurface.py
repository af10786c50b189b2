"""Subsurface scattering, for its own node and for Principled."""

from ...closure import Closure, Scattering, lobe
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, Value, declare, literal
from ..expression import member, mode
from .closures import shading_normal

METHODS = {
    "RANDOM_WALK": literal("uint", "SUBSURFACE_WALK"),
    "RANDOM_WALK_LEGACY": literal("uint", "SUBSURFACE_LEGACY_WALK"),
    "RANDOM_WALK_SKIN": literal("uint", "SUBSURFACE_SKIN_WALK"),
    "BURLEY": literal("uint", "SUBSURFACE_BURLEY"),
}
SUBSURFACE = declare(
    "SubsurfaceLobes subsurface_lobes(ShadingPoint, uint, float3, float3, float3, float3, float, float, float)"
)
BENEATH, ON_TOP = (member("Lobe", "SubsurfaceLobes", name) for name in ("beneath", "on_top"))


def subsurface_lobes(
    method: Value, weight: Value, albedo: Value, normal: Value, radius: Value, *entry: Value
) -> Closure:
    """`entry` is the alpha, the index of refraction and the anisotropy. Channels with no radius are diffuse."""
    both = SUBSURFACE(POINT, method, weight, albedo, normal, radius, *entry)
    return lobe(BENEATH(both), Scattering.BSSRDF) + lobe(ON_TOP(both))


@lowers("SubsurfaceScattering")
def subsurface(node: NodeContext) -> Outputs:
    color, radius = node.vector("Color"), node.vector("Radius") * node.scalar("Scale")
    entry = (node.scalar(socket) for socket in ("Roughness", "IOR", "Anisotropy"))
    return {
        "BSSRDF": subsurface_lobes(mode(node, "falloff", METHODS), color, color, shading_normal(node), radius, *entry)
    }
