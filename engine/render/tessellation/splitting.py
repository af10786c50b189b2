"""Splits a cage's patches on the device, until they are small enough to dice. See kernels/subdivision/split.cuh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer
from ...scene.geometry import Mesh
from ...scene.subdivision import Subdivision
from ..monitor import Monitor
from ..structs.subdivision import PATCH_EDGE, SUBPATCH
from .surface import Scratch, Surfaces


@dataclass(frozen=True)
class Subpatches:
    """The pieces of a cage's faces, in the order of those."""

    records: Buffer
    edges: Buffer
    sizes: NDArray[np.uint32]  # (subpatches, 3): the corners, the inner points and the triangles of each

    @property
    def corners(self) -> int:
        return int(self.sizes[:, 0].sum(dtype=np.int64))

    @cached_property
    def triangles(self) -> int:
        return int(self.sizes[:, 2].sum(dtype=np.int64))


class Splitter:
    """One cage's surface on the device. All its buffers are scratch."""

    def __init__(self, scratch: Scratch, mesh: Mesh, cage: Subdivision) -> None:
        self._scratch, self.surfaces = scratch, Surfaces(scratch, cage)
        self.surface = self.surfaces.like_positions(mesh.positions[mesh.corner_points])
        sizes, corners = np.diff(cage.face_starts), len(cage.twins)
        points, self._edges = (cage.numbers.max(0) + 1).tolist()
        centres = points + np.cumsum(sizes != 4) - 1
        self.cage_points = int(centres[-1]) + 1  # with the middles of the faces that are not quads
        is_patch = (sizes != 4).repeat(sizes)
        is_patch[cage.face_starts[:-1]] = True
        self._patches = int(is_patch.sum())
        seeds = np.column_stack([np.where(is_patch, np.cumsum(is_patch) - 1, -1), centres.repeat(sizes)])
        owners = np.full(self._edges, corners, np.int32)
        np.minimum.at(owners, cage.numbers[:, 1], np.arange(corners, dtype=np.int32))
        self._tables = [scratch.upload(each.astype(np.int32, copy=False)) for each in (cage.numbers, owners, seeds)]

    def split(self, view: NDArray[np.void], most: float, monitor: Monitor) -> Subpatches | None:
        """None as soon as there are more than `most` beside one for each of the cage's corners."""
        scratch, device, faces = self._scratch, self._scratch.device, self.surfaces.faces
        corners, on_device, first_spoke, measured = faces.count // 3, scratch.upload(view), 3 * self._edges, 0
        records = scratch.empty(SUBPATCH.dtype, self._patches)
        edges = scratch.empty(PATCH_EDGE.dtype, first_spoke + self._patches)
        scratch.run("seed_subpatches", corners, faces, *self._tables, self.cage_points, first_spoke, edges, records)
        while True:
            monitor.raise_if_cancelled()
            scratch.run("measure_edges", edges.count - measured, self.surface, on_device, edges.after(measured))
            with device.scratch():
                marks = scratch.zeros(bool, records.count + edges.count)
                scratch.run("plan_splits", records.count, records, edges, marks, marks.after(records.count))
                splits, to_halve = np.split(device.download(marks), [records.count])
            if not splits.any():
                break
            if records.count + np.count_nonzero(splits) > most + corners:
                return None
            measured = edges.count
            records, edges = self._split_once(records, edges, splits, np.flatnonzero(to_halve).astype(np.uint32))
        sizes = scratch.empty(np.uint32, 3 * records.count)
        scratch.run("size_subpatches", records.count, records, edges, sizes)
        return Subpatches(records, edges, device.download(sizes).reshape(-1, 3))

    def _split_once(
        self, records: Buffer, edges: Buffer, splits: NDArray[np.bool_], halved: NDArray[np.uint32]
    ) -> tuple[Buffer, Buffer]:
        """It frees the buffers that it replaces."""
        scratch, device, so_far = self._scratch, self._scratch.device, np.cumsum(splits, dtype=np.uint32)
        cuts, first_cut = int(so_far[-1]), edges.count + 2 * len(halved)
        grown = scratch.empty(PATCH_EDGE.dtype, first_cut + cuts)
        device.copy(grown, edges)
        device.free(edges)
        parts = scratch.empty(SUBPATCH.dtype, records.count + cuts)
        with device.scratch():
            scratch.run("halve_edges", len(halved), scratch.upload(halved), edges.count, grown)
            inputs = records, scratch.upload(so_far), self.cage_points, first_cut
            scratch.run("split_subpatches", records.count, *inputs, grown, parts)
        device.free(records)
        return parts, grown
