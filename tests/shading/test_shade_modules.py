"""What keeps the shade kernels quick to compile."""

from support.plain import material, principled
from warpath.engine.render.materials.shade_modules import LINES_OF_ONE_MODULE, added_lines, group_into_modules, in_order
from warpath.engine.scene.graph import Graph, Link, Node
from warpath.engine.scene.material import Material
from warpath.engine.shading.function import Function
from warpath.engine.shading.program import compile_material


def surface_of(made):
    return compile_material(made).surface.function


def coloured_by(kind, socket):
    nodes = (Node(kind, kind), Node("BsdfDiffuse", "Diffuse", {"Color": Link(0, socket), "Roughness": 0.0}))
    return surface_of(Material(kind, Graph(nodes, surface=Link(1, "BSDF"))))


def test_graphs_that_feed_one_shader_share_the_code_of_its_lobes():
    by_place, by_object = coloured_by("NewGeometry", "Position"), coloured_by("TexCoord", "Object")
    assert by_place.body != by_object.body
    assert (by_place.variables, by_place.ending) == (by_object.variables, by_object.ending)
    assert "diffuse_lobe" in by_place.ending and "diffuse_lobe" not in by_place.body
    assert surface_of(material(principled())).ending != by_place.ending


def test_a_shared_ending_counts_once():
    functions = [Function(f"{index}\n", ending=ending * 10) for index, ending in enumerate(["a\n", "b\n", "a\n"])]
    assert added_lines(in_order(functions)) == [11, 1, 11]


def test_modules_are_even_and_grow_as_the_root_of_the_code():
    def modules(count):
        return group_into_modules([Function(f"{index}\n" * (LINES_OF_ONE_MODULE // 10)) for index in range(count)])

    assert modules(0) == [[]]
    assert [len(modules(count)) for count in (9, 10, 40, 1000)] == [1, 2, 3, 11]
    assert {len(module) for module in modules(1000)} == {90, 91}
