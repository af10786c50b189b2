"""Build objects with adaptive subdivision."""

import numpy as np

from . import build


def adaptive(added, pixels=1.0, *, simple=False, **settings):
    modifier = added.modifiers.new("Subdivision", "SUBSURF")
    defaults = {"use_adaptive_subdivision": True, "adaptive_pixel_size": pixels, "levels": 0, "render_levels": 1}
    build.set_properties(modifier, defaults | {"subdivision_type": "SIMPLE" if simple else "CATMULL_CLARK"} | settings)
    return added


def with_layer(added, name, kind, domain, values):
    layer = added.data.attributes.get(name) or added.data.attributes.new(name, kind, domain)
    field = "color" if "COLOR" in kind else "vector" if kind in ("FLOAT2", "FLOAT_VECTOR") else "value"
    width = {"color": 4, "vector": 2 if kind == "FLOAT2" else 3, "value": 1}[field]
    layer.data.foreach_set(field, np.resize(values, width * len(layer.data)))
    return added


def prism(material=None, sides=5, size=0.4, height=0.4, **placement):
    """Closed, with a polygon at the bottom, quads around it and triangles on top."""
    ring = [(size * np.cos(turn), size * np.sin(turn)) for turn in np.arange(sides) * 2 * np.pi / sides]
    points = [(x, y, z) for z in (-height / 2, height / 4) for x, y in ring] + [(0, 0, height)]
    pairs = [(i, (i + 1) % sides) for i in range(sides)]
    walls, roof = (
        [(a, b, b + sides, a + sides) for a, b in pairs],
        [(a + sides, b + sides, 2 * sides) for a, b in pairs],
    )
    return build.mesh(points, [tuple(range(sides))[::-1], *walls, *roof], material, **placement)


def sheet(material=None, missing=(), **placement):
    """Three by three uneven quads, row by row."""
    random = np.random.default_rng(1)
    points = np.array([(x, y, 0) for y in np.linspace(-0.4, 0.4, 4) for x in np.linspace(-0.4, 0.4, 4)])
    points += random.uniform(-1, 1, points.shape) * (0.06, 0.06, 0.15)
    firsts = [4 * row + column for row in range(3) for column in range(3) if 3 * row + column not in missing]
    return build.mesh(points, [(i, i + 1, i + 5, i + 4) for i in firsts], material, **placement)
