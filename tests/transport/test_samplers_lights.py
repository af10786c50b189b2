"""Each light, and the tree over them, draws what its density says."""

import numpy as np
import pytest

from support.plain import SQUARE, Thing, ball, emission, environment, lamp, material, placed, scene_of, soup
from support.probes.chi_square import SAMPLES, Cap, assert_counts_fit, assert_follows, random_rows
from support.probes.probe import Probe
from support.scenes import gallery
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.image import Image

ORIGIN = (0, 0, 0)


def assert_light_follows(drawn, density, chart):
    """The pdf of a light sample must also be the one that MIS assumes for a ray in the same direction."""
    assert_follows(drawn[:, :3], density, chart)
    drawn = drawn[drawn.any(1)]
    # A sample on the very edge may round to a miss.
    assert np.isclose(np.ravel(density(drawn[:, :3])), drawn[:, 3], rtol=1e-3).mean() > 0.999


def lamp_ahead(kind, at, opening, **settings):
    return lamp(kind, at, **{"facing": (0.2, -0.3, 1)} | settings), Cap(at, opening)


LAMPS = {
    "disk": lamp_ahead("POINT", (1, 2, 2), 0.35, radius=1),
    "disk from within its radius": lamp_ahead("POINT", (0, 0.3, 0.4), 1.2, radius=1),
    "sphere": lamp_ahead("POINT", (1, 2, 2), 0.35, radius=1, soft_falloff=False),
    "distant sphere": lamp_ahead("POINT", (10, 20, 20), 0.0035, radius=0.1, soft_falloff=False),
    "sphere from within": lamp_ahead("POINT", (0, 0.3, 0.4), np.pi, radius=1, soft_falloff=False),
    "spot disk": lamp_ahead("SPOT", (0, 0, 3), 0.35, radius=1, angle=1),
    "spot sphere": lamp_ahead("SPOT", (0, 0, 3), 0.35, radius=1, angle=1, soft_falloff=False),
    "near rectangle": lamp_ahead("AREA", (0.3, 0, 1), 1, size=(2, 1)),
    "mirrored rectangle": lamp_ahead("AREA", (0.3, 0, 1), 1, scale=(-2, 1, 3)),
    "distant rectangle": lamp_ahead("AREA", (3, 0, 20), 0.06, size=(2, 1)),
    "ellipse": lamp_ahead("AREA", (0.3, 0, 1), 1, size=(2, 1), ellipse=True),
    "wide spread": lamp_ahead("AREA", (0.3, 0, 1), 1, size=(2, 1), spread=2.5),
    "narrow spread": (lamp("AREA", (0.45, 0, 1), spread=0.4), Cap(opening=0.2)),
    "narrow spread of an ellipse": (lamp("AREA", (0.4, 0, 1), spread=0.4, ellipse=True), Cap(opening=0.2)),
    "sun": lamp_ahead("SUN", (0.2, -0.3, 1), 0.005, angle=0.009),
    "wide sun": lamp_ahead("SUN", (0.2, -0.3, 1), 1.6, angle=3),
}


@pytest.mark.parametrize("name", LAMPS)
def test_lamp(device, name):
    light, chart = LAMPS[name]
    probe = Probe(device, "lights", scene_of(lamps=[light]))
    drawn = probe("draw_lamp", random_rows(), 4, ORIGIN)
    assert_light_follows(drawn, lambda directions: probe("density_lamp", directions, 1, ORIGIN), chart)


@pytest.mark.parametrize("order", [1, -1], ids=["back", "front"])
@pytest.mark.parametrize("height", [0.05, 1, 4, 30])
def test_emitter(device, height, order):
    corners = np.array([(1, 0.1, 0), (-0.6, 0.8, 0.02), (-0.3, -1, 0)])[::order]
    corners[:, 2] += height
    probe, settings = Probe(device, "lights", scene_of()), (*ORIGIN, *corners.ravel())

    def density(directions):
        weights = directions @ np.linalg.inv(corners)
        pdf = probe("density_emitter", np.column_stack([directions, 1 / weights.sum(1)]), 1, settings)[:, 0]
        return np.where((weights > 0).all(1), pdf, 0)

    chart = Cap(opening=np.arctan(1.05 / height))
    assert_light_follows(probe("draw_emitter", random_rows(), 4, settings), density, chart)


def sky_with_black_bands():
    pixels = gallery.noise_image().pixels ** 4
    pixels[0], pixels[:, 3] = 0, 0
    return material(emission(environment(Image("bands", pixels), "Closest")))


@pytest.mark.parametrize("sky", [gallery.sky, sky_with_black_bands])
def test_world_map(device, sky):
    probe = Probe(device, "lights", scene_of(world=sky()))
    assert_light_follows(probe("draw_world", random_rows(), 4), lambda d: probe("density_world", d, 1), Cap())


def test_world_map_follows_the_brightness(device):
    pixels = np.ones((4, 8, 4), np.float32)
    pixels[2:], pixels[:, :4] = 3, pixels[:, :4] * 0
    probe = Probe(device, "lights", scene_of(world=material(emission(environment(Image("sky", pixels), "Closest")))))
    directions = np.array([(0, -0.8, 0.6), (0, -0.8, -0.6), (0, 0.8, 0.6)])
    np.testing.assert_allclose(
        probe("density_world", directions, 1)[:, 0], np.array([3, 1, 0]) / (4 * np.pi), rtol=0.03
    )


