"""Volume objects, against Cycles. Most only glow, which shows the sum of a grid along each ray."""

from dataclasses import replace
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from support import build
from support.cases import Chart
from support.exporting import export, export_warnings, geometry_nodes
from support.nodes import material, node
from support.scenes.grids import glow, grid, openvdb, volume
from warpath.engine.blender.export.geometry.volumes import VolumeShader, export_smoke
from warpath.engine.blender.export.geometry.voxels import read_bricks, vdb_source
from warpath.engine.render.monitor import Monitor
from warpath.engine.scene.geometry import AttributeKey, AttributeKind

chart = Chart(16, 64)


def backdrop():
    build.plane(material(node("Emission")), (0, 0, -1))


@chart.case
def linear(on):
    # Cycles' default method first spends many seconds on an octree for each object.
    build.set_properties(bpy.context.scene.cycles, {"volume_biased": True, "volume_step_rate": 0.25})
    volume([grid(seed=on)], glow())


@chart.case
def cubic(on):
    volume([grid()], surface := glow())
    surface.cycles.volume_interpolation = "CUBIC" if on else "LINEAR"


@chart.case
def many_bricks(on):
    volume([grid(size=80, first=(-43 if on else -33, -37, 3))], glow())


@chart.case
def vectors(on):
    volume([grid("color", channels=(3,) if on else ())], glow("color"))


@chart.case
def grid_transform(on):
    sheared = [[-0.1, 0.05 * on, 0, 0], [0.03, 0.12, 0.04, 0], [0, 0, 0.1, 0], [0.05, 0, 0, 1]]
    volume([grid(matrix=sheared)], glow(), rotation=(0.3, 0.2, 0))


@chart.case
def two_grids_of_different_sizes(on):
    both = node("Math", node("VolumeInfo")["Density"], node("VolumeInfo")["Flame"])
    volume([grid(), grid("flame" if on else "other", 12, seed=1, first=(-3, -8, 0))], glow(both))


@chart.case
def density_in_world_space(on):
    volume([grid()], glow(), scale=(1, 1, 2)).data.render.space = "WORLD" if on else "OBJECT"


@chart.case
def density_in_object_space(on):
    volume([grid()], glow(), scale=(1, 1, 2)).data.render.space = "OBJECT" if on else "WORLD"


@chart.case
def default_material(on):
    volume([grid()], None if on else material(node("BsdfDiffuse")), scale=(1, 1, 2)).data.render.space = "WORLD"
    backdrop()


@chart.case
def generated_in_a_grid(on):
    coordinates = node("TexCoord")["Generated" if on else "Object"]
    volume([grid()], glow(coordinates, node("VolumeInfo")["Density"]))


@chart.case
def generated_in_a_mesh(on):
    build.cube(glow(node("TexCoord")["Generated" if on else "Object"], 1.0), size=0.6, rotation=(0.3, 0, 0.3))


@chart.case
def from_geometry_nodes(on):
    def fill(_):
        density = node("TexNoise", Scale=4.0) if on else 0.1
        cube = node("GeometryNodeVolumeCube", density, 0.0, (-0.3,) * 3, (0.3,) * 3, 12, 12, 12)
        return node("GeometryNodeSetMaterial", cube, Material=glow())

    geometry_nodes(build.plane(), fill)


def test_volume_objects_look_as_in_cycles():
    chart.check(changed="generated_in_a_grid|grid_transform|from_geometry_nodes")


def test_missing_file_is_named_and_left_out(scene):
    volume([grid()], glow()).data.filepath = "//absent.vdb"
    (warning,) = export_warnings()
    assert '"Cloud"' in warning
    assert "absent.vdb" in warning
    assert not len(export().meshes[0].triangle_faces)


def test_empty_and_even_bricks_are_stored_once(scene):
    fog = openvdb.FloatGrid()
    fog.name = "density"
    fog.fill((0, 0, 0), (79, 79, 79), 0.5)
    fog.fill((200, 200, 200), (200, 200, 200), 1.0)
    volume([fog], glow())
    (stored,) = export().meshes[0].grids.values()
    assert stored.bricks.size > 25**3
    assert np.count_nonzero(stored.bricks) > 11**3
    assert len(stored.voxels) < 11**3 - 8**3


def test_only_the_occupied_parts_of_a_grid_are_read():
    fog, sizes = openvdb.FloatGrid(), []
    places = [(0, 0, 0), (-700, 31, 32), (27, 28, -29), (900, 1000, 300)]
    for number, place in enumerate(places, 1):
        fog.fill(place, place, float(number))
    fog.fill((128, 0, 0), (255, 127, 127), 9.0)  # one tile
    source = vdb_source(fog)
    counting = replace(source, read=lambda first, shape: sizes.append(np.prod(shape)) or source.read(first, shape))
    stored, _ = read_bricks(counting, 0, False, Monitor())
    assert sum(sizes) < 4 * 128**3

    def value(voxel, before):
        """From the brick that begins there, or from the one before, which repeats its first layer."""
        at = np.rint(stored.to_voxels @ (*voxel, 1)).astype(int)
        block = (at - before) // 8
        brick = stored.bricks[tuple(block)]
        return stored.ranges[brick, 0] @ (1, stored.voxels[(brick, 0, *(at - 8 * block))])

    for before in (0, 1):
        found = [value(place, before) for place in (*places, (128, 0, 0), (200, 64, 127), (256, 0, 0))]
        assert found == pytest.approx([1, 2, 3, 4, 9, 9, 0], abs=1e-3)


def test_smoke_fills_the_texture_space_of_its_domain(scene):
    """The `bpy` wheels cannot simulate, so a stand-in holds the voxels: x runs fastest."""

    class Stored(list):
        def foreach_get(self, target):
            target[:] = self

    domain = SimpleNamespace(cache_frame_start=1, cache_frame_end=9, use_noise=False, clipping=1e-6)
    domain.domain_resolution, domain.density_grid = (4, 2, 2), Stored(np.eye(16)[7] * 0.5)
    density = AttributeKey(AttributeKind.NAMED, "density")
    arguments = ("Smoke", domain, build.cube(size=2).data)
    shader = VolumeShader(0, [density], cubic=False)
    stored = export_smoke(*arguments, 1, shader, Monitor()).grids[density]
    x, y, z = np.rint(stored.to_voxels @ (0.75, 0.5, -0.5, 1)).astype(int)
    brick = stored.bricks[x // 8, y // 8, z // 8]
    lowest, step = stored.ranges[brick, 0]
    assert lowest + step * stored.voxels[brick, 0, x % 8, y % 8, z % 8] == pytest.approx(0.5)
    assert not len(export_smoke(*arguments, 10, shader, Monitor()).triangle_faces)
