"""Text nodes under an output for Cycles, against what Blender makes of them under one for all engines."""

import itertools

import bpy
import pytest

from support import build
from support.exporting import Recorder, export
from support.nodes import connect, material, node

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="shaders have text nodes from Blender 5.3")
TEXTS = ("", " abab é b ", "-12.50e1x", "Ff+")


def formatted(pattern):
    def add_items(made):
        for kind, name, value in (("INT", "n", -7), ("FLOAT", "x", 2.125), ("STRING", "s", "é")):
            made.format_items.new(kind, name)
            made.inputs[name].default_value = value

    return node("FunctionNodeFormatString", pattern, configure=add_items)


def cases():
    for text in TEXTS:
        yield from (node(f"FunctionNode{kind}", text) for kind in ("StringLength", "ReverseString"))
        yield from (node("FunctionNodeSetStringCase", text, case) for case in ("Uppercase", "Lowercase"))
        yield from (node("FunctionNodeSliceString", text, *span) for span in ((1, 3), (-2, 5), (6, 9), (2, -1)))
        for flags in ((True, True, False), (False, False, True), (True, True, True)):
            yield node("FunctionNodeTrimString", text, "bé", *flags)
        for key in ("", "ab", " "):
            yield node("FunctionNodeReplaceString", text, key, "_")
            yield from (
                node("FunctionNodeMatchString", text, how, key) for how in ("Starts With", "Ends With", "Contains")
            )
            for mode, output in itertools.product(("From Start", "From End"), (0, 1)):
                yield node("FunctionNodeFindInString", text, key, mode)[output]
        for output in (0, 1):
            yield node("FunctionNodeStringToValue", text)[output]
            yield from (node("FunctionNodeStringToValue", text, base, data_type="INT")[output] for base in (10, 16))
    yield from (node("FunctionNodeInputSpecialCharacters")[output] for output in (0, 1))
    yield from (node("FunctionNodeValueToString", value, digits) for value, digits in ((2.5, 0), (-0.126, 2), (1, -1)))
    for arguments in ((255, 16, 0), (-5, 2, 6), (0, 10, 3)):
        yield node("FunctionNodeValueToString", *arguments, data_type="INT")
    yield from map(formatted, ("a{}b{:.2f}{}", "{{{s:3}}}{n:04}", "{n:4}|{x:07.1f}"))


def test_text_is_what_blender_makes_of_it(scene):
    for number, case in enumerate(cases()):
        for target in ("CYCLES", "ALL"):
            shader = node("VolumePrincipled", name="End")
            made = material(None, f"{target} {number}", Volume=shader, target=target)
            end = made.node_tree.nodes["End"]
            connect(made.node_tree, case, end.inputs["Density"])
            (link,) = end.inputs["Density"].links
            if link.from_socket.type == "STRING":
                made.node_tree.links.new(link.from_socket, end.inputs["Color Attribute"])
                made.node_tree.links.remove(link)
            if target == "CYCLES":
                build.plane(made)
    exported = export(recorder := Recorder()).materials
    assert not recorder.warnings
    for each in exported:
        inlined = bpy.data.materials[each.name.replace("CYCLES", "ALL")].inline_shader_nodes()
        (expected,) = (made for made in inlined.node_tree.nodes if made.type == "PRINCIPLED_VOLUME")
        (found,) = each.graph.nodes
        assert found.properties["Color Attribute"] == expected.inputs["Color Attribute"].default_value, each.name
        assert found.inputs["Density"] == pytest.approx(expected.inputs["Density"].default_value), each.name
