"""The Sky Texture."""

import math
from functools import partial

import bpy

from support.nodes import node

from .chart import Cell, options, variants
from .inputs import field, vector_math

TOLERANCES = {"SINGLE_SCATTERING": 0.01, "NISHITA": 0.01, "MULTIPLE_SCATTERING": 0.005}
AEROSOLS = "aerosol_density" if bpy.app.version >= (5, 0) else "dust_density"
DAY = {"sun_elevation": 0.6, "sun_rotation": 0.8}
WEATHERS = {
    "day": DAY,
    "dusk": {"sun_elevation": -0.04, "sun_rotation": 2.0},
    "ozone": {"sun_elevation": 0.03, "air_density": 2, "ozone_density": 6},
    "hazy": {"sun_elevation": 2.1, "air_density": 2, AEROSOLS: 4, "ozone_density": 3, "altitude": 2000},
}
FITTED_WEATHERS = {
    "clear": {"turbidity": 1, "ground_albedo": 0},
    "snow": {"turbidity": 3.6, "ground_albedo": 0.9},
    "hazy": {"turbidity": 10, "sun_direction": (0.6, -0.79, 0.1)},
    "after sunset": {"sun_direction": (0.6, 0.64, -0.48)},
}


def _looking(middle, span):
    return vector_math("NORMALIZE", field(middle, (math.pi / 2, 0, 0.2), span))


def _normalizing(made):
    """With its disc on, the node has no Vector socket."""
    made.texture_mapping.vector_type, made.texture_mapping.scale = "NORMAL", (1, 1, 1.1)


def skies():
    wide = _looking((0.2, 0.3, 0.9), 2)
    for model in sorted(TOLERANCES.keys() & set(options("TexSky", "sky_type"))):
        sky, close = partial(node, "TexSky", sky_type=model), {"tolerance": TOLERANCES[model]}
        yield from variants(model, lambda name, s=sky: s(wide, sun_disc=False, **WEATHERS[name]), WEATHERS, **close)
        if model != "NISHITA":
            ground = _looking((0.2, 0.3, -0.6), 1)
            yield Cell(f"{model} ground", sky(ground, sun_disc=False, **DAY), (9, 9, 9), **close)
        sun = partial(sky, sun_size=0.6, sun_intensity=0.01, configure=_normalizing, **DAY)
        yield Cell(f"{model} sun", sun(), sun(sun_disc=False), **close)
    preetham = partial(node, "TexSky", wide, sky_type="PREETHAM", sun_direction=(0.48, 0.6, 0.64))
    yield from variants("Preetham", lambda turbidity: preetham(turbidity=turbidity), (2.2, 7))
    hosek_wilkie = partial(preetham, sky_type="HOSEK_WILKIE")
    yield from variants("Hosek / Wilkie", lambda name: hosek_wilkie(**FITTED_WEATHERS[name]), FITTED_WEATHERS)
