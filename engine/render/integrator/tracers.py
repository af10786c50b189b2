"""The split scheduler's trace and shadow stages, by either tracer or by both in turns."""

import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ..structs.optix import CROSSING, MAX_CROSSINGS
from ..upload.tracer_choice import ReadyOptix

RACE_ROUNDS = 16  # that are timed
MIN_RACE_RAYS = 1 << 15  # in a round, or its launches would be all that is timed

Pool = Mapping[str, Buffer]
Stage = tuple[Module, int | None, int]  # its module, threads and block


class Tracer(Protocol):
    """What traces a pool's queues."""

    def trace(self, pool: Pool, stream: int) -> None:
        """Gives each ray its hit and that hit's owners."""

    def shadow(self, pool: Pool, stream: int) -> None:
        """Adds the light of each shadow ray to the film, or leaves what gets through for the volumes' stage."""


def _segments(pool: Pool) -> list[Buffer]:
    return [pool[name] for name in ("rays", "paths", "hits", "hit owners", "counts")]


class SoftwareTracer:
    """Persistent warps on the 8-wide BVH."""

    def __init__(self, stages: Mapping[str, Stage]) -> None:
        self._stages = stages

    def alone(self) -> "SoftwareTracer":
        """The same, for launches that do not share the device."""
        return SoftwareTracer({name: (module, None, block) for name, (module, _, block) in self._stages.items()})

    def trace(self, pool: Pool, stream: int) -> None:
        module, threads, block = self._stages["trace"]
        module.launch("trace", threads, *_segments(pool), block=block, stream=stream)

    def shadow(self, pool: Pool, stream: int) -> None:
        module, threads, block = self._stages["shadow"]
        module.launch("shadow", threads, pool["shadow rays"], pool["counts"], block=block, stream=stream)


def crossing_arrays(shadows: int, transparent: bool) -> dict[str, int]:
    """The bytes that OptiX adds to a pool."""
    crossings = CROSSING.dtype.itemsize * MAX_CROSSINGS * transparent
    return {"shadow outcomes": 4 * shadows, "crossings": crossings * shadows}


class OptixTracer:
    """A thread for each place in a queue, since only the device knows how full that is."""

    def __init__(self, device: Device, scene: ReadyOptix, pools: int, paths: int, shadows: int) -> None:
        self._scene, self._paths, self._shadows = scene, paths, shadows
        sizes = crossing_arrays(shadows, scene.has_transparent_shadows)
        self._records = [
            [device.empty(np.uint8, size, Category.PATH_STATE, name) for name, size in sizes.items()]
            for _ in range(pools)
        ]

    def trace(self, pool: Pool, stream: int) -> None:
        self._scene.programs.launch("trace", self._paths, self._scene.trees, *_segments(pool), stream=stream)

    def shadow(self, pool: Pool, stream: int) -> None:
        queue = pool["shadow rays"], *self._records[stream - 1], pool["counts"]
        self._scene.programs.launch("shadow", self._shadows, self._scene.trees, *queue, stream=stream)
        self._scene.crossings.launch("shade_crossings", self._shadows, *queue, stream=stream)


class Race:
    """Times each tracer's launches alone, on the render's own rays.

    Both trace a round's path rays, and the software tracer's hits stay. Shadow rays add light, so those go to the
    tracers in turns: one way in a pair of rounds and the other in the next, so that a drift in their cost cancels.
    """

    def __init__(self, device: Device, software: Tracer, optix: Tracer) -> None:
        self._device, self._tracers = device, {"OPTIX": optix, "SOFTWARE": software}
        self._round = -len(self._tracers)  # the first launches reserve memory, and are not timed
        self._is_timed = False
        self._launches: dict[tuple[str, str], list[tuple[int, float]]] = defaultdict(list)  # rays and seconds

    def trace(self, pool: Pool, stream: int) -> None:
        self._is_timed = self._round < RACE_ROUNDS and self._queued(pool, "live") >= MIN_RACE_RAYS
        for name in self._tracers if self._is_timed else ["SOFTWARE"]:
            self._run(name, "trace", "live", pool, stream)

    def shadow(self, pool: Pool, stream: int) -> None:
        is_optix = self._is_timed and (self._round + 1) // 2 % 2
        self._run("OPTIX" if is_optix else "SOFTWARE", "shadow", "shadows", pool, stream)
        self._round += self._is_timed

    def result(self) -> dict[str, float] | None:
        """Once it is over, what each would take for all its rays, by the median launch: another program may have
        held one up."""
        if self._round < RACE_ROUNDS:
            return None
        seconds = dict.fromkeys(self._tracers, 0.0)
        for (stage, name), launches in self._launches.items():
            rays = RACE_ROUNDS * np.mean([count for each in self._tracers for count, _ in self._launches[stage, each]])
            seconds[name] += float(rays * np.median([taken / max(count, 1) for count, taken in launches]))
        return seconds

    def _queued(self, pool: Pool, count: str) -> int:
        return int(self._device.download(pool["counts"])[count][0])

    def _run(self, name: str, stage: str, count: str, pool: Pool, stream: int) -> None:
        rays, start = self._queued(pool, count) if self._is_timed else 0, time.perf_counter()
        getattr(self._tracers[name], stage)(pool, stream)
        if self._is_timed and self._round >= 0:
            self._device.synchronize()
            self._launches[stage, name].append((rays, time.perf_counter() - start))
