"""The meshes of adaptive subdivision: no cracks, edges of the right length, and work in step with the triangles."""

from contextlib import closing
from dataclasses import replace

import bpy
import numpy as np
import pytest

from support import blender, build
from support.dicing import adaptive, prism, with_layer
from support.exporting import Recorder, export, export_warnings
from support.nodes import emission, node
from support.reports import reported, scene_bytes
from warpath.engine.blender.export.geometry.cage import MAX_VALENCE
from warpath.engine.blender.export.viewport import ViewportExport
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.modules import meshes_unit
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.diagnosis.check import SceneCheck
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.tessellation import surface, triangle_limit
from warpath.engine.render.tessellation.adaptive import with_diced_meshes
from warpath.engine.render.tessellation.dicer import Dicer
from warpath.engine.render.upload.loader import SceneLoader
from warpath.engine.render.upload.module_store import ModuleRequest, ModuleStore
from warpath.engine.render.upload.sizes import geometry_sizes
from warpath.engine.render.viewport.progressive import View

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 0), reason="the setting was experimental")


@pytest.fixture
def dice(scene, device):
    """Dices a scene, by default Blender's current one."""
    with closing(ModuleRequest(ModuleStore(device), device.compiler, [meshes_unit()])) as request:
        module = request.wait(Monitor())[0].module
    return lambda given=None, monitor=None, limit=10**7: with_diced_meshes(
        device, lambda: module, given or export(), limit, monitor or Monitor()
    )


def resize(width, height):
    build.set_properties(bpy.context.scene.render, {"resolution_x": width, "resolution_y": height})


def triangle_points(mesh):
    return mesh.corner_points[mesh.triangle_corners].astype(np.int64)


def areas(mesh):
    a, b, c = mesh.positions[triangle_points(mesh)].astype(np.float64).swapaxes(0, 1)
    return np.cross(b - a, c - a) / 2


def assert_closed(mesh):
    """Each edge is used once in each direction, and all the points make one sphere."""
    starts = triangle_points(mesh)
    ends, count = np.roll(starts, 1, 1), len(mesh.positions)
    forward, backward = np.sort((starts * count + ends).ravel()), np.sort((ends * count + starts).ravel())
    assert (starts != ends).all() and np.diff(forward).all() and np.array_equal(forward, backward)
    assert len(np.unique(starts)) == count == len(starts) // 2 + 2


@pytest.mark.parametrize("simple", [False, True])
@pytest.mark.parametrize("max_level", [0, 5, 12])
def test_closed_cages_have_no_cracks(scene, dice, simple, max_level):
    resize(160, 120)
    build.camera((0.3, -0.55, 0.25), look_at=(0, 0, 0), lens=20)
    scene.cycles.max_subdivisions = max_level
    needle = build.cube(scale=(0.002, 9, 0.3))
    for point in needle.data.vertices:
        point.co.z *= point.co.y + 0.5001
    creased = with_layer(prism(), "crease_edge", "FLOAT", "EDGE", (0, 1, 0.25))
    for added in (build.cube(size=0.6), creased, prism(sides=200), build.sphere(segments=8), needle):
        adaptive(added, simple=simple)
    before = export()
    for cage, mesh in zip(before.meshes, dice(before).meshes, strict=True):
        assert_closed(mesh)
        assert (np.diff(mesh.triangle_faces) >= 0).all() and mesh.triangle_faces[-1] == len(cage.face_smooth) - 1
        assert np.isfinite(mesh.positions).all()
        if simple:  # the triangles cover each face once
            assert np.linalg.norm(areas(mesh), axis=1).sum() == pytest.approx(
                np.linalg.norm(areas(cage), axis=1).sum(), 1e-3
            )


