"""The table of placed meshes, with the per-instance values that shaders ask for."""

from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.geometry import AttributeKey, AttributeKind, Instances
from ....scene.light import LINKS
from ..settings.instance_ids import film_attributes
from ..shaders.object_properties import find_property
from ..util.arrays import read_array
from ..util.hashing import hash_name
from .instance_layers import InstanceLayer, grouped, has_nodes
from .linking import prototype_links
from .particles import VECTOR_FIELDS, particle_values
from .walk import DepsgraphInstances, Prototype

_PERSISTENT_ID_LEVELS = 8


def export_instances(
    depsgraph: Any, walked: DepsgraphInstances, required: Iterable[AttributeKey], monitor: Monitor
) -> Instances:
    table = _Rows(depsgraph, walked, lamps=False)
    attributes = object_attributes(depsgraph, walked, required, monitor)
    attributes |= film_attributes(depsgraph.view_layer_eval, walked.prototypes, table.of_prototypes)
    if (links := prototype_links(walked.prototypes, monitor)) is not None:
        attributes[LINKS] = links[walked.prototype_of_row[table.rows]]
    return Instances(
        meshes=table.of_prototypes(lambda prototype: prototype.mesh or 0, np.int32).ravel(),
        transforms=np.ascontiguousarray(walked.transforms[table.rows]),
        visibility=table.of_prototypes(lambda prototype: prototype.visibility, np.int32).ravel(),
        terminator_offsets=table.of_prototypes(lambda prototype: prototype.terminator_offsets, np.float32, 2),
        attributes=attributes,
    )


def object_attributes(
    depsgraph: Any,
    walked: DepsgraphInstances,
    required: Iterable[AttributeKey],
    monitor: Monitor,
    *,
    lamps: bool = False,
) -> dict[AttributeKey, Floats]:
    """Those of the attributes that belong to instances, with a row for each placed mesh or each lamp."""
    table, attributes = _Rows(depsgraph, walked, lamps=lamps), {}
    for key in required:
        monitor.raise_if_cancelled()
        values = _instance_attribute(table, key, monitor)
        if values is not None:
            attributes[key] = values
    return attributes


class _Rows:
    """Gathers (instances, width) columns for the walked that are meshes, or those that are lamps."""

    def __init__(self, depsgraph: Any, walked: DepsgraphInstances, *, lamps: bool) -> None:
        self._depsgraph = depsgraph
        self._walked = walked
        self.rows = walked.rows(lamps=lamps)

    def of_prototypes(self, value: Callable[[Prototype], Any], dtype: DTypeLike, width: int = 1) -> NDArray[Any]:
        values = np.array([value(prototype) for prototype in self._walked.prototypes], dtype).reshape(-1, width)
        return values[self._walked.prototype_of_row[self.rows]]

    def of_items(self, field: str, dtype: DTypeLike, width: int = 1) -> NDArray[Any]:
        items = self._walked.item_of_row
        count = int(items.max(initial=-1)) + 1
        return read_array(self._depsgraph.object_instances, field, dtype, width, count)[items[self.rows]]

    def of_particles(self, output: str) -> Floats:
        systems = list(dict.fromkeys(prototype.particles for prototype in self._walked.prototypes))
        owners = self.of_prototypes(lambda prototype: systems.index(prototype.particles), np.int32).ravel()
        indices = self.of_items("persistent_id", np.int32, _PERSISTENT_ID_LEVELS)[:, 0]
        values = np.zeros((len(owners), 3 if output in VECTOR_FIELDS else 1), np.float32)
        frame = self._depsgraph.scene_eval.frame_current
        for number, system in enumerate(systems):
            values[owners == number] = particle_values(system, output, indices[owners == number], frame)
        return values

    def of_instance_layer(self, name: str, fallback: Floats, monitor: Monitor) -> Floats:
        walked = self._walked
        placed, instancers = walked.origins.T
        persistent_ids = read_array(
            self._depsgraph.object_instances, "persistent_id", np.int32, _PERSISTENT_ID_LEVELS, len(placed)
        )
        layer = InstanceLayer(self._depsgraph, name, persistent_ids, placed, walked.objects)
        for number, items in grouped(np.flatnonzero(instancers >= 0), instancers[instancers >= 0]):
            monitor.raise_if_cancelled()
            layer.read(walked.objects[number], items)
        of_rows = walked.item_of_row[self.rows]
        return np.where(layer.found[of_rows, None], layer.colors[of_rows], fallback)

    def instancers(self) -> list[Any]:
        return [it for it in dict.fromkeys(prototype.instancer for prototype in self._walked.prototypes) if it]

    def instanced(self) -> NDArray[Any]:
        return self.of_prototypes(lambda prototype: prototype.instancer is not None, np.bool_)


def _instance_attribute(table: _Rows, key: AttributeKey, monitor: Monitor) -> Floats | None:
    match key.kind:
        case AttributeKind.OBJECT_COLOR:
            return table.of_prototypes(lambda prototype: prototype.color, np.float32, 4)
        case AttributeKind.OBJECT_INDEX:
            return table.of_prototypes(lambda prototype: prototype.source.pass_index, np.float32)
        case AttributeKind.OBJECT_RANDOM:
            by_name = table.of_prototypes(lambda prototype: hash_name(prototype.source.name), np.uint32)
            ids = np.where(table.instanced(), table.of_items("random_id", np.uint32), by_name)
            return (ids / 2**32).astype(np.float32)
        case AttributeKind.INSTANCER_GENERATED:
            # Cycles subtracts the half where adding it would give 0 to 1.
            generated = table.of_items("orco", np.float32, 3) * 0.5 - 0.5
            return np.where(table.instanced(), generated, 0).astype(np.float32)
        case AttributeKind.INSTANCER_UV:
            return table.of_items("uv", np.float32, 2)
        case AttributeKind.OBJECT_PROPERTY:
            return table.of_prototypes(lambda it: find_property(key.name, it.source, it.data), np.float32, 4)
        case AttributeKind.INSTANCER_PROPERTY:
            return _instancer_property(table, key.name, monitor)
        case AttributeKind.PARTICLE:
            return table.of_particles(key.name)
    return None


def _instancer_property(table: _Rows, name: str, monitor: Monitor) -> Floats:
    colors = table.of_prototypes(
        lambda it: find_property(name, it.particle_settings, it.instancer, it.source, it.data), np.float32, 4
    )
    if not hasattr(bpy.types.Object, "evaluated_geometry"):
        for instancer in filter(has_nodes, table.instancers()):
            monitor.warn(f'Object "{instancer.name}": reading "{name}" from its instances needs Blender 4.5.')
        return colors
    return table.of_instance_layer(name, colors, monitor)
