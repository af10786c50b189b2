"""The BVH finds what brute force finds."""

import numpy as np
import pytest

from support.plain import GREY, Thing, ball, placed, scene_of, soup
from support.probes.brute_force import rays_of
from support.probes.tracing import FLATTENED, SHARED, check, tracer
from support.scenes.gallery import nested_shells
from support.scenes.soups import CROWDS, SOUPS, TRIANGLE, crowd, scattered
from warpath.engine.render.accel import bvh
from warpath.engine.render.codegen.features import Feature
from warpath.engine.render.codegen.modules import DEFAULT_STACK_DEPTH
from warpath.engine.render.monitor import Monitor


@pytest.mark.parametrize("name", SOUPS)
def test_triangles(device, name):
    scene = scene_of([Thing(soup(SOUPS[name]))])
    assert check(tracer(device, scene, FLATTENED), scene) > 0.3


@pytest.mark.parametrize("flatten", [SHARED, FLATTENED], ids=["shared", "flattened"])
@pytest.mark.parametrize("name", CROWDS)
def test_instances(device, name, flatten):
    scene = scene_of(CROWDS[name])
    probe = tracer(device, scene, flatten)
    assert (Feature.INSTANCING in probe.features) == (flatten == SHARED)
    assert check(probe, scene) > 0.3


@pytest.mark.parametrize("flatten", [SHARED, FLATTENED], ids=["shared", "flattened"])
@pytest.mark.parametrize("corners", [None, np.zeros((0, 3, 3)), TRIANGLE * np.nan, np.ones((5, 3, 3))])
def test_nothing_to_hit(device, corners, flatten):
    probe = tracer(device, scene_of([] if corners is None else [Thing(soup(corners))] * 2), flatten)
    origins = np.random.default_rng(0).normal(size=(100, 3))
    for loop in ("run", "queue"):
        assert not probe(f"{loop}_all", rays_of(origins, 1 - origins), 8)[:, 0].any()


@pytest.mark.parametrize("flatten", [SHARED, FLATTENED], ids=["shared", "flattened"])
@pytest.mark.parametrize(("piece", "graft"), [(5, 2), (40, 8), (200, 512), (500, 30)])
def test_a_build_in_pieces(device, monkeypatch, piece, graft, flatten):
    """The cuts fall within trees and between them, and the subtrees are of one leaf, of a few, or whole trees."""
    monkeypatch.setattr(bvh, "PIECE_LEAVES", piece)
    monkeypatch.setattr(bvh, "GRAFT_LEAVES", graft)
    scene = scene_of([*crowd(), Thing(soup(SOUPS["scattered"][:600]))])
    assert check(tracer(device, scene, flatten), scene) > 0.3


def test_brute_force_notices_a_triangle_out_of_place(device):
    corners = scattered(20)
    probe = tracer(device, scene_of([Thing(soup(corners))]))
    corners[0, 1] += 1e-3
    with pytest.raises(AssertionError, match="these rays"):
        check(probe, scene_of([Thing(soup(corners))]))


@pytest.mark.parametrize("flatten", [SHARED, FLATTENED], ids=["shared", "flattened"])
@pytest.mark.parametrize(
    "transform",
    [placed(), placed((0.3, 7, -2), (1, -0.2, 3), (1, 2, 3)), placed((4096, -8192, 1024)), placed(scale=1e-5)],
    ids=["unit", "stretched", "far away", "tiny"],
)
def test_no_ray_escapes_through_an_edge_or_a_vertex(device, transform, flatten):
    shape, random = ball(3), np.random.default_rng(0)
    beside = transform + np.outer(transform[:, 0], (0, 0, 0, 3))
    probe = tracer(device, scene_of([Thing(shape, GREY, transform), Thing(shape, GREY, beside)]), flatten)
    corners = shape.points[shape.triangles] @ transform[:, :3].T + transform[:, 3]
    along = np.concatenate([[0, 0.5], random.random(14)])[:, None, None, None]
    targets = (corners + (np.roll(corners, 1, axis=1) - corners) * along).reshape(-1, 3).astype(np.float32)
    inner = random.uniform(-0.5, 0.5, targets.shape) @ transform[:, :3].T
    # From the centre of an unrotated ball, many rays run exactly along the sides of boxes, with zeros of either sign.
    for offsets, sign in ((inner, 1), (0, 1), (0, -1)):
        origins = (transform[:, 3] + offsets).astype(np.float32)
        rays = rays_of(origins, sign * (targets - origins), t_max=1.1)
        for kernel in ("run_nearest", "queue_any"):
            np.testing.assert_allclose(probe(kernel, rays, 8)[:, 1], 1, atol=0.01)


class Rounds(Monitor):
    """The builder looks for a cancellation once a round."""

    count = 0

    def cancelled(self):
        self.count += 1
        return False


def progression(ratio, count):
    return ratio ** np.arange(-count // 2, count // 2)[:, None, None]


ADVERSARIES = {
    "identical": np.tile(TRIANGLE, (4000, 1, 1)),
    "in a row": TRIANGLE + np.arange(4000)[:, None, None] * (0, 0, 1),
    "growing gaps": TRIANGLE + np.arange(3000)[:, None, None] ** 2 * (0, 0, 1e-3),
    "gentle progression": (TRIANGLE + 3) * progression(1.005, 3000),
    "steep progression": (TRIANGLE + 3) * progression(1.4, 100),
    "nested triangles": TRIANGLE * progression(1.01, 3000),
    "nested shells": nested_shells(),
}


@pytest.mark.parametrize("name", ADVERSARIES)
def test_adversarial_builds_take_few_rounds(device, name):
    scene, rounds = scene_of([Thing(soup(ADVERSARIES[name]))]), Rounds()
    probe = tracer(device, scene, FLATTENED, rounds)
    assert 0 < rounds.count < 150
    assert check(probe, scene, count=100) > 0.3


def test_a_tree_deeper_than_the_usual_stack(device):
    shells = soup(nested_shells())
    scene = scene_of([Thing(shells), Thing(shells, GREY, placed(facing=(1, 2, 3)))])
    probe = tracer(device, scene)
    assert probe.stack_depth > DEFAULT_STACK_DEPTH
    assert check(probe, scene, count=100) > 0.3
