"""The table of placed meshes, with the per-instance values that shaders ask for."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.caustics import CAUSTIC_ROLES, CausticRole
from ....scene.geometry import AttributeKey, AttributeKind, Instances
from ....scene.light import LINKS
from ..shaders.object_properties import find_property
from ..util.arrays import grouped, read_array
from ..util.cycles_settings import CAUSTICS_DEFAULTS, OBJECT_DEFAULTS, cycles_settings
from .geometry_sets import PATH_LEVELS, has_nodes
from .instance_layers import InstanceLayer
from .particles import VECTOR_FIELDS, particle_values
from .roles import film_attributes
from .walk import Placements


def export_instances(
    placed: Placements, required: Iterable[AttributeKey], links: Floats | None, monitor: Monitor
) -> Instances:
    attributes = object_attributes(placed, required, monitor) | film_attributes(placed)
    if (roles := placed.of_sources(_caustic_role, np.float32)).any():
        attributes[CAUSTIC_ROLES] = roles[:, None]
    return Instances(
        meshes=placed.of_prototypes(lambda prototype: prototype.mesh, np.int32),
        transforms=placed.transforms,
        visibility=placed.visibility,
        terminator_offsets=placed.of_sources(_terminator_offsets, np.float32, 2),
        attributes=attributes if links is None else attributes | {LINKS: links},
    )


def object_attributes(
    placed: Placements, required: Iterable[AttributeKey], monitor: Monitor
) -> dict[AttributeKey, Floats]:
    """Those of the attributes that belong to instances."""
    attributes = {}
    for key in required:
        monitor.raise_if_cancelled()
        values = _instance_attribute(placed, key, monitor)
        if values is not None:
            attributes[key] = values
    return attributes


def _caustic_role(source: Any) -> int:
    cycles = cycles_settings(source, CAUSTICS_DEFAULTS)
    return int(
        CausticRole.CASTER * cycles["is_caustics_caster"] | CausticRole.RECEIVER * cycles["is_caustics_receiver"]
    )


def _terminator_offsets(source: Any) -> tuple[float, float]:
    if hasattr(source, "shadow_terminator_shading_offset"):  # from Blender 4.5
        return source.shadow_terminator_geometry_offset, source.shadow_terminator_shading_offset
    cycles = cycles_settings(source, OBJECT_DEFAULTS)
    return cycles["shadow_terminator_geometry_offset"], cycles["shadow_terminator_offset"]


def _instance_attribute(placed: Placements, key: AttributeKey, monitor: Monitor) -> Floats | None:
    items = placed.walked.items
    match key.kind:
        case AttributeKind.OBJECT_COLOR:
            return placed.of_owners(lambda owner: owner.color[:], np.float32, 4)
        case AttributeKind.OBJECT_INDEX:
            return placed.of_sources(lambda source: source.pass_index, np.float32)[:, None]
        case AttributeKind.OBJECT_RANDOM:
            ids, alone = items.random_ids(placed.items), np.flatnonzero(~items.instanced[placed.items])
            ids[alone] = items.owner_hashes[placed.owners[alone]]
            return np.multiply(ids[:, None], 2.0**-32, dtype=np.float32)
        case AttributeKind.INSTANCER_GENERATED:
            # Cycles subtracts the half where adding it would give 0 to 1.
            generated = placed.of_items("orco", np.float32, 3) * 0.5 - 0.5
            return np.where(items.instanced[placed.items, None], generated, 0).astype(np.float32)
        case AttributeKind.INSTANCER_UV:
            return placed.of_items("uv", np.float32, 2)
        case AttributeKind.OBJECT_PROPERTY:
            return placed.of_prototypes(lambda it: find_property(key.name, it.source, it.block), np.float32, 4)
        case AttributeKind.INSTANCER_PROPERTY:
            return _instancer_property(placed, key.name, monitor)
        case AttributeKind.PARTICLE:
            return _particle_output(placed, key.name)
    return None


def _particle_output(placed: Placements, output: str) -> Floats:
    systems = dict.fromkeys(prototype.particles for prototype in placed.walked.prototypes)
    numbers = {system: number for number, system in enumerate(systems)}
    of_rows = placed.of_prototypes(lambda prototype: numbers[prototype.particles], np.int32)
    indices = placed.of_items("persistent_id", np.int32, PATH_LEVELS)[:, 0]
    values = np.zeros((len(placed), 3 if output in VECTOR_FIELDS else 1), np.float32)
    frame, listed = placed.walked.depsgraph.scene_eval.frame_current, list(systems)
    for number, rows in grouped(np.arange(len(placed)), of_rows):
        values[rows] = particle_values(listed[number], output, indices[rows], frame)
    return values


def _instancer_property(placed: Placements, name: str, monitor: Monitor) -> Floats:
    """From the instances of geometry nodes, else the particle settings, the instancer, the object or its data."""

    def marked(owner: Any) -> tuple[float, ...]:
        found = find_property(name, owner, missing=())
        return (*found, 1) if found else (0,) * 5

    colors = placed.of_prototypes(lambda it: find_property(name, it.source, it.block), np.float32, 4)
    for outer in (
        placed.of_owners(marked, np.float32, 5),
        placed.of_prototypes(lambda it: marked(it.particles and it.particles.settings), np.float32, 5),
    ):
        colors = np.where(outer[:, 4:], outer[:, :4], colors)
    depsgraph, items = placed.walked.depsgraph, placed.walked.items
    instancers = list(grouped(np.flatnonzero(items.instanced), items.owner_of_item[items.instanced]))
    if not hasattr(bpy.types.Object, "evaluated_geometry"):
        for instancer in filter(has_nodes, (items.owners[number] for number, _ in instancers)):
            monitor.warn(f'Object "{instancer.name}": reading "{name}" from its instances needs Blender 4.5.')
        return colors
    persistent_ids = read_array(depsgraph.object_instances, "persistent_id", np.int32, PATH_LEVELS, len(items))
    layer = InstanceLayer(depsgraph, name, persistent_ids, items.kinds, items.sources)
    for number, inside in instancers:
        monitor.raise_if_cancelled()
        layer.read(items.owners[number], inside)
    return np.where(layer.found[placed.items, None], layer.colors[placed.items], colors)
