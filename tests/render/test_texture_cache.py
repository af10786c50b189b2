"""Tiled images come to the device a page at a time, and the picture does not depend on when, or on the room."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from support import plain
from support.plain import SQUARE, Output, Thing, bsdf, emission, image_texture, lamp, material, mix, passes, placed
from support.reports import Reporter, reported
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes.caustic_stage import eventful_stage
from warpath.engine.device.base import CHANNEL_TYPES
from warpath.engine.device.ledger import MIB
from warpath.engine.render.options import Options
from warpath.engine.render.structs.materials import PAGE_BYTES
from warpath.engine.render.textures import page_cache
from warpath.engine.render.upload.loader import persistent_loader
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.image import Extension, Image, Mipmap, TiledImage, level_sizes
from warpath.engine.scene.settings import Film, LightPaths
from warpath.engine.shading.program import compile_material

SHARP = 1e-9  # a blur with which every ray takes level 0


class Levels(Mipmap):
    """Each level is noise of its own, unless they are given."""

    def __init__(self, shape, dtype=np.uint8, levels=None):
        self.shape, self.dtype, self.texels_read = shape, np.dtype(dtype), 0
        random, white = np.random.default_rng(0), np.iinfo(dtype).max if self.dtype.kind == "u" else 1
        sizes = level_sizes(*shape[:2])
        self.levels = levels or [(random.random((*size, shape[2])) * white).astype(dtype) for size in sizes]

    def read(self, regions):
        found = [self.levels[level][rows, columns] for level, rows, columns in regions]
        self.texels_read += sum(each[..., 0].size for each in found)
        return found

    def digest(self):
        return str(id(self))


def tiled(mipmap):
    return TiledImage("tiled", mipmap, blur=SHARP)


def whole(mipmap):
    return Image("whole", mipmap.levels[0][::-1])


def scaled_uvs(scale, shift=0.0):
    inputs = {"Vector": Output("TexCoord", "UV"), "Vector_001": (*scale, 0.0), "Vector_002": (shift, shift, 0.0)}
    return Output("VectorMath", "Vector", inputs, {"operation": "MULTIPLY_ADD"})


def swatches(colors, cell=8, samples=1):
    """A row of squares under a white sky, whose Diffuse Color pass is then the colours themselves."""
    things = [
        Thing(SQUARE, material(bsdf("Diffuse", color)), placed((index - (len(colors) - 1) / 2, 0, 0), 0.5))
        for index, color in enumerate(colors)
    ]
    camera = plain.camera_at((0, 0, 1), (0, 0, 0), len(colors) / 2, 0.5, orthographic=True)
    scene = plain.scene_of(things, world=material(emission()), camera=camera, samples=samples)
    return replace(scene, film=Film(cell * len(colors), cell, passes=passes("DIFFUSE_COLOR")))


def test_pages_hold_the_texels_of_the_whole_image(device):
    """Neither side is a multiple of a page's. The whole image's filter has only 8 bits of weight on a GPU."""
    mipmaps = [Levels((270, 131, channels), dtype) for dtype in CHANNEL_TYPES.values() for channels in (1, 4)]
    cases = [*itertools.product(mipmaps, ["REPEAT"], ["Linear"])]
    cases += itertools.product(mipmaps[1:2], Extension.__members__, ("Closest", "Linear", "Cubic"))
    beyond = scaled_uvs((1.5, 1.5), -0.25)

    def colors(image):
        scene = swatches([image_texture(image(each), beyond, *sampling) for each, *sampling in cases], cell=64)
        return plain.picture_of(scene, device, "SPLIT")[..., 4:]

    expected = colors(whole)
    assert expected.std() > 0.15
    differs = np.abs(colors(tiled) - expected).max(-1) > (1 / 128 if device.is_gpu else 1e-4)
    assert np.count_nonzero(differs) <= 8  # where rounding picks the other of two closest texels


def test_a_ray_takes_the_level_of_its_footprint(device):
    """The narrower side decides, up to a ratio of 16, and one level fades into the next."""
    levels = [np.full((1024 >> level, 1024 >> level, 1), level / 8, np.float32) for level in range(5)]
    image = TiledImage("levels", Levels((1024, 1024, 1), np.float32, levels))
    wanted = {(0.1, 0.1): 0, (2, 2): 1, (8, 8): 3, (2, 16): 1, (128, 1): 3, (2**1.5, 2**1.5): 1.5, (400, 400): 4}
    pixel = 1024 / 16  # texels
    colors = [image_texture(image, scaled_uvs((across / pixel, up / pixel))) for across, up in wanted]
    colors.append(image_texture(replace(image, blur=4), scaled_uvs((1 / pixel, 1 / pixel))))
    picture = plain.picture_of(swatches(colors, cell=16, samples=8), device)[..., 4]
    found = 8 * picture.reshape(16, -1, 16)[3:-3, :, 3:-3].mean((0, 2))
    np.testing.assert_allclose(found, [*wanted.values(), 2], atol=0.06)


def test_a_distant_image_is_read_only_at_its_coarse_levels(device):
    mipmap, monitor = Levels((2048, 2048, 4)), Reporter()
    plain.render(swatches([image_texture(TiledImage("far", mipmap))], cell=128), device, monitor, Options())
    assert mipmap.texels_read == 128 * 128
    assert [(each.name, each.bytes) for each in monitor.report.memory.largest[:1]] == [("far", 4 * PAGE_BYTES)]


def eventful_scene(image):
    """Hits that wait behind a lamp, in a fog, at the exit from beneath a surface, and for a second lookup."""
    color = image_texture(image)
    things = [
        Thing(SQUARE, material(bsdf("Diffuse", image_texture(image, color))), placed(scale=2)),
        Thing(plain.ball(), material(plain.subsurface(color)), placed((-1, 0, 0.5), 0.5)),
        Thing(plain.ball(), material(mix(0.5, bsdf("Transparent"), bsdf("Diffuse", color))), placed((1, 0, 0.5), 0.5)),
        Thing(plain.ball(), material(None, plain.fog()), placed((0, 1, 0), 0.8)),
    ]
    lamps = [lamp("POINT", (0, -0.7, 1), 20, radius=0.5, visibility=31)]
    scene = plain.scene_of(things, lamps, material(emission()), samples=8, light_paths=LightPaths(volume_bounces=2))
    return replace(scene, film=Film(32, 32, passes=passes("EMISSION", "DIFFUSE_DIRECT", "DENOISING_ALBEDO")))


def smooth_levels():
    """Its slopes are gentle, so that a GPU's coarse weights do not show in a lookup that depends on another."""
    ramps = np.stack([*np.mgrid[:512, :512] / 512, np.full((512, 512), 0.7), np.ones((512, 512))], -1)
    return Levels((512, 512, 4), np.float32, [ramps.astype(np.float32)])


