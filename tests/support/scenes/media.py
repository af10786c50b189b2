"""Volumes and subsurface scattering in a booth."""

from support import build
from support.nodes import material
from support.scenes.booth import booth, lamp

SKIN = (0.85, 0.55, 0.4)


def lit_from_side_and_below(surface):
    booth(Color=0.0)
    lamp("AREA", 0.4, (0, 1.5708, 0), energy=3, size=0.3).location.x = 0.45
    lamp("POINT", 0.1, energy=1.5).location.x = -0.2
    return build.sphere(material(surface), (-0.1, 0, 0.32), 0.7, segments=16, scale=(1, 1, 0.3))


def filled(volume, location=(0, 0, 0.4), size=0.6, surface=None):
    return build.cube(material(surface, Volume=volume), location, size)
