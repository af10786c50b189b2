"""Many small cases in one picture, each compared with Cycles and each shown able to fail.

A case is a function that builds something within the unit square about the origin. Given `False`, it builds the same
with the feature under test left out or wrong, which the comparison must notice.
"""

import re

import bpy
import pytest
from mathutils import Vector

from . import build
from .blender import empty_scene, render_pair
from .compare import Grid, assert_same, differing_cells


class Chart:
    def __init__(self, cell_pixels=16, samples=64):
        self.cases, self.cell_pixels, self.samples = {}, cell_pixels, samples

    def case(self, function):
        self.cases[function.__name__] = function
        return function

    def build(self, on):
        grid, scene = Grid(self.cases), empty_scene(samples=self.samples)
        scene.cycles.pixel_filter_type = "BOX"  # keeps each case out of its neighbours' pixels
        build.chart_camera(grid, self.cell_pixels)
        for name, case in self.cases.items():
            earlier = set(scene.objects)
            case(on)
            for added in set(scene.objects) - earlier:
                if added.parent is None:
                    added.location += Vector(grid.centre(name))
        bpy.context.view_layer.update()
        return grid

    def check(self, changed=None):
        """`changed` matches the names of cases that an older Cycles renders differently. Warpath follows 5.3."""
        __tracebackhide__ = True
        if changed and bpy.app.version < (5, 3):
            self.cases = {name: case for name, case in self.cases.items() if not re.search(changed, name)}
            if not self.cases:
                pytest.skip("this Cycles renders every case differently")
        self.build(False)
        wrong = render_pair("CYCLES")
        grid = self.build(True)
        reference = render_pair("CYCLES")
        unnoticed = set(self.cases) - set(differing_cells(wrong, reference, grid))
        assert not unnoticed, f"these cases cannot fail: {sorted(unnoticed)}"
        assert_same(render_pair(), reference, grid)
