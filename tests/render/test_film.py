"""What passes cost, and that the GPU makes the same ones."""

import re
from dataclasses import replace

import numpy as np
import pytest

from support import plain
from support.plain import passes
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes import gallery
from support.sources import units_of
from warpath.engine.device.select import open_device
from warpath.engine.render.film.film import film_bytes_per_pixel
from warpath.engine.render.film.requirements import ROLES
from warpath.engine.scene.camera import Projection
from warpath.engine.scene.cryptomatte import matte_id, name_hash
from warpath.engine.scene.passes import CRYPTOMATTES, Pass, PassKind
from warpath.engine.scene.settings import Adaptive, Film, Occlusion

BALL = plain.scene_of([plain.Thing(plain.ball())], [plain.lamp("SUN")])


def flags_of(scene):
    return {flag for unit in units_of(scene) for flag in re.findall(r"^#define HAS_(\w+) 1$", unit.source, re.M)}


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({"adaptive": Adaptive(), "passes": passes("SAMPLE_COUNT", "SHADOW_CATCHER")}, ""),
        ({"passes": passes("DENOISING_ALBEDO")}, "DENOISING_PASSES PATH_PASS_WEIGHTS"),
        ({"passes": passes("DEPTH", "CRYPTO_ASSET")}, "AVERAGED_DATA_PASSES DATA_PASSES PATH_PASS_WEIGHTS"),
        ({"passes": passes("DEPTH", "OBJECT_INDEX")}, "DATA_PASSES PATH_PASS_WEIGHTS"),
        ({"passes": passes("GLOSSY_DIRECT")}, "LIGHT_PASSES COLOR_PASSES PATH_PASS_WEIGHTS SHADOW_PASS_WEIGHTS"),
        ({"passes": passes("OCCLUSION")}, "OCCLUSION_PASS"),
        ({"occlusion": Occlusion(bounces=1)}, "SHORT_RAYS"),
        ({"shadow_catcher": True}, "SHADOW_CATCHER PATH_PASS_WEIGHTS SHADOW_PASS_WEIGHTS"),
    ],
)
def test_only_what_the_film_asks_for_is_compiled(settings, flags):
    assert flags_of(replace(BALL, film=replace(BALL.film, **settings))) - flags_of(BALL) == set(flags.split())


@pytest.mark.parametrize(
    ("kinds", "size"), [((), 16), (("DEPTH",), 20), (("LIGHT_GROUP",) * 2, 48), (("DIFFUSE_DIRECT",), 48)]
)
def test_film_holds_only_the_passes_that_it_needs(device, kinds, size):
    film = Film(256, 256, passes=passes(*kinds))
    plain.device_film(device, film)
    assert device.ledger.used // 256**2 == film_bytes_per_pixel(film) == size


def test_names_of_aovs_stay_out_of_the_source():
    def sources(name):
        surface = replace(plain.GREY, graph=replace(plain.GREY.graph, aovs=((name, (1.0, 0.5, 0.2), 0.3),)))
        scene = plain.scene_of([plain.Thing(plain.SQUARE, surface)])
        film = replace(scene.film, passes=(Pass(PassKind.AOV_COLOR, name),))
        return [unit.source for unit in units_of(replace(scene, film=film))]

    assert any("write_aov(pixel" in source for source in sources("Tint"))
    assert sources("Tint") == sources('"); }')


@pytest.mark.parametrize(
    ("name", "hashed"), [("", 0), ("hello", 0x248BFA47), ("The quick brown fox jumps over the lazy dog", 0x2E4FF723)]
)
def test_names_hash_as_in_murmurhash3(name, hashed):
    assert name_hash(name) == hashed
    assert abs(matte_id(name)) >= np.finfo(np.float32).tiny


def moving_media():
    scene = gallery.in_motion(gallery.media())
    return replace(scene, shutter=replace(scene.shutter, blurs=False))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("make", "scheduler", "filled"),
    [(gallery.everything, "MEGAKERNEL", 27), (gallery.everything, "SPLIT", 27), (moving_media, "SPLIT", 29)],
)
def test_gpu_makes_the_passes_that_the_cpu_makes(make, scheduler, filled):
    scene = make()
    numbers = np.arange(len(scene.instances.meshes), dtype=np.float32)
    roles = np.column_stack([numbers % 3, numbers % 2, numbers % 2 + 1, numbers % 2 + 3])
    kinds = [kind.name for kind in PassKind if kind is not PassKind.RENDER_TIME]  # which reads a clock
    film = Film(32, 32, passes=passes(*kinds), occlusion=Occlusion(1, added=0.2), shadow_catcher=True)
    scene = replace(
        scene,
        film=film,
        camera=replace(scene.camera, projection=Projection.FISHEYE_EQUIDISTANT),
        instances=replace(scene.instances, attributes={**scene.instances.attributes, ROLES: roles}),
    )
    pictures = []
    for rendered, choice in ((scene, "cuda"), (scene, "cpu"), (with_another_seed(scene), "cpu")):
        with open_device(choice) as device:
            pictures.append(plain.picture_of(rendered, device, scheduler))
    for each, channels in plain.pass_channels(film).items():
        found = [picture[..., channels] for picture in pictures]
        if each.kind in CRYPTOMATTES:  # ids of equal coverage come in any order
            found = [matte[..., 1::2].sum(-1, keepdims=True) for matte in found]
        if found[1].any():
            assert_same_paths(*found, rounding=2**-10, name=each.name)
            filled -= 1
        else:
            assert not found[0].any(), f"{each.name} is not empty"
    assert filled <= 0
