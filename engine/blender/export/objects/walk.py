"""The meshes and lamps that the depsgraph places.

Instances that differ only in their transform and their instancer share a prototype, which is read from Blender once.
"""

import copy
import itertools
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ....render.chunks import in_chunks, taken
from ....render.monitor import Monitor
from ....render.timeline import Phase
from ....scene.arrays import Bools, Floats, Ints
from ....scene.geometry import Visibility
from ..geometry.cage import Cage
from ..geometry.deduplicate import MeshDeduplicator
from ..geometry.library import GeometryLibrary
from ..geometry.stand_ins import InstancedMesh
from ..util.arrays import read_array
from .geometry_sets import shows_own_mesh
from .items import Items
from .reading import read_items

_SCATTER = 1 << 29  # Volume Scatter visibility, until it is compared with the diffuse one
_RAYS = (*(int(Visibility[name]) for name in ("CAMERA", "DIFFUSE", "GLOSSY", "TRANSMISSION", "SHADOW")), _SCATTER)


@dataclass(frozen=True, eq=False)
class Prototype:
    """A mesh or a lamp, as one object shows it."""

    source: Any  # the evaluated object; for geometry that nodes made, the object with the modifier
    particles: Any | None  # the particle system that places it
    data: Any  # or the Cage that stands for it
    mesh: int | None  # into Scene.meshes; None for a lamp
    keeper: InstancedMesh | None = None  # without which the data would be freed

    @property
    def block(self) -> Any:
        """The data-block with the data's properties."""
        return (
            self.source.original.data.evaluated_get(self.data.depsgraph) if isinstance(self.data, Cage) else self.data
        )

    @property
    def is_own_data(self) -> bool:
        """Or else nodes have made it."""
        return isinstance(self.data, Cage) or self.data == self.source.data


@dataclass(frozen=True, eq=False)
class DepsgraphInstances:
    """The depsgraph's items, and what each kind of them shows: itself, and then its particle hair."""

    depsgraph: Any
    items: Items
    prototypes: list[Prototype]
    of_kinds: Ints  # (kinds, 2), into `prototypes`; negative where there is none
    shown_parts: list[tuple[bool, bool]]  # of each kind

    @cached_property
    def meshes(self) -> "Placements":
        return self._placements(lamps=False)

    @cached_property
    def lamps(self) -> "Placements":
        return self._placements(lamps=True)

    @cached_property
    def holdouts(self) -> Bools:
        """Of each owner. A background scene's objects are in no layer."""
        layer = self.depsgraph.view_layer_eval
        return np.array([each.is_holdout or each.holdout_get(view_layer=layer) for each in self.items.owners], bool)

    def moved(self, monitor: Monitor) -> "DepsgraphInstances | None":
        """As the items are placed now, or None if they are not the same items."""
        parts: list[tuple[bool, bool]] = []
        items = read_items(self.depsgraph, lambda item: parts.append((item.show_self, item.show_particles)), monitor)
        same = items.sources == self.items.sources and np.array_equal(items.kinds, self.items.kinds)
        return replace(self, items=items) if same and parts == self.shown_parts else None

    @cached_property
    def _visibilities(self) -> tuple[Ints, Ints]:
        """Of each kind, and of each owner."""
        items, layer = self.items, self.depsgraph.view_layer_eval
        found = {each: _ray_visibility(each) for each in dict.fromkeys(items.sources + items.owners)}
        of_kinds, of_owners = (np.array([found[each] for each in it], np.int32) for it in (items.sources, items.owners))
        indirect = np.array([each.indirect_only_get(view_layer=layer) for each in items.owners], bool)
        of_owners[indirect & ~self.holdouts] &= ~int(Visibility.CAMERA)
        return of_kinds, of_owners

    def _placements(self, *, lamps: bool) -> "Placements":
        wanted = np.array([(prototype.mesh is None) == lamps for prototype in self.prototypes] + [False])
        parts = [self._seen(each) for each in wanted[self.of_kinds.T]]
        chosen, items = np.concatenate(parts) if len(parts[1]) else parts[0], self.items
        prototypes, owners, visibility = np.empty((3, len(chosen)), np.int32)
        of_kinds, of_owners = self._visibilities

        def fill(chunk: slice) -> None:
            kinds, owners[chunk] = items.kinds[chosen[chunk]], items.owner_of_item[chosen[chunk]]
            is_hair = np.arange(chunk.start, chunk.stop) >= len(parts[0])
            prototypes[chunk] = self.of_kinds.take(2 * kinds + is_hair)
            both = of_kinds.take(kinds) & of_owners.take(owners[chunk])
            differs = (both & _SCATTER > 0) != (both & int(Visibility.DIFFUSE) > 0)
            visibility[chunk] = both & ~_SCATTER | differs * np.int32(Visibility.SCATTER_DIFFERS)

        in_chunks(fill, len(chosen))
        # With itself they would form a cycle, and each frame's arrays would wait for the garbage collector.
        return Placements(copy.copy(self), chosen, prototypes, owners, visibility)

    def _seen(self, wanted: Bools) -> NDArray[np.intp]:
        """The items of the wanted kinds that any ray sees."""
        (of_kinds, of_owners), items = self._visibilities, self.items
        of_kinds, seen = of_kinds * wanted, np.empty(len(items) * wanted.any(), bool)

        def fill(chunk: slice) -> None:
            seen[chunk] = of_kinds.take(items.kinds[chunk]) & of_owners.take(items.owner_of_item[chunk])

        in_chunks(fill, len(seen))
        return np.flatnonzero(seen)


