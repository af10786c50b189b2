"""Boxes that fit long triangles and hair more closely lose no hit."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import Output, Thing, bsdf, lamp, material, mix, picture_of, placed, scene_of, soup, subsurface
from support.probes.brute_force import BruteForce, WorldTriangles, rays_of
from support.probes.tracing import FLATTENED, SHARED, aimed_rays, tracer
from support.reports import Reporter
from support.scenes import gallery
from support.scenes.soups import FAR, SOUPS, slivers
from warpath.engine.device.ledger import Category
from warpath.engine.render.accel import bvh, fragments
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.structs.geometry import BVH_NODE
from warpath.engine.scene.geometry import Curves, Shape


def fan(count=200):
    """A tilted disc of thin triangles that share their edges."""
    angles = np.linspace(0, 2 * np.pi, count + 1)
    rim = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    rim[-1] = rim[0]
    return np.stack([0 * rim[1:], rim[:-1], rim[1:]], 1) @ placed(facing=(1, 2, 3))[:, :3].T


LONG = {"slivers": slivers(), "far slivers": slivers() + FAR / 100, "tiny": slivers() * 1e-8, "fan": fan()}
LONG["degenerate"] = SOUPS["degenerate"]


@pytest.fixture(autouse=True)
def many_fragments(monkeypatch):
    monkeypatch.setattr(fragments, "ADDED_SHARE", 20)


@pytest.mark.parametrize("piece", [1 << 22, 700], ids=["whole", "in pieces"])
@pytest.mark.parametrize("name", LONG)
def test_cut_triangles_are_found(device, name, piece, monkeypatch):
    monkeypatch.setattr(bvh, "PIECE_LEAVES", piece)
    scene = scene_of([Thing(soup(LONG[name]))])
    probe, triangles = tracer(device, scene, FLATTENED, cuts=True), WorldTriangles(scene)
    assert 2 * len(LONG[name]) < probe.globals["primitive_count"][0] <= 21 * len(LONG[name])
    truth = BruteForce(triangles, rays := aimed_rays(triangles, 1000))
    truth.check_hits(probe("queue_nearest", rays, 8), nearest=True)
    truth.check_hits(probe("queue_any", rays, 8), nearest=False)
    assert truth.certain.any(1).mean() > 0.1


def test_no_ray_passes_between_fragments(device):
    random = np.random.default_rng(0)
    targets = (
        np.column_stack([random.uniform(-0.7, 0.7, (50_000, 2)), np.zeros(50_000)]) @ placed(facing=(1, 2, 3))[:, :3].T
    )
    origins = targets + np.array([1, 2, 3]) + random.normal(size=targets.shape)
    probe = tracer(device, scene_of([Thing(soup(fan()))]), FLATTENED, cuts=True)
    assert np.isfinite(probe("queue_nearest", rays_of(origins, targets - origins), 8)[:, 1]).all()


def test_what_light_passes_through_is_not_cut(device):
    veil = material(mix(0.5, bsdf("Transparent"), bsdf("Diffuse")))
    probe = tracer(device, scene_of([Thing(soup(fan()), veil)]), FLATTENED, cuts=True)
    assert probe.globals["primitive_count"][0] == len(fan())


@pytest.mark.parametrize(
    ("surface", "gathers"),
    [
        (bsdf("Diffuse"), False),
        (subsurface(method="BURLEY"), True),
        (bsdf("Diffuse", Normal=Output("Bevel", "Normal", {"Radius": 0.1, "Normal": None}, {"samples": 4})), True),
    ],
)
def test_nothing_is_cut_where_hits_are_gathered(surface, gathers):
    assert Analysis.of(scene_of([Thing(soup(fan()), material(surface))]), 0, Monitor()).gathers_hits == gathers


def test_fragments_change_no_picture_and_do_not_pass_for_doubled_faces(device, monkeypatch):
    scene, monitor = scene_of([Thing(soup(fan())), gallery.FLOOR], [lamp("SUN", facing=(1, 1, 2))]), Reporter()
    cut = picture_of(scene, device, monitor=monitor)
    monkeypatch.setattr(fragments, "ADDED_SHARE", 0)
    np.testing.assert_allclose(cut, picture_of(scene, device), rtol=1e-4, atol=1e-5)
    assert not monitor.warnings


def combed(shape, at, count=300):
    """Two copies of a tuft whose strands run askew, and nearly alike."""
    random, none = np.random.default_rng(0), np.zeros(0, np.int32)
    things = [
        Thing(tuft, transform=placed(np.add(at, (0, 0, z)))) for tuft in [soup(np.zeros((1, 3, 3)))] for z in (0, 1)
    ]
    scene = scene_of(things)
    directions = np.array([0.2, -0.15, -0.1]) + random.normal(0, 0.02, (count, 1, 3))
    positions = (random.uniform(-0.3, 0.3, (count, 1, 3)) + np.arange(3)[:, None] * directions).reshape(-1, 3)
    segments = np.flatnonzero(np.arange(3 * count) % 3 < 2).astype(np.int32)
    mesh = replace(
        scene.meshes[0],
        positions=positions.astype(np.float32),
        curves=Curves(shape, random.uniform(0.002, 0.006, 3 * count).astype(np.float32), segments, segments // 3),
        corner_points=none,
        triangle_corners=none.reshape(0, 3),
        triangle_faces=none,
        face_materials=np.zeros(count, np.int32),
        face_smooth=np.zeros(count, bool),
        attributes={},
    )
    return replace(scene, meshes=(mesh,))


@pytest.mark.parametrize("flatten", [SHARED, FLATTENED])
@pytest.mark.parametrize(
    ("shape", "at"), [(Shape.RIBBON, (0, 0, 0)), (Shape.ROUND, (300, -200, 50)), (Shape.LINEAR, (0, 0, 0))]
)
def test_boxes_along_hair_meet_what_upright_ones_do(device, shape, at, flatten, monkeypatch):
    def hits_and_share_turned():
        probe = tracer(device, scene, flatten)
        nodes = device.empty(BVH_NODE.dtype, probe.globals["node_count"][0], Category.SCRATCH, "test")
        device.copy(nodes, replace(nodes, address=int(probe.globals["nodes"][0])))
        nodes = device.download(nodes)
        return probe("queue_all", rays, 8)[:, 0], (nodes["scale_z"].view("u4") & 0xFFFF > 0)[nodes["slots"] > 0].mean()

    random, scene = np.random.default_rng(1), combed(shape, at)
    directions = random.normal(size=(20_000, 3))
    rays = rays_of(at + random.uniform(-0.3, 0.3, directions.shape) - 3 * directions, directions)
    hits, turned = hits_and_share_turned()
    monkeypatch.setattr(bvh, "is_hair", lambda _: False)
    expected, none = hits_and_share_turned()
    assert turned > 0.5 and none == 0 and expected.mean() > 0.5
    np.testing.assert_array_equal(hits, expected)
