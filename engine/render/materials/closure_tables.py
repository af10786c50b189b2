"""The tables that closures read. tools/albedo_tables.py computes them."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device
from ...device.ledger import Category
from ...scene.arrays import Floats
from ...scene.image import Extension

FLAT_SPECTRUM = np.array([1.2050, 0.9483, 0.9086])  # illuminant E in Rec. 709


@functools.cache
def _albedo_tables() -> dict[str, NDArray[np.uint16]]:
    with np.load(Path(__file__).with_name("albedo_tables.npz")) as tables:
        return dict(tables)


def upload_closure_tables(device: Device, globals_: NDArray[np.void]) -> None:
    for name, table in _albedo_tables().items():
        _upload(device, globals_, name, table)


def upload_fringes_for(from_rec709: Floats, device: Device, globals_: NDArray[np.void]) -> None:
    """Replaces the colours of thin films, which are stored for Rec. 709, by those of another working space.

    They are linear in the senses, and each is relative to what its sense makes of a flat spectrum.
    """
    mixture = from_rec709[:, :3] * FLAT_SPECTRUM
    table = _albedo_tables()["fringe"].copy()
    mixed = table[..., :3] @ (mixture / mixture.sum(1, keepdims=True)).T
    table[..., :3] = np.rint(mixed).clip(0, np.iinfo(table.dtype).max)
    _upload(device, globals_, "fringe", table)


def _upload(device: Device, globals_: NDArray[np.void], name: str, table: NDArray[np.uint16]) -> None:
    pixels = device.upload_pixels(table.reshape(-1, *table.shape[2:]), Category.TABLES, f"{name} table")
    globals_[f"{name}_table"] = device.texture(pixels, Extension.EXTEND, bilinear=True)
