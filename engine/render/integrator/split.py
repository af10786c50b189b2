"""The split scheduler: a kernel for each stage, over pools of paths."""

import itertools
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...device.base import Argument, Buffer, Device, Module
from ...device.layout import round_up
from ...device.ledger import Category
from ..branching import BranchLimits, branching_of
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..codegen.general import general_block
from ..codegen.limits import volume_depth
from ..codegen.path_state import path_state, shadow_state
from ..materials.evaluator import allocate_rows
from ..monitor import Monitor, use_wait
from ..options import BLOCK_SIZES, Options
from ..structs.caustics import CAUSTIC, CHAIN_BYTES
from ..structs.paths import (
    BRANCHED_MODULES,
    HIT,
    MODULE_SHIFT,
    POOL_COUNTS,
    RAY,
    SORT_CHUNK,
    SUBSURFACE_ENTRY,
    WAITING_HIT,
)
from ..textures.page_cache import PageCache
from ..upload.kernel_set import KernelSet
from .tracers import Stage
from .tracing import Tracing

CPU_POOL_PATHS = 1 << 15  # stays in cache
ROUNDS_BETWEEN_CHECKS = 4
TOLERATED_WAITS = 1 / 16  # of a pool
SORT_BLOCK = 512
CAUSTICS_THREADS = 1 << 15  # at most, since each needs a row
ROUND_SECONDS = 0.1  # that a pool's kernels may take together: far below the two seconds of a display's watchdog
SAFE_BATCH_SECONDS = 0.4  # no launch outlasts its batch, so one that is known to be this short needs no probe
GOLDEN_RATIO = 0.618
STAGES = ("queue", "trace", "subsurface", "volume", "caustics", "shadow", "volume_shadow")  # each of one module
RESIDENT_STAGES = ("subsurface", "volume", "volume_shadow")  # whose warps take many items, and regroup them


