"""Lays out the attributes and grids that the materials read."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.geometry import Attribute, AttributeKey, AttributeKind, AttributeSlots, Domain
from ...scene.grid import Grid
from ..device_cache import UploadCache
from ..monitor import RenderError
from ..structs.geometry import ATTRIBUTE_LAYOUT, NONE, VOXEL_GRID
from .buffers import MeshOffsets, as_transforms, join
from .instancing import SceneInstances

_GENERATED = AttributeKey(AttributeKind.GENERATED)

Layout = tuple[int, int, int, int]  # the fields of an ATTRIBUTE_LAYOUT


class AttributeValues:
    """Attribute values on the host, which are to follow `first` others in the device's array."""

    def __init__(self, first: int = 0) -> None:
        self._parts: list[Floats] = []
        self._end = first

    def add(self, values: Floats, first: int, domain: Domain) -> Layout:
        self._parts.append(values)
        self._end += values.size
        if self._end > NONE:
            raise RenderError("The scene's attributes take more than 16 GiB")
        return self._end - values.size, first, domain, values.shape[1]

    def add_of_mesh(self, attribute: Attribute, offsets: MeshOffsets, mesh: int) -> Layout:
        values = attribute.values.view(np.float32) if attribute.packing else attribute.values
        offset, first, domain, channels = self.add(values, offsets.domains[attribute.domain][mesh], attribute.domain)
        return offset, first, domain, attribute.packing or channels

    def joined(self) -> Floats:
        return join(self._parts, np.float32)


def upload_attributes(
    device: Device,
    placed: SceneInstances,
    offsets: MeshOffsets,
    slots: AttributeSlots,
    globals_: NDArray[np.void],
) -> list[Buffer]:
    """Fills in the globals' fields for attributes: a layout for each mesh and slot, and the values."""
    values = AttributeValues()
    of_meshes = [
        {key: values.add_of_mesh(each, offsets, index) for key, each in mesh.attributes.items() if key in slots}
        for index, mesh in enumerate(placed.meshes)
    ]
    grids = upload_grids(device, placed, slots, UploadCache())
    buffers = upload_layouts(device, placed, slots, of_meshes, grids, values, globals_)
    joined = device.upload(values.joined(), Category.GEOMETRY, "attributes")
    globals_["attribute_values"] = joined.address
    return [*buffers, joined]


def upload_grids(
    device: Device, placed: SceneInstances, slots: AttributeSlots, cache: UploadCache
) -> dict[Grid, NDArray[np.void]]:
    return {
        grid: cache.get(grid, partial(_upload_grid, device, grid, mesh.name))
        for mesh in placed.meshes
        for key, grid in mesh.grids.items()
        if key in slots and key not in mesh.attributes
    }


def upload_layouts(
    device: Device,
    placed: SceneInstances,
    slots: AttributeSlots,
    of_meshes: Sequence[Mapping[AttributeKey, Layout]],
    grids: Mapping[Grid, NDArray[np.void]],
    values: AttributeValues,
    globals_: NDArray[np.void],
) -> list[Buffer]:
    """Adds the instances' attributes to `values`, and fills in all the globals' fields but that for those."""
    width = max(slots.values(), default=-1) + 1
    layouts = ATTRIBUTE_LAYOUT.zeros(len(placed.meshes) * width).reshape(len(placed.meshes), width)
    numbers = {grid: number for number, grid in enumerate(grids)}
    for key, column in placed.instances.attributes.items():
        if key in slots:
            layouts[:, slots[key]] = values.add(column, 0, Domain.INSTANCE)
    for index, mesh in enumerate(placed.meshes):
        for key, grid in mesh.grids.items():
            if key in slots and key not in mesh.attributes:
                layouts[index, slots[key]] = numbers[grid], 0, Domain.GRID, grid.ranges.shape[1]
        for key, layout in of_meshes[index].items():
            layouts[index, slots[key]] = layout
    buffers = {"attribute_layouts": device.upload(layouts, Category.GEOMETRY, "attribute layouts")}
    if _GENERATED in slots:
        spaces = [np.eye(3, 4) if mesh.texture_space is None else mesh.texture_space for mesh in placed.meshes]
        buffers["texture_spaces"] = device.upload(as_transforms(np.array(spaces)), Category.GEOMETRY, "attributes")
    if grids:
        records = np.concatenate(list(grids.values()), dtype=VOXEL_GRID.dtype)
        buffers["grids"] = device.upload(records, Category.VOLUMES, "grids")
    for field, buffer in buffers.items():
        globals_[field] = buffer.address
    globals_["attribute_slots"] = width
    globals_["generated_slot"] = slots.get(_GENERATED, NONE)
    return list(buffers.values())


def _upload_grid(device: Device, grid: Grid, owner: str) -> NDArray[np.void]:
    arrays: dict[str, NDArray[Any]] = {"bricks": grid.bricks, "voxels": grid.voxels, "ranges": grid.ranges}
    background = grid.ranges[0, :, 0]
    return VOXEL_GRID(
        to_voxels=as_transforms(grid.to_voxels),
        background=[*np.resize(background, 3), background[3] if len(background) == 4 else 1],
        size=grid.bricks.shape,
        channels=len(background),
        cubic=grid.cubic,
        **{field: device.upload(array, Category.VOLUMES, owner).address for field, array in arrays.items()},
    )


def indexed_domains(placed: SceneInstances, attributes: AttributeSlots, of_curves: bool) -> set[Domain]:
    """The domains on which kernels look something up, for triangles or for curves."""
    meshes = [mesh for mesh in placed.meshes if (mesh.curves is not None) == of_curves]
    found = {attribute.domain for mesh in meshes for key, attribute in mesh.attributes.items() if key in attributes}
    found |= {Domain.CORNER for mesh in meshes for key in mesh.tangent_maps if key in attributes}
    return found.union(*(mesh.deformed_domains for mesh in meshes))
