"""Adaptive subdivision of a scene's cages, as finely as one limit on their triangles allows."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from ...device.base import Device, Module
from ...scene.geometry import Mesh
from ...scene.scene import Scene
from ...scene.subdivision import Adaptive, Interpolation
from ..monitor import Monitor
from .dicer import Dicer
from .dicing_view import dicing_view
from .normals import with_normals
from .splitting import Splitter, Subpatches
from .surface import Scratch

FEWEST_IN_SUBPATCH = 8  # triangles, on average. Splitting is given up once that many would pass the limit
STEPS_TO_DOUBLE = 32  # the length of the edges
NEAR_ENOUGH = 0.9  # of the limit


@dataclass
class _Known:
    """What became of a cage in one view, by the steps of coarsening."""

    inputs: tuple[bytes, int]  # the view and the limit
    counts: dict[int, Adaptive | None] = field(default_factory=dict)  # None if there are far too many triangles
    diced: dict[int, Mesh] = field(default_factory=dict)  # only the last


_known = WeakKeyDictionary[Mesh, _Known]()


def with_diced_meshes(
    device: Device, kernels: Callable[[], Module], scene: Scene, limit: int, monitor: Monitor
) -> Scene:
    """`kernels` is called only if there is work to do. The two triangles for each corner of a cage, which no rate
    avoids, come on top of `limit`."""
    return _with_each(cache(lambda: Scratch(device, kernels())), scene, limit, monitor, _Cage.diced)


def with_counted_triangles(device: Device, kernels: Module, scene: Scene, limit: int, monitor: Monitor) -> Scene:
    """Its cages stay, but know how many triangles they will have."""
    return _with_each(lambda: Scratch(device, kernels), scene, limit, monitor, _Cage.counted)


class _Cage:
    """One adaptive mesh, as the dicing camera sees it."""

    def __init__(self, scratch: Callable[[], Scratch], scene: Scene, index: int, limit: int, monitor: Monitor) -> None:
        self._scratch, self._limit, self._monitor = scratch, limit, monitor
        self.mesh, self._view = scene.meshes[index], dicing_view(scene, index)
        assert self.mesh.subdivision and self.mesh.adaptive
        self._rules, self._adaptive = self.mesh.subdivision, self.mesh.adaptive
        inputs = self._view.tobytes(), limit
        if self.mesh not in _known or _known[self.mesh].inputs != inputs:
            _known[self.mesh] = _Known(inputs)
        self._known = _known[self.mesh]

    def added(self, steps: int) -> float:
        """The triangles that count towards the limit."""
        counts = self._counts(steps)
        return counts.triangles - 2 * len(self.mesh.corner_points) if counts else math.inf

    def counted(self, steps: int) -> Mesh:
        return replace(self.mesh, subdivision=replace(self._rules, adaptive=self._counts(steps)))

    def diced(self, steps: int) -> Mesh:
        if steps not in self._known.diced:
            self._known.diced = {}
            with self._split(steps) as (splitter, parts):
                assert parts
                scratch, mesh = self._scratch(), self.mesh
                if self._rules.surface is Interpolation.LINEAR and not mesh.normals:
                    (mesh,) = with_normals(scratch.device, scratch.kernels, [mesh])
                self._known.diced[steps] = Dicer(scratch, mesh, self._rules, splitter, parts).mesh()
        return self._known.diced[steps]

    def _counts(self, steps: int) -> Adaptive | None:
        if steps not in self._known.counts:
            with self._split(steps) as (_, parts):
                counts = replace(self._adaptive, triangles=parts.triangles, corners=parts.corners) if parts else None
            self._known.counts[steps] = counts
        return self._known.counts[steps]

    @contextmanager
    def _split(self, steps: int) -> Iterator[tuple[Splitter, Subpatches | None]]:
        scratch, view = self._scratch(), self._view.copy()
        view["segment_length"] = min(float(view["segment_length"][0].clip(1e-20)) * _coarsening(steps), 1e30)
        with scratch.device.scratch():
            splitter = Splitter(scratch, self.mesh, self._rules)
            yield splitter, splitter.split(view, self._limit / FEWEST_IN_SUBPATCH, self._monitor)


def _with_each(
    scratch: Callable[[], Scratch], scene: Scene, limit: int, monitor: Monitor, result: Callable[[_Cage, int], Mesh]
) -> Scene:
    chosen = [index for index, mesh in enumerate(scene.meshes) if mesh.adaptive]
    monitor.stage("Dicing")
    meshes = list(scene.meshes)
    shown = np.bincount(scene.instances.meshes[scene.instances.visibility != 0], minlength=len(meshes)) > 0
    cages = {index: _Cage(scratch, scene, index, limit, monitor) for index in chosen if shown[index]}
    if steps := _least_steps(lambda steps: sum(cage.added(steps) for cage in cages.values()), limit):
        largest = max(cages.values(), key=lambda cage: cage.added(steps)).mesh.name
        monitor.warn(
            f"Adaptive subdivision stops at {limit:,} triangles, for lack of memory, so their edges are "
            f'{_coarsening(steps):.2f} times as long as the dicing rate asks. Object "{largest}" has the most.'
        )
    for index in chosen:
        meshes[index] = result(cages[index], steps) if shown[index] else replace(meshes[index], subdivision=None)
    return replace(scene, meshes=tuple(meshes))


def _coarsening(steps: int) -> float:
    return float(2 ** (steps / STEPS_TO_DOUBLE))


def _least_steps(added: Callable[[int], float], limit: int) -> int:
    """Nearly the least that keep to the limit. Triangles thin out with the square of their edges' length, or slower."""
    too_fine, steps, stride = -1, 0, 1
    while (count := added(steps)) > limit:
        doublings = math.log(count / limit, 4) if count < math.inf else max(steps / STEPS_TO_DOUBLE, 1)
        too_fine, steps, stride = steps, steps + max(math.ceil(doublings * STEPS_TO_DOUBLE), stride), 2 * stride
    while steps - too_fine > 1 and added(steps) < NEAR_ENOUGH * limit:
        middle = (too_fine + steps) // 2
        too_fine, steps = (middle, steps) if added(middle) > limit else (too_fine, middle)
    return steps
