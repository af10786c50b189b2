"""In a white furnace, a closure that should keep its energy vanishes, and no other is brighter than the furnace."""

import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.plain import (
    SQUARE,
    UNBIASED,
    Thing,
    ball,
    bsdf,
    camera_at,
    emission,
    environment,
    hair,
    material,
    mix,
    picture_of,
    placed,
    principled,
    scene_of,
)
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.image import Image

ROOT = Path(__file__).resolve().parents[2]
ROUGHNESSES = (0, 0.25, 0.6, 1)
COSINES = (1, 0.7, 0.4, 0.15, -0.2, -0.6, -1)  # of the view; a negative one sees the back
WHITE_SKY = material(emission(environment(Image("white", np.ones((2, 4, 4), np.float32)))))

CONSERVING = {
    "diffuse": lambda r: bsdf("Diffuse", Roughness=r),
    "translucent and transparent": lambda r: mix(0.1 + r / 2, bsdf("Translucent"), bsdf("Transparent")),
    "glossy": lambda r: bsdf("Glossy", distribution="MULTI_GGX", Roughness=r),
    "glass": lambda r: bsdf("Glass", distribution="MULTI_GGX", Roughness=r, IOR=1.5),
    "water": lambda r: bsdf("Glass", distribution="MULTI_GGX", Roughness=r, IOR=1.33),
    "diamond": lambda r: bsdf("Glass", distribution="MULTI_GGX", Roughness=r, IOR=2.4),
    "principled": lambda r: principled(Roughness=r),
    "principled, shinier": lambda r: principled(Roughness=r, Specular_IOR_Level=1, Diffuse_Roughness=0.5),
    "principled metal": lambda r: principled(Roughness=r, Metallic=1),
    "principled glass": lambda r: principled(Roughness=r, Transmission_Weight=1),
    "principled sheen": lambda r: principled(Sheen_Weight=1, Sheen_Roughness=r),
    "principled smooth coat": lambda r: principled(Roughness=r, Coat_Weight=1, Coat_Roughness=0),
    "principled blend": lambda r: principled(Roughness=r, Metallic=0.3, Transmission_Weight=0.4, Alpha=0.8),
    "thin wall": lambda r: principled(Roughness=r, Transmission_Weight=1, Thin_Wall=1),
    "clear hair": lambda r: hair(Roughness=0.3 + r / 2, Radial_Roughness=0.3 + r / 2),
}
LOSSY = {
    **{
        f"glossy {name} {amount}": lambda r, name=name, amount=amount: bsdf(
            "Glossy", distribution=name, Roughness=r, Anisotropy=amount
        )
        for name in ("GGX", "BECKMANN", "ASHIKHMIN_SHIRLEY")
        for amount in (0, 0.5)
    },
    **{
        f"{kind} {name}": lambda r, kind=kind, name=name: bsdf(kind, distribution=name, Roughness=r, IOR=1.5)
        for kind in ("Glass", "Refraction")
        for name in ("GGX", "BECKMANN")
    },
    "sheen": lambda r: bsdf("Sheen", distribution="MICROFIBER", Roughness=r),
    "velvet": lambda r: bsdf("Sheen", distribution="ASHIKHMIN", Roughness=max(r, 0.25)),
    "principled coat": lambda r: principled(Coat_Weight=1, Coat_Roughness=r),  # loses 3% when rough, as in Cycles
    "principled GGX": lambda r: principled("GGX", Roughness=r, Metallic=0.5),
}
CLOSURES = CONSERVING | LOSSY
REFRACTING = {"glass", "water", "diamond", "principled glass", "principled blend"}
REFRACTING |= {name for name in LOSSY if name.startswith(("Glass", "Refraction"))}
_albedos = {}


