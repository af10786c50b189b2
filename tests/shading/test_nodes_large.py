"""Odd but legal graphs compile in reasonable time, and give what they should."""

import functools
import os

import pytest

from support import build
from support.blender import render
from support.exporting import group
from support.nodes import emission, node

MAX_SECONDS = 60  # far above the usual few, yet far below what a step of quadratic cost would take


def cpu_seconds():
    """With those of the compiler."""
    return sum(os.times()[:4])


def chain(link, start, length):
    return functools.reduce(lambda earlier, _: link(earlier), range(length), start)


def test_two_thousand_nodes_in_groups_fifty_deep(scene):
    forty = group(lambda given: chain(lambda earlier: node("Math", 0.001, earlier), given, 40), ["Float"], "Float")
    tree = forty
    for _ in range(49):
        tree = group(
            lambda given, inner=tree: node("Group", node("Group", given, node_tree=inner), node_tree=forty),
            ["Float"],
            "Float",
        )
    build.camera(type="ORTHO", ortho_scale=0.5)
    build.plane(emission(1.0, node("Group", node("LightPath")["Is Camera Ray"], node_tree=tree)))
    start = cpu_seconds()
    assert render(samples=1)[..., :3] == pytest.approx(3, abs=0.001)
    assert cpu_seconds() - start < MAX_SECONDS
