"""Lamps."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ....scene.light import LINKS, Lamp, LampKind
from ..settings.render import light_samples
from ..shaders.library import MaterialLibrary
from ..util.arrays import triple
from ..util.cycles_settings import LIGHT_DEFAULTS, cycles_settings
from .instances import object_attributes
from .linking import prototype_links
from .walk import DepsgraphInstances, Prototype

_AT_ORIGIN = np.eye(3, 4, dtype=np.float32)


def export_lamps(
    depsgraph: Any, walked: DepsgraphInstances, materials: MaterialLibrary, monitor: Monitor
) -> tuple[Lamp, ...]:
    rows, prototypes = walked.rows(lamps=True), walked.prototypes
    indices = walked.prototype_of_row[rows].tolist()
    models = {
        index: _export_lamp(prototypes[index], depsgraph.view_layer_eval, materials, monitor)
        for index in dict.fromkeys(indices)
    }
    required = materials.required_attributes(lamp.material for lamp in models.values() if lamp.material is not None)
    attributes = object_attributes(depsgraph, walked, required, monitor, lamps=True)
    if (links := prototype_links(prototypes, monitor)) is not None:
        attributes[LINKS] = links[indices]
    lamps = []
    for number, (index, transform) in enumerate(zip(indices, walked.transforms[rows], strict=True)):
        monitor.raise_if_cancelled()
        if np.isfinite(transform).all():
            own = {key: values[number] for key, values in attributes.items()}
            lamps.append(replace(models[index], transform=transform, attributes=own))
    return tuple(lamps)


def _export_lamp(prototype: Prototype, view_layer: Any, materials: MaterialLibrary, monitor: Monitor) -> Lamp:
    """At the origin."""
    light, name = prototype.data, prototype.source.name
    owner = prototype.instancer or prototype.source
    cycles = cycles_settings(light, LIGHT_DEFAULTS)
    if light.type == "AREA" and cycles["is_portal"]:
        outline: dict[str, Any] = _shape(light) | {"spread": math.pi}
        return Lamp(name, LampKind.PORTAL, _AT_ORIGIN, (0, 0, 0), **outline)
    if cycles["is_caustics_light"]:
        monitor.warn(f'Light "{name}": shadow caustics are not rendered yet.')
    return Lamp(
        name=name,
        kind=LampKind[light.type],
        transform=_AT_ORIGIN,
        strength=triple(_strength(light)),
        material=materials.add_lamp(light),
        normalize=getattr(light, "normalize", True),
        visibility=prototype.visibility,
        casts_shadow=light.use_shadow,
        multiple_importance=cycles["use_multiple_importance_sampling"],
        max_bounces=cycles["max_bounces"],
        samples=light_samples(light),
        light_group=1 + view_layer.lightgroups.find(prototype.source.lightgroup or owner.lightgroup),
        shadow_catcher=prototype.source.is_shadow_catcher or owner.is_shadow_catcher,
        **_shape(light),
    )


def _strength(light: Any) -> Any:
    # Exposure and temperature came with Blender 4.5.
    strength = np.array(light.color) * light.energy * 2.0 ** getattr(light, "exposure", 0.0)
    return strength * np.array(light.temperature_color) if getattr(light, "use_temperature", False) else strength


def _shape(light: Any) -> dict[str, Any]:
    if light.type == "SUN":
        return {"angle": light.angle}
    if light.type == "AREA":
        height = light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size
        return {"size": (light.size, height), "ellipse": light.shape in ("DISK", "ELLIPSE"), "spread": light.spread}
    bulb = {"radius": light.shadow_soft_size, "soft_falloff": light.use_soft_falloff}
    return bulb | {"angle": light.spot_size, "blend": light.spot_blend} if light.type == "SPOT" else bulb
