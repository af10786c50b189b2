"""Images whose pixels are not simply those of one file with a plain name, against Cycles."""

import itertools
import os
import sys
import tempfile
from functools import partial

import bpy
import numpy as np
import pytest

from support import build
from support.blender import render, render_pair
from support.cases import Chart
from support.compare import Grid, assert_same, differing_cells
from support.exporting import export, write_image
from support.nodes import emission, node
from warpath.engine.blender.export.images.multilayer import LayerPass, find_pass
from warpath.engine.blender.export.util.bundled import bundled_module
from warpath.engine.blender.last_reports import last_reports


def show(image, kind="TexImage", **settings):
    build.plane(emission(node(kind, image=image, **settings)))


def channels(name, values, letters="RGBA"):
    return {f"{name}.{letter}": value for letter, value in zip(letters, values, strict=False)}


def write_layers(path, parts):
    """Each part is a name, and the value of each of its channels."""
    oiio = bundled_module("OpenImageIO") or pytest.skip("needs OpenImageIO")
    specs = [oiio.ImageSpec(2, 2, len(values), "float") for _, values in parts]
    for spec, (name, values) in zip(specs, parts, strict=True):
        spec.channelnames, spec.alpha_channel = tuple(values), -1
        spec.attribute("name", name)
    writer = oiio.ImageOutput.create(str(path))
    assert writer.open(str(path), tuple(specs))
    for number, (_, values) in enumerate(parts):
        assert number == 0 or writer.open(str(path), specs[number], "AppendSubimage")
        assert writer.write_image(np.tile(np.float32(list(values.values())), (2, 2, 1)))
    writer.close()
    return str(path)


def tiled(on, *, painted=False, float_buffer=False):
    image = bpy.data.images.new("Tiles", 4, 4, alpha=True, tiled=True, float_buffer=float_buffer)
    with bpy.context.temp_override(edit_image=image):
        add = partial(bpy.ops.image.tile_add, width=8, height=8, float=float_buffer)
        add(number=1002, generated_type="COLOR_GRID")
        add(number=1011, color=(0.7, 0.2 if on else 0.9, 0.5, 0.5))
    if painted:
        image.scale(3, 3, tile_index=1)
    show(image, Vector=node("VectorMath", node("TexCoord")["UV"], (2, 2, 2), operation="MULTIPLY"))


def test_packed_layers_and_tiles_look_as_in_cycles(tmp_path):
    chart, numbers = Chart(cell_pixels=8, samples=64), itertools.count()

    def layered(parts, on, space=None):
        image = bpy.data.images.load(write_layers(tmp_path / f"{next(numbers)}.exr", parts))
        image.colorspace_settings.name = space or image.colorspace_settings.name
        if on:
            image.pack()
        show(image)

    def environment(packed, on):
        path = write_image(tmp_path / f"sky{next(numbers)}.1001.png", np.full((2, 2, 3), (0.3, 0.5, 0.2)))
        image = build.set_properties(bpy.data.images.load(path), {"source": "TILED"})
        if packed == on:
            image.pack()
        show(image, "TexEnvironment")

    first, combined = channels("V.AAA", (0.1, 0.2, 0.3)), channels("V.Combined", (0.4, 0.5, 0.2, 0.5))
    normal, depth = channels("V.Normal", (0.3, 0.9, 0.1), "XYZ"), channels("V.Depth", (0.7,), "Z")
    chart.cases = {
        "layers": partial(layered, [("", first | combined | depth)]),
        "layers in ACEScg": partial(layered, [("", first | combined)], space="ACEScg"),
        "layers in parts": partial(layered, [("V.AAA", first), ("V.Combined", combined)]),
        "layers with a vector first": partial(layered, [("", first | normal)]),
        "layers with a number first": partial(layered, [("", first | normal | depth)]),
        "environment of packed tiles": partial(environment, True),
        "environment of tiles on disk": partial(environment, False),
        "generated tiles": tiled,
        "painted tiles": partial(tiled, painted=True),
        "painted float tiles": partial(tiled, painted=True, float_buffer=True),
    }
    chart.check(changed="parts|float")
    for image in (image for image in bpy.data.images if image.name.startswith("Tiles")):
        assert [(tile.number, tile.is_generated_tile) for tile in image.tiles] == [
            (n, True) for n in (1001, 1002, 1011)
        ]


def test_a_node_chooses_its_layer_and_pass_by_number():
    names = ["B.Combined.R", "V.AAA.X", "V.Mist.Z", "V.Combined.A", "V.Combined.B", "V.Combined.G", "V.Combined.R"]
    expected = [LayerPass(0, (6, 5, 4, 3), True), LayerPass(0, (2,), False), LayerPass(0, (1,), False)]
    assert [find_pass([("", names)], 1, number) for number in range(3)] == expected


def test_sequences_follow_the_frame_even_if_time_is_stretched(scene, tmp_path):
    users = {"plain": {}, "offset": {"frame_offset": 2}, "cyclic": {"use_cyclic": True, "frame_duration": 2}}
    users["late"] = {"frame_start": 3}
    paths = [write_image(tmp_path / f"shot2_{frame:03}.png", np.full((1, 1, 3), frame / 9)) for frame in range(1, 10)]
    image, grid = build.set_properties(bpy.data.images.load(paths[0]), {"source": "SEQUENCE"}), Grid(users)
    for name, settings in users.items():
        plane = build.plane(emission(node("TexImage", image=image)), grid.centre(name))
        user = plane.active_material.node_tree.nodes["Image Texture"].image_user
        build.set_properties(user, {"frame_duration": 7} | settings)
    build.chart_camera(grid, 4)
    scene.cycles.pixel_filter_type = "BOX"
    scene.render.frame_map_new = 200
    scene.frame_set(3)
    without = render_pair("CYCLES")
    scene.frame_set(6)
    reference = render_pair("CYCLES")
    assert set(differing_cells(without, reference, grid)) == set(users)
    assert_same(render_pair(), reference, grid)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode in names")
def test_paths_may_be_any_bytes(scene, tmp_path, monkeypatch):
    openvdb = bundled_module("openvdb") or pytest.skip("needs OpenVDB")
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))

    def moved(path):
        return str(path.rename(folder / (os.fsdecode(b"\xff") + path.name)))

    def volume(path):
        return build.add_object(build.set_properties(bpy.data.volumes.new("Cloud"), {"filepath": path}))

    write_image(tmp_path / "a.png", np.full((1, 1, 3), (0, 1, 0)))
    show(bpy.data.images.load(moved(tmp_path / "a.png")))
    grid = openvdb.FloatGrid()
    grid.name = "density"
    grid.fill((0, 0, 0), (1, 1, 1), 1.0)
    openvdb.write(str(tmp_path / "a.vdb"), [grid])
    cloud = volume(moved(tmp_path / "a.vdb"))
    assert any(mesh.grids for mesh in export().meshes)

    bpy.data.objects.remove(cloud)
    volume(str(folder / os.fsdecode(b"\xfe.vdb")))
    image = build.set_properties(
        bpy.data.images.new("Lost", 1, 1), {"source": "FILE", "filepath": str(folder / "b.png")}
    )
    build.plane(emission(node("TexImage", image=image)), (5, 0, 0))
    np.testing.assert_allclose(render()[16, 16], (0, 1, 0, 1), atol=1e-5)
    warnings = "\n".join(last_reports[scene.name].warnings)
    assert r"caf\xe9" in warnings and r"\xfe.vdb" in warnings