@pytest.mark.parametrize(
    ("integrator", "kernels"), [("PATH", "SPECIALIZED"), ("BRANCHED_PATH", "SPECIALIZED"), ("PATH", "GENERAL")]
)
def test_waiting_and_evicting_leave_the_picture_as_it_is(device, monkeypatch, integrator, kernels):
    def picture(image, seeded=lambda scene: scene):
        scene = replace(eventful_scene(image), branching=Branching(integrator, 2, 2))
        return plain.render(seeded(scene), device, Reporter(), Options("SPLIT", specialization=kernels))

    roomy, cramped = smooth_levels(), smooth_levels()
    expected = picture(tiled(roomy))
    assert_same_paths(expected, picture(whole(roomy)), picture(whole(roomy), with_another_seed))
    monkeypatch.setattr(page_cache, "SLAB_PAGES", 12)
    monkeypatch.setattr(page_cache.PageCache, "_may_grow", lambda cache: False)
    np.testing.assert_allclose(picture(tiled(cramped)), expected, rtol=1e-4, atol=1e-5)
    assert cramped.texels_read > 2 * roomy.texels_read


def test_hits_that_train_a_guide_wait_for_pages(device, monkeypatch):
    def picture(image, **tuning):
        things = [Thing(plain.ball(), material(bsdf("Diffuse", image_texture(image))), placed(scale=5))]
        scene = plain.scene_of(things, [lamp("POINT", (0, 0, 1), 200)], size=(8, 8), samples=64)
        return plain.picture_of(
            replace(scene, sampling=replace(scene.sampling, guiding_samples=4)), device, "SPLIT", **tuning
        )

    expected = picture(tiled(smooth_levels()))
    monkeypatch.setattr(page_cache, "SLAB_PAGES", 12)
    monkeypatch.setattr(page_cache.PageCache, "_may_grow", lambda cache: False)
    assert expected[..., :3].std() > 0.01
    np.testing.assert_allclose(picture(tiled(smooth_levels()), pool_paths=256), expected, rtol=1e-4, atol=1e-5)


def test_a_receiver_waits_for_the_pages_of_a_caster(device, monkeypatch):
    def picture(image, seeded=lambda scene: scene):
        scene = eventful_stage(image_texture(image), samples=8)
        camera = plain.camera_at((-0.9, -0.3, 0.3), (-0.9, -0.3, 0), 1)  # under the ball
        return plain.picture_of(seeded(replace(scene, camera=camera)), device, "SPLIT")

    monkeypatch.setattr(page_cache, "SLAB_PAGES", 12)
    monkeypatch.setattr(page_cache.PageCache, "_may_grow", lambda cache: False)
    levels = smooth_levels()
    assert_same_paths(picture(tiled(levels)), picture(whole(levels)), picture(whole(levels), with_another_seed))


@pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_cache_keeps_to_half_of_what_the_limit_leaves(choice, monkeypatch):
    monkeypatch.setattr(page_cache, "SLAB_PAGES", 128)
    scene = swatches([image_texture(tiled(Levels((4096, 4096, 4))))], cell=128)
    pictures, monitors = zip(*(reported(scene, choice, memory_limit=limit) for limit in (0, 48 * MIB)), strict=True)
    sizes = [each.report.memory.categories["textures"] for each in monitors]
    assert not monitors[1].report.memory.moved_to_host
    assert sizes[0] >= 64 * MIB and 8 * MIB < sizes[1] <= 24 * MIB
    np.testing.assert_allclose(*pictures, rtol=1e-5)


def test_pages_are_kept_with_the_scene(device):
    mipmap = Levels((256, 256, 4))
    scene = swatches([image_texture(tiled(mipmap))], cell=32)
    with persistent_loader(device):
        first, again = (plain.picture_of(scene, device) for _ in range(2))
    assert mipmap.texels_read == 256 * 256
    np.testing.assert_allclose(again, first, rtol=1e-5)


def test_what_shadows_and_lights_read_is_whole():
    """Only a surface can wait for a page."""
    mask, glow, paint = (TiledImage(name, Levels((128, 128, 4))) for name in ("mask", "glow", "paint"))
    surface = mix(0.5, bsdf("Diffuse", image_texture(paint)), emission(image_texture(glow)))
    program = compile_material(material(mix(0.5, bsdf("Transparent", image_texture(mask)), surface)))
    textures = [each for each in program.surface.resources if hasattr(each, "paged")]
    assert {each.image.name: each.paged for each in textures} == {"mask": False, "glow": False, "paint": True}
