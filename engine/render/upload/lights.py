"""Puts the lights on the device. The emissive triangles and the world's map are kept when only lamps change."""

from functools import partial

from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..device_cache import UploadCache
from ..geometry.instancing import SceneInstances
from ..lights.builder import LightBuilder, ShiningLamps
from ..lights.mesh_lights import Emitters
from ..lights.meter import LightMeter
from ..mis import first_flat_bounce
from ..monitor import Monitor
from .cache_keys import emitter_inputs, lamp_inputs, world_inputs


def upload_lights(
    meter: LightMeter,
    analysis: Analysis,
    placed: SceneInstances,
    found: Emitters,
    cache: UploadCache,
    monitor: Monitor,
) -> None:
    scene, materials, features = analysis.scene, analysis.materials, analysis.features
    builder = LightBuilder(meter, scene, materials, features, monitor)
    lamps = cache.get("lamps", partial(ShiningLamps.of, scene.lamps), lambda: scene.lamps)
    emitters = cache.get(
        "emitters",
        partial(builder.emitters, found),
        lambda: (Feature.FLAT_LIGHT_CHOICE in features, emitter_inputs(scene, placed, materials, found)),
    )
    has_rivals = bool(emitters.triangles.lit or lamps.records["radiance"].any())
    world_light = cache.get(
        "world",
        partial(builder.world, has_rivals),
        lambda: (Feature.WORLD_MAP in features, has_rivals, world_inputs(scene, materials)),
        ["world"],
    )
    meter.globals["world"]["node"] = cache.get(
        "light tree",
        partial(builder.tree, lamps, emitters, world_light),
        lambda: (emitters.triangles, world_light, features, first_flat_bounce(scene), lamp_inputs(scene, materials)),
        ["lights"],
    )
