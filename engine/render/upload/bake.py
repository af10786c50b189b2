"""Puts the points of a bake on the device, with the primitive that each of their triangles became."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.bake import BAKED, Bake
from ..geometry.buffers import MeshOffsets
from ..geometry.instancing import SceneInstances
from ..monitor import RenderError
from ..structs.bake import BAKE, BAKE_TEXEL
from ..structs.geometry import NONE


def upload_bake(
    device: Device, builder: Module, bake: Bake, placed: SceneInstances, globals_: NDArray[np.void]
) -> None:
    """The geometry is there already, in a transient store."""
    if not (rows := np.flatnonzero(placed.instances.attributes[BAKED])).size:
        raise RenderError("The object to bake is not rendered: it is culled, has no size, or is hidden from all rays")
    row, mesh = int(rows[0]), int(placed.instances.meshes[rows[0]])
    if (count := int(placed.triangle_counts[mesh])) != bake.triangle_count:
        raise RenderError(f'"{placed.meshes[mesh].name}" cannot be baked, since some of its faces are left out')
    found = device.upload(np.full(count, NONE, np.uint32), Category.GEOMETRY, "bake")
    primitives, total = replace(found, address=int(globals_["primitives"][0])), int(globals_["primitive_count"][0])
    first, owner = int(MeshOffsets(placed).triangles[mesh]), NONE if placed.instanced[row] else row
    builder.launch("find_primitives", total, total, primitives, owner, first, count, found)

    weights, slopes = bake.weights.reshape(-1, 2), bake.slopes.reshape(-1, 2, 2)
    texels = BAKE_TEXEL.columns(
        len(weights),
        triangle=np.where(bake.triangles < count, bake.triangles, -1).ravel().astype(np.uint32),
        u=weights[:, 1],
        v=1 - weights[:, 0] - weights[:, 1],
        du=slopes[:, 1],
        dv=-slopes[:, 0] - slopes[:, 1],
    )
    globals_["bake"] = BAKE(
        texels=device.upload(texels, Category.GEOMETRY, "bake").address,
        primitives=found.address,
        seeds=0 if bake.seeds is None else device.upload(bake.seeds, Category.GEOMETRY, "bake").address,
        instance=row,
        output=bake.output,
        kept=bake.kept,
        from_camera=bake.from_camera,
    )
