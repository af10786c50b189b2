"""Interval arithmetic holds all that the kernels compute for a volume graph, and closes in on it."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import Output, Thing, material, placed, scene_of
from support.volume_graphs import CUBE, OBJECT, POSITION, absorbing, along, math, noise, vector_math
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.modules import ModuleWriter, builder_unit
from warpath.engine.render.materials.evaluator import Evaluator
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.upload.scene import upload_scene
from warpath.engine.render.volumes import upload
from warpath.engine.render.volumes.subdivision import Cells
from warpath.engine.shading.bounds.syntax import Call, parse
from warpath.engine.shading.nodes.arithmetic import EASINGS, OPERATIONS
from warpath.engine.shading.nodes.texture.pattern import GRADIENTS, PROFILES

X, Y, Z = (along(axis) for axis in np.eye(3))
OFFSET = 8.0  # keeps negative values in sight
BOXES, POINTS = 300, 6
ROWS = np.random.default_rng(0).random((17, 4), np.float32)
CURVE = {"curve": ROWS[:, :3].copy(), "min_x": -0.5, "max_x": 1.0}


def scalar_of(vector):
    return along((0.5, -0.3, 0.7), vector)


def graphs():
    for name in OPERATIONS:
        yield name, math(name, X, Y, Z)
    for exponent in (-2.0, -1.0, 0.0, 0.5, 2.0, 3.0):
        yield f"power {exponent}", math("POWER", X, exponent)
    for name in ("CROSS_PRODUCT", "PROJECT", "NORMALIZE", "FACEFORWARD", "MODULO"):
        yield name.lower(), scalar_of(vector_math(name, POSITION, (0.3, 0.9, -0.4), OBJECT))
    yield "distance", vector_math("DISTANCE", OBJECT, (0.1, 0.2, 0.3))
    for name in EASINGS:
        inputs = {"Value": X, "From Min": 0.8, "From Max": -0.5, "To Min": 2.0, "To Max": Y, "Steps": 3.0}
        yield name, Output("MapRange", "Result", inputs, {"interpolation_type": name, "clamp": name == "STEPPED"})
    for name in GRADIENTS:
        yield f"gradient {name}", Output("TexGradient", "Fac", {"Vector": POSITION}, {"gradient_type": name})
    for name in PROFILES:
        yield (
            f"wave {name}",
            Output("TexWave", "Fac", {"Scale": 0.2, "Distortion": 0.0}, {"wave_profile": name, "wave_type": "RINGS"}),
        )
    yield "checker", Output("TexChecker", "Fac", {"Vector": OBJECT, "Scale": 1.3})
    for blended in (True, False):
        yield f"ramp {blended}", Output("ValToRGB", "Alpha", {"Fac": X}, {"ramp": ROWS, "interpolate": blended})
        inputs = {"Value": X, "Factor": 0.9}
        yield f"curve {blended}", Output("FloatCurve", "Value", inputs, CURVE | {"extrapolate": blended})
    for kind in ("POINT", "TEXTURE"):
        inputs = {"Vector": POSITION, "Location": OBJECT, "Rotation": (0.3, 1.0, 2.0), "Scale": (1.0, -2.0, 0.5)}
        yield f"mapping {kind}", scalar_of(Output("Mapping", "Vector", inputs, {"vector_type": kind}))
    for kind in ("AXIS_ANGLE", "EULER_XYZ"):
        inputs = {"Vector": OBJECT, "Axis": (1.0, 2.0, 0.0), "Angle": X, "Rotation": POSITION}
        yield kind, scalar_of(Output("VectorRotate", "Vector", inputs, {"rotation_type": kind, "invert": False}))
    yield "gamma", scalar_of(Output("Gamma", "Color", {"Color": POSITION, "Gamma": 2.2}))
    yield "location", scalar_of(vector_math("SUBTRACT", POSITION, Output("ObjectInfo", "Location")))
    yield "range: noise", noise(POSITION, 9.0, 2.5)
    yield "range: raw noise", noise(POSITION, 9.0, 2.5, normalize=False)
    yield "range: unknown", math("MULTIPLY", X, Output("TexMagic", "Fac", {"Scale": 3.0}, {"turbulence_depth": 1}))


def test_bounds_hold_the_kernels_values_and_close_in_on_them(device, monkeypatch):
    def check(device, measure, domains, rows, cells):
        random, name, volumes = np.random.default_rng(1), names[rows[0]], np.zeros(BOXES, np.int64)
        sizes = 10 ** random.uniform(-3, 0, (BOXES, 1)) * random.uniform(0.2, 1, (BOXES, 3))
        low = random.random((BOXES, 3)) * (1 - sizes)
        lowest, highest = (each[:, 0] for each in domains.bounds(volumes, low, low + sizes))
        points = (low + sizes * random.random((POINTS, BOXES, 3))).reshape(-1, 3)
        zeros, ones = np.zeros(len(points), np.int64), np.ones((len(points), 2))
        at_points = Cells(zeros, zeros, points, points, 0 * ones, ones, zeros, zeros, zeros, zeros)
        found = probe(device, measure, domains, rows, at_points).reshape(POINTS, BOXES)
        rounding = 1e-4 * np.maximum(found, OFFSET)
        if ((found < lowest - rounding) | (found > highest + rounding)).any():
            unsound.append(name)
        is_close = np.median((highest - lowest)[sizes.max(1) < 3e-3]) < 0.3
        if not is_close == domains.medium.converges == (not name.startswith("range")):
            loose.append(name)
        checked.append(name)
        return np.zeros(len(cells.volumes))

    (names, values), probe = zip(*graphs(), strict=True), upload.probe
    unsound, loose, checked = [], [], []
    for name, value in {"probe": check, "GRAPH_SIDE": 1, "MAX_ADDED_CELLS": 0}.items():
        monkeypatch.setattr(upload, name, value)
    transform = placed((0.2, -0.1, 0.3), (1.5, 2, 1), (1, 2, 3))
    things = [Thing(CUBE, material(None, absorbing(math("ADD", each, OFFSET))), transform) for each in values]
    analysis = Analysis.of(scene_of(things), 0, Monitor())
    analysis = replace(analysis, volumes=replace(analysis.volumes, overlap=1))
    units = [builder_unit(), *ModuleWriter(analysis, Options()).measure()]
    builder, measure = map(device.load, device.compiler.compile(units))
    upload_scene(device, analysis, builder, Evaluator(device, measure), Monitor())
    assert (unsound, loose, checked) == ([], [], list(names))


@pytest.mark.parametrize(
    ("code", "tree"),
    [
        ("{0} - {1} - 2 * {0}.x", Call("-", (Call("-", (0, 1)), Call("*", (2.0, Call(".x", (0,))))))),
        ("{0} < 0x1p-1f ? f<3, A>({0}) : PI", Call("?", (Call("<", (0, 0.5)), Call("f", (0,)), Call("PI")))),
        ("Frame{{{0}}}", Call("")),
        ("f({0},", Call("")),
    ],
)
def test_expressions_parse_as_in_cpp(code, tree):
    assert parse(code) == tree
