"""Every node and mode, pixel by pixel against Cycles, on specialised kernels and on general ones."""

import re

import bpy
import pytest
from charts import procedural
from charts.catalogue import CHARTS
from charts.chart import differing_cells

from support.blender import render
from support.exporting import export
from support.sources import units_of
from warpath.engine.blender.last_reports import last_reports
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.toolchain.compiler import Unit
from warpath.engine.device.toolchain.nvrtc import Nvrtc
from warpath.engine.device.toolchain.resources import kernel_resources
from warpath.engine.render.codegen.modules import feature_headers, traversal_constants
from warpath.engine.render.options import Options
from warpath.engine.render.source import assemble, node_includes
from warpath.engine.shading.program import compile_material


@pytest.mark.parametrize("name", CHARTS)
def test_chart_matches_cycles(name):
    if name == "voronois" and not procedural.has_current_voronoi():
        pytest.skip("this Blender has the older Voronoi pattern")
    CHARTS[name](False)
    wrong = render("CYCLES")
    cells, grid = CHARTS[name](True)
    reference = render("CYCLES")
    unnoticed = set(cells) - set(differing_cells(wrong, reference, cells, grid))
    assert not unnoticed, f"these cells cannot fail: {sorted(unnoticed)}"
    for kernels in ("SPECIALIZED", "GENERAL"):
        bpy.context.scene.warpath.specialization = kernels
        differences = differing_cells(render(), reference, cells, grid)
        assert not differences, "\n".join(f"{kernels}, {cell}: {how}" for cell, how in differences.items())
        assert last_reports[bpy.context.scene.name].kernels.began_general == (kernels == "GENERAL")


def chart_functions():
    """The distinct functions that give the colours of all the cells."""
    bodies = {}
    for build in (build for name, build in CHARTS.items() if name != "ignored"):
        build()
        for program in map(compile_material, export().materials):
            assert not program.warnings
            bodies |= {
                shader.function.source.body: None for shader in (program.emission, program.transparency) if shader
            }
    return list(bodies)


def with_every_call(bodies):
    """The shortest of them that between them make every call, with every template argument, that any makes."""
    chosen, made = [], set()
    for body in sorted(bodies, key=len):
        calls = set(re.findall(r"(\w+(?:<[^<>()]*>)?)\(", body))
        if calls - made:
            chosen.append(body)
            made |= calls
    return chosen


def test_every_node_function_compiles_for_the_gpu_without_a_stack():
    try:
        compiler = Nvrtc(90)
    except DeviceError as error:
        pytest.skip(str(error))
    bodies = with_every_call(chart_functions())
    source = node_includes() + "".join(
        f"DEVICE float3 shade_{number}(const ShadingPoint& point, const float* values) {{\n{body}}}\n"
        f"KERNEL cell_{number}(float3* colors, const ShadingPoint* points, const float* values) {{\n"
        f"  colors[thread_in_block()] = shade_{number}(points[thread_in_block()], values);\n}}\n"
        for number, body in enumerate(bodies)
    )
    features = feature_headers((), {"VOLUME_DEPTH": 0, **traversal_constants(Options())})
    source = f'#include "generated/features.cuh"\n{source}'
    (binary,) = compiler.compile([Unit("charts", assemble(source, features))])
    kernels = kernel_resources(binary)
    assert len(kernels) == len(bodies)
    assert {name: used.stack_bytes for name, used in kernels.items() if used.stack_bytes} == {}


def test_nodes_that_trace_keep_the_frame_small():
    try:
        compiler = Nvrtc(90)
    except DeviceError as error:
        pytest.skip(str(error))
    CHARTS["traced"]()
    binaries = compiler.compile([unit for unit in units_of(export()) if unit.name == "shade"])
    assert 0 < max(used.stack_bytes for binary in binaries for used in kernel_resources(binary).values()) < 512
