"""The form of flattened graphs. Their meaning is compared with Cycles in the look tests."""

import functools

import bpy
import pytest

from support import build
from support.exporting import export, group, through
from support.nodes import emission, material, node
from warpath.engine.blender.export.shaders.flatten import IGNORED_KINDS
from warpath.engine.scene.graph import Link
from warpath.engine.shading.program import compile_material

pytestmark = pytest.mark.usefixtures("scene")


def graph_of(surface):
    build.plane(surface)
    return export().materials[0].graph


def kinds(graph):
    return [it.kind for it in graph.nodes]


def test_graph_holds_only_what_reaches_the_output():
    surface = emission(node("NodeReroute", through("Color", node("TexNoise", noise_dimensions="2D")["Color"])))
    surface.node_tree.nodes.new("ShaderNodeTexVoronoi")
    graph = graph_of(surface)
    noise, light = graph.nodes
    assert (noise.kind, noise.inputs["Vector"], noise.inputs["Scale"]) == ("TexNoise", None, 5.0)
    assert "W" not in noise.inputs
    assert noise.properties["noise_dimensions"] == "2D"
    assert noise.properties["linked_outputs"] == {"Color"}
    assert noise.properties["texture_mapping"] is None
    assert (light.inputs["Color"], graph.surface) == (Link(0, "Color"), Link(1, "Emission"))


def test_differing_types_are_joined_by_a_conversion():
    graph = graph_of(emission(1.0, node("TexCoord")["UV"]))
    assert kinds(graph) == ["TexCoord", "Convert", "Emission"]
    assert (graph.nodes[1].properties["source"], graph.nodes[1].properties["target"]) == ("VECTOR", "FLOAT")


def test_constant_takes_the_type_of_each_socket_on_its_way():
    graph = graph_of(emission(through("Int", through("Vector", (-1.0, -2.0, -5.0)))))
    assert graph.nodes[0].inputs["Color"] == (-2, -2, -2)


def test_chain_of_two_thousand_nodes():
    def chain(link, start, length):
        return functools.reduce(lambda earlier, _: link(earlier), range(length), start)

    # Blender checks the whole tree at each new link, so one tree of this length would take half a minute to build.
    fifty = group(lambda given: chain(lambda earlier: node("Math", None, earlier), given, 50), ["Float"], "Float")
    graph = graph_of(emission(1.0, chain(lambda earlier: node("Group", earlier, node_tree=fifty), 0.5, 40)))
    assert kinds(graph) == ["Math"] * 2000 + ["Emission"]
    assert all(it.inputs["Value_001"] == Link(index, "Value") for index, it in enumerate(graph.nodes[1:-1]))


def test_groups_nested_fifty_deep():
    tree = group(lambda given: node("Math", given), ["Float"], "Float")
    for _ in range(49):
        tree = group(lambda given, inner=tree: node("Math", node("Group", given, node_tree=inner)), ["Float"], "Float")
    graph = graph_of(emission(1.0, node("Group", 0.25, node_tree=tree)))
    assert kinds(graph) == ["Math"] * 50 + ["Emission"]
    assert graph.nodes[0].inputs["Value"] == 0.25


def test_loop_of_links_ends():
    surface = emission(1.0, node("Math", node("Math")))
    first, second = (it for it in surface.node_tree.nodes if it.type == "MATH")
    surface.node_tree.links.new(first.outputs[0], second.inputs[0])
    graph = graph_of(surface)
    for index, exported in enumerate(graph.nodes):
        assert all(value.node < index for value in exported.inputs.values() if isinstance(value, Link))


def test_every_kind_of_node_exports():
    surface = material(None)
    tree, exported_kinds = surface.node_tree, set()
    build.plane(surface)
    for name in dir(bpy.types):
        if not name.startswith("ShaderNode") or "Group" in name or "Internal" in name:
            continue
        try:
            made = tree.nodes.new(name)
        except RuntimeError:  # abstract, or not for materials
            continue
        outputs = [socket for socket in made.outputs if socket.enabled]
        if outputs and tree.links.new(outputs[0], tree.nodes["Material Output"].inputs["Surface"]).is_valid:
            kind, exported = name.removeprefix("ShaderNode"), kinds(export().materials[0].graph)
            assert exported[:1] == ([] if kind in IGNORED_KINDS else [kind])
            exported_kinds.add(name)
        tree.nodes.remove(made)
    assert len(exported_kinds) > 80


def keyed(socket):
    for frame, value in ((1, 0), (3, 1)):
        socket.default_value = value
        socket.keyframe_insert("default_value", frame=frame)


def driven(socket):
    socket.driver_add("default_value").driver.expression = "(frame - 1) / 2"


@pytest.mark.parametrize("animate", [keyed, driven])
@pytest.mark.parametrize("route", ["socket", "Value node", "group"])
def test_a_value_that_is_animated_gives_the_same_code_in_every_frame(scene, animate, route):
    def with_input(made):
        animate(made.inputs[0])

    def principled(made):
        for name in ("Metallic", "Alpha", "Emission Strength") if route == "socket" else ():
            animate(made.inputs[name])

    share = {
        "socket": None,
        "Value node": node(
            "Math", node("Value", configure=lambda made: animate(made.outputs[0])), 1, operation="MULTIPLY"
        ),
        "group": node("Group", node_tree=group(lambda given: given, ["Float"], "Float"), configure=with_input),
    }[route]
    front = node("BsdfPrincipled", Metallic=share, Base_Color=share, configure=principled)
    build.plane(material(node("MixShader", share, front, node("BsdfGlass"), configure=None if share else with_input)))
    programs = []
    for frame in (1, 2, 3):
        scene.frame_set(frame)
        programs.append(compile_material(export().materials[0]).surface)
    assert len({each.function for each in programs}) == 1 and len({str(each.resources) for each in programs}) == 3
