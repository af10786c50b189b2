"""Traces photons through the smooth surfaces that the survey has met, for a guide's spots."""

import numpy as np

from ...device.base import Buffer
from ...device.ledger import Category
from ..codegen.features import Feature
from ..structs.guiding import SPOTS, SPOTS_OF_CELL
from ..structs.pilot import PHOTON
from .survey import Survey
from .tree import CellTree

BLURRING_FILTER = 0.4  # from this Filter Glossy on, what follows a diffuse bounce is too rough for sharp caustics
SPLIT_PHOTONS = 24  # at which a cell splits
KEEPING_SHARE = 1 / 2  # of the passes, which come when the tree has grown


def has_sharp_caustics(survey: Survey) -> bool:
    paths = survey.scene.light_paths
    allowed = (paths.reflective_caustics or paths.refractive_caustics) and paths.filter_glossy < BLURRING_FILTER
    return allowed and bool(survey.features & {Feature.LAMPS, Feature.WORLD_MAP})


def find_spots(survey: Survey, passes: int) -> tuple[CellTree, Buffer] | None:
    """From the pass that is in the log. None if that met nothing smooth."""
    device, kernels, pixels = survey.render.device, survey.kernels, survey.pixels
    targets = device.empty(np.float32, 4 * pixels, Category.SCRATCH, "pilot")
    found = device.zeros(np.uint32, 1, Category.SCRATCH, "pilot")
    kernels.launch("find_targets", pixels, survey.record, targets, found)
    if not device.download(found)[0]:
        return None
    growing = int(passes * (1 - KEEPING_SHARE))
    tree = CellTree(survey, growing * pixels // SPLIT_PHOTONS + 1, 0, SPLIT_PHOTONS)
    photons = device.empty(PHOTON.dtype, pixels, Category.SCRATCH, "pilot")
    kept = device.zeros(np.uint32, tree.capacity * SPOTS, Category.SCRATCH, "pilot")
    kernels.set_global("globals", survey.render.globals)
    for done in range(passes):
        kernels.launch("aim_photons", pixels, survey.record, targets, done, photons)
        survey.trace(photons)
        for first, count in tree.stretches():
            kernels.launch(
                "sum_photons", count, survey.record, first, count, tree.record, kept.null() if done < growing else kept
            )
            if done < growing:
                tree.grow()
    spots = device.empty(SPOTS_OF_CELL.dtype, tree.capacity, Category.SCRATCH, "pilot")
    kernels.launch("make_spots", tree.capacity, tree.record, kept, spots)
    return tree, spots
