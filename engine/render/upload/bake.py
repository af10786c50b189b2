"""Puts the points of a bake on the device, with the primitive that each of their triangles became."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ...scene.bake import BAKED, Bake
from ..chunks import in_chunks
from ..geometry.instancing import SceneInstances
from ..monitor import RenderError
from ..structs.bake import BAKE, BAKE_TEXEL
from ..structs.geometry import NONE

BAND_TEXELS = 1 << 20  # that are converted and sent at a time, so that the host needs no copy of them all
STEEPEST_SLOPE = 1e12  # Blender gives infinities where a ray grazes the selected object


def upload_bake(
    device: Device,
    builder: Module,
    bake: Bake,
    placed: SceneInstances,
    first_triangles: NDArray[np.int64],
    globals_: NDArray[np.void],
) -> None:
    """The geometry is there already, with each mesh's triangles from its place in `first_triangles` on."""
    if not (rows := np.flatnonzero(placed.instances.attributes[BAKED])).size:
        raise RenderError("The object to bake is not rendered: it is culled, has no size, or is hidden from all rays")
    row, mesh = int(rows[0]), int(placed.instances.meshes[rows[0]])
    if (count := int(placed.triangle_counts[mesh])) != bake.triangle_count:
        raise RenderError(f'"{placed.meshes[mesh].name}" cannot be baked, since some of its faces are left out')
    found = device.upload(np.full(count, NONE, np.uint32), Category.GEOMETRY, "bake")
    primitives, total = replace(found, address=int(globals_["primitives"][0])), int(globals_["primitive_count"][0])
    first, owner = int(first_triangles[mesh]), NONE if placed.instanced[row] else row
    builder.launch("find_primitives", total, total, primitives, owner, first, count, found)

    globals_["bake"] = BAKE(
        texels=_upload_texels(device, bake).address,
        primitives=found.address,
        seeds=0 if bake.seeds is None else device.upload(bake.seeds, Category.GEOMETRY, "bake").address,
        instance=row,
        output=bake.output,
        kept=bake.kept,
        from_camera=bake.from_camera,
    )


def _upload_texels(device: Device, bake: Bake) -> Buffer:
    count = bake.triangles.size
    texels, band = (
        device.empty(BAKE_TEXEL.dtype, count, Category.GEOMETRY, "bake"),
        BAKE_TEXEL.zeros(min(count, BAND_TEXELS)),
    )
    for first in range(0, count, BAND_TEXELS):
        band = band[: count - first]
        in_chunks(partial(_convert, bake, first, band), len(band))
        device.write(texels.after(first), band)
    return texels


def _convert(bake: Bake, first: int, band: NDArray[np.void], chunk: slice) -> None:
    """Column by column, since NumPy is slow along an axis of two."""
    texels, rows = band[chunk], slice(first + chunk.start, first + chunk.stop)
    triangles, weights = bake.triangles.reshape(-1)[rows], bake.weights.reshape(-1, 2)[rows]
    slopes = bake.slopes.reshape(-1, 4)[rows]
    covered = (triangles >= 0) & (triangles < bake.triangle_count)
    texels["triangle"] = np.where(covered, triangles, -1)
    first_weight, second_weight = (np.where(covered & np.isfinite(each), each, 0) for each in weights.T)
    texels["u"], texels["v"] = second_weight, 1 - first_weight - second_weight
    slopes = np.where(np.abs(slopes) < STEEPEST_SLOPE, slopes, 0)
    for axis in range(2):
        texels["du"][:, axis], texels["dv"][:, axis] = slopes[:, 2 + axis], -slopes[:, axis] - slopes[:, 2 + axis]
