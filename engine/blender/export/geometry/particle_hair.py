"""Hair particle systems. Blender gives their paths only a point at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.geometry import Attribute, AttributeKey, AttributeKind, Domain, Mesh
from ..util.arrays import affine
from .attributes import in_texture_space, render_uv_name
from .curves import HairStyle, Polylines

_HAIRS_PER_CHECKPOINT = 2048


@dataclass(frozen=True)
class _System:
    """One hair particle system of an object."""

    modifier: Any
    hairs: range  # the children, if there are any, and else the parents
    points: int  # on each hair

    @property
    def settings(self) -> Any:
        return self.modifier.particle_system.settings


def hair_systems(source: Any) -> list[_System]:
    systems = []
    for modifier in source.modifiers if source.mode not in ("EDIT", "PARTICLE_EDIT") else ():
        if modifier.type != "PARTICLE_SYSTEM" or not modifier.show_render:
            continue
        system = modifier.particle_system
        settings, parents, children = system.settings, len(system.particles), len(system.child_particles)
        if settings.type == "HAIR" and settings.render_type == "PATH" and parents:
            hairs = range(parents if settings.child_type != "NONE" and children else 0, parents + children)
            points = 2**settings.render_step + 1 + (settings.kink_extra_steps if settings.kink == "SPIRAL" else 0)
            systems.append(_System(modifier, hairs, points))
    return systems


def export_particle_hair(
    source: Any, slots: Sequence[int], style: HairStyle, keys: list[AttributeKey], monitor: Monitor
) -> Mesh:
    systems = hair_systems(source)
    counts = [len(system.hairs) for system in systems]
    starts = np.cumsum(np.r_[0, np.repeat([system.points for system in systems], counts)], dtype=np.int32)
    curves = Polylines(hair_positions(source, monitor), starts)
    shares = np.split(curves.measure()[0], starts[np.cumsum(counts[:-1], dtype=np.int64)])
    radii = np.concatenate([_radii(system, each) for system, each in zip(systems, shares, strict=True)])
    materials = np.array(slots, np.int32).take([system.settings.material - 1 for system in systems], mode="clip")
    mesh = curves.mesh(source.name, radii, np.repeat(materials, counts), style, keys)
    attributes = dict(mesh.attributes)
    for key in keys:
        monitor.raise_if_cancelled()
        if key.kind == AttributeKind.GENERATED:
            attributes[key] = Attribute(Domain.FACE, in_texture_space(source.data, curves.positions[starts[:-1]]))
        elif (values := _from_emitter(source.data, systems, key)) is not None:
            attributes[key] = Attribute(Domain.FACE, values)
    return replace(mesh, attributes=attributes)


def hair_positions(source: Any, monitor: Monitor) -> Floats:
    """In object space."""
    paths = [_paths(source, system, monitor) for system in hair_systems(source)]
    to_object = affine(source.matrix_world.inverted_safe())
    return np.asarray(np.concatenate([np.zeros((0, 3), np.float32), *paths]) @ to_object[:, :3].T + to_object[:, 3])


def _paths(source: Any, system: _System, monitor: Monitor) -> Floats:
    locate, steps = system.modifier.particle_system.co_hair, range(system.points)
    batches = []
    for first in range(0, len(system.hairs), _HAIRS_PER_CHECKPOINT):
        monitor.raise_if_cancelled()
        hairs = system.hairs[first : first + _HAIRS_PER_CHECKPOINT]
        points = (locate(source, particle_no=hair, step=step)[:] for hair in hairs for step in steps)
        batches.append(np.fromiter(chain.from_iterable(points), np.float32))
    paths = np.concatenate(batches).reshape(len(system.hairs), system.points, 3)
    # Steps beyond the end of a short hair read as zero, and stay at its tip.
    latest = np.maximum.accumulate(paths.any(2) * np.arange(system.points), axis=1)
    return np.take_along_axis(paths, latest[:, :, None], 1).reshape(-1, 3)


def _radii(system: _System, shares: Floats) -> Floats:
    settings = system.settings
    power = 1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-30)
    diameters = settings.tip_radius + (settings.root_radius - settings.tip_radius) * (1 - shares) ** power
    if settings.use_close_tip:
        diameters[system.points - 1 :: system.points] = 0
    return np.asarray(diameters * settings.radius_scale / 2, np.float32)


def _from_emitter(data: Any, systems: list[_System], key: AttributeKey) -> Floats | None:
    """The UV or the byte colour of the mesh at each hair's root."""
    if key.kind not in (AttributeKind.UV, AttributeKind.COLOR, AttributeKind.NAMED):
        return None
    name = key.name or (render_uv_name(data) if key.kind == AttributeKind.UV else "")
    colors = [each.name for each in data.attributes if (each.data_type, each.domain) == ("BYTE_COLOR", "CORNER")]
    if (uv_map := data.uv_layers.find(name)) >= 0:
        return _at_roots(systems, lambda system: system.uv_on_emitter, uv_no=uv_map)
    if name not in colors:
        return None
    srgb = _at_roots(systems, lambda system: system.mcol_on_emitter, vcol_no=colors.index(name))
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4).astype(np.float32)


def _at_roots(systems: list[_System], method: Callable[[Any], Any], **layer: int) -> Floats:
    values = []
    for system in systems:
        read, parents = method(system.modifier.particle_system), system.modifier.particle_system.particles[:]
        # A child is found by its number alone, but Blender still wants a parent.
        values += [
            read(system.modifier, particle=parents[hair % len(parents)], particle_no=hair, **layer)[:]
            for hair in system.hairs
        ]
    return np.array(values, np.float32)
