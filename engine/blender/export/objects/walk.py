"""The meshes and lamps that the depsgraph places.

Instances that differ only in their transform and their instancer share a prototype, which is read from Blender once.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ....render.chunks import taken
from ....render.monitor import Monitor
from ....render.timeline import Phase
from ....scene.arrays import Bools, Floats, Ints
from ....scene.geometry import Visibility
from ..geometry.cage import Cage
from ..geometry.deduplicate import MeshDeduplicator
from ..geometry.library import GeometryLibrary
from ..util.arrays import read_array
from .geometry_sets import shows_own_mesh
from .items import Items, read_items

_SCATTER = 1 << 29  # Volume Scatter visibility, until it is compared with the diffuse one
_RAYS = (*(int(Visibility[name]) for name in ("CAMERA", "DIFFUSE", "GLOSSY", "TRANSMISSION", "SHADOW")), _SCATTER)


@dataclass(frozen=True, eq=False)
class Prototype:
    """A mesh or a lamp, as one object shows it."""

    source: Any  # the evaluated object; for geometry that nodes made, the object with the modifier
    particles: Any | None  # the particle system that places it
    data: Any  # or the Cage that stands for it
    mesh: int | None  # into Scene.meshes; None for a lamp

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
    def _visibilities(self) -> Ints:
        """Of each item."""
        items, layer = self.items, self.depsgraph.view_layer_eval
        found = {each: _ray_visibility(each) for each in dict.fromkeys(items.sources + items.owners)}
        of_kinds, of_owners = (np.array([found[each] for each in it], np.int32) for it in (items.sources, items.owners))
        indirect = np.array([each.indirect_only_get(view_layer=layer) for each in items.owners], bool)
        of_owners[indirect & ~self.holdouts] &= ~int(Visibility.CAMERA)
        both = of_kinds[items.kinds] & of_owners[items.owner_of_item]
        differs = (both & _SCATTER > 0) != (both & int(Visibility.DIFFUSE) > 0)
        return np.asarray(both & ~_SCATTER | differs * np.int32(Visibility.SCATTER_DIFFERS))

    def _placements(self, *, lamps: bool) -> "Placements":
        wanted = np.array([(prototype.mesh is None) == lamps for prototype in self.prototypes] + [False])
        kinds, seen = self.items.kinds, self._visibilities != 0
        parts = [np.flatnonzero(each[kinds] & seen if each.any() else ()) for each in wanted[self.of_kinds.T]]
        prototypes = np.concatenate([each[kinds[part]] for each, part in zip(self.of_kinds.T, parts, strict=True)])
        chosen = np.concatenate(parts)
        return Placements(self, chosen, prototypes, self.items.owner_of_item[chosen], self._visibilities[chosen])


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
        return taken(self.walked.items.transforms, self.items)

    def of_prototypes(self, value: Callable[[Prototype], Any], dtype: DTypeLike, width: int = 0) -> NDArray[Any]:
        """A value for each row, or a row of `width` values. The function is asked once for each that is in use."""
        return _spread(self.walked.prototypes, self.prototypes, value, dtype, width)

    def of_sources(self, value: Callable[[Any], Any], dtype: DTypeLike, width: int = 0) -> NDArray[Any]:
        return self.of_prototypes(lambda prototype: value(prototype.source), dtype, width)

    def of_owners(self, value: Callable[[Any], Any], dtype: DTypeLike, width: int = 0) -> NDArray[Any]:
        return _spread(self.walked.items.owners, self.owners, value, dtype, width)

    def of_either(self, value: Callable[[Any], Any], dtype: DTypeLike) -> NDArray[Any]:
        """The source's value, or the owner's where that is zero."""
        own = self.of_sources(value, dtype)
        return np.where(own, own, self.of_owners(value, dtype))

    def of_items(self, field: str, dtype: DTypeLike, width: int) -> NDArray[Any]:
        """This takes Blender a pass over all instances."""
        walked = self.walked
        return read_array(walked.depsgraph.object_instances, field, dtype, width, len(walked.items))[self.items]


def _spread(
    things: list[Any], numbers: Ints, value: Callable[[Any], Any], dtype: DTypeLike, width: int
) -> NDArray[Any]:
    used = np.zeros(len(things), bool)
    used[numbers] = True
    table = np.zeros((len(things), width) if width else len(things), dtype)
    if len(numbers):
        table[used] = [value(things[number]) for number in np.flatnonzero(used).tolist()]
    return table.take(numbers, axis=0)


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
    with monitor.phase(Phase.EVALUATION):  # Blender subdivides a mesh when it is first asked for
        data = shown.data if instanced and not shows_own_mesh(source) else twins.data(source)
    if shown.type == "LIGHT":
        return [Prototype(source, particles, data, None)] if item.show_self else []
    own = meshes.add(shown, source, data) if item.show_self else None
    hair = meshes.add_particle_hair(shown, source) if item.show_particles else None
    return [Prototype(source, particles, data, mesh) for mesh in (own, hair) if mesh is not None]


def _ray_visibility(shown: Any) -> int:
    seen = (shown.visible_camera, shown.visible_diffuse, shown.visible_glossy, shown.visible_transmission)
    return sum(itertools.compress(_RAYS, (*seen, shown.visible_shadow, shown.visible_volume_scatter)))
