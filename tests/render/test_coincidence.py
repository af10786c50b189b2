"""Surfaces that lie in the same place get a warning, where Cycles' picture would differ and nowhere else."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import SQUARE, Shape, Thing, ball, bsdf, emission, material, picture_of, placed, scene_of
from support.reports import Reporter
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.settings import Region

BALL, GLOW = ball(), material(emission())
ASKEW = placed((0.3, 0.1, 0.2), facing=(0.3, 0.2, 1))
DOUBLED = Shape(BALL.points, np.tile(BALL.triangles, (2, 1)))
OTHER_DIAGONAL = Shape(SQUARE.points * 0.5, np.array([[0, 1, 3], [1, 2, 3]]))


def warnings_of(things, device, flatten_triangles=0, **film):
    scene, monitor = scene_of(things, samples=1), Reporter()
    meshes = tuple(replace(mesh, name=name) for mesh, name in zip(scene.meshes, "ABC", strict=False))
    scene = replace(scene, meshes=meshes, film=replace(scene.film, **film))
    picture_of(scene, device, monitor=monitor, flatten_triangles=flatten_triangles)
    return monitor.warnings


@pytest.mark.parametrize(
    ("things", "cause"),
    [
        ([Thing(DOUBLED, transform=ASKEW)], '"A" has doubled faces'),
        ([Thing(BALL, transform=ASKEW)] * 2, '"A" and a copy of it have'),
        ([Thing(BALL, transform=ASKEW), Thing(ball(), transform=ASKEW)], '"A" and "B" have'),
        ([Thing(SQUARE), Thing(OTHER_DIAGONAL)], '"A" and "B" have'),
        ([Thing(DOUBLED), Thing(SQUARE, material(bsdf("Glass", IOR=1.5)), placed((0, 0, 3)))], '"A" has doubled faces'),
    ],
    ids=["faces", "instances", "objects", "inlay", "behind glass"],
)
def test_a_warning_names_what_coincides(device, things, cause):
    (warning,) = warnings_of(things, device)
    assert warning.startswith(cause) and "Cycles' picture is darker" in warning


@pytest.mark.parametrize(
    "things",
    [
        [Thing(BALL, transform=ASKEW), Thing(SQUARE)],
        [Thing(SQUARE), Thing(OTHER_DIAGONAL, transform=placed((0, 0, 1e-4)))],
        [Thing(SQUARE), Thing(DOUBLED, transform=placed((0, 0, -2)))],
        [Thing(DOUBLED, transform=placed(scale=0.03))],
        [Thing(DOUBLED, GLOW)],
        [Thing(SQUARE), Thing(OTHER_DIAGONAL, visibility=Visibility.GLOSSY)],
    ],
    ids=["crossing", "decal", "hidden", "speck", "emitting", "for reflections"],
)
def test_no_warning_where_the_pictures_agree(device, things):
    assert warnings_of(things, device) == []


def test_only_the_border_is_examined(device):
    corner = [Thing(DOUBLED, transform=placed((1.2, 1.2, 0), 0.5))]
    assert warnings_of(corner, device, border=Region(8, 8, 8, 8))
    assert not warnings_of(corner, device, border=Region(0, 8, 8, 8))
