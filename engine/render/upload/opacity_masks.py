"""Makes a mask over the image of each cut-out material, and places the triangles in those masks."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ...device.ledger import Category
from ...scene.geometry import Domain, Mesh
from ...scene.image import Extension
from ...shading.bounds.cutout import Cutout
from ...shading.bounds.interval import between
from ..device_cache import UploadCache
from ..geometry.instancing import SceneInstances
from ..materials.materials import MaterialSet
from ..structs.opacity import (
    CELLS_A_WORD,
    GLOBAL_FIELDS,
    MASK_MARGIN,
    MASKED_BLOCK,
    MASKED_IMAGE,
    MASKED_TRIANGLE,
    OPACITY_MASKS,
    Opacity,
)

SIDES = (256, 128, 64)
MOST_CELLS = 1 << 18  # of all masks, which bounds the time to prove them
MOST_TRIANGLES = 1 << 20  # of the meshes that get masks: 32 MiB
MESH_TRIANGLES = 1024  # that a mesh counts as at least, for the time that it takes
PIECE_TRIANGLES = 1 << 13  # whose records are made at once, within the cache
FARTHEST_REPEAT = 256  # beyond which coordinates round by more than the margin allows


def masked_meshes(placed: SceneInstances, materials: MaterialSet) -> list[int]:
    """The budget goes to those with the most instances for their size."""
    if not materials.cutouts:
        return []
    meshes = np.flatnonzero([not materials.cutouts.keys().isdisjoint(used.tolist()) for used in materials.of_meshes])
    meshes = meshes[(placed.triangle_counts[meshes] > 0) & (placed.triangle_counts[meshes] <= MOST_TRIANGLES)]
    costs = placed.triangle_counts[meshes].clip(MESH_TRIANGLES)
    order = np.argsort(costs / placed.user_counts[meshes], kind="stable")
    return [int(each) for each in meshes[order][np.cumsum(costs[order]) <= MOST_TRIANGLES]]


def mask_bytes(placed: SceneInstances, materials: MaterialSet) -> int:
    """If all the faces of those meshes are cut out."""
    return int(placed.triangle_counts[masked_meshes(placed, materials)].sum()) * MASKED_TRIANGLE.dtype.itemsize


def upload_opacity_masks(
    device: Device,
    builder: Module,
    placed: SceneInstances,
    materials: MaterialSet,
    first_triangles: NDArray[np.int64],
    globals_: NDArray[np.void],
    cache: UploadCache,
) -> None:
    """The textures are on the device already."""
    chosen = masked_meshes(placed, materials)
    meshes, firsts = [placed.meshes[index] for index in chosen], first_triangles[chosen].tolist()
    used = dict.fromkeys(each for index in chosen for each in materials.of_meshes[index].tolist())
    wanted = [index for index in used if index in materials.cutouts][: MOST_CELLS // SIDES[-1] ** 2]

    def upload() -> None:
        side = next(each for each in SIDES if len(wanted) * each**2 <= MOST_CELLS)
        words, masks = [np.zeros(1, np.uint32)], {}
        for index in wanted:
            cutout = materials.cutouts[index]
            image = MASKED_IMAGE(
                textures=globals_["textures"],
                slot=materials.textures.index(cutout.texture),
                options=cutout.options,
                reads_color=cutout.reads_color,
            )
            if (mask := _mask(device, builder, cutout, image, side)).any():
                masks[index] = cutout, sum(map(len, words))
                words.append(mask)
        blocks, triangles = _triangle_records(meshes, firsts, masks, side)
        arrays = {"blocks": blocks, "triangles": triangles, "words": np.concatenate(words)}
        addresses = {name: device.upload(each, Category.BVH, "opacity masks").address for name, each in arrays.items()}
        globals_["masks"] = OPACITY_MASKS(**addresses, block_count=len(blocks), side=side)

    if wanted:
        users = {index: materials.materials[index] for index in wanted}
        cache.get("opacity masks", upload, lambda: (users, firsts, meshes), GLOBAL_FIELDS)


def _mask(device: Device, builder: Module, cutout: Cutout, image: NDArray[np.void], side: int) -> NDArray[np.uint32]:
    """A run of cells with the same texels is proven once."""
    with device.scratch():
        found = device.empty(np.float32, 8 * side**2, Category.SCRATCH, "opacity masks")
        record = device.upload(image, Category.SCRATCH, "opacity masks")
        builder.launch("bound_texels", side**2, side, MASK_MARGIN, record, found)
        ranges = device.download(found).reshape(-1, 8)
    heads = np.flatnonzero(np.r_[1, (ranges[1:] != ranges[:-1]).view(np.uint64)[:, 0]])
    clear, opaque = cutout.clear_and_opaque(between(*ranges[heads].T.astype(np.float64).reshape(2, 4, -1)))
    cells = np.repeat(clear * Opacity.CLEAR + opaque * Opacity.OPAQUE, np.diff(heads, append=len(ranges)))
    return np.asarray(cells.reshape(-1, CELLS_A_WORD) @ 4 ** np.arange(CELLS_A_WORD), np.uint32)


def _triangle_records(
    meshes: Sequence[Mesh], firsts: Sequence[int], masks: Mapping[int, tuple[Cutout, int]], side: int
) -> tuple[NDArray[np.uint32], NDArray[np.void]]:
    """The first record of each block, and the records. `masks` has the first word of each material's."""
    groups: list[tuple[Mesh, int, NDArray[np.intp], int]] = []
    is_used = np.zeros(
        max(first + mesh.triangle_count for mesh, first in zip(meshes, firsts, strict=True)) // MASKED_BLOCK + 1, bool
    )
    for mesh, first in zip(meshes, firsts, strict=True):
        of_triangles = mesh.face_materials.take(mesh.triangle_faces)
        for index in masks.keys() & set(np.flatnonzero(np.bincount(of_triangles)).tolist()):
            triangles = np.flatnonzero(of_triangles == index)
            groups.append((mesh, first, triangles, index))
            is_used[(first + triangles) // MASKED_BLOCK] = True
    blocks = (np.cumsum(is_used) * is_used * MASKED_BLOCK).astype(np.uint32)
    table = MASKED_TRIANGLE.zeros(MASKED_BLOCK * (1 + int(is_used.sum())))
    for mesh, first, triangles, index in groups:
        for start in range(0, len(triangles), PIECE_TRIANGLES):
            piece = triangles[start : start + PIECE_TRIANGLES]
            places = blocks.take((first + piece) // MASKED_BLOCK) + ((first + piece) & MASKED_BLOCK - 1)
            table.view("V32")[places] = _placed_in_mask(mesh, piece, *masks[index], side).view("V32")[:, 0]
    return blocks, table


def _placed_in_mask(
    mesh: Mesh, triangles: NDArray[np.intp], cutout: Cutout, mask: int, side: int
) -> NDArray[np.float32]:
    """The words of their records, which are zero for those that the mask does not cover."""
    attribute, records = mesh.attributes.get(cutout.attribute), np.zeros((len(triangles), 8), np.float32)
    if not attribute or attribute.values.shape[1] != 2 or attribute.domain not in (Domain.CORNER, Domain.POINT):
        return records
    elements = mesh.triangle_corners.take(triangles, 0).T
    given = attribute.values.take(mesh.corner_points[elements] if attribute.domain is Domain.POINT else elements, 0)
    fits = np.ones(len(triangles), bool)
    with np.errstate(all="ignore"):
        for axis, (by_u, by_v, shift) in enumerate(cutout.to_image.astype(np.float32)):
            u, v = by_u * given[..., 0], by_v * given[..., 1]
            fits &= (np.abs(u) + np.abs(v) <= FARTHEST_REPEAT - abs(shift)).all(0)
            places = u + v + shift
            if cutout.texture.extension is not Extension.REPEAT:
                # Masks always repeat, so these are drawn in from the edges.
                fits &= (np.abs(places - 0.5) <= 0.5 + MASK_MARGIN / 8).all(0)
                places = 0.5 + (places - 0.5) * (1 - MASK_MARGIN)
            places[1:] -= places[0]
            records.T[axis:6:2] = places * side
    records.view(np.uint32)[:, 6] = mask
    records[~fits] = 0
    return records
