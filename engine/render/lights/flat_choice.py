"""Cycles' choice of lights when its light tree is off: lamps with equal chances, and triangles by their area.

A converged picture depends on those chances only through clamps, and where a light sample and a bounce see different
things. There, each sample is weighed as if it had been chosen so, though the tree still chooses it.
"""

import numpy as np
from numpy.typing import NDArray

from ...scene.geometry import Visibility
from ...scene.light import Lamp, World
from ...scene.scene import Scene
from ..structs.geometry import NONE
from .linking import has_shadow_linking
from .tree import LightTree

RAY_DEPENDENT_NODES = ("LightPath", "BsdfRayPortal")
_BOUNCES = Visibility.DIFFUSE | Visibility.GLOSSY | Visibility.TRANSMISSION


def shadows_follow_bounces(scene: Scene) -> bool:
    """Whether the same things are in the way of both."""
    indirect = scene.instances.visibility & int(Visibility.ALL & ~Visibility.CAMERA)
    return (
        not scene.film.occlusion.bounces
        and bool(np.isin(indirect, (0, int(Visibility.ALL & ~Visibility.CAMERA))).all())
        and all(material.transparent_shadows for material in scene.materials)
        and not any(node.kind in RAY_DEPENDENT_NODES for material in scene.materials for node in material.graph.nodes)
    )


def samples_follow_bounces(scene: Scene) -> bool:
    """Whether light samples find just what bounces do, so that the picture is the same however MIS weighs the two."""

    def is_plain(light: Lamp | World) -> bool:
        seen_alike = light.visibility & _BOUNCES in (0, _BOUNCES)
        return seen_alike and light.casts_shadow and light.max_bounces >= scene.light_paths.max_bounces

    lights = filter(None, (*scene.lamps, scene.world))
    return all(map(is_plain, lights)) and shadows_follow_bounces(scene) and not has_shadow_linking(scene)


def first_flat_bounce(scene: Scene) -> int | None:
    """From how many bounces on the picture depends on the flat chances; None if it never does."""
    paths = scene.light_paths
    if paths.light_tree:
        return None
    if paths.clamp_direct or not samples_follow_bounces(scene):
        return 0
    return 1 if paths.clamp_indirect else None


def flat_chances(
    tree: LightTree, has_world: bool, lamps: NDArray[np.void], emitters: NDArray[np.void]
) -> NDArray[np.float32]:
    """Of each node. The tree's lights are the world, the lamps and the emitters, in that order."""
    whole = np.append(has_world, lamps["radiance"].any(1))
    a, b, c = (emitters[corner].astype(np.float64) for corner in "abc")
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) * (tree.leaves[len(whole) :] != NONE)
    chances = np.concatenate([each / (each.sum() or 1) for each in (whole, areas)])
    of_nodes, in_tree = np.zeros(len(tree.nodes), np.float32), tree.leaves != NONE
    of_nodes[tree.leaves[in_tree]] = chances[in_tree] / chances.sum()
    return of_nodes
