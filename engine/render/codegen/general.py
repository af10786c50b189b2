"""The general kernels, which serve every scene and so can be built ahead.

They read the feature flags at run time, hold every kind of lobe, and interpret graphs. The dearest stages also have
leaner builds, for scenes with only the more common features, which sample 1.4 to 1.7 times as fast.
"""

import functools

from ...device.base import PROBE_THREADS
from ...device.toolchain.compiler import Unit
from ...shading.closure import Scattering
from ..film.film import film_unit
from ..options import DEFAULT_BLOCK, Options
from ..structs.general import VOLUME_ROOM
from .analysis import Analysis
from .coincidence import coincidence_unit
from .features import Feature
from .interpreter import interpreter_source
from .modules import (
    DEFAULT_STACK_DEPTH,
    GRAPH_FEATURES,
    MEASURED_FEATURES,
    PRIMITIVE_FEATURES,
    SHADOW_FEATURES,
    TRACE_FEATURES,
    builder_unit,
    macro_headers,
    meshes_unit,
    stage_source,
    survey_unit,
    traversal_constants,
)
from .shaders import shaders_source

REGISTERS = 128  # with more, too few threads would hide the interpreter's reads
TRACING_REGISTERS, LEAN_TRACING_REGISTERS = 96, 64
DEEPER_STACKS = (32, 64)  # that scenes with many instances need
INTERPRETING = ("shade", "shadow", "volume", "volume_shadow", "measure")
FEATURE_BITS = {feature: bit for bit, feature in enumerate(Feature)}
COMMON_FEATURES = {
    *(Feature.INSTANCING, Feature.FAR_VERTICES, Feature.DISPLACEMENT, Feature.PANORAMA, Feature.CAMERA_MOTION),
    *(Feature.TRANSPARENCY, Feature.TRANSPARENT_SHADOWS, Feature.SUBSURFACE, Feature.HOLDOUT_OBJECTS),
    *(Feature.EMISSION, Feature.LIGHTS, Feature.EMITTERS, Feature.WORLD_MAP, Feature.FLAT_LIGHT_CHOICE),
    *(Feature.LAMPS, Feature.POINT_LAMPS, Feature.SPOT_LAMPS, Feature.AREA_LAMPS, Feature.SUN_LAMPS),
    *(Feature.BRANCHING, Feature.PILOT, Feature.ARTEFACT_WATCH, Feature.PATH_PASS_WEIGHTS, Feature.DATA_PASSES),
    *(Feature.DENOISING_PASSES, Feature.FIRST_SURFACE_FEATURES, Feature.ALBEDO_BY_LOBE_KIND, Feature.PAGED_TEXTURES),
    *(Feature.AVERAGED_DATA_PASSES, Feature.OPACITY_MASKS, Feature.CLEAR_SKIPPING),
}
MEDIA_FEATURES = {Feature.VOLUMES, Feature.VARYING_VOLUMES, Feature.GRIDS, Feature.WORLD_VOLUME}
# These cost the shade kernel few registers. Lamps' graphs, or nodes that trace rays, would double its spills.
OCCASIONAL_FEATURES = {
    *(Feature.MOTION, Feature.DEFORMATION, Feature.SHADING_OFFSET, Feature.PORTAL_LAMPS, Feature.SKEWED_LAMPS),
}
# No stage has these, and a render says why it waits.
ONLY_SPECIALISED = {
    Feature.RENDER_TIME: "the Render Time pass times the specialised kernels",
    Feature.BAKING: "the general kernels do not bake",
    Feature.SHADOW_CAUSTICS: "the general kernels have no shadow caustics",
}
RARE_SCATTERING = {
    *(Scattering.SIMPLE_HAIR, Scattering.CHIANG_HAIR, Scattering.HUANG_HAIR),
    *(Scattering.THIN_FILM, Scattering.THIN_WALL, Scattering.TOON, Scattering.PORTAL),
}
# A build is known by its features. Only the full one has the rare lobes, nodes that trace rays, and all of VOLUME_ROOM.
Build = frozenset[Feature]
LEAN, FULL = Build(COMMON_FEATURES), Build(Feature)
MEDIA = LEAN | MEDIA_FEATURES
WIDE = MEDIA | OCCASIONAL_FEATURES
LEAN_VOLUME_ROOM = 4
# Of each stage, the leanest first. Shading, for which a render waits longest, has the most.
BUILDS = {
    "queue": (FULL,),
    "trace": (LEAN, FULL),
    "shadow": (LEAN, FULL),
    "shade": (LEAN, WIDE, FULL),
    "subsurface": (FULL,),
    "volume": (MEDIA, FULL),
    "volume_shadow": (MEDIA, FULL),
}


