"""Lamps."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ....render.monitor import Monitor
from ....scene.arrays import Floats
from ....scene.geometry import Visibility
from ....scene.light import LINKS, Lamp, LampKind, Lamps
from ..settings.render import light_samples
from ..shaders.library import MaterialLibrary
from ..util.arrays import triple
from ..util.cycles_settings import LIGHT_DEFAULTS, cycles_settings
from .instances import object_attributes
from .roles import light_groups, shadow_catchers
from .walk import Placements


def export_lamps(placed: Placements, materials: MaterialLibrary, links: Floats | None, monitor: Monitor) -> Lamps:
    roles = np.column_stack([placed.prototypes, placed.visibility, light_groups(placed), shadow_catchers(placed)])
    distinct, numbers = np.unique(np.ascontiguousarray(roles).view([("", roles.dtype)] * 4), return_inverse=True)
    of_lights: dict[Any, Lamp] = {}
    models = []
    for index, visibility, group, catcher in distinct.tolist():
        monitor.raise_if_cancelled()
        prototype = placed.walked.prototypes[index]
        if prototype.data not in of_lights:
            of_lights[prototype.data] = _export_lamp(prototype.data, prototype.source.name, materials)
        own = {"visibility": Visibility(visibility), "light_group": group, "shadow_catcher": bool(catcher)}
        models.append(replace(of_lights[prototype.data], name=prototype.source.name, **own))
    required = materials.required_attributes(lamp.material for lamp in models if lamp.material is not None)
    attributes = object_attributes(placed, required, monitor) | ({} if links is None else {LINKS: links})
    lamps = Lamps(tuple(models), numbers.ravel().astype(np.int32), placed.transforms, attributes)
    return lamps.only(np.isfinite(lamps.transforms).all((1, 2)))


def _export_lamp(light: Any, name: str, materials: MaterialLibrary) -> Lamp:
    cycles = cycles_settings(light, LIGHT_DEFAULTS)
    if light.type == "AREA" and cycles["is_portal"]:
        outline: dict[str, Any] = _shape(light) | {"spread": math.pi}
        return Lamp(name, LampKind.PORTAL, (0, 0, 0), **outline)
    return Lamp(
        name=name,
        kind=LampKind[light.type],
        strength=triple(_strength(light)),
        material=materials.add_lamp(light),
        normalize=getattr(light, "normalize", True),
        casts_shadow=light.use_shadow,
        multiple_importance=cycles["use_multiple_importance_sampling"],
        max_bounces=cycles["max_bounces"],
        samples=light_samples(light),
        caustic=cycles["is_caustics_light"],
        **_shape(light),
    )


def _strength(light: Any) -> list[float]:
    # Exposure and temperature came with Blender 4.5.
    power = light.energy * 2.0 ** getattr(light, "exposure", 0.0)
    tint = light.temperature_color if getattr(light, "use_temperature", False) else (1, 1, 1)
    return [power * color * warmth for color, warmth in zip(light.color, tint, strict=True)]


def _shape(light: Any) -> dict[str, Any]:
    if light.type == "SUN":
        return {"angle": light.angle}
    if light.type == "AREA":
        height = light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size
        return {"size": (light.size, height), "ellipse": light.shape in ("DISK", "ELLIPSE"), "spread": light.spread}
    bulb = {"radius": light.shadow_soft_size, "soft_falloff": light.use_soft_falloff}
    return bulb | {"angle": light.spot_size, "blend": light.spot_blend} if light.type == "SPOT" else bulb
