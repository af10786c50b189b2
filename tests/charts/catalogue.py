"""Every chart, by name."""

from functools import partial

import bpy

from charts import colors, images, logic, normals, numbers, paths, procedural, skies, surface, traced
from charts.chart import build_chart, build_world_chart

CHARTS = {
    "scalars": partial(build_chart, numbers.scalars),
    "vectors": partial(build_chart, numbers.vectors),
    "colors": partial(build_chart, colors.colors),
    "noises": partial(build_chart, procedural.noises),
    "voronois": partial(build_chart, procedural.voronois),
    "logic": partial(build_chart, logic.logic),
    "ignored": partial(build_chart, logic.ignored),
    "skies": partial(build_chart, skies.skies),
    "traced": partial(build_chart, traced.traced, samples=8),
    "images": partial(build_chart, images.images),
    "surfaces": partial(build_chart, surface.surfaces, perspective=True),
    "orthographic views": partial(build_chart, surface.views),
    "bumps": partial(build_chart, normals.bumps, perspective=True),
    "paths": partial(build_chart, paths.paths),
    "lamps": partial(build_chart, paths.lamps),
    "worlds": partial(build_world_chart, surface.worlds),
}
if bpy.app.version >= (5, 0):
    CHARTS["tilings"] = partial(build_chart, procedural.tilings)
    CHARTS["wide gamut"] = partial(build_chart, colors.wide_gamut)
