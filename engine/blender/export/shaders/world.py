"""The world."""

from typing import Any

from ....scene.geometry import Visibility
from ....scene.light import World
from ..settings.render import light_samples
from ..util.cycles_settings import WORLD_DEFAULTS, WORLD_VISIBILITY_DEFAULTS, cycles_settings
from .library import MaterialLibrary


def export_world(scene: Any, view_layer: Any, materials: MaterialLibrary) -> World | None:
    world = view_layer.world_override or scene.world
    if world is None or not view_layer.use_sky:
        return None
    cycles = cycles_settings(world, WORLD_DEFAULTS)
    visibility = Visibility.SHADOW
    rays = cycles_settings(world, WORLD_VISIBILITY_DEFAULTS, "cycles_visibility")
    if rays.pop("scatter") != rays["diffuse"]:
        visibility |= Visibility.SCATTER_DIFFERS
    for ray, visible in rays.items():
        if visible:
            visibility |= Visibility[ray.upper()]
    return World(
        material=materials.add_world(world),
        visibility=visibility,
        sampled=cycles["sampling_method"] != "NONE",
        map_resolution=cycles["sample_map_resolution"] if cycles["sampling_method"] == "MANUAL" else None,
        max_bounces=cycles["max_bounces"],
        samples=light_samples(world),
        light_group=1 + view_layer.lightgroups.find(world.lightgroup),
        casts_shadow=cycles["use_shadows"],
        caustic=cycles["is_caustics_light"],
    )
