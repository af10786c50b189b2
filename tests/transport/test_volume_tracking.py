"""Random volumes, with features from a thousandth of their domain up, against exact integrals and fine quadratures.

An orthographic camera looks down on a white sky, so a pixel is the transmittance of the ray through its centre.
"""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import (
    UNBIASED,
    Output,
    Thing,
    camera_at,
    emission,
    fog,
    material,
    picture_of,
    placed,
    scene_of,
    soup,
)
from support.volume_graphs import CUBE, POSITION, absorbing, along, math, noise, vector_math
from warpath.engine.scene.geometry import AttributeKey, AttributeKind
from warpath.engine.scene.grid import BRICK_SIZE, Grid
from warpath.engine.scene.material import EmissionSampling
from warpath.engine.scene.settings import Film

SIDE, SAMPLES = 8, 256
HALF = 50.0  # of the domain
DENSITY = AttributeKey(AttributeKind.NAMED, "density")


def density_graph(center, radius, normal, offset, half_thickness, cell, weights):
    """One topology, and so one kernel, for a ball, a sheet, and either filled with noise."""
    ball = math("LESS_THAN", vector_math("DISTANCE", POSITION, tuple(center)), radius)
    sheet = math("COMPARE", along(normal), offset, half_thickness)
    shape = math("MULTIPLY_ADD", ball, weights[0], math("MULTIPLY", sheet, weights[1]))
    if cell is None:
        return shape
    return math("MULTIPLY", shape, math("MAXIMUM", math("SUBTRACT", noise(POSITION, 1 / cell), 0.55), 0.0))


def scene_with(volume, in_world, center, width, samples=SAMPLES):
    camera = camera_at((*center[:2], 2 * HALF), (*center[:2], 0), width / 2, orthographic=True, clip_end=1e9)
    things = [] if in_world else [Thing(CUBE, material(None, volume), placed(scale=HALF))]
    sky = material(emission(), volume if in_world else None)
    scene = scene_of(things, (), sky, camera, samples=samples, light_paths=UNBIASED)
    return replace(scene, film=Film(SIDE, SIDE, filter="GAUSSIAN", filter_width=1e-4))


def pixel_centers(center, width):
    offsets = ((np.arange(SIDE) + 0.5) / SIDE - 0.5) * width
    return np.meshgrid(center[0] + offsets, center[1] + offsets)


def assert_unbiased(picture, expected, name):
    """The mean is within 1%, and the noise below that of a walk that either passes or stops."""
    found = picture[..., 0].astype(np.float64)
    assert 0.05 < expected.mean() < 0.97, name
    assert found.mean() == pytest.approx(expected.mean(), rel=0.01), name
    assert np.mean((found - expected) ** 2) < np.mean(expected * (1 - expected)) / SAMPLES, name


def random_feature(seed, in_world):
    random = np.random.default_rng([seed, in_world])
    size = 2 * HALF * 10 ** np.linspace(-3, -0.7, 4)[seed % 4]
    center = random.uniform(-0.6, 0.6, 3) * HALF - (0, 0, in_world * 10 ** random.uniform(2, 3.5))
    normal = np.array([*random.normal(size=2) * 0.3 * (seed % 3 > 0), 1])
    return size, center, normal / np.linalg.norm(normal), random.uniform(0.4, 1.5) / size


@pytest.mark.parametrize("in_world", [False, True], ids=["domain", "world"])
@pytest.mark.parametrize("shape", ["ball", "sheet"])
def test_balls_and_sheets_transmit_what_they_should(device, shape, in_world):
    for seed in range(4):
        size, center, normal, density = random_feature(seed, in_world)
        weights = (density, 0.0) if shape == "ball" else (0.0, density)
        graph = density_graph(center, size / 2, normal, center @ normal, size / 2, None, weights)
        x, y = pixel_centers(center, size * 0.7)
        chord = 2 * np.sqrt((size / 2) ** 2 - (x - center[0]) ** 2 - (y - center[1]) ** 2)
        expected = np.exp(-density * (chord if shape == "ball" else np.full_like(x, size / normal[2])))
        assert_unbiased(picture_of(scene_with(absorbing(graph), in_world, center, size * 0.7), device), expected, seed)


