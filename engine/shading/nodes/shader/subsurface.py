"""Subsurface scattering, for its own node and for Principled."""

from ...closure import Closure, Scattering, lobe
from ...context import NodeContext, Outputs, lowers
from ...value import POINT, Value, vector
from ..expression import call, mode
from .closures import shading_normal

METHODS = {
    "RANDOM_WALK": "SUBSURFACE_WALK",
    "RANDOM_WALK_LEGACY": "SUBSURFACE_LEGACY_WALK",
    "RANDOM_WALK_SKIN": "SUBSURFACE_SKIN_WALK",
    "BURLEY": "SUBSURFACE_BURLEY",
}


def subsurface_lobes(method: str, weight: Value, albedo: Value, normal: Value, radius: Value, *entry: Value) -> Closure:
    """`entry` is the alpha, the index of refraction and the anisotropy. Channels with no radius are diffuse."""
    arguments = (POINT, Value("uint", method), weight, albedo, normal, radius, *entry)
    both = call("SubsurfaceLobes", "subsurface_lobes", *arguments)
    beneath, on_top = (Value("Lobe", f"{{0}}.{name}", (both,)) for name in ("beneath", "on_top"))
    return lobe(beneath, Scattering.BSSRDF) + lobe(on_top)


@lowers("SubsurfaceScattering")
def subsurface(node: NodeContext) -> Outputs:
    color, radius = node.vector("Color"), vector("{0} * {1}", node.vector("Radius"), node.scalar("Scale"))
    entry = (node.scalar(socket) for socket in ("Roughness", "IOR", "Anisotropy"))
    return {
        "BSSRDF": subsurface_lobes(mode(node, "falloff", METHODS), color, color, shading_normal(node), radius, *entry)
    }
