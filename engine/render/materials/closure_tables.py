"""The tables that closures read. tools/albedo_tables.py computes them."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.image import Extension


@functools.cache
def _albedo_tables() -> dict[str, NDArray[np.uint16]]:
    with np.load(Path(__file__).with_name("albedo_tables.npz")) as tables:
        return dict(tables)


def upload_closure_tables(device: Device, globals_: NDArray[np.void]) -> None:
    for name, table in _albedo_tables().items():
        pixels = device.upload_pixels(table.reshape(-1, *table.shape[2:]), Category.TABLES, f"{name} table")
        globals_[f"{name}_table"] = device.texture(pixels, Extension.EXTEND, bilinear=True)
