"""Groups, reroutes, muting and odd but legal graphs, against Cycles."""

import bpy

from support import build, nodes
from support.cases import Chart
from support.exporting import group, through
from support.nodes import emission, material, node

chart = Chart(cell_pixels=8, samples=16)


def gradient():
    return node("TexCoord")["UV"]


def show(color):
    return build.plane(emission(color)).active_material.node_tree


def scaled(vector, factor, **keywords):
    return node("VectorMath", vector, Scale=factor, operation="SCALE", **keywords)


@chart.case
def group_used_twice(on):
    tree = group(lambda given: scaled(given[0], given[1]), ["Vector", "Float"], "Vector")
    show(node("Group", node("Group", gradient(), 0.5, node_tree=tree), 3.0 if on else 0.5, node_tree=tree))


@chart.case
def nested_groups(on):
    inner = group(lambda given: scaled(given, 0.5 if on else 1.0), ["Vector"], "Vector")
    outer = group(lambda given: node("Group", given, node_tree=inner), ["Vector"], "Vector")
    show(node("Group", gradient(), node_tree=outer))


@chart.case
def shader_through_group(on):
    build.plane(material(through("Shader", node("Emission", gradient()) if on else None)))


@chart.case
def constant_color_as_float(on):
    show(through("Float" if on else "Color", through("Color", (0.9, 0.2, 0.1))))


@chart.case
def constant_vector_as_float(on):
    show(through("Float", through("Vector" if on else "Color", (0.9, 0.2, 0.1))))


@chart.case
def computed_constant_as_integer(on):
    show(through("Int" if on else "Float", node("Math", 0.9, 0.8)))


@chart.case
def varying_vector_through_float_socket(on):
    show(through("Float", gradient() if on else 0.5))


@chart.case
def varying_float_as_boolean(on):
    show(through("Bool" if on else "Float", node("Math", node("SeparateXYZ", gradient()), -0.5)))


def checker_in_group(hide, varying):
    color = gradient() if varying else (0.2, 0.4, 0.6)
    tree = group(lambda given: node("TexChecker", given[0], given[1], Scale=2.0), ["Vector", "Color"])
    tree.interface.items_tree["In 0"].hide_value = hide
    show(node("Group", (0.7, 0.2, 0.2), color, node_tree=tree))


@chart.case
def group_without_tree(on):
    tree = show(through("Color", (0.3, 0.6, 0.9)))
    if on:
        bpy.data.node_groups.remove(tree.nodes["Group"].node_tree)


@chart.case
def reroutes(on):
    show(node("NodeReroute", node("NodeReroute", gradient() if on else None)))


@chart.case
def reroute_from_nowhere(on):
    show(node("NodeReroute", None if on else gradient()))


@chart.case
def muted_node(on):
    show(scaled(gradient(), 0.3, mute=on))


@chart.case
def muted_node_without_links(on):
    show(node("Math", 0.2, 0.1, mute=on))


@chart.case
def muted_group(on):
    show(node("Group", gradient(), node_tree=group(lambda given: scaled(given, 0.3), ["Vector"], "Vector"), mute=on))


@chart.case
def muted_link(on):
    show(gradient()).nodes["Emission"].inputs["Color"].links[0].is_muted = on


@chart.case
def output_for_cycles(on):
    output = node("OutputMaterial", node("Emission", (0, 1, 0)), target="CYCLES" if on else "EEVEE")
    nodes.build(show((1, 0, 0)), output, {})


@chart.case
def active_output(on):
    tree = show((1, 0, 0))
    second = nodes.build(tree, node("OutputMaterial", node("Emission", (0, 1, 0))), {})
    (second if on else tree.nodes["Material Output"]).is_active_output = True


def add_pair(tree, looped):
    first, second = (tree.nodes.new("ShaderNodeMath") for _ in range(2))
    tree.links.new(first.outputs[0], second.inputs[0])
    if looped:
        tree.links.new(second.outputs[0], first.inputs[0])
    return tree


if bpy.app.version >= (5, 0):

    @chart.case
    def loop_of_links(on):
        add_pair(show(0.5), on)

    @chart.case
    def loop_in_a_group(on):
        tree = add_pair(group(lambda given: node("VectorMath", given, (0.1,) * 3), ["Vector"], "Vector"), on)
        show(node("Group", (0.3, 0.5, 0.7), node_tree=tree))


@chart.case
def no_output(on):
    tree = show(1.0)
    if on:
        tree.nodes.remove(tree.nodes["Material Output"])


@chart.case
def color_as_shader(on):
    build.plane(material(gradient() if on else None))


@chart.case
def shader_as_color(on):
    show(node("Emission", (0, 0, 1)) if on else (0, 0, 1))


@chart.case
def view_layer_property(on):
    bpy.context.scene["tint"] = (0.2, 0.5, 0.7)
    show(node("Attribute", attribute_name="tint", attribute_type="VIEW_LAYER" if on else "OBJECT"))


@chart.case
def coordinates_of_another_object(on):
    frame = build.add_object(None, (-0.6, -0.7, -0.5), (0, 0, 0.1), (2, 1 + on, 1))
    show(node("TexCoord", object=frame)["Object"])


@chart.case
def constant_ramp(on):
    def configure(made):
        made.color_ramp.interpolation = "CONSTANT" if on else "LINEAR"
        made.color_ramp.elements.new(0.3).color = (1, 0.5, 0, 1)

    show(node("ValToRGB", node("SeparateXYZ", gradient()), configure=configure))


@chart.case
def combined_and_channel_curves(on):
    def configure(made):
        made.mapping.curves[0].points.new(0.3, 0.7)
        made.mapping.curves[3].points.new(0.6, 0.2 if on else 0.6)

    show(node("RGBCurve", Color=gradient(), configure=configure))


if bpy.app.version >= (5, 0):

    @chart.case
    def hidden_group_input_leaves_default_coordinates(on):
        checker_in_group(hide=on, varying=True)

    @chart.case
    def shown_group_input_replaces_default_coordinates(on):
        checker_in_group(hide=not on, varying=True)

    @chart.case
    def hidden_group_input_among_constants(on):
        checker_in_group(hide=True, varying=not on)

    @chart.case
    def repeat_zone(on):
        tree = show(1.0)
        entry, end = tree.nodes.new("GeometryNodeRepeatInput"), tree.nodes.new("GeometryNodeRepeatOutput")
        entry.pair_with_output(end)
        end.repeat_items.clear()
        end.repeat_items.new("VECTOR", "Carried")
        entry.inputs["Iterations"].default_value = 3 if on else 1
        step = nodes.build(tree, scaled(None, 0.8), {})
        nodes.connect(tree, gradient(), entry.inputs["Carried"])
        tree.links.new(entry.outputs["Carried"], step.inputs[0])
        tree.links.new(step.outputs[0], end.inputs["Carried"])
        tree.links.new(end.outputs["Carried"], tree.nodes["Emission"].inputs["Color"])


def test_graphs_look_as_in_cycles():
    chart.check(changed="as_boolean|reroute_from_nowhere|muted_node_without_links")
