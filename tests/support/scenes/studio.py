"""Charts of closures. Each ball is seen only by the camera, so it shows one bounce and leaves its neighbours alone."""

import bmesh

from .. import build
from ..cases import Chart
from ..nodes import material, node, world

ORANGE, TEAL = (0.9, 0.45, 0.15), (0.1, 0.6, 0.7)
INDIRECT_RAYS = ("diffuse", "glossy", "transmission", "shadow")


def hide_from_bounces(thing):
    return build.set_properties(thing, {f"visible_{ray}": False for ray in INDIRECT_RAYS})


def ball(surface, inside_out=False):
    added = build.sphere(material(surface), size=0.98, segments=16, rotation=(0.5, 0.4, 0))
    if inside_out:
        editable = bmesh.new()
        editable.from_mesh(added.data)
        bmesh.ops.reverse_faces(editable, faces=editable.faces)
        editable.to_mesh(added.data)
        editable.free()
    return hide_from_bounces(added)


def tilted_normal(by=(0.9, 0.4, 0)):
    return node("VectorMath", node("NewGeometry")["Normal"], by)


class Studio(Chart):
    """A world whose colour follows the direction, and suns from the front, the side and behind."""

    def build(self, on):
        grid = super().build(on)
        sky = node("VectorMath", node("TexCoord")["Generated"], (0.2,) * 3, (0.25,) * 3, operation="MULTIPLY_ADD")
        world(sky).cycles.sampling_method = "NONE"
        for place, color in (((2, 1, 3), (1, 1, 1)), ((-3, 1, 0.3), (1, 0.6, 0.3)), ((1, -2, -2), (0.4, 0.7, 1))):
            build.light("SUN", place, look_at=(0, 0, 0), energy=1.5, angle=0.5, color=color)
        return grid

    def vary(self, name, kind, change, place=ball, **inputs):
        """Add a case that shows a `kind` of node, and is wrong without the inputs in `change`."""
        self.cases[name] = lambda on: place(node(kind, **(inputs | change if on else inputs)))
