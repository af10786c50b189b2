"""Pieces of scenes with shadow caustics. Casters are hidden from the camera, which looks down on the receiver."""

import numpy as np

from .. import build
from ..nodes import material, node
from .booth import lamp, unseen


def receiver(placed):
    placed.cycles.is_caustics_receiver = True
    return placed


def floor():
    return receiver(build.plane(material(node("BsdfDiffuse")), size=0.98))


def caster(placed):
    placed.cycles.is_caustics_caster = True
    return unseen(placed)


def caustic_lamp(kind="POINT", height=1.6, energy=30, **properties):
    placed = lamp(kind, height, energy=energy, **properties)
    placed.location.x = 0.1
    placed.data.cycles.is_caustics_light = True
    return placed


def glass(**inputs):
    return node("BsdfGlass", **{"Color": 1.0, "Roughness": 0, "IOR": 1.15} | inputs)


def ball(surface=None, size=0.6, height=0.4, **placement):
    return caster(build.sphere(material(surface or glass()), (0, 0, height), size, **placement))


def ripples(surface=None, height=0.4):
    """One interface, from wall to wall."""
    steps = np.linspace(-0.49, 0.49, 25)
    points = [(x, y, height + 0.02 * np.sin(9 * x + 1) * np.cos(7 * y)) for y in steps for x in steps]
    faces = [(at, at + 1, at + 26, at + 25) for at in range(25 * 24) if at % 25 < 24]
    return caster(build.mesh(points, faces, material(surface or glass(IOR=1.33)), smooth=True))