def test_a_small_ball_scatters_without_loss_and_emits_what_it_should(device):
    size, center, normal, density = random_feature(0, False)
    graph = density_graph(center, size / 2, normal, 0.0, 0.0, None, (4 * density, 0.0))
    glow = emission((1.0, 0.0, 0.0), graph)
    volume = Output("AddShader", "Shader", {"Shader": fog((0.0, 1.0, 0.5), graph, 0.4), "Shader_001": glow})
    picture = picture_of(scene_with(volume, False, center, size * 0.7), device)
    x, y = pixel_centers(center, size * 0.7)
    chord = 2 * np.sqrt((size / 2) ** 2 - (x - center[0]) ** 2 - (y - center[1]) ** 2)
    np.testing.assert_allclose(picture[..., :3].mean((0, 1)), [1 + 4 * density * chord.mean(), 1, 1], rtol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_sparse_noise_transmits_what_a_fine_quadrature_gives(device, seed):
    """The quadrature is of the same graph as the emission of a stack of planes, which no volume code touches."""
    _, center, _, _ = random_feature(seed, False)
    cell, planes = 2 * HALF * 10 ** (seed - 3.0), 240
    thickness, density = 3 * cell, 8 / cell
    graph = density_graph(center, 0.0, (0, 0, 1), center[2], thickness / 2, cell, (0.0, density))
    scene = scene_with(absorbing(graph), False, center, 4 * cell)
    heights = center[2] + ((np.arange(planes) + 0.5) / planes - 0.5) * thickness
    clear = Output("BsdfTransparent", "BSDF", {"Color": (1.0, 1.0, 1.0)})
    glow = material(Output("AddShader", "Shader", {"Shader": clear, "Shader_001": emission(strength=graph)}))
    stack = soup([[(-500, -300, z), (500, -300, z), (0, 600, z)] for z in heights])
    unlit = replace(glow, emission_sampling=EmissionSampling.NONE)
    reference = scene_of([Thing(stack, unlit)], (), None, scene.camera, samples=1, light_paths=UNBIASED)
    depths = picture_of(replace(reference, film=scene.film), device)[..., 0] * thickness / planes
    assert_unbiased(picture_of(scene, device), np.exp(-depths), seed)


@pytest.mark.parametrize("seed", range(2))
def test_a_few_voxels_in_a_large_grid_transmit_what_they_should(device, seed):
    random, bricks = np.random.default_rng(seed), 125
    voxel = 2 / (bricks * BRICK_SIZE)  # in object space
    brick, values = random.integers(bricks, size=3), np.zeros((9, 9, 9, 1), np.float32)
    values[3:5, 3:5, 4] = random.uniform(0.5, 2, (2, 2, 1)) / (voxel * HALF)
    grid = Grid.of_blocks(
        (1, 1, 1),
        [((0, 0, 0), values)],
        np.zeros(1, np.float32),
        np.float32(np.column_stack([np.eye(3), np.ones(3)])) / voxel,
        False,
    )
    index = np.zeros((bricks,) * 3, np.int32)
    index[tuple(brick)] = grid.bricks.item()
    center = ((brick * BRICK_SIZE + (3.5, 3.5, 4)) * voxel - 1) * HALF
    scene = scene_with(absorbing(Output("VolumeInfo", "Density")), False, center, voxel * HALF)
    scene = replace(scene, meshes=(replace(scene.meshes[0], grids={DENSITY: replace(grid, bricks=index)}),))
    shares = (np.arange(SIDE) + 0.5) / SIDE
    blend = np.column_stack([1 - shares, shares])
    expected = np.exp(-(blend @ values[3:5, 3:5, 4, 0] @ blend.T).T * voxel * HALF)
    assert_unbiased(picture_of(scene, device), expected, seed)


def test_a_steep_atmosphere_is_right_whatever_lies_below_its_ground(device):
    height, density = 0.05, 20.0
    graph = math("MULTIPLY", math("EXPONENT", math("DIVIDE", along((0, 0, 1)), -height)), density)
    scene = scene_with(absorbing(graph), True, np.zeros(3), 1.0)
    upwards = camera_at(
        (0, 0, -0.1), (0, 0, 1), orthographic=True, clip_end=0.12
    )  # its rays start at 0, and end nowhere
    assert_unbiased(picture_of(replace(scene, camera=upwards), device), np.full((SIDE, SIDE), np.exp(-1.0)), "")
