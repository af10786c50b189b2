"""Cycles' choice of lights when its light tree is off: lamps with equal chances, and triangles by their area.

Where the picture depends on those chances, each sample is weighed as if it had been chosen so, though the tree still
chooses it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...scene.graph import Graph, Input, Link
from ...scene.material import EmissionSampling, Material
from ..structs.geometry import NONE
from .mesh_lights import WORTH_SAMPLING
from .tree import LightTree

DARK_SHADERS = ("Bsdf", "SubsurfaceScattering", "Holdout", "Volume")  # how the kinds of those nodes begin


def as_sampled_by_cycles(material: Material) -> Material:
    """Cycles' automatic setting goes by the numbers in the graph, and not by the light that comes out."""
    if material.emission_sampling != EmissionSampling.AUTO:
        return material
    is_bright = np.abs(emission_estimate(material.graph)).max() > WORTH_SAMPLING
    return replace(material, emission_sampling=EmissionSampling.FRONT_BACK if is_bright else EmissionSampling.NONE)


def emission_estimate(graph: Graph) -> NDArray[np.float64]:
    """Whatever varies counts as one, and a factor that varies lets both shaders count in full."""
    estimates: list[NDArray[np.float64]] = []

    def of(given: Input) -> NDArray[np.float64]:
        return estimates[given.node] if isinstance(given, Link) else np.ones(3) * (given or 0)

    for node in graph.nodes:
        given = node.inputs.get
        match node.kind:
            case "Value" | "RGB":
                estimate = of(node.properties["value"])
            case "Emission" | "Background":
                estimate = of(given("Color")) * of(given("Strength"))
            case "BsdfPrincipled":
                estimate = of(given("Emission Color")) * of(given("Emission Strength"))
            case "LightFalloff" | "TexIES":
                estimate = of(given("Strength"))
            case "AddShader" | "MixShader":
                factor = given("Fac")
                weights = (1 - factor, factor) if isinstance(factor, float) else (1, 1)
                estimate = weights[0] * of(given("Shader")) + weights[1] * of(given("Shader_001"))
            case _:
                estimate = of(float(not node.kind.startswith(DARK_SHADERS)))
        estimates.append(estimate)
    return of(graph.surface)


def flat_chances(
    tree: LightTree, has_world: bool, lamps: NDArray[np.void], emitters: NDArray[np.void], materials: Sequence[Material]
) -> NDArray[np.float32]:
    """Of each node. The tree's lights are the world, the lamps and the emitters, in that order."""
    whole = np.append(has_world, lamps["radiance"].any(1))
    a, b, c = (emitters[corner].astype(np.float64) for corner in "abc")
    sampled = np.array([each.emission_sampling != EmissionSampling.NONE for each in materials], bool)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) * sampled[emitters["material"]]
    chances = np.concatenate([each / (each.sum() or 1) for each in (whole, areas)])
    of_nodes, in_tree = np.zeros(len(tree.nodes), np.float32), tree.leaves != NONE
    of_nodes[tree.leaves[in_tree]] = chances[in_tree] / chances.sum()
    return of_nodes
