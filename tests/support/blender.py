"""Start a Blender scene, and render it to an array."""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import bpy
import addon_utils
import numpy as np

import warpath
from warpath.engine.render.film.picture import COMBINED, Picture, given


def reraise(error):
    raise error


def enable_addon():
    if "warpath" not in bpy.context.preferences.addons:
        # Without this stamp Blender takes the imported package for outdated, and looks for it on sys.path.
        warpath.__time__ = Path(warpath.__file__).stat().st_mtime
        addon_utils.enable("warpath", default_set=True, persistent=True, handle_error=reraise)


def disable_addon():
    if "warpath" in bpy.context.preferences.addons:
        addon_utils.disable("warpath", default_set=True, handle_error=reraise)


def empty_scene(width=32, height=32, samples=16):
    """A scene with no objects and no world, set up so that Cycles takes every sample and filters no noise."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    enable_addon()
    scene = bpy.context.scene
    scene.render.engine = "WARPATH"
    scene.warpath.integrator = "PATH"  # the least to compile
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = width, height, 100
    scene.render.use_compositing = scene.render.use_sequencer = False
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.color_mode = "RGBA"
    scene.render.image_settings.color_depth = "32"
    scene.cycles.device, scene.cycles.samples = "CPU", samples
    scene.cycles.use_adaptive_sampling = scene.cycles.use_denoising = False
    return scene


def read_picture(path):
    """An image file as a (height, width, 4) array, bottom row first."""
    image = bpy.data.images.load(str(path))
    picture = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(picture.reshape(-1))
    bpy.data.images.remove(image)
    return picture


def render(engine="WARPATH", *, samples=None, seed=None):
    """Render the current scene with WARPATH or CYCLES. A render that reports an error raises RuntimeError."""
    scene = bpy.context.scene
    if scene.render.engine != engine:  # setting it at all drops the Persistent Data
        scene.render.engine = engine
    if samples is not None:
        scene.cycles.samples = samples
    if seed is not None:
        scene.cycles.seed = seed
    bpy.ops.render.render()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.exr")
        next(image for image in bpy.data.images if image.type == "RENDER_RESULT").save_render(str(path))
        return read_picture(path)


def render_pair(engine="WARPATH", *, samples=None):
    """Two renders with different seeds, stacked: what `compare` needs to tell noise from error."""
    seeds = (1, 2) if engine == "CYCLES" else (3, 4)
    return np.stack([render(engine, samples=samples, seed=seed) for seed in seeds])


def painted_frame(scene, color=(0, 0, 0, 0)):
    """Stands in for what `sample_frame` returns."""
    pixels = np.full((scene.film.region.height, scene.film.region.width, 4), color, np.float32)
    picture = Picture(scene.film, {COMBINED: given(pixels)})
    return SimpleNamespace(pictures=lambda monitor: nullcontext((picture, picture)))