@dataclass(frozen=True)
class PoolShape:
    """The number and the sizes of the split scheduler's pools."""

    pools: int
    paths: int
    shadows: int
    arrays: Mapping[str, tuple[int, int]]  # the bytes in an element, and their number

    @staticmethod
    def of(analysis: Analysis, options: Options, is_gpu: bool, stopgap: bool = False) -> "PoolShape":
        """A `stopgap` serves general kernels until a megakernel takes over, and is kept small."""
        scene, features, tuning = analysis.scene, analysis.features, options.tuning
        limits = BranchLimits.of(scene, branching_of(scene), Feature.VOLUMES in features)
        pools, wanted = (tuning.pools, tuning.pool_paths) if is_gpu else (1, min(tuning.pool_paths, CPU_POOL_PATHS))
        pools, region = 1 if stopgap else pools, scene.film.region
        total = region.width * region.height * scene.sampling.samples * limits.paths
        wanted = min(wanted, -(-total // pools), 1 << MODULE_SHIFT)
        shadows_a_path = limits.first_shadows / limits.paths
        shadows = max(int(wanted * min(shadows_a_path, 1.5)), limits.first_shadows)
        paths = max(min(wanted, shadows // limits.later_shadows), limits.paths)
        path, shadow = (state(features, volume_depth(analysis, options)) for state in (path_state, shadow_state))
        arrays = {
            **dict.fromkeys(("rays", "next rays"), (RAY.dtype.itemsize, paths)),
            **dict.fromkeys(("paths", "next paths"), (path.dtype.itemsize, paths)),
            "hits": (HIT.dtype.itemsize, paths),
            "hit owners": (8, paths),
            "shading order": (4, paths),
            "shadow rays": (shadow.dtype.itemsize, shadows),
            "subsurface rays": (SUBSURFACE_ENTRY.dtype.itemsize, paths * (Feature.SUBSURFACE in features)),
            "waiting hits": (WAITING_HIT.dtype.itemsize, paths * (Feature.PAGED_TEXTURES in features)),
        }
        if Feature.SHADOW_CAUSTICS in features:
            arrays |= {
                "caustics": (CAUSTIC.dtype.itemsize, shadows),  # each takes the place of a shadow ray
                "count of caustics": (4, 1),
                "caustic chains": (CHAIN_BYTES, min(round_up(paths, BLOCK_SIZES[-1]), CAUSTICS_THREADS)),
            }
        return PoolShape(pools, paths, shadows, arrays)

    @property
    def size(self) -> int:
        return self.pools * sum(size * count for size, count in self.arrays.values())


class Forecast:
    """The time that a sample of all pixels takes, as the last pass over them showed."""

    def __init__(self) -> None:
        self._first_sample = math.inf  # of the pass in hand
        self._last_pass = self._this_pass = math.inf

    def most_seconds(self, batch: NDArray[np.void]) -> float:
        """Samples that begin again are of another view, of which nothing is known."""
        first_sample = int(batch["first_sample"][0])
        if first_sample != self._first_sample:
            self._last_pass = self._this_pass if first_sample > self._first_sample else math.inf
            self._first_sample, self._this_pass = first_sample, 0.0
        return self._last_pass * int(batch["samples"][0])

    def record(self, batch: NDArray[np.void], seconds: float) -> None:
        self._this_pass += seconds / int(batch["samples"][0])


class Split:
    """The scheduler that runs a kernel for each stage.

    A launch takes as long as the paths in its pool. Unless a batch is known to be short, its paths come in an order
    that mixes all parts of the picture, and the first few of them show how full the pools may be.
    """

    def __init__(
        self,
        device: Device,
        kernels: KernelSet,
        shape: PoolShape,
        options: Options,
        globals_: NDArray[np.void],
        pages: PageCache | None,
        monitor: Monitor,
    ) -> None:
        """The globals have the branching in them. Their member for general kernels is filled in if those are to run."""
        self.device, self.shape, self._kernels, self._options = device, shape, kernels, options
        self._pages, self._monitor, self._branches = pages, monitor, bool(globals_["branches"]["on"])
        self._general_buffers: list[Buffer] = []
        if kernels.is_general and kernels.record is not None:
            general = globals_["general"]
            general[:] = kernels.record
            self._general_buffers = [
                device.empty(np.uint8, 1 << 32 - MODULE_SHIFT, Category.PATH_STATE, "general kernels"),
                allocate_rows(device, general, shape.pools, Category.PATH_STATE),
            ]
        self.pools = [
            {
                name: device.empty(np.uint8, size * count, Category.PATH_STATE, name)
                for name, (size, count) in shape.arrays.items()
            }
            | {"counts": device.upload(POOL_COUNTS(pool=pool), Category.PATH_STATE, "counts")}
            for pool in range(shape.pools)
        ]
        self._tracing = Tracing(device, kernels.tracers, shape.pools, shape.paths, shape.shadows, monitor)
        self.forecast = Forecast()
        self.limit = shape.paths  # to which a round tops a pool up
        self.scatter = (0, 0, 0)  # see `scattered` in queue.cu
        self.bind()

    def bind(self) -> None:
        """Works out each round's launches ahead, since the host has only about 50 microseconds for one."""
        kernels, self._is_warm = self._kernels, False
        self.stages = {name: stage for name in STAGES if (stage := self._stage(name))}
        self._tracing.bind(self.stages)
        if not kernels.is_general:
            self.device.free(*self._general_buffers)
            self._general_buffers = []
        stands_in = np.zeros(1 << 32 - MODULE_SHIFT, np.uint8)
        stands_in[: 2 * BRANCHED_MODULES] = not kernels.specialised("shade")
        self._shaders: list[tuple[Module, Argument, int]] = []
        for name, first in (("shade", 0), ("shade_branched", BRANCHED_MODULES))[: 1 + self._branches]:
            for number, module in enumerate(kernels.specialised(name), first):
                stands_in[number] = module is None
                self._shaders += [(module, number, self._options.block(name))] if module else []
        if stands_in.any() and (general := kernels.general("shade")):
            self._shaders.append((general, self._general_buffers[0], general_block("shade")))
        if self._general_buffers:
            self.device.write(self._general_buffers[0], stands_in)

    def _stage(self, name: str) -> Stage | None:
        specialised = next(iter(self._kernels.specialised(name)), None)
        if not (module := specialised or self._kernels.general(name)):
            return None
        block = self._options.block(name) if specialised else general_block(name)
        if name in ("trace", "shadow"):
            # With half the lanes, each takes twice the rays before its warp drains, and the other pool fits beside.
            # That samples 2% faster on an H200.
            return module, module.share_of_device(name, block, min(self.shape.pools, 2)), block
        if name == "caustics":
            return module, self.shape.arrays["caustic chains"][1], block
        return module, None if name in RESIDENT_STAGES else self.shape.paths, block

    def close(self) -> None:
        self.device.free(*self._general_buffers, *(buffer for pool in self.pools for buffer in pool.values()))

    def run(self, cursor: Buffer, batch: NDArray[np.void]) -> None:
        start, left = time.perf_counter(), batch
        self.device.write(cursor, batch)
        self.limit, self.scatter = self.shape.paths, (0, 0, 0)
        if self._must_probe(batch):
            self.scatter = _scatter(range(int(batch["started"][0]), int(batch["paths"][0])))
            self.limit = self._probe(cursor)
            left = self.device.download(cursor)
        self._drain(cursor, left)
        seconds = time.perf_counter() - start
        self.forecast.record(batch, seconds)
        self._tracing.finish_batch(seconds)

    def _must_probe(self, batch: NDArray[np.void]) -> bool:
        is_short = self.forecast.most_seconds(batch) < SAFE_BATCH_SECONDS
        return 0 < self.device.probe_threads < self.shape.paths and not is_short

    def _probe(self, cursor: Buffer) -> int:
        """The most paths that a pool may hold. The probe's paths run side by side, so the dearest sets a round's time.

        That is taken for all, since dear paths tend to live long and gather in a pool.
        """
        probed, most = self.device.probe_threads, self.shape.paths
        if not self._is_warm:  # the driver reserves stack at a kernel's first launch
            self._timed_round(cursor, 0)
            self._is_warm = True
        longest, survivors = self._timed_round(cursor, probed)
        while survivors / probed * most > probed:  # late bounces may cost most, unless too few paths reach them
            seconds, survivors = self._timed_round(cursor, 0)
            longest = max(longest, seconds)
        return min(max(int(probed * ROUND_SECONDS / longest), probed), most)

    def _timed_round(self, cursor: Buffer, limit: int) -> tuple[float, int]:
        """The seconds and the survivors of one round of the first pool."""
        start, self.limit = time.perf_counter(), limit
        self.run_round(cursor, self.pools[0], 1)
        survivors = int(self.device.download(self.pools[0]["counts"])["survivors"][0])
        seconds = time.perf_counter() - start
        self._serve_pages()
        return seconds, survivors

    def _drain(self, cursor: Buffer, batch: NDArray[np.void]) -> None:
        while True:
            waiting = int(batch["paths"][0]) - int(batch["started"][0])
            if waiting <= 0 and not any(self.device.download(pool["counts"])["survivors"][0] for pool in self.pools):
                return
            # At least this many rounds are needed, so the host need not look before they are done, but for pages.
            needed = 0 if self._pages else waiting // (self.shape.pools * self.shape.paths)
            for _ in range(max(needed, ROUNDS_BETWEEN_CHECKS)):
                for stream, pool in enumerate(self.pools, 1):
                    self.run_round(cursor, pool, stream)
            use_wait(self.device, self._monitor)
            batch = self.device.download(cursor)
            has_other_work = batch["started"][0] < batch["paths"][0]
            self._serve_pages(int(TOLERATED_WAITS * self.limit) if has_other_work else 0)

    def _serve_pages(self, tolerated: int = 0) -> None:
        """The GPU idles meanwhile, so a few hits are left to wait for company."""
        if self._pages and any(self.device.download(it["counts"])["next_waits"][0] > tolerated for it in self.pools):
            self._pages.serve()

    def run_round(self, cursor: Buffer, pool: dict[str, Buffer], stream: int) -> None:
        def launch(name: str, *arguments: Argument) -> None:
            if name in self.stages:
                module, threads, block = self.stages[name]
                module.launch(name, threads, *arguments, block=block, stream=stream)

        queue, size = self.stages["queue"][0], self.shape.paths
        counts, rays, paths, hits, owners = (pool[name] for name in ("counts", "rays", "paths", "hits", "hit owners"))
        order, shadows, entries = pool["shading order"], pool["shadow rays"], pool["subsurface rays"]
        segments, output = (
            (rays, paths, hits, owners),
            (counts, pool["next rays"], pool["next paths"], shadows, entries),
        )

        limits = self.limit, self.shape.shadows * self.limit // size
        queue.launch("plan", 1, cursor, size, self.shape.shadows, *limits, counts, stream=stream)
        queue.launch("generate", size // 4, cursor, *self.scatter, counts, rays, paths, stream=stream)
        self._tracing.trace(pool, stream)
        launch("subsurface", entries, *segments, counts)
        launch("volume", *segments, *output)
        waiting = pool["waiting hits"]
        if self._pages:
            queue.launch("resume", size // 4, counts, waiting, hits, owners, stream=stream)
        if "caustics" in self.stages:
            found = pool["count of caustics"]
            self.stages["caustics"][0].launch("clear_caustics", 1, found, stream=stream)
            launch("caustics", *segments, counts, pool["caustics"], found, pool["caustic chains"])
        sorters = -(-size // SORT_CHUNK) * SORT_BLOCK
        queue.launch("sort", sorters, counts, rays, owners, order, block=SORT_BLOCK, stream=stream)
        for module, served, block in self._shaders:
            module.launch("shade_hits", size, served, order, *segments, *output, waiting, block=block, stream=stream)
        self._tracing.shadow(pool, stream)
        launch("volume_shadow", shadows, counts)
        pool.update({"rays": pool["next rays"], "next rays": rays, "paths": pool["next paths"], "next paths": paths})


def _scatter(paths: range) -> tuple[int, int, int]:
    """The first path, the number of whole runs, and a step among them that spreads any few evenly."""
    runs = len(paths) // SORT_CHUNK
    strides = itertools.count(max(round(runs * GOLDEN_RATIO), 1))
    return paths.start, runs, next(each for each in strides if math.gcd(each, runs) == 1)
