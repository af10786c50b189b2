"""Cases where Cycles is the inexact one. The reference is the same scene without what misleads it."""

import bpy
import numpy as np

from support import build
from support.blender import empty_scene, render
from support.nodes import emission, material, node


def cells(picture):
    return np.array([cell[2:6, 2:6, :3].mean((0, 1)) for cell in np.split(picture, picture.shape[1] // 8, axis=1)])


def test_damage_and_thin_fog_leave_a_card_as_it_is():
    empty_scene(48, 8, 32)
    build.camera((2.5, 0, 5), type="ORTHO", ortho_scale=6)
    build.light("SUN", rotation=(0.3, 0.8, 0), energy=2)
    matte, occlusion = material(node("BsdfDiffuse")), emission(node("AmbientOcclusion", Distance=0.3))
    image = bpy.data.images.new("Blue", 4, 4)
    image.generated_color = (0.4, 0.6, 0.9, 1)
    pattern = emission(node("TexImage", image=image))
    corners = [(x, y, 0) for y in (-0.45, 0.45) for x in (-0.45, 0, 0.45)]
    for x, neighbour in ((0, (1, 2, 5, 4)), (1, (1, 4, 5, 2))):  # the second is wound backwards
        build.mesh(corners, [(0, 1, 4, 3), neighbour], matte, (x, 0, 0), smooth=True)
    cards = [build.plane(surface, (x, 0, 0), 0.9) for x, surface in enumerate([pattern] * 2 + [occlusion] * 2, 2)]
    cards[1].data.uv_layers[0].data.foreach_set("uv", [np.nan] * 8)
    build.cube(material(None, Volume=node("VolumeScatter", Density=0.02)), (5, 0, 0), scale=(0.95, 0.95, 0.2))
    found = cells(render())
    assert found.min() > 0.1
    np.testing.assert_allclose(found[1::2], found[::2], rtol=0.01)
