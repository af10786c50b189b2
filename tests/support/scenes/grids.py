"""Volume objects with voxel grids. Importing this skips a test module where OpenVDB is missing."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
import pytest

from support import build
from support.nodes import material, node
from warpath.engine.blender.export.util.bundled import bundled_module

openvdb = bundled_module("openvdb") or pytest.skip("needs OpenVDB", allow_module_level=True)


FOLDER = tempfile.TemporaryDirectory()


def grid(name="density", size=4, channels=(), seed=0, first=(-2, -2, -2), matrix=None):
    """Random blocks, of which some are empty, about 0.6 wide in all."""
    values = np.random.default_rng(seed).random((4, 4, 4, *channels), np.float32)
    values[values < 0.4] = 0
    made = openvdb.Vec3SGrid() if channels else openvdb.FloatGrid()
    made.copyFromArray(values.repeat(size // 4, 0).repeat(size // 4, 1).repeat(size // 4, 2), ijk=first)
    made.name, made.transform = name, openvdb.createLinearTransform(matrix or 0.6 / size)
    return made


def volume(grids, surface, **placement):
    data = bpy.data.volumes.new("Cloud")
    data.filepath = str(Path(FOLDER.name, f"{len(list(Path(FOLDER.name).iterdir()))}.vdb"))
    openvdb.write(data.filepath, grids)
    if surface:
        data.materials.append(surface)
    return build.add_object(data, **placement)


def glow(color="density", strength=3.0):
    color = node("Attribute", attribute_name=color) if isinstance(color, str) else color
    return material(None, Volume=node("Emission", Color=color, Strength=strength))
