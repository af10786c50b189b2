"""Packs primitives and their normals, without loss, into less than half the room. See kernels/geometry/palette.cuh.

What is packed waits on the host, so that it is never on the device beside what it was made from.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...device.base import Buffer, Device, Module
from ...device.ledger import Category
from ..monitor import Monitor
from ..structs.geometry import PACKED_RECORDS, PALETTE_RECORDS
from .buffers import upload_joined

ITEMS = 4  # of a record
VERTEX_WORDS = 3
PIECE_RECORDS = 1 << 19  # that are packed at once, in whole blocks
PIECE_BYTES = 76  # of scratch for each primitive of a piece

Words = NDArray[np.uint32]


class PackedRecords:
    """Records whose items have `width` words each."""

    def __init__(self, device: Device, kernels: Module, width: int) -> None:
        self._device, self._launch, self._width = device, kernels.launch, width
        self.arrays: dict[str, list[Words]] = {"firsts": [], "indices": [], "items": []}  # the pieces of each field

    def append(self, items: Buffer, records: int) -> None:
        """Only the last piece may end within a block."""
        device, count, blocks = self._device, ITEMS * records, -(-records // PALETTE_RECORDS)
        with device.scratch():
            equals, indices, firsts = (_scratch(device, size) for size in (records, records, blocks))
            self._launch("find_equal_items", count, count, self._width, items, equals)
            self._launch("number_items", blocks, blocks, count, equals, indices, firsts)
            sizes = device.download(firsts)
            ends = np.cumsum(sizes, dtype=np.uint32)
            device.write(firsts, ends - sizes)
            palettes = _scratch(device, self._width * int(ends[-1]))
            self._launch("fill_palettes", count, count, self._width, items, equals, indices, firsts, palettes)
            earlier = np.uint32(sum(map(len, self.arrays["items"])) // self._width)
            self.arrays["firsts"].append(earlier + ends - sizes)
            self.arrays["indices"].append(device.download(indices))
            self.arrays["items"].append(device.download(palettes))

    def upload(self, category: Category, owner: str) -> NDArray[np.void]:
        return PACKED_RECORDS(
            **{
                field: upload_joined(self._device, parts, np.uint32, category, owner).address
                for field, parts in self.arrays.items()
            }
        )


def packed_shading(device: Device, kernels: Module, shading: Buffer, monitor: Monitor) -> PackedRecords:
    packed = PackedRecords(device, kernels, 1)
    for first, count in _pieces(shading.count, monitor):
        packed.append(shading.after(first), count)
    return packed


def packed_primitives(
    device: Device, kernels: Module, build_input: Buffer, places: Buffer, total: int, monitor: Monitor
) -> tuple[PackedRecords, list[Words]]:
    """`places` has the triangle and the instance of each. The triangles come apart, since tracing seldom reads them."""
    packed, numbers = PackedRecords(device, kernels, VERTEX_WORDS), []
    with device.scratch():
        room = min(total, PIECE_RECORDS)
        items, triangles = _scratch(device, ITEMS * VERTEX_WORDS * room), _scratch(device, room)
        for first, count in _pieces(total, monitor):
            kernels.launch("primitive_items", count, count, build_input, places.after(first), items, triangles)
            packed.append(items, count)
            numbers.append(device.download(triangles, count))
    return packed, numbers


def _pieces(total: int, monitor: Monitor) -> Iterator[tuple[int, int]]:
    for first in range(0, total, PIECE_RECORDS):
        monitor.raise_if_cancelled()
        yield first, min(total - first, PIECE_RECORDS)


def _scratch(device: Device, words: int) -> Buffer:
    return device.empty(np.uint32, words, Category.SCRATCH, "packing")