def plates(sampled):
    """A pixel for each closure, roughness and view. Only the camera sees the plates, so they cannot see each other."""
    surfaces = [material(closure(roughness)) for closure in CLOSURES.values() for roughness in ROUGHNESSES]
    width, height = len(surfaces), len(COSINES)
    things = [
        Thing(
            SQUARE,
            surface,
            placed(
                (x + 0.5 - width / 2, y + 0.5 - height / 2, 0),
                (0.5, 0.5 / abs(cosine), 1),
                (0, -np.sqrt(1 - cosine**2), cosine),
            ),
            Visibility.CAMERA,
        )
        for x, surface in enumerate(surfaces)
        for y, cosine in enumerate(COSINES)
    ]
    camera = camera_at((0, 0, 10), (0, 0, 0), width / 2, height / 2, orthographic=True)
    scene = scene_of(things, (), WHITE_SKY, camera, (width, height), 4096, UNBIASED)
    return replace(scene, film=replace(scene.film, filter="BOX"), world=replace(scene.world, sampled=sampled))


def albedos(device, name, sampled):
    """(view, roughness). One picture serves all the closures."""
    if (device.name, sampled) not in _albedos:
        picture = picture_of(plates(sampled), device)[..., :3].mean(2)
        _albedos[device.name, sampled] = picture.reshape(len(COSINES), len(CLOSURES), len(ROUGHNESSES))
    return _albedos[device.name, sampled][:, list(CLOSURES).index(name)]


@pytest.mark.parametrize("name", CONSERVING)
def test_energy_is_conserved(device, name):
    np.testing.assert_allclose(albedos(device, name, sampled=False), 1, atol=0.01)


@pytest.mark.parametrize("name", LOSSY)
def test_energy_is_not_gained(device, name):
    albedo = albedos(device, name, sampled=False)
    assert 0.2 < albedo.max() < 1.005
    assert 0 <= albedo.min() < 0.98


# On a mesh, Cycles takes the side of a hair for a bumped normal, and shadows it from some light samples.
@pytest.mark.parametrize("name", [name for name in CLOSURES if name != "clear hair"])
def test_light_samples_agree_with_bsdf_samples(device, name):
    gain = albedos(device, name, sampled=True) - albedos(device, name, sampled=False)
    if name in REFRACTING:
        # As in Cycles, light samples also reach a rough refraction from directions that it never draws.
        assert gain.min() > -0.015 and gain[:, -1].max() > 0.015
        gain = gain[np.abs(COSINES) > 0.3][:, np.less(ROUGHNESSES, 0.5)]
    if "ASHIKHMIN_SHIRLEY" in name:
        # As in Cycles, MIS weighs the rays of facets that face away, although no light sample makes up for it.
        assert gain.max() < 0.015 and gain[:, -1].min() < -0.015
        gain = gain[:, np.less(ROUGHNESSES, 0.5)]
    np.testing.assert_allclose(gain, 0, atol=0.015)


def test_many_bounces_among_white_things_lose_nothing(device):
    """Roulette, total internal reflection and the offsets of rays all get their turn."""
    surfaces = [
        bsdf("Diffuse"),
        bsdf("Glass", Roughness=0, IOR=1.5),
        mix(0.5, bsdf("Translucent"), bsdf("Transparent")),
    ]
    shape = ball(2, smooth=False)
    things = [Thing(shape, material(surfaces[i % 3]), placed((i % 4 - 1.5, i // 4 - 1.5, 0), 0.49)) for i in range(16)]
    floor = Thing(SQUARE, material(bsdf("Diffuse")), placed((0, 0, -0.5), 3))
    scene = scene_of([*things, floor], (), WHITE_SKY, size=(4, 4), samples=8192, light_paths=UNBIASED)
    picture = picture_of(scene, device, flatten_triangles=0, batch_samples=8192)[..., :3]
    np.testing.assert_allclose(picture, 1, atol=0.04)
    assert picture.mean() == pytest.approx(1, abs=0.005)


def test_the_script_reproduces_the_stored_albedo_tables():
    spec = importlib.util.spec_from_file_location("albedo_tables", ROOT / "tools/albedo_tables.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    with np.load(script.OUTPUT) as stored:
        for name, table in zip(("reflection", "glass"), script.tables_at(script.STEPS[19]), strict=True):
            np.testing.assert_allclose(stored[name][:, :, 19].astype(int), script.quantize(table), atol=1)
        np.testing.assert_allclose(stored["fringe"].astype(int), script.quantize(script.fringe_table()), atol=1)
