"""Trains a guide on a small picture of the whole frame, in rounds that double (Müller et al. 2017).

It has a seed of its own, and counts paths rather than time, so every share of a frame learns the same guide.
"""

import itertools

import numpy as np

from ...device.base import Device
from ...device.ledger import Category
from ...scene.scene import Scene
from ..monitor import Monitor
from ..options import Options
from ..structs.guiding import FIXED_ONE, GUIDE_SIDE, GUIDING, LOGGED_BOUNCE, LOGGED_BOUNCES
from ..upload.loader import LoadedScene
from .guide import Guide, guide_from
from .small_render import SmallRender, small_scene
from .tree import GuideTree, build_tree

TRAINING_SHARE = 1 / 16  # of the frame's paths
MOST_PATHS = 1 << 24
LEAST_PASSES = 16
CELL_BOUNCES = 4000  # in a round, beyond which a cell is split
CELL_POINTS = 16  # that stand for those while the tree is built
LEAST_SURVEY = 1 << 12  # paths, so that rare light is in their mean
SEED = 0x6A09E667


def training_scene(scene: Scene) -> Scene:
    """Each of its samples is a pass."""
    film, sampling = scene.film, scene.sampling
    pixels = film.width * film.height
    paths = min(pixels * min(TRAINING_SHARE * sampling.samples, sampling.guiding_samples), MOST_PATHS)
    return small_scene(scene, paths / LEAST_PASSES, paths, SEED)


def train(device: Device, loaded: LoadedScene, options: Options, monitor: Monitor) -> Guide | None:
    """None if no bounce found any light. All that it allocates is left to the open arena."""
    trainer, guide = _Trainer(device, loaded, options, monitor), None
    ends = [trainer.passes >> halvings for halvings in reversed(range(trainer.passes.bit_length() + 1))]
    for first, end in itertools.pairwise(ends):
        guide = trainer.round(range(first, end), guide) or guide
    return guide


class _Trainer:
    """The training passes, and their log."""

    def __init__(self, device: Device, loaded: LoadedScene, options: Options, monitor: Monitor) -> None:
        self._device, self._monitor, self._kernels = device, monitor, loaded.helper("training")
        scene = training_scene(loaded.plan.analysis.scene)
        self._render = SmallRender(device, loaded, scene, options, monitor)
        self.passes, self._room = scene.sampling.samples, self._render.log_paths
        self._log = device.zeros(LOGGED_BOUNCE.dtype, self._room * LOGGED_BOUNCES, Category.SCRATCH, "path guiding")
        self._guide_arena = device.inner_arena()

    def round(self, passes: range, guide: Guide | None) -> Guide | None:
        device = self._device
        self._guide_arena.free()
        with self._guide_arena:
            record = guide.upload(device) if guide else GUIDING()
        record["log"], record["log_mask"] = self._log.address, self._room - 1
        self._render.globals["guiding"] = record
        self._render.scheduler.set_globals()
        self._trace(passes.start)
        tree, scale = self._survey(len(passes))
        cells = int(tree.is_leaf.sum())
        with device.scratch():
            nodes = device.upload(tree.nodes, Category.SCRATCH, "path guiding")
            extents = device.upload(tree.extents, Category.SCRATCH, "path guiding")
            histograms = device.zeros(np.uint64, cells * GUIDE_SIDE**2, Category.SCRATCH, "path guiding")
            counts = device.zeros(np.uint32, cells, Category.SCRATCH, "path guiding")
            for sample in passes:
                if sample > passes.start:
                    self._trace(sample)
                self._kernels.launch(
                    "sum_log", self._room, self._room, self._log, nodes, extents, scale, histograms, counts
                )
            sums, found = device.download(histograms), device.download(counts)
        return guide_from(tree, sums, found) if sums.any() else None

    def _trace(self, sample: int) -> None:
        self._monitor.stage(f"Training path guiding ({sample / self.passes:.0%})")
        self._render.trace(range(sample, sample + 1))

    def _survey(self, passes: int) -> tuple[GuideTree, float]:
        """From a part of the log: a tree for so many passes, and the inverse of a path's mean light."""
        paths = min(max(self._room * passes * CELL_POINTS // CELL_BOUNCES, LEAST_SURVEY), self._room)
        entries = self._device.download(self._log, paths * LOGGED_BOUNCES)
        bounces, most = entries[entries["density"] > 0], CELL_BOUNCES * paths / (self._room * passes)
        light = float(entries["light"].sum(dtype=np.float64)) / FIXED_ONE / paths
        return build_tree(bounces["position"], bounces["normal"], most), 1 / light if light else 1.0
