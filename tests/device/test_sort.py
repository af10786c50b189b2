"""The radix sort of the BVH builder."""

import time

import numpy as np
import pytest

from warpath.engine.device.ledger import Category
from warpath.engine.device.select import open_device
from warpath.engine.render.accel.sort import TILE_KEYS, sort_keys
from warpath.engine.render.codegen.modules import builder_unit


def random_keys(count, mask=2**64 - 1):
    return np.random.default_rng(count).integers(0, 2**64, count, np.uint64) & np.uint64(mask)


def builder_on(device):
    return device.load(*device.compiler.compile([builder_unit()]))


def test_the_order_is_numpys_stable_one(device):
    """The masks leave all keys equal, or a few values that differ in the lowest and the highest digit."""
    kernels = builder_on(device)
    for count in (1, 31, 33, TILE_KEYS, TILE_KEYS + 1, 40 * TILE_KEYS - 7):
        for mask in (2**64 - 1, 0, 0x8100_0000_0000_0003):
            keys = random_keys(count, mask)
            buffer = device.upload(keys, Category.SCRATCH, "keys")
            order = sort_keys(device, kernels, buffer)
            np.testing.assert_array_equal(device.download(order), np.argsort(keys, kind="stable"))
            np.testing.assert_array_equal(device.download(buffer), np.sort(keys))
            device.free(buffer, order)
            assert device.ledger.used == 0


@pytest.mark.gpu
@pytest.mark.usefixtures("shipped_kernels")
def test_thirty_million_keys_take_a_moment():
    keys = random_keys(30_000_000)
    with open_device("cuda") as device:
        kernels, buffer = builder_on(device), device.upload(keys, Category.SCRATCH, "keys")
        start = time.perf_counter()
        order = sort_keys(device, kernels, buffer)
        device.download(order, 1)
        seconds = time.perf_counter() - start
        print(f"\n{seconds * 1000:.1f} ms", {name: round(1000 * each, 1) for name, each in kernels.seconds().items()})
        found = device.download(buffer)
        assert (found[1:] >= found[:-1]).all() and (keys[device.download(order)] == found).all()
    assert seconds < 0.5
