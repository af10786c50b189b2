"""How images are stored. Their values are compared with Cycles in the look tests."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import bpy
import numpy as np
import pytest

from support import build
from support.exporting import Recorder, export, write_image
from support.nodes import emission, node
from warpath.engine.blender.export.images import colorspace, files
from warpath.engine.blender.export.images.sequences import frame_path

pytestmark = pytest.mark.usefixtures("scene")
PATTERN = np.random.default_rng(0).uniform(0.1, 0.9, (3, 5, 4))


def exported_images(*images, monitor=None, **settings):
    for image in images:
        build.plane(emission(node("TexImage", image=image, **settings)))
    return [material.graph.nodes[0].properties["image"] for material in export(monitor).materials]


@pytest.mark.parametrize(("channels", "stored"), [(1, 1), (2, 4), (3, 4), (4, 4)])
@pytest.mark.parametrize(
    ("name", "storage"), [("a.png", "uint8"), ("a.png", "uint16"), ("a.exr", "half"), ("a.exr", "float")]
)
def test_image_keeps_its_depth(tmp_path, name, storage, channels, stored):
    (image,) = exported_images(bpy.data.images.load(write_image(tmp_path / name, PATTERN[..., :channels], storage)))
    assert image.pixels.shape == (3, 5, stored)
    assert image.pixels.dtype == {"half": "float16", "float": "float32"}.get(storage, storage)
    assert (image.srgb, image.premultiplied) == (name == "a.png", channels in (2, 4))


def test_image_is_exported_once():
    image = bpy.data.images.new("Shared", 2, 2)
    first, second = exported_images(image, image)
    assert first is second


@pytest.mark.parametrize("packed", [False, True])
def test_images_that_read_one_file_alike_are_one(tmp_path, packed):
    paths = [write_image(tmp_path / "a.png", PATTERN), f"{tmp_path}/./a.png"]
    paths += [paths[0], write_image(tmp_path / "b.png", PATTERN[::-1])]
    images = [bpy.data.images.load(path) for path in paths]
    images[2].colorspace_settings.name = "Non-Color"
    for image in images * packed:
        image.pack()
    found = exported_images(*images)
    assert [found.index(each) for each in found] == [0, 0, 2, 3]


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_blender_gives_the_same_texels_without_openimageio(tmp_path, monkeypatch, channels):
    (expected,) = exported_images(bpy.data.images.load(write_image(tmp_path / "a.png", PATTERN[..., :channels])))
    monkeypatch.setattr(files, "bundled_module", lambda name: None)
    (found,) = exported_images()
    np.testing.assert_array_equal(found.pixels, expected.pixels, strict=True)


def test_colour_space_that_cannot_be_converted_is_named(tmp_path, monkeypatch):
    image = bpy.data.images.load(write_image(tmp_path / "a.png", PATTERN))
    image.colorspace_settings.name = "ACEScg"
    monkeypatch.setattr(colorspace, "bundled_module", lambda name: None)
    exported_images(image, monitor=(recorder := Recorder()))
    assert ['"a.png": colour space "ACEScg"' in warning for warning in recorder.warnings] == [True]


@pytest.mark.parametrize("kept_bytes", [None, 0, 20, 3000])
def test_missing_or_damaged_file_is_magenta_and_named(tmp_path, kept_bytes):
    path = Path(write_image(tmp_path / "wood.png", np.random.default_rng(0).uniform(size=(64, 64, 3))))
    image = bpy.data.images.load(str(path))
    if kept_bytes is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:kept_bytes])
    (found,) = exported_images(image, monitor=(recorder := Recorder()))
    assert (found.pixels == (255, 0, 255, 255)).all()
    (warning,) = recorder.warnings
    with pytest.raises(OSError, match=r"\w+ \w+") as reason:
        files.inspect_file(path).decode()
    assert '"wood.png"' in warning and str(reason.value) in warning


def test_texels_that_are_not_finite_become_black(tmp_path):
    pixels = PATTERN[..., :3].copy()
    pixels[0, 1, 2], pixels[2, 3, 0] = np.nan, np.inf
    (image,) = exported_images(bpy.data.images.load(write_image(tmp_path / "a.exr", pixels, "float")))
    assert np.argwhere(~image.pixels.any(axis=2)).tolist() == [[0, 1], [2, 3]]


def test_sequence_follows_the_frame(tmp_path, scene):
    paths = [write_image(tmp_path / f"step{frame}.png", np.full((1, 1, 1), frame / 255)) for frame in (1, 2, 3)]
    image = build.set_properties(bpy.data.images.load(paths[0]), {"source": "SEQUENCE"})
    playing = {"frame_duration": 3, "use_auto_refresh": True}
    exported_images(image, configure=lambda made: build.set_properties(made.image_user, playing))
    scene.frame_set(3)
    assert exported_images()[0].pixels.item() == 3


@pytest.mark.parametrize(
    ("name", "frame", "expected"),
    [("a2_007.png", 12, "a2_012.png"), ("7v.exr", 123, "123v.exr"), ("a1.jp2", -4, "a0.jp2"), ("a.png", 3, "a3.png")],
)
def test_frame_replaces_the_last_number_of_the_name(name, frame, expected):
    assert Path(frame_path(f"shot5/{name}", frame)) == Path("shot5", expected)


CUSTOM_CONFIG = """
    ocio_profile_version: 2
    roles: {default: Plain, scene_linear: Plain, reference: Plain, data: Raw, default_byte: Squared,
            default_float: Plain, default_sequencer: Plain, color_picking: Plain, texture_paint: Plain}
    displays:
      Screen:
        - !<View> {name: Standard, colorspace: Plain}
    colorspaces:
      - !<ColorSpace> {name: Plain}
      - !<ColorSpace> {name: Raw, isdata: true}
      - !<ColorSpace> {name: Squared, to_scene_reference: !<ExponentTransform> {value: [2, 2, 2, 1]}}
"""
EXPORT_ONE_IMAGE = """
    import sys, bpy
    from support import blender, build, exporting, nodes
    blender.empty_scene()
    build.plane(nodes.emission(nodes.node("TexImage", image=bpy.data.images.load(sys.argv[1]))))
    print("texel", exporting.export().materials[0].graph.nodes[0].properties["image"].pixels.item())
    blender.disable_addon()
"""


@pytest.mark.parametrize("variable", ["OCIO", "BLENDER_OCIO"][: 1 + (bpy.app.version >= (5, 0))])
def test_custom_opencolorio_configuration(tmp_path, variable):
    config = tmp_path / "config.ocio"
    config.write_text(textwrap.dedent(CUSTOM_CONFIG))
    path = write_image(tmp_path / "a.png", np.full((1, 1, 1), 0.6))
    output = subprocess.check_output(
        [sys.executable, "-c", textwrap.dedent(EXPORT_ONE_IMAGE), path],
        cwd=Path(__file__).parents[1],
        env={name: value for name, value in os.environ.items() if name != "OCIO"} | {variable: str(config)},
        text=True,
    )
    assert float(output.split("texel")[1].split()[0]) == pytest.approx(float(np.float16(0.36)), abs=1e-4)