@dataclass(frozen=True, eq=False)
class Placements:
    """The placed meshes or the placed lamps, one row each. An owner is the instancer, or else the object itself."""

    walked: DepsgraphInstances
    items: NDArray[np.intp]
    prototypes: Ints
    owners: Ints
    visibility: Ints

    def __len__(self) -> int:
        return len(self.items)

    @property
    def transforms(self) -> Floats:
        return self.walked.items.transforms(self.items)

    def of_prototypes(self, value: Callable[[Prototype], Any], dtype: DTypeLike, width: int = 0) -> NDArray[Any]:
        """A value for each row, or a row of `width` values. The function is asked once for each that is in use."""
        return _spread(self.walked.prototypes, self.prototypes, self._used[0], value, dtype, width)

    def of_sources(self, value: Callable[[Any], Any], dtype: DTypeLike, width: int = 0) -> NDArray[Any]:
        return self.of_prototypes(lambda prototype: value(prototype.source), dtype, width)

    def of_owners(self, value: Callable[[Any], Any], dtype: DTypeLike, width: int = 0) -> NDArray[Any]:
        return _spread(self.walked.items.owners, self.owners, self._used[1], value, dtype, width)

    def of_either(self, value: Callable[[Any], Any], dtype: DTypeLike) -> NDArray[Any]:
        """The source's value, or the owner's where that is zero."""
        own = self.of_sources(value, dtype)
        return np.where(own, own, self.of_owners(value, dtype))

    def of_items(self, field: str, dtype: DTypeLike, width: int) -> NDArray[Any]:
        """This takes Blender a pass over all instances."""
        walked = self.walked
        return read_array(walked.depsgraph.object_instances, field, dtype, width, len(walked.items))[self.items]

    @cached_property
    def _used(self) -> tuple[list[int], list[int]]:
        """The prototypes and the owners that any row has."""
        prototypes, owners = np.zeros(len(self.walked.prototypes), bool), np.zeros(len(self.walked.items.owners), bool)
        prototypes[self.prototypes], owners[self.owners] = True, True
        return np.flatnonzero(prototypes).tolist(), np.flatnonzero(owners).tolist()


def _spread(
    things: list[Any], numbers: Ints, used: list[int], value: Callable[[Any], Any], dtype: DTypeLike, width: int
) -> NDArray[Any]:
    table = np.zeros((len(things), width) if width else len(things), dtype)
    if used:
        table[used] = [value(things[number]) for number in used]
    return taken(table, numbers) if table.any() else np.zeros((len(numbers), *table.shape[1:]), dtype)


def walk_depsgraph(depsgraph: Any, meshes: GeometryLibrary, monitor: Monitor) -> DepsgraphInstances:
    twins = MeshDeduplicator(depsgraph, meshes.baked)
    prototypes: list[Prototype] = []
    of_kinds: list[list[int]] = []
    parts: list[tuple[bool, bool]] = []

    def read_kind(item: Any) -> None:
        monitor.raise_if_cancelled()
        found = _read_prototypes(item, meshes, twins, monitor)
        of_kinds.append([len(prototypes) + part if part < len(found) else -1 for part in range(2)])
        prototypes.extend(found)
        parts.append((item.show_self, item.show_particles))

    items = read_items(depsgraph, read_kind, monitor)
    return DepsgraphInstances(depsgraph, items, prototypes, np.array(of_kinds, np.int32).reshape(-1, 2), parts)


def _read_prototypes(item: Any, meshes: GeometryLibrary, twins: MeshDeduplicator, monitor: Monitor) -> list[Prototype]:
    shown, instanced = item.object, item.is_instance
    source, particles = (item.instance_object, item.particle_system) if instanced else (shown, None)
    if shown.type == "EMPTY":
        return []
    # Blender subdivides a mesh when it is first asked for.
    with monitor.phase(Phase.EVALUATION) if len(source.modifiers) else nullcontext():
        data = shown.data if instanced and not shows_own_mesh(source) else twins.data(source)
    if shown.type == "LIGHT":
        return [Prototype(source, particles, data, None)] if item.show_self else []
    own = meshes.add(shown, source, data) if item.show_self else None
    hair = meshes.add_particle_hair(shown, source) if item.show_particles else None
    keeper = shown if isinstance(shown, InstancedMesh) else None
    return [Prototype(source, particles, data, mesh, keeper) for mesh in (own, hair) if mesh is not None]


def _ray_visibility(shown: Any) -> int:
    seen = (shown.visible_camera, shown.visible_diffuse, shown.visible_glossy, shown.visible_transmission)
    return sum(itertools.compress(_RAYS, (*seen, shown.visible_shadow, shown.visible_volume_scatter)))
