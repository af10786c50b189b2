"""Rays take the levels of a .tx file that they take in Cycles."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from support import build
from support.cases import Chart
from support.exporting import write_image
from support.nodes import material, node, world
from warpath.engine.blender.export.images.mip_levels import mip_levels
from warpath.engine.blender.export.images.tx_file import write_tx
from warpath.engine.blender.export.images.tx_paths import tx_paths

SIDE = 1024
TINTS = np.array([(1, 1, 1), (1, 0.1, 0.1), (0.1, 1, 0.1), (0.1, 0.1, 1), (1, 1, 0.1)])
QUARTERS = np.array([[1, 0.4], [0.7, 0.2]]).repeat(SIDE // 2, 0).repeat(SIDE // 2, 1)


def give_tinted_levels(image, path):
    """Only the .tx file tells the levels apart."""
    texels = np.dstack([*[QUARTERS * 255] * 3, np.full_like(QUARTERS, 255)]).astype(np.uint8)
    tints = [(*TINTS[min(level, len(TINTS) - 1)], 1) for level in range(SIDE.bit_length())]
    levels = [(each * tint).astype(np.uint8) for each, tint in zip(mip_levels(texels, True), tints, strict=True)]
    target = tx_paths(image, Path(path))[0]
    target.parent.mkdir(exist_ok=True)
    write_tx(target, levels, False, Path(path).stat())


def test_levels(tmp_path):
    if bpy.app.version < (5, 3):
        pytest.skip("this Cycles has no texture cache")
    chart = Chart(cell_pixels=32, samples=16)

    def picture(on, udim=False):
        paths = [write_image(tmp_path / f"{on}.{tile}.png", QUARTERS[::-1, :, None]) for tile in (1001, 1002)]
        image = bpy.data.images.load(paths[0])
        if udim:
            image.source = "TILED"
            image.reload()
        for path in paths * on:
            give_tinted_levels(image, path)
        return image

    def lookup(on, scale, source="UV", shift=0.45, udim=False, **settings):
        place = node("Mapping", node("TexCoord")[source], Location=(shift, 0.45, 0.45), Scale=scale)
        return node("TexImage", place, image=picture(on, udim), **settings)

    def show(color, shape=build.plane, **placement):
        world()
        return shape(material(node("BsdfDiffuse", color)), **placement)

    cases = {
        "one": lambda on: show(lookup(on, (1 / 16,) * 3)),
        "between": lambda on: show(lookup(on, (0.18,) * 3)),
        "coarsest": lambda on: show(lookup(on, (1, 1, 1))),
        "stretched": lambda on: show(lookup(on, (1 / 16, 1 / 2, 1))),
        "tilted": lambda on: show(lookup(on, (1 / 8,) * 3), rotation=(1, 0, 0.5), size=0.8),
        "cubic": lambda on: show(lookup(on, (1 / 8,) * 3, interpolation="Cubic")),
        "udim": lambda on: show(lookup(on, (1 / 4,) * 3, shift=0.9, udim=True)),
        "box": lambda on: show(lookup(on, (0.05, 0.1, 0.2), "Object", projection="BOX"), build.sphere),
        "sphere": lambda on: show(lookup(on, (0.3,) * 3, "Object", shift=1, projection="SPHERE"), build.sphere),
    }
    chart.cases |= cases
    chart.check()
