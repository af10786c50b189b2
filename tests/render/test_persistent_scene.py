"""A device that keeps its scene: each edit must give a fresh render's picture, and upload only what it changed."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import (
    SQUARE,
    Output,
    Thing,
    ball,
    bsdf,
    emission,
    fog,
    image_texture,
    lamp,
    lamps_of,
    material,
    mix,
    placed,
    render,
    scene_of,
)
from support.scenes import gallery
from warpath.engine.device.ledger import Category
from warpath.engine.device.select import open_device
from warpath.engine.render.accel.bvh import BvhBuilder
from warpath.engine.render.lights.branch import Branch
from warpath.engine.render.monitor import Cancelled, Monitor
from warpath.engine.render.options import Options, SchedulerParameters
from warpath.engine.render.upload import mesh_store
from warpath.engine.render.upload.loader import persistent_loader
from warpath.engine.scene.geometry import Curves, Deformation, Shape
from warpath.engine.scene.image import Image
from warpath.engine.scene.shutter import Shutter

OPTIONS = Options(
    "MEGAKERNEL", tuning=SchedulerParameters(flatten_in_all=64)
)  # the balls get trees, and the squares do not
UP = np.float32([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0.3]])
FLOOR, BALL, GLOW, MIST, BUMPY, HAIR, MORE_HAIR = range(7)  # each has a mesh, a material and an instance
PARTS = {
    "textures": lambda entry: entry.category is Category.TEXTURES,
    "volumes": lambda entry: entry.owner == "majorants",
    "lights": lambda entry: entry.owner == "light tree",
    "emitters": lambda entry: entry.owner == "emitters",
    "world": lambda entry: entry.owner == "world map",
    "instances": lambda entry: entry.owner == "instances",
}


def swelling(height):
    surface = material(bsdf("Diffuse", (0.2, 0.7, 0.2)), displacement_method="DISPLACEMENT")
    nodes = material(Output("CombineXYZ", "Vector", {"X": 0.0, "Y": height, "Z": height})).graph.nodes
    link = replace(surface.graph.surface, node=1, socket="Vector")
    return replace(surface, graph=replace(surface.graph, nodes=surface.graph.nodes + nodes, displacement=link))


def as_hair(mesh, points, bend=0.0):
    """One curve."""
    along = np.linspace(-1, 1, points, dtype=np.float32)
    segments, none = np.arange(points - 1, dtype=np.int32), np.zeros(0, np.int32)
    return replace(
        mesh,
        positions=np.column_stack([along, bend * along**2, 0 * along]),
        corner_points=none,
        triangle_corners=none.reshape(0, 3),
        triangle_faces=none,
        face_materials=mesh.face_materials[:1],
        face_smooth=mesh.face_smooth[:1],
        attributes={},
        curves=Curves(Shape.RIBBON, np.full(points, 0.15, np.float32), segments, 0 * segments, 2),
    )


def textured(image):
    return material(bsdf("Diffuse", image_texture(image, Output("TexCoord", "UV"))))


def mist(scale):
    return material(None, fog((0.9, 0.9, scale), Output("SeparateXYZ", "X", {"Vector": gallery.POSITION})))


def with_item(scene, field, index, item):
    items = getattr(scene, field)
    return replace(scene, **{field: (*items[:index], item, *items[index + 1 :])})


def with_instances(scene, **fields):
    return replace(scene, instances=replace(scene.instances, **fields))


def with_transform(scene, row, change):
    transforms = scene.instances.transforms.copy()
    transforms[row] = change(transforms[row])
    return with_instances(scene, transforms=transforms)


def moved(row):
    return lambda scene: with_transform(scene, row, lambda transform: transform + UP)


def reshaped(index, change):
    return lambda scene: with_item(scene, "meshes", index, change(scene.meshes[index]))


def repainted(index, surface):
    return lambda scene: with_item(scene, "materials", index, surface)


def as_ball(mesh, subdivisions):
    made = scene_of([Thing(ball(subdivisions))]).meshes[0]
    return replace(made, face_materials=made.face_materials + mesh.face_materials[0])


def with_sweep(mesh):
    return replace(mesh, deformation=Deformation(mesh.positions[:, None] * np.float32([-0.4, 0, 0.4])[:, None]))


def hidden(scene):
    return with_instances(scene, visibility=scene.instances.visibility * (np.arange(8) != 7))


def room():
    """One of each kind of part, with a deforming ball that has a second instance."""
    paint, fur = (
        material(bsdf("Diffuse", (0.8, 0.2, 0.1))),
        [material(bsdf("Diffuse", (x, 0.5, 0.9))) for x in (0.1, 0.6)],
    )
    things = [
        Thing(SQUARE, textured(gallery.noise_image()), placed((0, 0, -0.5), 3)),
        Thing(gallery.BALL, paint, placed((-1, -1, 0), 0.4)),
        Thing(SQUARE, material(emission(strength=5)), placed((-1.8, 0, 0.3), 0.4, (1, 0, 0))),
        Thing(gallery.BALL, mist(0.9), placed((1, 1, 0.2), 0.6)),
        Thing(gallery.BALL, swelling(0.1), placed((-1, 1, 0), 0.4)),
        *(Thing(SQUARE, each, placed((0, y, 0.5))) for each, y in zip(fur, (0.2, -0.3), strict=True)),
        Thing(gallery.BALL, paint, placed((1, -1, 0), 0.4)),
    ]
    scene = scene_of(things, [lamp("POINT", (1, 0, 3), 100)], gallery.sky(), size=(24, 24), samples=2)
    for index in (HAIR, MORE_HAIR):
        scene = reshaped(index, lambda mesh: as_hair(mesh, 4))(scene)
    shutter = Shutter(np.ones(2, np.float32), 1.0, np.float32([np.eye(3, 4)] * 3), (1, 1, 1))
    return replace(reshaped(BALL, with_sweep)(scene), shutter=shutter)


def with_camera_raised(scene):
    return replace(scene, camera=replace(scene.camera, transform=scene.camera.transform + UP))


# Each edit, and all that it may make again. They apply one after another.
EDITS = {
    "a colour": (repainted(BALL, material(bsdf("Diffuse", (0.1, 0.2, 0.9)))), ""),
    "the camera": (with_camera_raised, ""),
    "a lamp": (lambda scene: replace(scene, lamps=lamps_of([lamp("POINT", (-1, 0, 2), 60)])), "lights"),
    "the world": (lambda scene: repainted(scene.world.material, dusk())(scene), "textures world"),
    "an emission": (repainted(GLOW, material(emission(strength=20))), "emitters lights"),
    "an image": (repainted(FLOOR, textured(gallery.noise_image(size=(8, 4)))), "textures"),
    "a volume": (repainted(MIST, mist(0.1)), "volumes"),
    "moving an instance": (moved(BALL), "instances"),
    "moving a copy": (moved(FLOOR), "instances"),
    "moving an emitter": (moved(GLOW), "instances emitters lights"),
    "moving a volume": (moved(MIST), "instances volumes"),
    "a displacement": (repainted(BUMPY, swelling(0.6)), "instances 1"),
    "moving points": (reshaped(BALL, lambda mesh: replace(mesh, positions=mesh.positions * 1.3)), "instances 1"),
    "more faces": (reshaped(BALL, lambda mesh: with_sweep(as_ball(mesh, 3))), "instances 1"),
    "a hair": (reshaped(HAIR, lambda mesh: as_hair(mesh, 5, 0.5)), "instances 1"),
    "another hair": (reshaped(MORE_HAIR, lambda mesh: as_hair(mesh, 6, -0.5)), "instances 1"),
    "an emitter's shape": (reshaped(GLOW, lambda mesh: as_ball(mesh, 1)), "instances emitters lights 1"),
    "hiding": (hidden, "instances"),
    "starting again": (lambda _: room(), "textures volumes instances emitters world lights 7"),
}


def dusk():
    return material(emission(gallery.environment(gallery.noise_image(size=(8, 16)))))


def picture_of(scene, device, monitor=None, options=OPTIONS):
    return render(scene, device, monitor or Monitor(), options)


def assert_as_fresh(picture, scene, choice, edit=""):
    with open_device(choice) as device:
        np.testing.assert_allclose(picture, picture_of(scene, device), rtol=1e-3, atol=1e-4, err_msg=edit)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def choice(request):
    return request.param


@pytest.fixture
def kept(choice):
    with open_device(choice) as device, persistent_loader(device):
        yield device


@pytest.fixture
def stored(monkeypatch):
    """The meshes that have been appended to a store."""
    meshes, real = [], mesh_store.upload_triangles

    def upload(device, builder, batch, *others):
        meshes.extend(batch.meshes)
        return real(device, builder, batch, *others)

    monkeypatch.setattr(mesh_store, "upload_triangles", upload)
    return meshes


def test_a_lamp_that_changes_leaves_the_branch_of_the_triangles(kept, choice, monkeypatch):
    scene = reshaped(GLOW, lambda mesh: as_ball(mesh, 2))(room())
    picture_of(scene, kept)
    built, build = [], Branch._build
    monkeypatch.setattr(Branch, "_build", lambda branch, *rest: built.append(branch.size) or build(branch, *rest))
    scene = replace(scene, lamps=lamps_of([lamp("POINT", (-1, 0, 2), 60)]))
    picture = picture_of(scene, kept)
    assert max(built) == 1
    assert_as_fresh(picture, scene, choice)
    assert max(built) > 8


def test_opacity_masks_follow_the_image_and_the_triangles(kept, choice):
    def cut_out(seed):
        alpha = np.random.default_rng(seed).random((4, 4, 1)).repeat(4, 2).round().astype(np.float32)
        lookup = image_texture(Image("holes", alpha), interpolation="Closest")
        return material(mix(replace(lookup, socket="Alpha"), bsdf("Transparent"), bsdf("Diffuse", (0, 0, 0))))

    scene = scene_of([Thing(SQUARE, cut_out(0))], world=material(emission()))
    for edit in (moved(0), repainted(0, cut_out(1)), reshaped(0, lambda mesh: as_ball(mesh, 2)), moved(0)):
        assert_as_fresh(picture_of(scene := edit(scene), kept), scene, choice)
        assert any(each.owner == "opacity masks" for each in kept.ledger.entries)


def test_each_edit_makes_only_its_part_again(kept, choice, stored):
    scene = room()
    last = picture_of(scene, kept)
    assert_as_fresh(last, scene, choice)
    for name, (edit, expected) in EDITS.items():
        before, scene = set(kept.ledger.entries), edit(scene)
        stored.clear()
        picture = picture_of(scene, kept)
        remade = {part for part, holds in PARTS.items() if any(map(holds, kept.ledger.entries - before))}
        assert remade | ({str(len(stored))} - {"0"}) == set(expected.split()), name
        assert np.abs(picture - last).max() > 0.02, name
        assert_as_fresh(last := picture, scene, choice, name)


def test_a_scene_that_must_be_packed_is_no_longer_kept(kept, choice):
    """It has hair, motion and displacement too."""
    scene = room()
    picture_of(scene, kept)
    packed = replace(OPTIONS, tuning=replace(OPTIONS.tuning, packed_geometry=True))
    assert_as_fresh(render(scene, kept, Monitor(), packed), scene, choice)
    assert not any(entry.owner == "positions" for entry in kept.ledger.entries)
    assert_as_fresh(picture_of(scene, kept), scene, choice)


def test_meshes_that_keep_changing_take_no_more_memory(kept, choice, stored):
    scene, used = room(), []
    for step in range(24):
        scene = reshaped((BALL, MIST, HAIR)[step % 3], lambda mesh: replace(mesh, positions=mesh.positions * 1.01))(
            scene
        )
        picture = picture_of(scene, kept)
        used.append(kept.ledger.on_device[Category.GEOMETRY] + kept.ledger.on_device[Category.BVH])
    assert max(used) < 2.5 * used[0] and max(used[12:]) <= max(used[:12])
    assert len(stored) < 3 * len(used)
    assert_as_fresh(picture, scene, choice)


def test_a_deformation_refits_its_tree_until_that_costs_too_much(kept, choice, monkeypatch):
    def bent(mesh):
        return replace(mesh, positions=mesh.positions + np.float32(0.1) * np.sin(3 * mesh.positions[:, ::-1]))

    def shuffled(mesh):
        return replace(mesh, positions=np.random.default_rng(0).permutation(mesh.positions))

    def building(builder, placed, *others):
        builds.append(len(placed.meshes) == 1)
        return build(builder, placed, *others)

    builds, build, scene = [], BvhBuilder.build, room()
    monkeypatch.setattr(BvhBuilder, "build", building)
    last = picture_of(scene, kept)
    for change, is_built in ((bent, True), (bent, False), (bent, False), (shuffled, True)):
        scene = reshaped(BALL, change)(scene)
        builds.clear()
        picture = picture_of(scene, kept)
        assert any(builds) == is_built and np.abs(picture - last).max() > 0.02
        assert_as_fresh(last := picture, scene, choice)


def test_a_cancelled_upload_spoils_nothing(kept, choice):
    class Impatient(Monitor):
        checks = 0

        def cancelled(self):
            self.checks += 1
            return self.checks > patience

    first = room()
    second = reshaped(BALL, lambda mesh: with_sweep(as_ball(mesh, 1)))(first)
    for patience in (10, 14, 20, 30):  # noqa: B007 - read by the monitor
        picture_of(first, kept)
        with pytest.raises(Cancelled):
            picture_of(second, kept, Impatient())
        assert_as_fresh(picture_of(second, kept), second, choice)


@pytest.mark.parametrize("choice", ["cpu"])  # whose sizes are not rounded to pages
def test_keeping_is_given_up_when_memory_is_short(kept, choice):
    class Listener(Monitor):
        def warn(self, message):
            warnings.append(message)

    scene, warnings = reshaped(BALL, lambda mesh: with_sweep(as_ball(mesh, 6)))(room()), []
    with open_device(choice) as device:
        expected = picture_of(scene, device)
        enough = int(device.ledger.used * 1.4)
    picture = picture_of(scene, kept, Listener(), replace(OPTIONS, memory_limit=enough))
    assert warnings == []
    assert not any(entry.owner == "positions" for entry in kept.ledger.entries)
    np.testing.assert_allclose(picture, expected, rtol=1e-3, atol=1e-4)
