"""A render with its report, and a scene whose data is large enough to run short of memory."""

from dataclasses import replace

import numpy as np

from support.plain import render
from warpath.engine.device.ledger import MOVABLE
from warpath.engine.device.select import open_device
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.scene.image import Image

from .plain import SQUARE, Shape, Thing, bsdf, camera_at, emission, image_texture, material, placed, scene_of


class Reporter(Monitor):
    def __init__(self):
        self.warnings, self.progresses, self.report = [], [], None

    def warn(self, message):
        self.warnings.append(message)

    def progress(self, progress, picture):
        self.progresses.append(progress)

    def finished(self, report):
        self.report = report()


def reported(scene, choice, monitor=None, scheduler="SPLIT", **options):
    """The picture and the monitor of a render on a device of its own."""
    monitor = monitor or Reporter()
    with open_device(choice) as device:
        return render(scene, device, monitor, Options(scheduler, **options)), monitor


def scene_bytes(memory):
    return sum(memory.categories[category.value] for category in MOVABLE)


def limit_for(part, memory):
    """A part of the scene's data, and the tables, which cannot move."""
    return int(part * scene_bytes(memory)) + memory.categories["tables"]


def hills(side):
    x, y = np.meshgrid(*[np.linspace(-1, 1, side + 1)] * 2)
    points = np.stack([x, y, 0.1 * np.sin(9 * x) * np.cos(7 * y)], -1).reshape(-1, 3)
    corners = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    return Shape(points, (corners + np.array([0, 1, side + 2, 0, side + 2, side + 1])).reshape(-1, 3))


def heavy_scene(side=100, texels=512, size=(40, 37)):
    """Textured hills before a textured wall. Neither image's rows fill a whole number of cache lines."""
    random = np.random.default_rng(0)
    images = [
        Image("rock", random.integers(0, 256, (texels, texels + 3, 4), np.uint8)),
        Image("paint", random.random((texels // 4, texels // 4 + 1, 1), np.float32)),
    ]
    rock, paint = (material(bsdf("Diffuse", image_texture(image))) for image in images)
    things = [Thing(hills(side), rock), Thing(SQUARE, paint, placed((0, 1, 0), facing=(0, -1, 0)))]
    scene = scene_of(things, world=material(emission()), camera=camera_at((0, -2, 1.5)), size=size)
    return replace(
        scene, meshes=tuple(map(lambda mesh, name: replace(mesh, name=name), scene.meshes, ("hills", "wall")))
    )
