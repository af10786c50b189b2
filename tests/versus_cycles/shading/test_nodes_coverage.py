"""Every node that the running Blender allows in a shader, with each mode and switch, is compared with Cycles or warns.

The charts are built here but not rendered: their own tests do that.
"""

import functools
import importlib
import inspect
from collections import defaultdict
from pathlib import Path

import bpy
import pytest
from charts.catalogue import CHARTS
from charts.chart import node_type
from charts.logic import IGNORED, with_an_output

from support import build, nodes
from support.cases import Chart
from support.exporting import Recorder, export
from support.nodes import node
from warpath.engine.shading.program import compile_material

# A chart's cell cannot show these. The tests of passes and of lamp graphs compare them with Cycles.
IN_OTHER_TESTS = {("OutputAOV",), ("TexIES", "mode", "EXTERNAL")}
# These carry no value into a material.
WITHOUT_EFFECT = {"NodeFrame", "NodeComment", "OutputLineStyle", "LightIterInternalInput", "LightIterInternalOutput"}
# These choose a socket's type, an engine or an icon, and run no code of their own.
NOT_MODES = {"data_type", "input_type", "target", "warning_type"}
# Switches that change nothing in Cycles' picture. The chart of colours has a cell with the first one on.
NOT_SWITCHES = {"use_alpha", "define_signature"}
# The chart of graphs has cells for this, whose switch is on in one node of a tree and off in the others.
NOT_SWITCHES |= {"is_active_output"}
# Blender lets these feed only a Light Accumulation node, which is the one to warn.
LIGHT_INPUTS = {
    ("LightEvaluation",),
    ("LightInfo",),
    ("ShadowRaycast",),
    ("Attribute", "attribute_type", "LIGHT"),
    ("VectorTransform", "convert_from", "LIGHT"),
    ("VectorTransform", "convert_to", "LIGHT"),
}
CHARTS_MADE_IN_TESTS = ("closures", "closures_rare")
LOOK_TESTS = (*CHARTS_MADE_IN_TESTS, "displacement", "graphs", "grids", "lamp_graphs", "media", "modes", "curves")


def kind_of(made):
    return made.bl_idname.removeprefix("ShaderNode")


@functools.cache
def own_properties(definition):
    return [each for each in definition.properties if each.identifier not in bpy.types.ShaderNode.bl_rna.properties]


def settings_of(made):
    """The values that each of a node's enum settings can take."""
    return {
        each.identifier: each.enum_items.keys()
        for each in own_properties(made.bl_rna)
        if each.type == "ENUM" and each.identifier not in NOT_MODES
    }


def switches_of(made):
    names = (each.identifier for each in own_properties(made.bl_rna) if each.type == "BOOLEAN")
    return [name for name in names if name not in NOT_SWITCHES]


def every_mode():
    tree = nodes.material(None).node_tree
    modes = set()
    for name in dir(bpy.types):
        try:
            made = tree.nodes.new(name) if "Node" in name else None
        except RuntimeError:  # no node, or not for shaders
            continue
        if made:
            modes.add((kind_of(made),))
            modes |= {(kind_of(made), switch) for switch in switches_of(made)}
            modes |= {
                (kind_of(made), setting, value) for setting, values in settings_of(made).items() for value in values
            }
    return modes


def modes_in_use():
    owners = (*bpy.data.materials, *bpy.data.worlds, *bpy.data.lights)
    trees = [owner.node_tree for owner in owners if owner.node_tree] + list(bpy.data.node_groups)
    modes = set()
    for made in (made for tree in trees for made in tree.nodes):
        modes.add((kind_of(made),))
        modes |= {(kind_of(made), setting, getattr(made, setting)) for setting in settings_of(made)}
    return modes


def switch_states():
    states = defaultdict(list)
    for owner in bpy.data.materials:
        for made in owner.node_tree.nodes:
            for switch in switches_of(made):
                states[owner.name, kind_of(made), switch].append(getattr(made, switch))
    return states


def switches_told_apart(right, wrong):
    """Those that a cell has one way, and the other way in the picture that must fail."""
    return {key[1:] for key in right if len(right[key]) == len(wrong[key]) and sum(right[key]) != sum(wrong[key])}


def look_charts(monkeypatch):
    """Those that the modules keep, and those that their tests put together."""
    charts = []
    monkeypatch.setattr(Chart, "check", lambda chart, changed=None: charts.append(chart))
    for folder in Path(__file__).parents[1].iterdir():
        monkeypatch.syspath_prepend(folder)
    for name in LOOK_TESTS:
        members = vars(importlib.import_module(f"test_look_{name}"))
        charts += [member for member in members.values() if isinstance(member, Chart)]
        if name in CHARTS_MADE_IN_TESTS:
            for key, member in members.items():
                if key.startswith("test_") and not inspect.signature(member).parameters:
                    member()
    return dict.fromkeys(charts)


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="some charts need the version of Cycles that Warpath follows")
def test_every_node_mode_and_switch_is_in_a_chart_or_warns(scene, monkeypatch):
    missing = {
        mode for mode in every_mode() - LIGHT_INPUTS - IN_OTHER_TESTS if mode[0] not in {*WITHOUT_EFFECT, *IGNORED}
    }
    assert len(missing) > 300
    for build_chart in CHARTS.values():
        build_chart(False)
        wrong = switch_states()
        build_chart(True)
        missing -= modes_in_use() | switches_told_apart(switch_states(), wrong)
    for chart in look_charts(monkeypatch):
        chart.build(True)
        missing -= modes_in_use()
    assert not missing, "\n".join(map(" ".join, sorted(missing)))


def warnings_for(source):
    build.plane(nodes.material(source))
    recorder = Recorder()
    materials = export(recorder).materials
    return recorder.warnings + [warning for each in materials for warning in compile_material(each).warnings]


@pytest.mark.parametrize("kind", [kind for kind in IGNORED if node_type(kind) and (kind,) not in LIGHT_INPUTS])
def test_a_node_that_cycles_ignores_warns_by_name(scene, kind):
    (warning,) = warnings_for(node(kind, name="Mine", configure=with_an_output))
    assert '"Mine"' in warning and kind in warning


@pytest.mark.skipif(node_type("LightAccumulation") is None, reason="this Blender has no such nodes")
@pytest.mark.parametrize("mode", sorted(LIGHT_INPUTS), ids=" ".join)
def test_what_eevee_reads_of_a_light_reaches_the_output_only_through_a_node_that_warns(scene, mode):
    source = node(mode[0], **dict([mode[1:]] if mode[1:] else []))
    assert not any(link.is_valid for link in nodes.material(source).node_tree.links)
    (warning,) = warnings_for(node("LightAccumulation", source))
    assert "LightAccumulation" in warning
