"""OptiX gives the software tracer's picture."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import SQUARE, Thing, bsdf, camera_at, lamp, material, mix, passes, placed, render, scene_of, soup
from support.reports import Reporter, heavy_scene
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes import gallery
from warpath.engine.device.gpus import own_card
from warpath.engine.device.select import open_device
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.diagnosis.forecast import forecast
from warpath.engine.render.options import Options, SchedulerParameters
from warpath.engine.render.upload.loader import persistent_loader
from warpath.engine.scene.geometry import Curves, Deformation, Shape
from warpath.engine.scene.settings import LightPaths

SUN = lamp("SUN", strength=3, facing=(0.4, -0.3, 1), angle=0.1)


def small(scene):
    return replace(scene, film=replace(scene.film, width=24, height=24), sampling=replace(scene.sampling, samples=16))


def veils():
    """From one to seven above each other, so that some shadow rays cross more than are recorded."""
    veil = material(mix(0.15, bsdf("Transparent", (1, 0.9, 0.8)), bsdf("Diffuse")))
    things = [Thing(SQUARE, veil, placed((0.3 * i, 0, 0.1 * i), 1.5, (0.02 * i, 0.1, 1))) for i in range(7)]
    return scene_of([gallery.FLOOR, *things], [SUN], light_paths=LightPaths(transparent_bounces=16))


def hair_and_points():
    """Each shape, as two instances; and the ribbons bend while the shutter is open."""
    things = [
        Thing(soup(np.zeros((1, 3, 3))), transform=placed((0, 0.9 * i - 1.3, 0), facing=(0, 0.1, 1))) for i in range(4)
    ]
    things += [replace(each, transform=each.transform + np.outer((0, 0.3, 0.4), (0, 0, 0, 1))) for each in things]
    scene = gallery.in_motion(scene_of([*things, gallery.FLOOR], [SUN]))
    along = np.linspace(-1.5, 1.5, 7, dtype=np.float32)
    positions, none = np.column_stack([along, 0.2 * np.sin(3 * along), 0 * along]), np.zeros(0, np.int32)

    def curve(mesh, shape):
        segments = np.arange(7 if shape == Shape.SPHERE else 6, dtype=np.int32)
        curves = Curves(shape, np.full(7, 0.12, np.float32), segments, 0 * segments)
        bend = Deformation(positions[:, None, ::-1] * np.float32([-0.1, 0, 0.2])[:, None])
        shapes = {"corner_points": none, "triangle_corners": none.reshape(0, 3), "triangle_faces": none}
        deformation = bend if shape == Shape.RIBBON else None
        return replace(mesh, positions=positions, curves=curves, deformation=deformation, attributes={}, **shapes)

    return replace(scene, meshes=(*map(curve, scene.meshes, Shape), scene.meshes[-1]))


def far_ground():
    """A card that lies closer above it than single precision can tell."""
    ground = soup(np.array([[[-1, -1, -0.5], [1, -1, 0], [0, 1, 0.25]]]) * 2.0**20)
    card = Thing(SQUARE, material(bsdf("Diffuse", (1, 0, 0))), placed((0, 0, 0.004), 0.5, (-0.25, -0.25, 1)))
    return scene_of([Thing(ground), card], [SUN], camera=camera_at((0, 0, 4), half_width=0.3))


def no_geometry():
    return scene_of(world=gallery.sky())


SCENES = {
    "lights": (gallery.lights, {"flatten_triangles": 0}),
    "linking": (gallery.rare_lights, {}),
    "packed media": (gallery.media, {"packed_geometry": True}),
    "motion": (lambda: gallery.in_motion(gallery.lights()), {}),
    **{each.__name__: (each, {}) for each in (veils, hair_and_points, far_ground, no_geometry)},
}


def picture(scene, device, tracer, **tuning):
    monitor = Reporter()
    pixels = render(scene, device, monitor, Options("SPLIT", tracer=tracer, tuning=SchedulerParameters(**tuning)))
    assert monitor.report.kernels.tracer == tracer
    return pixels, monitor.report


@pytest.mark.parametrize("name", SCENES)
def test_both_tracers_give_one_picture(optix_device, name):
    make, tuning = SCENES[name]
    scene = small(make())
    expected, other = (
        picture(each, optix_device, "SOFTWARE", **tuning)[0] for each in (scene, with_another_seed(scene))
    )
    assert_same_paths(picture(scene, optix_device, "OPTIX", **tuning)[0], expected, other)


def test_the_software_tree_is_freed_unless_a_kernel_walks_it(optix_device):
    def has_nodes(scene):
        arena = optix_device.arena()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(optix_device, "arena", arena.child)
            report = picture(small(scene), optix_device, "OPTIX")[1]
        found = any(entry.owner == "nodes" for entry in optix_device.ledger.entries)
        arena.free()
        assert report.memory.categories["OptiX"] > 0 and not optix_device.ledger.entries
        return found

    assert [has_nodes(scene) for scene in (far_ground(), veils())] == [False, True]


def test_tracing_counts_in_the_render_time_pass(optix_device):
    scene = small(far_ground())
    scene = replace(scene, film=replace(scene.film, passes=passes("RENDER_TIME")))
    assert (picture(scene, optix_device, "OPTIX")[0][..., 4] > 0).all()


def test_kept_trees_follow_each_edit_and_outlast_a_move_of_the_camera(optix_device):
    scene = small(gallery.lights())
    raised = replace(scene.instances, transforms=scene.instances.transforms * np.float32([1, 1, 1, 0.8]))
    shrunk = replace(scene.meshes[1], positions=0.7 * scene.meshes[1].positions)
    edits = [{}, {"instances": raised}, {"meshes": (scene.meshes[0], shrunk, *scene.meshes[2:])}]
    scenes = [scene := replace(scene, **edit) for edit in [*edits, {"camera": camera_at((1, -1, 4))}]]
    with persistent_loader(optix_device):
        kept, trees = [], []
        for each in scenes:
            kept.append(picture(each, optix_device, "OPTIX", flatten_in_all=64)[0])
            trees.append({entry for entry in optix_device.ledger.entries if entry.owner == "OptiX's trees"})
    assert trees[3] == trees[2] and not trees[2] & trees[1] and not trees[1] & trees[0]
    for pixels, each in zip(kept, scenes, strict=True):
        fresh = (picture(it, optix_device, "SOFTWARE", flatten_in_all=64)[0] for it in (each, with_another_seed(each)))
        assert_same_paths(pixels, *fresh)


@pytest.mark.gpu
def test_the_forecast_has_room_for_the_trees():
    """It is for a card without RT cores, whose trees are the larger."""
    scene, options = heavy_scene(700, 8), Options(tracer="OPTIX")
    with open_device("cuda") as device:
        taken = picture(scene, device, "OPTIX")[1].memory.categories["OptiX"]
        plan = plan_render(scene, Target.of(device), Reporter(), options)
    assert taken <= forecast(plan, own_card(), Reporter()).memory.categories["OptiX"] * 1.1 < 5 * taken
