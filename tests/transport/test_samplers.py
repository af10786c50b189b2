"""Each warp, pixel filter and lobe draws what its density says, and the random numbers are stratified."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from support.plain import scene_of
from support.probes.chi_square import Cap, Rectangle, assert_follows, random_rows
from support.probes.probe import Probe
from warpath.engine.scene.settings import Film, Sampling


@pytest.fixture
def probe(device):
    return Probe(device, "samplers", scene_of())


def test_disk(probe):
    assert_follows(probe("draw_disk", random_rows(), 2), lambda p: (np.hypot(*p.T) < 1) / np.pi, Rectangle(-1, 1))


def test_triangle(probe):
    assert_follows(probe("draw_triangle", random_rows(), 2), lambda p: 2 * (p.sum(1) < 1), Rectangle(0, 1))


@pytest.mark.parametrize(("corners", "rotation"), [(3, 0), (5, -6), (8, -2.5)])
def test_polygon(probe, corners, rotation):
    angles = rotation + 2 * np.pi * np.arange(corners) / corners
    area = corners * np.sin(2 * np.pi / corners) / 2

    def density(points):
        return (points @ [np.cos(angles), np.sin(angles)] < np.cos(np.pi / corners)).all(1) / area

    assert_follows(probe("draw_polygon", random_rows(), 2, (corners, rotation)), density, Rectangle(-1, 1))


def test_cosine_hemisphere(probe):
    assert_follows(probe("draw_cosine", random_rows(), 3), lambda d: d[:, 2] / np.pi, Cap(opening=np.pi / 2))


@pytest.mark.parametrize("opening", [1e-4, 0.3, np.pi / 2, np.pi])
def test_cone(probe, opening):
    settings = [1 - np.cos(opening)]
    samples = probe("draw_cone", random_rows(), 3, settings)
    assert_follows(samples, lambda d: probe("density_cone", d, 1, settings), Cap(opening=opening))


@pytest.mark.parametrize(
    "corners",
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(0, 0, 1), (0, 1, 0), (1, 0, 0)],
        [(5, 0, 1), (-3, 4, 1), (-2, -6, 1)],
        [(-1, 0, 1), (0.2, 0.3, 1), (1, 0, 1)],
    ],
    ids=["octant", "clockwise", "wide", "obtuse"],
)
def test_spherical_triangle(probe, corners):
    drawn = probe("draw_spherical_triangle", random_rows(), 4, np.ravel(corners))
    inverse = np.linalg.inv(corners)
    assert_follows(drawn[:, :3], lambda d: (d @ inverse > 0).all(1) / drawn[0, 3], Cap(opening=np.pi / 2))


@pytest.mark.parametrize(
    ("center", "size"), [((0, 0, 1), (2, 1)), ((1.5, -1, 1), (2, 3)), ((-1, 0.5, 0.02), (6, 4)), ((0, 2, 1), (9, 1))]
)
def test_spherical_rectangle(probe, center, size):
    drawn = probe("draw_spherical_rectangle", random_rows(), 4, (*center, *size))

    def density(directions):
        places = directions[:, :2] * center[2] / directions[:, 2:]
        return (np.abs(places - center[:2]) < np.divide(size, 2)).all(1) / drawn[0, 3]

    assert_follows(drawn[:, :3], density, Cap(opening=np.pi / 2))


def blackman_harris(x):
    phase = 2 * np.pi * (x / 3 + 0.5)
    return (0.35875 - 0.48829 * np.cos(phase) + 0.14128 * np.cos(2 * phase) - 0.01168 * np.cos(3 * phase)) / 1.07625


def gaussian(x, sigma=1.5 / 4):
    return np.exp(-((x / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi))


@pytest.mark.parametrize(
    ("name", "reach", "profile"),
    [("BOX", 0.5, np.ones_like), ("GAUSSIAN", 2.25, gaussian), ("BLACKMAN_HARRIS", 1.5, blackman_harris)],
)
def test_pixel_filter(device, name, reach, profile):
    probe = Probe(device, "samplers", replace(scene_of(), film=Film(4, 4, filter=name, filter_width=1.5)))
    offsets = probe("draw_filter", random_rows(), 2)
    assert 0.95 * reach < np.abs(offsets).max() <= reach
    # As in Cycles, the table's last step spreads its thousandth evenly over the tail.
    core = min(reach, 0.9)
    offsets[np.abs(offsets).max(1) > core] = 0
    assert_follows(offsets, lambda points: profile(points).prod(1), Rectangle(-core, core))


KINDS = ["DIFFUSE", "OREN_NAYAR", "TRANSLUCENT", "SHEEN", "VELVET", "GLOSSY", "METAL", "GLASS", "REFRACTION", "COAT"]
KINDS += ["TOON", "GLOSSY_TOON", "PANE", "HAIR_REFLECTION", "HAIR_TRANSMISSION", "CHIANG_HAIR"]
DISTRIBUTIONS = ["GGX", "BECKMANN", "ASHIKHMIN_SHIRLEY"]


def lobe(kind, roughness=0.6, distribution="GGX", anisotropy=0, ior=1.5):
    return kind, roughness, distribution, anisotropy, ior


@pytest.mark.parametrize("cosine", [1, 0.7, 0.15])
@pytest.mark.parametrize(
    ("kind", "roughness", "distribution", "anisotropy", "ior"),
    [
        *(lobe(kind) for kind in KINDS),
        lobe("SHEEN", 0.3),
        lobe("CHIANG_HAIR", 0.25),
        lobe("GLOSSY", 1),
        lobe("GLOSSY", 0.1),
        lobe("GLOSSY", 0.5, anisotropy=0.5),
        *(lobe("GLOSSY", 0.1, name) for name in DISTRIBUTIONS[1:]),
        *(lobe("GLOSSY", 0.7, name) for name in DISTRIBUTIONS[1:]),
        *(lobe("GLOSSY", 0.5, name, anisotropy=-0.5) for name in DISTRIBUTIONS[1:]),
        lobe("GLASS", ior=1 / 1.5),
        lobe("GLASS", anisotropy=0.3, ior=2.4),
        lobe("GLASS", distribution="BECKMANN"),
        lobe("REFRACTION", 0.9, "BECKMANN", ior=1.2),
    ],
)
def test_lobe(probe, kind, roughness, distribution, anisotropy, ior, cosine):
    view = np.array([0.6, 0.8, 0]) * np.sqrt(1 - cosine**2) + (0, 0, cosine)
    settings = (*view, KINDS.index(kind), DISTRIBUTIONS.index(distribution), roughness, anisotropy, ior)
    chart = Cap(view * (-1, -1, 1), power=4) if roughness < 0.2 else Cap()
    samples = probe("draw_lobe", random_rows(), 3, settings)
    assert_follows(samples, lambda directions: probe("density_lobe", directions, 1, settings), chart)


def sobol_points(device, pixels, samples, sets=(0,), seed=0):
    """(pixel, set, sample, dimension)"""
    probe = Probe(device, "samplers", replace(scene_of(), sampling=Sampling(samples, seed)))
    rows = [(*pixel, sample, each) for pixel in pixels for each in sets for sample in range(samples)]
    return probe("sobol", rows, 4).reshape(len(pixels), len(sets), samples, 4)


def is_stratified(points):
    """Each dimension has a point in every interval, and the first two have one in every dyadic box."""
    count = len(points)
    boxes = [(points[:, :2] * (1 << k, count >> k)).astype(int) @ (count, 1) for k in range(count.bit_length())]
    return all(len(set(cells)) == count for cells in [*boxes, *(points * count).astype(int).T])


@pytest.mark.parametrize("samples", [16, 1024])
def test_the_samples_of_a_pixel_are_stratified(device, samples):
    points = sobol_points(device, [(0, 0), (5, 9), (65535, 40000)], samples, (0, 1, 37))
    assert points.min() > 0 and points.max() < 1
    for sequence in points.reshape(-1, samples, 4):
        assert is_stratified(sequence) and is_stratified(sequence[: samples // 4])
    assert not is_stratified(np.random.default_rng(0).random((samples, 4)))


@pytest.mark.parametrize("side", [2, 16])
def test_neighbouring_pixels_are_stratified_together(device, side):
    pixels = list(itertools.product(range(32, 32 + side), range(16, 16 + side)))
    assert is_stratified(sobol_points(device, pixels, 4).reshape(-1, 4))


def test_dimensions_sets_tiles_and_seeds_are_uncorrelated(device):
    draws = [sobol_points(device, [(0, 0), (16, 0), (0, 16)], 4096, (0, 1, 2), seed) for seed in (0, 1)]
    columns = np.moveaxis(draws, -1, 0).reshape(-1, 4096)
    assert np.abs(np.corrcoef(columns) - np.eye(len(columns))).max() < 0.15
