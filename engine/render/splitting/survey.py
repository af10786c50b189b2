"""The pilot's first part: plain paths log their hits, and a tree learns the variance and the work that follow."""

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.arrays import Floats
from ..guiding.small_render import SmallRender
from ..guiding.tree import GuideTree, build_tree
from ..structs.guiding import FIXED_ONE, LOGGED_BOUNCES
from ..structs.splitting import IMPORTANCE_SIDE, LOGGED_HIT, PILOT, PIXEL_TALLY, Moment
from .cache import SplitCache, cache_from

TREE_PATHS = 1 << 11  # whose hits the tree is built from
CELL_POINTS = 12  # of those, beyond which a cell is split
DARK = 0.01  # added to a squared brightness, so that noise in the shadows does not count without bound
NO_MATERIAL = 0xFFFFFFFF


def survey(device: Device, kernels: Module, render: SmallRender, least_work: float) -> SplitCache | None:
    """Each sample of `render` is a pass. None if the first finds no light, no hits, or under `least_work` a path."""
    film, passes, room = render.scene.film, render.scene.sampling.samples, render.log_paths
    pixels = device.zeros(PIXEL_TALLY.dtype, render.pixels, Category.SCRATCH, "pilot")
    log = device.zeros(LOGGED_HIT.dtype, room * LOGGED_BOUNCES, Category.SCRATCH, "pilot")
    render.globals["pilot"] = PILOT(pixels=pixels.address, log=log.address, log_mask=room - 1)
    render.scheduler.set_globals()
    render.trace(range(1))
    first = device.download(pixels)
    typical = float(first["light"].mean()) / FIXED_ONE
    if not typical or first["work"].mean() < least_work:
        return None
    if not (tree := _tree_of(device.download(log, min(TREE_PATHS, room) * LOGGED_BOUNCES))):
        return None
    nodes = device.upload(tree.nodes, Category.SCRATCH, "pilot")
    moments = device.zeros(np.uint64, len(tree.extents) * len(Moment), Category.SCRATCH, "pilot")
    for sample in range(passes):
        if sample:
            render.trace(range(sample, sample + 1))
        kernels.launch("sum_survey", room, room, log, nodes, 1 / typical, moments)
    picture = device.download(pixels)["light"].reshape(film.height, film.width) * (film.exposure / FIXED_ONE / passes)
    importance = typical * film.exposure / np.sqrt(_block_means(picture) ** 2 + DARK)
    sums = device.download(moments).reshape(-1, len(Moment)) / FIXED_ONE
    return cache_from(tree, sums.astype(np.float32), importance.astype(np.float32))


def _tree_of(entries: NDArray[np.void]) -> GuideTree | None:
    """Its second vector is hit_traits() of the kernels."""
    found = np.flatnonzero((entries["throughput"] > 0) & (entries["material"] != NO_MATERIAL))
    hits = entries[found]
    traits = np.stack([found % LOGGED_BOUNCES == 0, hits["material"], 0 * found], 1).astype(np.float32)
    return build_tree(hits["position"], traits, CELL_POINTS) if len(hits) else None


def _block_means(picture: Floats) -> Floats:
    for _ in range(2):
        starts = np.arange(IMPORTANCE_SIDE) * len(picture) // IMPORTANCE_SIDE
        picture = (np.add.reduceat(picture, starts) / np.diff(starts, append=len(picture)).clip(1)[:, None]).T
    return picture
