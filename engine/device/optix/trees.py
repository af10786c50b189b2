"""Has OptiX build and compact its acceleration structures, in memory from the ledger."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..base import Buffer, Device
from ..errors import OptixError
from ..layout import round_up
from ..ledger import Category
from . import abi

TRIANGLE_BYTES, BOX_BYTES = 36, 24
_NO_FLAGS = ctypes.c_uint32(0)


@dataclass(frozen=True)
class TreeInput:
    """What one tree is built over."""

    description: Any
    keys: Any = ()  # the address of its primitives at each of some even steps over the shutter

    @staticmethod
    def of_primitives(address: int, count: int, first: int, keys: int, boxes: bool) -> "TreeInput":
        """The keys follow each other, each with three corners for a triangle or two for a box. Hits are numbered from
        `first`."""
        size = count * (BOX_BYTES if boxes else TRIANGLE_BYTES)
        starts = (ctypes.c_uint64 * keys)(*range(address, address + keys * size, size))
        common = {"keys": ctypes.addressof(starts), "flags": ctypes.addressof(_NO_FLAGS), "records": 1, "first": first}
        if boxes:
            return TreeInput(abi.BoxInput(abi.BOXES, count=count, **common), starts)
        return TreeInput(
            abi.TriangleInput(abi.TRIANGLES, vertices=3 * count, vertex_format=abi.FLOAT3, **common), starts
        )

    @staticmethod
    def of_instances(instances: Buffer) -> "TreeInput":
        return TreeInput(abi.InstanceInput(abi.INSTANCES, instances=instances.address, count=instances.count))

    def arguments(self) -> tuple[Any, Any, int]:
        options = abi.BuildOptions(abi.ALLOW_COMPACTION | abi.PREFER_FAST_TRACE, abi.BUILD, len(self.keys), end=1)
        return ctypes.byref(options), ctypes.byref(self.description), 1


def build_trees(device: Device, inputs: Sequence[TreeInput]) -> list[int]:
    """Their handles. They share one allocation, since each takes longer than a small tree's build."""
    optix, sizes = device.optix(), [abi.BufferSizes() for _ in inputs]
    for each, size in zip(inputs, sizes, strict=True):
        optix.call("AccelComputeMemoryUsage", optix.handle, *each.arguments(), ctypes.byref(size))
    loose, places = _allocate(device, [size.output for size in sizes], "OptiX's build")
    scratch, (work,) = _allocate(device, [max(size.scratch for size in sizes)], "OptiX's build")
    needed = device.empty(np.uint64, len(inputs), Category.OPTIX, "OptiX's build")
    handles = [ctypes.c_uint64() for _ in inputs]
    for index, (each, size, place, handle) in enumerate(zip(inputs, sizes, places, handles, strict=True)):
        emitted = abi.EmittedProperty(needed.after(index).address, abi.COMPACTED_SIZE)
        memory, results = (work, size.scratch, place, size.output), (ctypes.byref(handle), ctypes.byref(emitted), 1)
        optix.call("AccelBuild", optix.handle, None, *each.arguments(), *memory, *results)
    lengths = device.download(needed).tolist()
    device.free(scratch, needed)
    for handle, place, length in zip(handles, _allocate(device, lengths, "OptiX's trees")[1], lengths, strict=True):
        optix.call("AccelCompact", optix.handle, None, handle.value, place, length, ctypes.byref(handle))
    device.synchronize()
    device.free(loose)
    return [handle.value for handle in handles]


def motion_handles(device: Device, addresses: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Of the motion transforms at those addresses. OptiX converts one at a time, by marking the address; so the mark is
    taken from the first and the last."""
    optix, handle, marks = device.optix(), ctypes.c_uint64(), set()
    for address in (int(addresses[0]), int(addresses[-1])):
        optix.call("ConvertPointerToTraversableHandle", optix.handle, address, abi.MATRIX_MOTION, ctypes.byref(handle))
        marks.add(handle.value ^ address)
    if len(marks) > 1:
        raise OptixError("This driver's OptiX numbers its motion transforms in an unknown way")
    return addresses ^ np.uint64(marks.pop())


def _allocate(device: Device, sizes: Sequence[int], owner: str) -> tuple[Buffer, list[int]]:
    """One buffer, and an aligned address in it for each size."""
    ends = np.cumsum([0, *(round_up(size, abi.TREE_ALIGNMENT) for size in sizes)]).tolist()
    buffer = device.empty(np.uint8, ends.pop(), Category.OPTIX, owner)
    return buffer, [buffer.address + start for start in ends]
