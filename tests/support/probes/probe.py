"""Runs the kernels of tests/kernels, which call one piece of the renderer on rows of numbers."""

import functools
from pathlib import Path
from unittest import mock

import numpy as np

from support.plain import device_film
from warpath.engine.device.ledger import Category
from warpath.engine.device.toolchain.compiler import Unit
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.features import Feature
from warpath.engine.render.codegen.modules import ModuleWriter, builder_unit, feature_headers, traversal_constants
from warpath.engine.render.materials.evaluator import Evaluator
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.source import assemble
from warpath.engine.render.upload.scene import upload_scene
from warpath.engine.shading.closure import Scattering

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
NEEDING_A_SHUTTER = {Feature.MOTION, Feature.DEFORMATION, Feature.CAMERA_MOTION, Feature.VECTOR_PASS}
EVERY_FEATURE = frozenset({*Feature, *Scattering} - NEEDING_A_SHUTTER)


@functools.cache
def probe_unit(name, features=EVERY_FEATURE, stack_depth=None):
    constants = {"MAX_LOBES": 1, "VOLUME_DEPTH": 1, **traversal_constants(Options())}
    constants["STACK_DEPTH"] = max(constants["STACK_DEPTH"], stack_depth or 0)
    headers = feature_headers(features, constants)
    headers["rows.cuh"] = (KERNELS / "rows.cuh").read_text().replace("#pragma once", "")
    text = '#include "generated/features.cuh"\n' + (KERNELS / f"{name}.cu").read_text()
    return Unit(name, assemble(text, headers))


class Probe:
    """A test module that sees a scene as the renderer would have uploaded it."""

    def __init__(self, device, name, scene, flatten_triangles=0, features=EVERY_FEATURE, monitor=None, cuts=False):
        def load(*units):
            return [device.load(binary) for binary in device.compiler.compile(units)]

        monitor = monitor or Monitor()
        analysis = Analysis.of(scene, flatten_triangles, monitor)
        builder, *measure = load(builder_unit(), *ModuleWriter(analysis, Options()).measure())
        with mock.patch.object(Analysis, "gathers_hits", not cuts):
            uploaded = upload_scene(
                device, analysis, builder, Evaluator(device, *measure) if measure else None, monitor
            )
        self.globals = uploaded.globals
        uploaded.globals["film"] = device_film(device, scene.film).record()
        self.device, self.features, self.stack_depth = device, analysis.features, uploaded.stack_depth
        (self.module,) = load(probe_unit(name, features, uploaded.stack_depth))
        self.module.set_global("globals", uploaded.globals)

    def __call__(self, kernel, rows, outputs, settings=()):
        """Return `outputs` numbers for each row of inputs. `settings` are the same for all rows."""
        device, rows = self.device, np.asarray(rows, np.float32)
        with device.scratch():
            arrays = (np.array(settings, np.float32), rows, np.full((len(rows), outputs), np.nan, np.float32))
            buffers = [device.upload(array, Category.SCRATCH, "probe") for array in arrays]
            cursor = device.zeros(np.uint32, 1, Category.SCRATCH, "probe")
            self.module.launch(kernel, None, len(rows), rows.shape[1], outputs, *buffers, cursor)
            return device.download(buffers[-1]).reshape(-1, outputs).astype(np.float64)
