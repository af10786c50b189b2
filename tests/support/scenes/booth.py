"""A chart cell with black walls, which keep its light from its neighbours."""

from contextlib import contextmanager

import bpy
from mathutils import Vector

from .. import build
from ..nodes import emission, material, node


def booth(floor="BsdfDiffuse", **inputs):
    """Returns the floor."""
    rim = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
    walls = [(side, (side + 1) % 4, (side + 1) % 4 + 4, side + 4) for side in range(4)]
    build.mesh([(x * 0.99, y * 0.99, z) for z in (-1, 2) for x, y in rim], walls, emission(0.0))
    return build.plane(material(node(floor, **inputs)), size=0.98)


def unseen(placed):
    placed.visible_camera = False
    return placed


def lamp(kind, height=0.4, rotation=(0, 0, 0), scale=(1, 1, 1), energy=2, **properties):
    placed = unseen(build.light(kind, (0, 0, height), rotation, energy=energy, **properties))
    placed.scale = scale
    return placed


@contextmanager
def in_cell(grid, name):
    """Moves what is built about the origin meanwhile."""
    earlier = set(bpy.context.scene.objects)
    yield
    for added in set(bpy.context.scene.objects) - earlier:
        added.location += Vector(grid.centre(name))