@functools.cache
def general_unit(stage: str, build: Build = FULL, interprets: bool = True) -> Unit:
    """Without `interprets`, the shadow kernel is for scenes that have no transparent shadows."""
    interprets &= stage in INTERPRETING
    lean = build != FULL
    room = LEAN_VOLUME_ROOM if lean else VOLUME_ROOM
    possible = MEASURED_FEATURES | GRAPH_FEATURES if stage == "measure" else {*build}
    possible -= set() if stage == "measure" else ONLY_SPECIALISED.keys()
    possible -= set() if stage == "shade" else {Feature.PAGED_TEXTURES}
    possible -= {Feature.CLEAR_SKIPPING}  # which would slow the scenes without masks
    if stage == "shadow" and not interprets:
        possible.remove(Feature.TRANSPARENT_SHADOWS)
    macros = {
        **{
            f"HAS_{feature.name}": f"bool(globals.general.features[{bit // 32}] & 1u << {bit % 32})"
            if feature in possible
            else 0
            for feature, bit in FEATURE_BITS.items()
        },
        **{f"HAS_{part.name}": int(not (lean and part in RARE_SCATTERING)) for part in Scattering},
        **traversal_constants(Options()),
        **{name: f"globals.general.{name.lower()}" for name in ("STACK_DEPTH", "MAX_LOBES")},
        "VOLUME_DEPTH": "(HAS_VOLUMES * globals.general.volume_depth)",
        "GENERAL": 1,
        "VOLUME_ROOM": room,
    }
    # All share one layout of the interpreter's types, which LINKING and the rare lobes widen.
    compiled = {*Feature, *Scattering} - ({Feature.SHADOW_LINKING, Feature.LIGHT_GROUPS} if lean else set())
    compiled.remove(Feature.SHADOW_CAUSTICS)
    shaders = interpreter_source(stage == "shade" and not lean) if interprets else shaders_source({})
    file = "integrator/measure" if stage == "measure" else f"integrator/split/{stage}"
    source = stage_source(file, macro_headers(compiled, macros, room), shaders)
    tracing = LEAN_TRACING_REGISTERS if lean else TRACING_REGISTERS
    registers = 0 if stage == "queue" else REGISTERS if interprets or stage == "subsurface" else tracing
    return Unit(stage, source, registers, general=True)


def general_block(stage: str) -> int:
    """The longest kernels fill a multiprocessor with one block, and so have its instruction cache to themselves."""
    return PROBE_THREADS if stage in ("shade", "volume", "volume_shadow") else DEFAULT_BLOCK


def has_rows(unit: Unit) -> bool:
    return unit.general and unit.name in (*INTERPRETING, "trace", "subsurface")


def general_stages(analysis: Analysis) -> list[Unit]:
    """Those of the split scheduler that a scene needs. The shade kernel also serves the paths that branch."""
    features = analysis.features
    stages = ["queue", "trace", "shadow", "shade"]
    stages += ["subsurface"] if Feature.SUBSURFACE in features else []
    stages += ["volume", "volume_shadow"] if Feature.VOLUMES in features else []
    transparent = Feature.TRANSPARENT_SHADOWS in features
    return [general_unit(stage, leanest_build(stage, analysis), transparent or stage != "shadow") for stage in stages]


def leanest_build(stage: str, analysis: Analysis) -> Build:
    read = {"trace": TRACE_FEATURES, "shadow": PRIMITIVE_FEATURES | SHADOW_FEATURES}.get(stage, {*Feature})
    has_rare_surfaces = any(each.traces or each.scattering & RARE_SCATTERING for each in analysis.materials.surfaces)
    has_deep_volumes = Feature.VOLUMES in read and analysis.volumes.overlap > LEAN_VOLUME_ROOM
    if has_deep_volumes or (stage == "shade" and has_rare_surfaces):
        return FULL
    return next(build for build in BUILDS[stage] if analysis.features & read <= build)


def prepared_units() -> list[Unit]:
    """All that is built ahead. Those that most scenes need come first."""
    units = [film_unit(), coincidence_unit(DEFAULT_STACK_DEPTH), builder_unit(), meshes_unit(), survey_unit()]
    units += [*map(coincidence_unit, DEEPER_STACKS), general_unit("measure")]
    for rank in range(max(map(len, BUILDS.values()))):
        units += [general_unit("shadow", build, False) for build in BUILDS["shadow"][rank : rank + 1]]
        units += [general_unit(stage, builds[rank]) for stage, builds in BUILDS.items() if rank < len(builds)]
    return units
