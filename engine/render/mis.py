"""Whether a converged picture depends on how light samples and bounces share the light.

It does only through clamps, and where the two see different things.
"""

from ..scene.caustics import has_shadow_caustics
from ..scene.geometry import Visibility
from ..scene.light import Lamp, World
from ..scene.linking import has_shadow_linking
from ..scene.scene import Scene

RAY_DEPENDENT_NODES = ("LightPath", "BsdfRayPortal")
_BOUNCES = Visibility.DIFFUSE | Visibility.GLOSSY | Visibility.TRANSMISSION


def shadows_follow_bounces(scene: Scene) -> bool:
    """Whether the same things are in the way of both."""
    all_indirect = int(Visibility.ALL & ~Visibility.CAMERA)
    indirect = scene.instances.visibility & all_indirect
    return (
        not scene.film.occlusion.bounces
        and not has_shadow_caustics(scene)
        and bool(((indirect == 0) | (indirect == all_indirect)).all())
        and all(material.transparent_shadows for material in scene.materials)
        and not any(node.kind in RAY_DEPENDENT_NODES for material in scene.materials for node in material.graph.nodes)
    )


def samples_follow_bounces(scene: Scene) -> bool:
    """Whether light samples find just what bounces do, so that the picture is the same however MIS weighs the two."""

    def is_plain(light: Lamp | World) -> bool:
        seen_alike = light.visibility & _BOUNCES in (0, _BOUNCES)
        return seen_alike and light.casts_shadow and light.max_bounces >= scene.light_paths.max_bounces

    lights = filter(None, (*scene.lamps.models, scene.world))
    return all(map(is_plain, lights)) and shadows_follow_bounces(scene) and not has_shadow_linking(scene)


def first_flat_bounce(scene: Scene) -> int | None:
    """From how many bounces on the picture depends on the chances that Cycles gives lights without its tree."""
    paths = scene.light_paths
    if paths.light_tree:
        return None
    if paths.clamp_direct or not samples_follow_bounces(scene):
        return 0
    return 1 if paths.clamp_indirect else None