def test_edges_are_as_long_on_the_screen_as_the_rate_asks(scene, dice):
    resize(400, 300)
    camera = build.camera((0, 0, 1), look_at=(0, 4, 0), lens=36)
    adaptive(build.plane(size=60), 2, simple=True)
    scene.cycles.dicing_rate, scene.cycles.max_subdivisions = 1.5, 14
    (mesh,) = dice().meshes
    to_camera = np.array(camera.matrix_world.inverted())
    corners = (mesh.positions @ to_camera[:3, :3].T + to_camera[:3, 3])[triangle_points(mesh)]
    middles, sides = corners.mean(1), np.sort(np.linalg.norm(corners - np.roll(corners, 1, 1), axis=2))
    pixels = sides[:, :2] / np.linalg.norm(middles, axis=1, keepdims=True) * 400  # without the diagonals
    in_view = (np.abs(middles[:, :2]) < -middles[:, 2:] * (0.5, 0.375)).all(1)
    assert np.ptp(np.log2(sides[in_view, 0])) > 3
    assert 2.4 < np.median(pixels[in_view]) < 3 and np.quantile(pixels[in_view], 0.95) < 3.05
    assert (pixels[in_view] < 3 * 2**0.5).all()
    assert np.median(pixels[middles[:, 2] > 0]) == pytest.approx(np.median(pixels[in_view]) * 4, 0.15)


@pytest.mark.parametrize(("level", "exact_share"), [(3, 1.0), (4, 0.96)])
def test_the_limit_surface_is_the_modifiers(scene, dice, level, exact_share):
    """Past level 3, each approximates the few quads that touch an irregular point, in its own way."""
    scene.cycles.max_subdivisions = level
    added = adaptive(with_layer(prism(), "crease_edge", "FLOAT", "EDGE", (0, 1, 0, 0)), 0.1, levels=level)
    build.camera((0, 0, 1.2))
    (mesh,) = dice().meshes
    points = added.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    errors = np.array([np.linalg.norm(mesh.positions - point.co, axis=1).min() for point in points])
    assert len(points) == len(mesh.positions) and (errors < 1e-6).mean() >= exact_share and errors.max() < 1e-3


def test_work_grows_with_the_triangles_alone(dice, device, monkeypatch):
    launches, run = [], surface.Scratch.run
    monkeypatch.setattr(surface.Scratch, "run", lambda *arguments: launches.append(1) or run(*arguments))
    build.camera(type="ORTHO", ortho_scale=1)
    ball = adaptive(build.sphere(segments=8))

    def cost(pixels):
        resize(pixels, pixels)
        del launches[:]
        device.ledger.forget_peaks()
        return np.array([dice().meshes[0].triangle_count, device.ledger.peak, len(launches)])

    small, large = cost(100), cost(400)
    triangles, memory, calls = large / small
    assert 12 < triangles < 17 and memory < 17 and calls < 2
    assert large[1] < 60 * large[0] + 2**25 * device.is_gpu  # far below what the BVH's build takes
    ball.data = build.sphere(segments=128).data
    assert cost(400)[2] <= large[2] and not device.ledger.used


@pytest.mark.parametrize("rate", [1.0, 1e-3])
def test_past_the_limit_all_objects_are_coarser_alike(scene, dice, rate):
    build.camera(type="ORTHO", ortho_scale=2)
    for name, size in (("Small", 0.5), ("Large", 1.0)):
        added = build.plane(size=size, name=name)
        adaptive(added, simple=True, adaptive_space="OBJECT", adaptive_object_edge_length=0.01)
    monitor = Recorder()
    small, large = (mesh.triangle_count for mesh in dice(monitor=monitor).meshes)
    assert large > 20_000 and not monitor.warnings
    given = export()
    given = replace(given, dicing=replace(given.dicing, rate=rate))
    small, large = (mesh.triangle_count for mesh in dice(given, monitor, 9000).meshes)
    assert 6000 < small + large <= 9016 and large == pytest.approx(4 * small, 0.3)
    (warning,) = monitor.warnings
    assert "9,000 triangles" in warning and '"Large"' in warning


@pytest.mark.parametrize("simple", [False, True])
def test_points_that_are_not_finite_spoil_only_their_faces(dice, simple):
    for wrong in (np.nan, np.inf, 1e30):
        adaptive(build.sphere(segments=16), simple=simple).data.vertices[20].co.x = wrong
    for mesh in dice(monitor=(monitor := Recorder())).meshes:
        assert_closed(mesh)
        assert mesh.triangle_count < 10_000 and 0.5 < (np.abs(mesh.positions) < 1).all(1).mean() < 1
    assert not monitor.warnings


def test_a_face_with_too_many_edges_is_left_to_blender(scene):
    adaptive(prism(sides=MAX_VALENCE + 1), simple=True)
    assert export().meshes[0].adaptive and not export_warnings()
    scene.objects["Mesh"].modifiers[0].subdivision_type = "CATMULL_CLARK"
    assert not export().meshes[0].adaptive and f"over {MAX_VALENCE} edges" in export_warnings()[0]


