"""The general kernels, which serve every scene and so can be built ahead.

They read the feature flags at run time, hold every kind of lobe, and interpret graphs.
"""

import functools
from collections.abc import Collection

from ...device.toolchain.compiler import Unit
from ...shading.closure import Scattering
from ..film.film import film_unit
from ..options import Options
from ..structs.general import VOLUME_ROOM
from .coincidence import coincidence_unit
from .features import Feature
from .interpreter import interpreter_source
from .modules import (
    DEFAULT_STACK_DEPTH,
    GRAPH_FEATURES,
    MEASURED_FEATURES,
    builder_unit,
    macro_headers,
    stage_source,
    traversal_constants,
)
from .shaders import shaders_source

REGISTERS = 128  # with more, too few threads would hide the interpreter's reads
TRACING_REGISTERS = 96
INTERPRETING = ("shade", "shadow", "volume", "volume_shadow", "measure")
FEATURE_BITS = {feature: bit for bit, feature in enumerate(Feature)}


@functools.cache
def general_unit(stage: str, interprets: bool = True) -> Unit:
    """Without `interprets`, the shadow kernel is for scenes that have no transparent shadows."""
    interprets &= stage in INTERPRETING
    possible = MEASURED_FEATURES | GRAPH_FEATURES if stage == "measure" else set(Feature)
    if stage == "shadow" and not interprets:
        possible.remove(Feature.TRANSPARENT_SHADOWS)
    macros = {
        **{
            f"HAS_{feature.name}": f"bool(globals.general.features[{bit // 32}] & 1u << {bit % 32})"
            if feature in possible
            else 0
            for feature, bit in FEATURE_BITS.items()
        },
        **{f"HAS_{part.name}": 1 for part in Scattering},
        **traversal_constants(Options()),
        **{name: f"globals.general.{name.lower()}" for name in ("STACK_DEPTH", "MAX_LOBES", "VOLUME_DEPTH")},
        "GENERAL": 1,
        "VOLUME_ROOM": VOLUME_ROOM,
    }
    shaders = interpreter_source(stage == "shade") if interprets else shaders_source({})
    file = stage if stage == "measure" else f"split/{stage}"
    source = stage_source(file, macro_headers(set(Feature), macros, VOLUME_ROOM), shaders, has_volumes=False)
    registers = 0 if stage == "queue" else REGISTERS if interprets or stage == "subsurface" else TRACING_REGISTERS
    return Unit(stage, source, registers, general=True)


def has_rows(unit: Unit) -> bool:
    return unit.general and unit.name in (*INTERPRETING, "trace", "subsurface")


def general_stages(features: Collection[Feature]) -> list[Unit]:
    """Those of the split scheduler that a scene needs. The shade kernel also serves the paths that branch."""
    return [
        general_unit("queue"),
        general_unit("trace"),
        general_unit("shadow", Feature.TRANSPARENT_SHADOWS in features),
        general_unit("shade"),
        *(general_unit(stage) for stage in ["subsurface"] if Feature.SUBSURFACE in features),
        *(general_unit(stage) for stage in ["volume", "volume_shadow"] if Feature.VOLUMES in features),
    ]


def prepared_units() -> list[Unit]:
    """All that is built ahead, the slowest to compile last."""
    helpers = [film_unit(), coincidence_unit(DEFAULT_STACK_DEPTH), builder_unit(), general_unit("shadow", False)]
    return helpers + [general_unit(stage) for stage in ("queue", "trace", "subsurface", *reversed(INTERPRETING))]