@pytest.mark.parametrize(("glass", "sampled"), [(Visibility.ALL, False), (Visibility.ALL & ~Visibility.SHADOW, True)])
def test_an_even_sky_leaves_the_samples_to_the_sun_unless_shadows_see_more_than_bounces(device, glass, sampled):
    scene = scene_of([Thing(SQUARE, visibility=glass)], [lamp("SUN")], gallery.sky())
    chances = Probe(device, "lights", scene)("pmf", pairings([(*ORIGIN, 0, 0, 1, 0)], 2), 2, (1, 0))[:, 0]
    assert chances.sum() == pytest.approx(1) and (chances[1] > 0) == sampled


def many_lights(lamps, triangles, offset=0):
    """Lamps of every kind and size, emitters and a world."""
    random = np.random.default_rng(lamps)

    def any_lamp(index):
        radius, angle = random.choice([0, 0.05, 0.5]), random.choice([0.02, 0.6, 2, np.pi])
        return lamp(
            "SUN" if index % 10 == 9 else ("POINT", "SPOT", "AREA")[index % 3],
            random.uniform(-3, 3, 3) + offset,
            10 ** random.uniform(-1, 1) * (0.2 if index % 10 == 9 else 100),
            random.normal(size=3),
            random.uniform(0.5, 2, 3) * random.choice([-1, 1], 3),
            radius=radius,
            angle=angle,
            spread=angle,
            soft_falloff=index % 2 == 0,
            ellipse=index % 2 == 0,
        )

    corners = random.uniform(-3, 3, (triangles, 1, 3)) + random.normal(0, 0.3, (triangles, 3, 3)) + offset
    things = [Thing(soup(corners), material(emission(strength=20)))]
    return scene_of(things, [any_lamp(index) for index in range(lamps)], sky_with_black_bands())


def receivers(count, offset=0):
    random = np.random.default_rng(count)
    normals = random.normal(size=(count, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    places = random.normal(size=(count, 3)) * 10 ** random.uniform(0, 1.5, (count, 1)) + offset
    return np.column_stack([places, normals, np.arange(count) % 2])


def pairings(receivers, lights):
    """Rows for the `chance` kernel: each receiver with each light."""
    numbers = np.tile(np.arange(lights), len(receivers))
    return np.column_stack([np.repeat(receivers, lights, 0), numbers, random_rows(len(numbers))])


@pytest.mark.parametrize("counts", [(3, 2), (40, 150)])
def test_the_tree_chooses_each_light_with_the_chance_that_it_reports(device, counts):
    probe, lights = Probe(device, "lights", many_lights(*counts)), sum(counts) + 1
    for receiver in receivers(4):
        receiver[:3] = -3 * receiver[3:6]  # facing the middle of the lights
        chances = probe("pmf", pairings([receiver], lights), 2, counts)[:, 0]
        rows = np.column_stack([np.tile(receiver, (SAMPLES, 1)), random_rows()[:, 0]])
        chosen, reported = probe("choose", rows, 2, counts).T
        found = chosen[chosen >= 0].astype(int)
        np.testing.assert_allclose(reported[chosen >= 0], chances[found], rtol=1e-3)
        order = chances.argsort()
        assert_counts_fit(np.bincount(found, minlength=lights)[order], chances[order] * SAMPLES)


@pytest.mark.parametrize("offset", [0, 3000])
@pytest.mark.parametrize("counts", [(7, 1), (200, 300)])
def test_the_tree_gives_a_chance_to_each_light_that_arrives(device, counts, offset):
    probe, lights = Probe(device, "lights", many_lights(*counts, offset)), sum(counts) + 1
    rows = pairings(receivers(300_000 // lights, offset), lights)
    chance, arrives = probe("pmf", rows, 2, counts).T
    assert arrives.mean() > 0.2 and (chance == 0).mean() > 0.1
    assert rows[(arrives > 0) & ~(chance > 0), 7].tolist() == []


@pytest.mark.parametrize(("beam_x", "least"), [(5, 0.5), (0.6, 0.02)], ids=["far from it", "beside it"])
def test_a_narrow_beam_leaves_the_sun_its_samples(device, beam_x, least):
    bulbs = [lamp("POINT", (x, 0, 3)) for x in range(12)]
    probe = Probe(device, "lights", scene_of(lamps=[lamp("SUN"), lamp("AREA", (beam_x, 0, 2), spread=0), *bulbs]))
    assert probe("pmf", pairings([(*ORIGIN, 0, 0, 1, 0)], 1), 2, (14, 0))[0, 0] > least


def test_many_faint_triangles_leave_a_lamp_its_samples(device):
    faint = Thing(ball(1), material(emission()), placed((1, 0, 2), 0.1))
    probe = Probe(device, "lights", scene_of([faint], [lamp("AREA", (0, 0, 2), 30)]))
    assert probe("pmf", pairings([(*ORIGIN, 0, 0, 1, 0)], 1), 2, (1, 32))[0, 0] > 0.96


@pytest.mark.parametrize("lamps", [1, 8, 9, 300])
def test_a_ray_finds_every_lamp_on_its_way_once(device, lamps):
    scene = many_lights(lamps + 2, 1)
    random, places = np.random.default_rng(0), scene.lamps.transforms[..., 3]
    origins = random.uniform(-4, 4, (5000, 3))
    offsets = random.choice(places, len(origins)) + random.normal(0, 0.3, origins.shape) - origins
    distances = np.linalg.norm(offsets, axis=1, keepdims=True)
    rays = np.column_stack([origins, offsets / distances, distances * random.uniform(0.5, 3, distances.shape)])
    by_tree, by_trying = Probe(device, "lights", scene)("lamps_met", rays, 2, [len(places)]).T
    assert (by_trying > 0).mean() > 0.05
    np.testing.assert_array_equal(by_tree, by_trying)
