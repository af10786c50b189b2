"""Values over a cage's faces, which the device can evaluate anywhere. See kernels/subdivision/surface.cuh."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.subdivision import INFINITELY_SHARP, ISOLATION_LEVELS, Interpolation, Subdivision, next_corners
from ..structs.subdivision import CAGE_SURFACE, CONTROL_CORNER, GREGORY_PATCH, SHADED_SHARP
from .refinement import face_table

MAX_ISOLATED_QUADS = 1 << 21  # below the first level, where each takes 370 bytes. Coarser patches then stand in


class Scratch:
    """Allocates and launches for the dicing of one mesh."""

    def __init__(self, device: Device, kernels: Module) -> None:
        self.device, self.kernels = device, kernels

    def empty(self, dtype: DTypeLike, count: int) -> Buffer:
        return self.device.empty(dtype, count, Category.SCRATCH, "dicing")

    def zeros(self, dtype: DTypeLike, count: int) -> Buffer:
        return self.device.zeros(dtype, count, Category.SCRATCH, "dicing")

    def upload(self, array: NDArray[Any]) -> Buffer:
        return self.device.upload(array, Category.SCRATCH, "dicing")

    def run(self, kernel: str, count: int, *arguments: Buffer | int) -> None:
        if count:
            self.kernels.launch(kernel, count, count, *arguments)


class Surfaces:
    """Makes CageSurface records over one cage, from values on its corners. They last as long as the scratch."""

    def __init__(self, scratch: Scratch, cage: Subdivision) -> None:
        self._scratch, self._cage = scratch, cage
        self.faces = scratch.upload(face_table(cage.face_starts))

    def linear(self, values: Floats) -> Buffer:
        starts, values = self._cage.face_starts, np.pad(values, ((0, 0), (0, 4 - values.shape[1])))
        with np.errstate(all="ignore"):
            centres = np.add.reduceat(values, starts[:-1]) / np.diff(starts)[:, None].astype(np.float32)
        of_corners, of_faces = self._scratch.upload(values), self._scratch.upload(centres)
        record = CAGE_SURFACE(faces=self.faces.address, values=of_corners.address, centres=of_faces.address)
        return self._scratch.upload(record)

    def like_positions(self, values: Floats) -> Buffer:
        cage = self._cage
        if cage.surface is Interpolation.LINEAR:
            return self.linear(values)
        return self._limit(values, cage.surface, cage.twins, cage.sharpness[:, 0])

    def like_uvs(self, uvs: Floats) -> Buffer:
        """As in Cycles, only equal UVs are joined."""
        cage = self._cage
        if cage.uvs is Interpolation.LINEAR:
            return self.linear(uvs)
        joined = (uvs == uvs[next_corners(cage.face_starts)[cage.twins]]).all(1)
        twins = np.where(joined & joined[cage.twins], cage.twins, -1)
        return self._limit(uvs, cage.uvs, twins, np.where(_pinned_uvs(cage, twins), np.inf, cage.sharpness[:, 0]))

    def _limit(self, values: Floats, rule: Interpolation, twins: NDArray[Any], point_sharpness: Floats) -> Buffer:
        scratch, device, edge_sharpness = self._scratch, self._scratch.device, self._cage.sharpness[:, 1]
        cage = CONTROL_CORNER.columns(
            len(values),
            point_sharpness=point_sharpness.clip(0, INFINITELY_SHARP),
            edge_sharpness=edge_sharpness,
            twin=twins.astype(np.uint32),
            flags=int(rule) | (edge_sharpness >= INFINITELY_SHARP) * SHADED_SHARP,
        )
        cage["value"][:, : values.shape[1]] = values
        record, room = CAGE_SURFACE(faces=self.faces.address), MAX_ISOLATED_QUADS
        corners, in_use = self._refined(scratch.upload(cage), self.faces), np.ones(len(cage), bool)
        for level in range(ISOLATION_LEVELS):
            count, last = len(in_use), level + 1 == ISOLATION_LEVELS
            irregular, needed = np.zeros((2, count), bool) if last else self._irregular(corners, in_use)
            kept = int(needed.sum())
            irregular &= (room := room - 4 * kept) >= 0
            patches = scratch.empty(GREGORY_PATCH.dtype, count)
            scratch.run("fit_patches", count, corners, scratch.upload(in_use & ~irregular), patches)
            record["patches"][0, level] = patches.address
            if not irregular.any():
                break
            places = np.cumsum(needed, dtype=np.int32) - 1
            record["children"][0, level] = scratch.upload(np.where(irregular, 4 * places, -1)).address
            parents = scratch.empty(CONTROL_CORNER.dtype, 4 * kept)
            scratch.run("keep_quads", corners.count, corners, scratch.upload(np.where(needed, places, -1)), parents)
            device.free(corners)
            corners, in_use = self._refined(parents, self.faces.null()), irregular[needed].repeat(4)
        device.free(corners)
        return scratch.upload(record)

    def _irregular(self, corners: Buffer, in_use: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """(2, quads): those that are irregular, and all that it takes to refine them."""
        scratch, count = self._scratch, len(in_use)
        with scratch.device.scratch():
            marks = scratch.zeros(bool, 2 * count)
            scratch.run("find_irregular", count, corners, scratch.upload(in_use), marks, marks.after(count))
            return scratch.device.download(marks).reshape(2, count)

    def _refined(self, corners: Buffer, faces: Buffer) -> Buffer:
        """It frees `corners`."""
        children = self._scratch.empty(CONTROL_CORNER.dtype, 4 * corners.count)
        self._scratch.run("refine", corners.count, corners, faces, children)
        self._scratch.device.free(corners)
        return children


def _pinned_uvs(cage: Subdivision, twins: NDArray[Any]) -> NDArray[np.bool_]:
    """The corners that stay for what else meets at their point. `twins` are parted at the seams."""
    points, opens = cage.numbers[:, 0], twins < 0

    def at_point(chosen: NDArray[np.bool_]) -> NDArray[Any]:
        return np.bincount(points, chosen)[points]

    islands, pinned = at_point(opens), np.zeros(len(points), bool)
    if Interpolation.KEEP_JUNCTIONS in cage.uvs:
        pinned |= islands > 2
    if Interpolation.KEEP_CONCAVE in cage.uvs:
        arrives_open = np.empty_like(opens)
        arrives_open[next_corners(cage.face_starts)] = opens
        pinned |= (islands == 2) & (at_point(opens & arrives_open) > 0)
        pinned |= (islands == 1) & (at_point(cage.twins < 0) == 0)  # where a seam ends
    return pinned
