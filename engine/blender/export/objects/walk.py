"""One walk over the depsgraph's objects and instances.

Instances that differ only in their transform share a prototype, which is read from Blender once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....render.monitor import Monitor, RenderError
from ....scene.arrays import Floats, Ints
from ....scene.geometry import Visibility
from ..geometry.deduplicate import MeshDeduplicator
from ..geometry.library import GeometryLibrary
from ..util.arrays import read_array
from ..util.cycles_settings import OBJECT_DEFAULTS, cycles_settings

MAX_INSTANCES = 1 << 27
_NOT_RENDERED = -1
_CHECKPOINT_INTERVAL = 4096


@dataclass(frozen=True, eq=False)
class Prototype:
    """A mesh or a lamp, as one object shows it under one instancer."""

    source: Any  # the evaluated object; for geometry that nodes made, the object with the modifier
    instancer: Any | None
    particles: Any | None  # the particle system that places it
    data: Any
    mesh: int | None  # into Scene.meshes; None for a lamp
    visibility: Visibility
    terminator_offsets: tuple[float, float]
    color: tuple[float, ...]
    holdout: bool

    @property
    def particle_settings(self) -> Any | None:
        return self.particles.settings if self.particles else None


@dataclass(frozen=True, eq=False)
class DepsgraphInstances:
    """The depsgraph's objects and instances, as columns.

    A row for each item of `depsgraph.object_instances`, rendered or not; then one for each coat of particle hair on an
    item that is itself rendered.
    """

    prototypes: list[Prototype]
    prototype_of_row: Ints  # negative if the row is not rendered
    item_of_row: Ints
    transforms: Floats  # (rows, 3, 4)
    objects: list[Any]
    origins: Ints  # (items, 2), into `objects`: the object that an item places, and its instancer or -1

    def rows(self, *, lamps: bool) -> Ints:
        wanted = np.array([(prototype.mesh is None) == lamps for prototype in self.prototypes] + [False])
        return np.flatnonzero(wanted[self.prototype_of_row]).astype(np.int32)


def walk_depsgraph(depsgraph: Any, meshes: GeometryLibrary, monitor: Monitor) -> DepsgraphInstances:
    view_layer, twins = depsgraph.view_layer_eval, MeshDeduplicator(depsgraph)
    prototypes: list[Prototype] = []
    known: dict[tuple[Any, ...], int] = {}
    objects: dict[Any, int] = {None: -1}
    kinds: list[tuple[int, ...]] = []  # of each key: its first prototype, and its `origins`
    kind_of_item, with_hair = [], []
    for row, item in enumerate(depsgraph.object_instances):
        if row % _CHECKPOINT_INTERVAL == 0:
            monitor.raise_if_cancelled()
            if row >= MAX_INSTANCES:
                name = (item.parent or item.object).name
                raise RenderError(f'"{name}" takes the scene past {MAX_INSTANCES:,} objects and instances')
        # An instance's `object` is one temporary, reused for them all, so it cannot be the key.
        if item.is_instance:
            key: tuple[Any, ...] = (item.object.data, item.instance_object, item.parent, item.particle_system)
        else:
            key = (item.object,)
        kind = known.get(key)
        if kind is None:
            monitor.raise_if_cancelled()
            found = _read_prototypes(item, view_layer, meshes, twins)
            index, kind = len(prototypes) if found else _NOT_RENDERED, known.setdefault(key, len(kinds))
            origin = key[1:3] if item.is_instance else (item.object, None)
            kinds.append((index, *(objects.setdefault(each, len(objects) - 1) for each in origin)))
            prototypes += found
            if len(found) > 1:
                with_hair.append(index)
        kind_of_item.append(kind)

    columns = read_array(depsgraph.object_instances, "matrix_world", np.float32, 16, len(kind_of_item))
    transforms = columns.reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
    table = np.array(kinds, np.int32).reshape(-1, 3)[np.array(kind_of_item, np.intp)]
    own = table[:, 0]
    hairy = np.flatnonzero(np.isin(own, with_hair))
    items = np.concatenate([np.arange(len(own)), hairy]).astype(np.int32)
    prototype_of_row = np.concatenate([own, own[hairy] + 1])
    return DepsgraphInstances(prototypes, prototype_of_row, items, transforms[items], list(objects)[1:], table[:, 1:])


def _read_prototypes(item: Any, view_layer: Any, meshes: GeometryLibrary, twins: MeshDeduplicator) -> list[Prototype]:
    """The object itself, and then its particle hair."""
    shown = item.object
    source, instancer = (item.instance_object, item.parent) if item.is_instance else (shown, None)
    owner = instancer or shown
    holdout = owner.is_holdout or owner.holdout_get(view_layer=view_layer)  # a background scene's are in no layer
    visibility = _ray_visibility(shown)
    if instancer is not None:
        visibility &= _ray_visibility(instancer)
    if not holdout and owner.indirect_only_get(view_layer=view_layer):
        visibility &= ~Visibility.CAMERA
    scatters = shown.visible_volume_scatter and owner.visible_volume_scatter
    if scatters != (Visibility.DIFFUSE in visibility):
        visibility |= Visibility.SCATTER_DIFFERS
    if not visibility:
        return []

    data = shown.data if item.is_instance else twins.data(shown)
    own = meshes.add(shown, source, data) if item.show_self else None
    hair = meshes.add_particle_hair(shown, source) if item.show_particles else None
    parts: list[int | None] = [mesh for mesh in (own, hair) if mesh is not None]
    if item.show_self and shown.type == "LIGHT":
        parts = [None]
    particles = item.particle_system if item.is_instance else None
    return [
        Prototype(
            source=source,
            instancer=instancer,
            particles=particles,
            data=data,
            mesh=mesh,
            visibility=visibility,
            terminator_offsets=_terminator_offsets(shown),
            color=shown.color[:],
            holdout=holdout,
        )
        for mesh in parts
    ]


def _ray_visibility(shown: Any) -> Visibility:
    return Visibility(
        shown.visible_camera * Visibility.CAMERA
        + shown.visible_diffuse * Visibility.DIFFUSE
        + shown.visible_glossy * Visibility.GLOSSY
        + shown.visible_transmission * Visibility.TRANSMISSION
        + shown.visible_shadow * Visibility.SHADOW
    )


def _terminator_offsets(shown: Any) -> tuple[float, float]:
    if hasattr(shown, "shadow_terminator_shading_offset"):  # from Blender 4.5
        return shown.shadow_terminator_geometry_offset, shown.shadow_terminator_shading_offset
    cycles = cycles_settings(shown, OBJECT_DEFAULTS)
    return cycles["shadow_terminator_geometry_offset"], cycles["shadow_terminator_offset"]
