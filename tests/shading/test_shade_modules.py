"""What keeps the shade kernels quick to compile."""

import random
from types import SimpleNamespace

import pytest

from support.plain import material, principled
from warpath.engine.render.materials.shade_modules import (
    LINES_OF_ONE_MODULE,
    added_lines,
    group_into_modules,
    in_order,
    surface_numbers,
)
from warpath.engine.scene.graph import Graph, Link, Node
from warpath.engine.scene.material import Material
from warpath.engine.shading.function import Function
from warpath.engine.shading.program import compile_material


def surface_of(made):
    return compile_material(made).surface.function


def coloured_by(kind, socket):
    nodes = (Node(kind, kind), Node("BsdfDiffuse", "Diffuse", {"Color": Link(0, socket), "Roughness": 0.0}))
    return surface_of(Material(kind, Graph(nodes, surface=Link(1, "BSDF"))))


def written(body, ending=""):
    function = Function(())
    vars(function)["source"] = SimpleNamespace(body=body, variables="", ending=ending)
    return function


def tenths_of_a_module(numbers):
    return [written(f"{number}\n" * (LINES_OF_ONE_MODULE // 10)) for number in numbers]


def test_graphs_that_feed_one_shader_share_the_code_of_its_lobes():
    by_place, by_object = coloured_by("NewGeometry", "Position").source, coloured_by("TexCoord", "Object").source
    assert by_place.body != by_object.body
    assert (by_place.variables, by_place.ending) == (by_object.variables, by_object.ending)
    assert "diffuse_lobe" in by_place.ending and "diffuse_lobe" not in by_place.body
    assert surface_of(material(principled())).source.ending != by_place.ending


def test_a_shared_ending_counts_once():
    functions = [written(f"{index}\n", ending * 10) for index, ending in enumerate(["a\n", "b\n", "a\n"])]
    assert sorted(added_lines(in_order(functions))) == [1, 11, 11]


@pytest.mark.parametrize(("count", "fewest", "most"), [(0, 1, 1), (10, 1, 1), (11, 2, 2), (40, 2, 4), (1000, 10, 25)])
def test_modules_grow_as_the_root_of_the_code(count, fewest, most):
    functions = in_order(tenths_of_a_module(range(count)))
    modules = group_into_modules(functions)
    assert fewest <= len(modules) <= most
    assert [function for module in modules for function in module] == functions
    assert len(set(surface_numbers(modules).values())) == count


def test_an_edit_seldom_changes_more_than_two_modules():
    functions, choice = tenths_of_a_module(range(300)), random.Random(0)
    before = group_into_modules(in_order(functions))
    changed = []
    for new in tenths_of_a_module(range(300, 400)):
        edited = [*choice.sample(functions, len(functions) - 1), new]
        changed.append(sum(module not in before for module in group_into_modules(in_order(edited))))
    assert len(before) > 6 and sum(count <= 2 for count in changed) >= 85
