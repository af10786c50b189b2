"""Finishes on the device the meshes that the export left unfinished, many at a time."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from weakref import WeakKeyDictionary

from ...device.base import Device, Module
from ...scene.geometry import Mesh
from ..monitor import Monitor
from .normals import with_normals
from .subdivision import subdivided, subdivision_steps

BATCH_CORNERS = 1 << 21  # at the deepest level, where each takes up to 60 bytes of scratch

_finished = WeakKeyDictionary[Mesh, Mesh]()


def finished(
    device: Device, kernels: Callable[[], Module], meshes: Sequence[Mesh], monitor: Monitor
) -> tuple[Mesh, ...]:
    """`kernels` is called only if there is work to do."""
    if waiting := [mesh for mesh in dict.fromkeys(meshes) if mesh.is_unfinished and mesh not in _finished]:
        module = kernels()
        for batch in _batches(waiting):
            monitor.raise_if_cancelled()
            with device.scratch():
                finish = subdivided if batch[0].subdivision else with_normals
                _finished.update(zip(batch, finish(device, module, batch), strict=True))
    return tuple(_finished.get(mesh, mesh) for mesh in meshes)


def _batches(meshes: Sequence[Mesh]) -> Iterator[list[Mesh]]:
    """Of meshes that take the same steps."""
    alike: dict[Hashable, list[Mesh]] = defaultdict(list)
    for mesh in meshes:
        times = mesh.deformation and mesh.deformation.positions.shape[1]
        alike[times, mesh.subdivision and subdivision_steps(mesh)].append(mesh)
    for group in alike.values():
        batch: list[Mesh] = []
        size = 0
        for mesh in group:
            corners = len(mesh.corner_points) << 2 * (mesh.subdivision.depth if mesh.subdivision else 0)
            if batch and size + corners > BATCH_CORNERS:
                yield batch
                batch, size = [], 0
            batch.append(mesh)
            size += corners
        yield batch
