"""Warns of surfaces that lie in the same place, where the picture rests on rounding and so differs from Cycles'."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...shading.closure import Scattering
from ...shading.program import Program
from ..codegen.analysis import Analysis
from ..monitor import Monitor
from ..structs.geometry import NONE

RAYS = 4096  # from the camera, so the cost hardly grows with the scene, and what is hidden gives no warning
MIN_SHARE = 0.002  # of the picture
MAX_WARNINGS = 5


def warn_of_coincident_surfaces(
    device: Device, module: Module, analysis: Analysis, globals_: NDArray[np.void], monitor: Monitor
) -> None:
    film, materials, placed = analysis.scene.film, analysis.materials, analysis.placed
    if analysis.scene.bake or not placed.triangle_counts.any():
        return
    region = film.region
    window = (region.x / film.width, region.y / film.height, region.width / film.width, region.height / film.height)
    is_clear = np.zeros(len(materials.materials), np.uint8)
    is_clear[[index for index in materials.on_surfaces if _is_clear(materials.programs[index])]] = 1
    with device.scratch():
        clear = device.upload(is_clear, Category.SCRATCH, "coincident surfaces")
        results = device.empty(np.uint32, 4 * RAYS, Category.SCRATCH, "coincident surfaces")
        module.set_global("globals", globals_)
        module.launch("find_coincidence", RAYS, RAYS, *window, clear, results)
        found = device.download(results).reshape(RAYS, 2, 2)
    device.release_stacks()
    instances, shown = found[found[:, 0, 0] != NONE].transpose(2, 0, 1)
    scattering = [index for index in materials.on_surfaces if materials.programs[index].surface.function.lobes]
    # Two copies of a surface that only emits look the same in both engines.
    differs = np.isin(shown[:, 0], scattering) | (shown[:, 0] != shown[:, 1])
    if differs.sum() < MIN_SHARE * RAYS:
        return
    meshes = np.sort(placed.instances.meshes[instances[differs]], axis=1)
    alone = instances[differs, 0] == instances[differs, 1]
    pairs, counts = np.unique(np.column_stack([meshes, alone]), axis=0, return_counts=True)
    for first, second, is_alone in pairs[np.argsort(-counts, kind="stable")[:MAX_WARNINGS]]:
        monitor.warn(_message(placed.meshes[first].name, placed.meshes[second].name, bool(is_alone)))


def _is_clear(program: Program) -> bool:
    """Whether the material is only glass or only transparent, so that what lies behind it is sure to be seen."""
    surface = program.surface.function
    if surface.lobes:
        return surface.lobes == 1 and Scattering.REFRACTION in surface.scattering
    return program.transparency is not None


def _message(first: str, second: str, alone: bool) -> str:
    other = "a copy of it" if first == second else f'"{second}"'
    cause = f'"{first}" has doubled faces' if alone else f'"{first}" and {other} have faces in the same place'
    return (
        f"{cause}. Cycles' picture is darker there, because they shadow each other by rounding, and may show the other "
        "face; Warpath lights them as one surface. Remove one, or move them apart"
    )
