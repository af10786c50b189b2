"""The path limits and the sampler, as the kernels read them."""

import functools

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.settings import LightPaths, Sampling
from ..monitor import RenderError
from ..structs.paths import PATH_LIMITS, SAMPLER

MAX_BOUNCES = 254  # of one kind: the counters have eight bits
# Times the chance to survive that Cycles gives. A path that ends here forgoes the emission that Cycles would count.
SURVIVAL_BOOST = 1.5
MAX_SAMPLES = 1 << 24
UNLIMITED = np.finfo(np.float32).max
# Joe and Kuo 2008, dimensions 2 to 4: the inner coefficients of the polynomial, and the first direction numbers.
SOBOL_SEEDS = (((), (1,)), ((1,), (1, 3)), ((0, 1), (1, 3, 1)))


def path_limits(paths: LightPaths) -> NDArray[np.void]:
    return PATH_LIMITS(
        bounces=paths.max_bounces,
        diffuse=min(paths.diffuse_bounces, MAX_BOUNCES),
        glossy=min(paths.glossy_bounces, MAX_BOUNCES),
        transmission=min(paths.transmission_bounces, MAX_BOUNCES),
        volume=min(paths.volume_bounces, MAX_BOUNCES),
        transparent=paths.transparent_bounces,
        min_bounces=paths.min_light_bounces,
        min_transparent=paths.min_transparent_bounces,
        clamp_direct=3 * paths.clamp_direct or UNLIMITED,  # Cycles clamps the sum of the channels
        clamp_indirect=3 * paths.clamp_indirect or UNLIMITED,
        inverse_filter_glossy=1 / paths.filter_glossy if paths.filter_glossy else UNLIMITED,
        survival_boost=SURVIVAL_BOOST,
        reflective_caustics=paths.reflective_caustics,
        refractive_caustics=paths.refractive_caustics,
    )


@functools.cache
def sobol_table() -> NDArray[np.uint32]:
    """[byte of the index, its value, dimension]: what it adds to the point, with the bits reversed."""
    columns = [[1 << bit for bit in range(32)]]
    for coefficients, first in SOBOL_SEEDS:
        numbers, degree = list(first), len(first)
        while len(numbers) < 32:
            number = numbers[-degree] ^ numbers[-degree] << degree
            for back, coefficient in enumerate(coefficients, 1):
                number ^= coefficient * numbers[-back] << back
            numbers.append(number)
        columns.append([int(f"{number:0{bit + 1}b}"[::-1], 2) for bit, number in enumerate(numbers)])
    by_bit = np.array(columns, np.uint32).T.reshape(4, 1, 8, 4)
    bits = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.uint32)
    table: NDArray[np.uint32] = np.bitwise_xor.reduce(by_bit * bits[..., None], axis=2)
    return table


def sampler_record(device: Device, sampling: Sampling) -> NDArray[np.void]:
    if not 1 <= sampling.samples <= MAX_SAMPLES:
        raise RenderError(f"A render takes from 1 to {MAX_SAMPLES:,} samples")
    return SAMPLER(
        sobol=device.upload(sobol_table(), Category.TABLES, "Sobol points").address,
        seed=sampling.seed * 0x2C1B3C6D % (1 << 32),
        sample_bits=(sampling.samples - 1).bit_length(),
    )