def test_a_plan_without_a_device_foretells_the_diced_mesh(dice, device):
    resize(300, 300)
    adaptive(build.cube(emission(node("TexCoord")["UV"])))
    given = export()
    foretold, real = plan_render(given, Target.of(device), Monitor(), Options()).analysis, dice(given)
    assert foretold.placed.triangle_counts == pytest.approx([real.meshes[0].triangle_count], 0.01)
    sizes = [
        geometry_sizes(each.placed, each.materials.attributes).total()
        for each in (foretold, Analysis.of(real, 0, Monitor()))
    ]
    assert sizes[0] == pytest.approx(sizes[1], 0.01) and sizes[0] > 2**20


@pytest.mark.parametrize(("gib", "millions"), [(1, 4), (16, 53), (32, 107), (128, 128)])
def test_the_limit_follows_the_hosts_memory(monkeypatch, gib, millions):
    monkeypatch.setattr(triangle_limit, "physical_bytes", lambda: gib << 30)
    assert triangle_limit.triangle_limit() / 1e6 == millions


def test_a_render_and_its_check_stop_at_the_limit_of_their_memory(scene, device, monkeypatch):
    monkeypatch.setattr(triangle_limit, "GREATEST_LIMIT", 5000)
    resize(300, 300)
    adaptive(build.cube(emission(1)))
    options, check, monitor = Options(), SceneCheck(None, Monitor()), Recorder()
    assert SceneLoader(device).load(export(), monitor, options).plan.analysis.placed.triangle_counts < 5100
    check.add("Layer", export(), options)
    assert "5,000 triangles" in monitor.warnings[0] and monitor.warnings[0] in check.report().warnings


def test_a_memory_limit_does_not_change_what_is_diced(scene, monkeypatch):
    monkeypatch.setattr(triangle_limit, "LEAST_LIMIT", 0)
    resize(200, 200)
    adaptive(build.cube(emission(node("NewGeometry")["True Normal"])), 0.5)
    expected, ample = reported(export(), "cpu")
    limit = scene_bytes(ample.report.memory) // 2
    picture, short = reported(export(), "cpu", memory_limit=limit)
    assert short.report.memory.peak <= limit and expected.std() > 0.05
    np.testing.assert_allclose(picture, expected, atol=1e-5)


def test_the_viewport_dices_for_its_own_view_at_the_preview_rate(scene, dice):
    adaptive(build.plane(), simple=True)
    build.camera(type="ORTHO", ortho_scale=1.01)
    camera, shown = export().camera, ViewportExport().update(bpy.context.evaluated_depsgraph_get(), Monitor())
    counts = [dice(View(camera, size, size).of(shown)).meshes[0].triangle_count for size in (64, 256)]
    assert counts == [2 * 8**2, 2 * 32**2]
    scene.objects["Plane"].modifiers.new("Dust", "PARTICLE_SYSTEM")
    scene.objects["Plane"].modifiers.move(1, 0)
    assert not export().dicing and "by its levels" in export_warnings()[0]


def test_persistent_data_dices_again_only_what_the_change_touches(scene, monkeypatch):
    diced, real = [], Dicer.mesh
    monkeypatch.setattr(Dicer, "mesh", lambda dicer: diced.append(mesh := real(dicer)) or mesh)
    facets = emission(node("NewGeometry")["True Normal"])
    near = adaptive(build.cube(facets, (-0.6, 0, 0), name="Near"), 2)
    adaptive(build.cube(facets, (0.6, 0, 0), name="Fixed"), adaptive_space="OBJECT", adaptive_object_edge_length=0.1)
    camera, scene.render.use_persistent_data = build.camera(), True

    def after(owner, **changes):
        del diced[:]
        build.set_properties(owner, changes)
        pictures.append(blender.render())
        return sorted(mesh.name for mesh in diced)

    pictures = []
    assert after(scene) == ["Fixed", "Near"]
    assert after(scene.cycles, seed=1) == []
    assert after(camera, location=(0, 0, 4)) == ["Near"]
    assert after(scene.cycles, dicing_rate=2) == ["Fixed", "Near"]
    assert after(near, location=(-0.3, 0, 2)) == ["Near"]
    after(scene.render, use_persistent_data=False)
    np.testing.assert_allclose(pictures[-2], pictures[-1], atol=1e-5)
