"""Which material a face gets, and which of that material's nodes count, against Cycles."""

from functools import partial

import bpy
import pytest

from support import build, nodes
from support.blender import render_pair
from support.cases import Chart
from support.compare import Grid, assert_same, differing_cells
from support.exporting import geometry_nodes, group, hidden_collection, instance_of
from support.nodes import emission, node

RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


class AddonNode(bpy.types.Node):
    bl_label = "Of another engine"

    def init(self, context):
        self.outputs.new("NodeSocketColor", "Colour").default_value = (1, 1, 0, 1)


class MissingNode(bpy.types.Node):
    bl_label = "Of an add-on that is not installed"
    init = AddonNode.init


@pytest.fixture
def addon_node():
    bpy.utils.register_class(AddonNode)
    yield
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.utils.unregister_class(AddonNode)


def emptied(holder, on):
    """Links the first slot to the object, which has no material for it."""
    holder.material_slots[0].link = "OBJECT" if on else "DATA"
    return holder


def as_instance(own):
    return node("GeometryNodeGeometryToInstance", own)


def text(on):
    letters = bpy.data.curves.new("Text", "FONT")
    build.set_properties(letters, {"body": "H", "align_x": "CENTER", "align_y": "CENTER", "offset": 0.1})
    letters.materials.append(emission(RED))
    emptied(build.add_object(letters), on)


def with_output(color, target, inner=None):
    """A group with an output node, which shows what the group is given."""
    tree = group(lambda given: given, ["Color"])
    if inner:
        nodes.build(tree, inner, {})
    else:
        nodes.build(tree, node("OutputMaterial", node("Emission", node("NodeGroupInput")), target=target), {})
    return node("Group", color, node_tree=tree)


def outputs(on, own, *groups, mute=False):
    """`own` is the target of the material's own output, or None. Each group is a colour and a target."""
    material = emission(RED)
    output = next(each for each in material.node_tree.nodes if each.type == "OUTPUT_MATERIAL")
    output.target = own or "EEVEE"
    for arguments in groups:
        nodes.build(material.node_tree, with_output(*arguments), {}).mute = on == mute
    build.plane(material)


def fed_by(kind, target, on):
    material = emission(BLUE if on else 0)
    tree = material.node_tree
    next(each for each in tree.nodes if each.type == "OUTPUT_MATERIAL").target = target
    if kind is MissingNode:
        bpy.utils.register_class(kind)
    tree.links.new(tree.nodes.new(kind.__name__).outputs[0], tree.nodes["Emission"].inputs[0])
    if kind is MissingNode:
        bpy.utils.unregister_class(kind)
    build.plane(material)


def with_lamp_output(on):
    surface = node("Emission", GREEN if on else RED)
    build.plane(nodes.set_tree(bpy.data.materials.new("Lamp"), "OutputLight", Surface=surface))


def spelled(on):
    length = node("FunctionNodeStringLength", node("FunctionNodeTrimString", " word " if on else ""))
    material = emission(BLUE)
    nodes.build(material.node_tree, node("OutputMaterial", node("Emission", GREEN, length), target="CYCLES"), {})
    build.plane(material)


def test_slots_outputs_and_foreign_nodes_resolve_as_in_cycles(addon_node):
    chart = Chart(cell_pixels=8, samples=16)
    chart.cases = {
        "empty slot": lambda on: emptied(build.plane(emission(RED)), on),
        "empty slot, in a collection": lambda on: instance_of(
            hidden_collection(emptied(build.plane(emission(RED)), on))
        ),
        "empty slot, under nodes": lambda on: geometry_nodes(emptied(build.plane(emission(RED)), on), as_instance),
        "empty slot of text": text,
        "output only in a group": lambda on: outputs(on, None, (GREEN, "CYCLES")),
        "output for Cycles in a group": lambda on: outputs(on, "ALL", (BLUE, "ALL"), (GREEN, "CYCLES")),
        "output in the first of two groups": lambda on: outputs(on, None, (GREEN, "CYCLES"), (BLUE, "CYCLES")),
        "output two groups deep": lambda on: outputs(on, "ALL", (BLUE, None, with_output(GREEN, "CYCLES"))),
        "output in a muted group": lambda on: outputs(on, "ALL", (GREEN, "CYCLES"), mute=True),
        "a lamp's output": with_lamp_output,
        "add-on's node": partial(fed_by, AddonNode, "ALL"),
        "missing add-on's node": partial(fed_by, MissingNode, "CYCLES"),
        "text under an output for Cycles": spelled,
    }
    chart.check(changed="slot|output")


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="an older Cycles holds nothing of a background scene out")
def test_objects_of_a_background_scene_keep_their_settings(scene):
    changes = {
        "holdout": {"is_holdout": True},
        "instanced holdout": {"is_holdout": True},
        "unseen": {"visible_camera": False},
        "hidden": {"hide_render": True},
    }
    grid, background = Grid(changes), bpy.data.scenes.new("Background")
    scene.background_set, scene.cycles.pixel_filter_type = background, "BOX"
    build.chart_camera(grid, 8)
    build.plane(emission(GREEN), (1, 1, -1), 2)
    holders = {}
    for name in changes:
        holder = build.plane(emission(RED), grid.centre(name))
        holders[name] = holder = instance_of(hidden_collection(holder)) if "instanced" in name else holder
        scene.collection.objects.unlink(holder)
        background.collection.objects.link(holder)
    without = render_pair("CYCLES")
    for name, change in changes.items():
        build.set_properties(holders[name], change)
    reference = render_pair("CYCLES")
    assert set(differing_cells(without, reference, grid)) == set(changes)
    assert_same(render_pair(), reference, grid)
