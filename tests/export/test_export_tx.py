"""The .tx files of the texture cache: Cycles' own, by name and by content, and harmless when they fail."""

import os
import sys
from pathlib import Path
from weakref import WeakSet

import bpy
import numpy as np
import pytest

from support import build
from support.blender import render
from support.exporting import Recorder, export, write_image
from support.nodes import material, node
from warpath.engine.blender.export.images import texture_cache, tx_file
from warpath.engine.render.monitor import RenderError
from warpath.engine.scene.fingerprint import fingerprint
from warpath.engine.scene.image import Image, TiledImage, level_sizes

NOISE = np.random.default_rng(0).uniform(0.05, 1, (150, 266, 4))
SMOOTH = np.cumsum(np.cumsum(NOISE - 0.525, 0), 1) / 150 + 0.5


@pytest.fixture(autouse=True)
def generating(scene):
    if not hasattr(scene.render, "use_texture_cache"):
        pytest.skip("this Blender has no texture cache")
    scene.render.use_auto_generate_texture_cache = True
    yield
    bpy.context.preferences.filepaths.texture_cache_directory = ""


def show(path, space=None, alpha="STRAIGHT"):
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.name, image.alpha_mode = space or image.colorspace_settings.name, alpha
    build.plane(material(node("BsdfDiffuse", node("TexImage", image=image))))
    return image


def exported(monitor=None):
    return [each.graph.nodes[0].properties["image"] for each in export(monitor).materials]


def levels_of(image):
    sizes = enumerate(level_sizes(*image.shape[:2]))
    return image.mipmap.read([(level, slice(0, height), slice(0, width)) for level, (height, width) in sizes])


def tx_files(folder):
    return {path: path.stat().st_ino for path in Path(folder).rglob("*") if path.suffix not in ("", ".png", ".exr")}


def test_each_engine_takes_the_files_of_the_other(tmp_path):
    cases = [
        ("a.png", 3, "uint8", "sRGB", "STRAIGHT"),
        ("b.png", 4, "uint8", "sRGB", "STRAIGHT"),
        ("c.png", 4, "uint16", "Non-Color", "CHANNEL_PACKED"),
        ("d.png", 1, "uint8", "sRGB", "NONE"),
        ("e.png", 3, "uint8", "ACEScg", "STRAIGHT"),
        ("f.exr", 4, "half", "Linear Rec.709", "PREMUL"),
        ("g é.exr", 3, "float", "Non-Color", "STRAIGHT"),
    ]
    for name, channels, storage, *reading in cases:
        show(write_image(tmp_path / name, SMOOTH[..., :channels].clip(0.2, 1), storage), *reading)
    show(write_image(tmp_path / "grey.png", SMOOTH[..., :1].repeat(3, 2)))
    for path in tmp_path.iterdir():
        os.utime(path, (1e9, 1e9))
    ours = [levels_of(each) for each in exported()]
    written = tx_files(tmp_path)
    assert len(written) == len(ours)
    render("CYCLES", samples=1)
    assert tx_files(tmp_path) == written

    for path in written:
        path.unlink()
    render("CYCLES", samples=1)
    written = tx_files(tmp_path)
    for levels, image in zip(ours, exported(), strict=True):
        channels = 1 if image.name == "grey.png" else 4  # Cycles keeps all four
        for own, theirs in zip(levels, (each[..., :channels] for each in levels_of(image)), strict=True):
            assert (own.shape, own.dtype) == (theirs.shape, theirs.dtype), image.name
            step = 1 if own.dtype.kind == "u" else 2**-10
            np.testing.assert_allclose(own.astype(float), theirs, atol=2 * step, err_msg=image.name)
    assert tx_files(tmp_path) == written


@pytest.mark.parametrize("folder", ["relative/cache", "{tmp_path}/shared"])
def test_the_folder_in_the_preferences_is_followed(tmp_path, folder):
    bpy.context.preferences.filepaths.texture_cache_directory = folder = folder.format(tmp_path=tmp_path)
    (tmp_path / "maps").mkdir()
    show(write_image(tmp_path / "maps/a.png", NOISE))
    exported()
    written = tx_files(tmp_path)
    assert [path.parent for path in written] == [tmp_path / "maps" / folder]
    render("CYCLES", samples=1)
    assert tx_files(tmp_path) == written


def test_the_switches_have_the_meaning_that_cycles_gives_them(scene, tmp_path):
    show(write_image(tmp_path / "a.png", NOISE))
    kinds = []
    for reads, generates in ((True, False), (False, True), (True, True), (True, False), (False, False)):
        scene.render.use_texture_cache, scene.render.use_auto_generate_texture_cache = reads, generates
        kinds.append((type(exported()[0]), len(tx_files(tmp_path))))
    assert kinds == [(Image, 0), (Image, 0), (TiledImage, 1), (TiledImage, 1), (Image, 1)]


def test_a_limit_on_the_size_skips_levels(scene, tmp_path):
    show(write_image(tmp_path / "a.png", NOISE))
    levels = levels_of(exported()[0])
    scene.render.use_simplify, scene.cycles.texture_limit, scene.cycles.texture_resolution = True, "256", 0.25
    (image,) = exported()
    assert image.blur == 4
    np.testing.assert_array_equal(image.pixels[::-1], levels[1], strict=True)


@pytest.mark.parametrize(("name", "storage"), [("a.png", "uint8"), ("a.exr", "half")])
@pytest.mark.parametrize("harm", ["stale", "empty", "cut", "last byte", "scribbled", "removed later"])
@pytest.mark.parametrize("generates", [False, True])
def test_a_bad_file_does_no_harm(scene, tmp_path, monkeypatch, name, storage, harm, generates):
    monkeypatch.setattr(tx_file, "MAX_KEPT_OPEN", 0)
    source = Path(write_image(tmp_path / name, NOISE, storage))
    show(source)
    exported()
    (path,) = tx_files(tmp_path)
    data, times = path.read_bytes(), (source.stat().st_mtime,) * 2
    if harm == "stale":
        write_image(source, NOISE[::-1], storage)
        os.utime(source, (times[0] + 5,) * 2)
    scribbled = data[:4000] + bytes(20_000) + data[24_000:]
    spoilt = {"empty": b"", "cut": data[: len(data) // 2], "last byte": data[:-1], "scribbled": scribbled}
    path.write_bytes(spoilt.get(harm, data))
    os.utime(path, times)
    scene.render.use_auto_generate_texture_cache = generates
    (found,) = exported(recorder := Recorder())
    if harm == "removed later":
        path.unlink()
    scene.render.use_texture_cache = False
    np.testing.assert_array_equal(found.pixels, exported()[0].pixels, strict=True)
    assert not recorder.warnings


def test_where_no_file_can_be_written_the_image_is_whole(tmp_path):
    (tmp_path / "blender_tx").touch()
    show(write_image(tmp_path / "a.png", NOISE))
    assert isinstance(exported()[0], Image)


def test_a_full_disk_leaves_no_file_and_the_same_levels(tmp_path, monkeypatch):
    def filling_up(levels):
        yield next(levels)
        raise OSError("No space left on device")

    show(write_image(tmp_path / "a.png", NOISE))
    write = texture_cache.write_tx
    with monkeypatch.context() as patch:
        patch.setattr(texture_cache, "write_tx", lambda path, levels, *rest: write(path, filling_up(levels), *rest))
        held = levels_of(exported()[0])
    assert not tx_files(tmp_path)
    for found, expected in zip(held, levels_of(exported()[0]), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_a_damaged_source_is_magenta_and_named(tmp_path):
    path = Path(write_image(tmp_path / "wood.png", NOISE))
    path.write_bytes(path.read_bytes()[:30_000])
    show(path)
    (found,) = exported(recorder := Recorder())
    assert (found.pixels == (255, 0, 255, 255)).all() and not tx_files(tmp_path)
    assert ['"wood.png" is damaged' in each for each in recorder.warnings] == [True]


def test_losing_both_files_during_a_render_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tx_file, "MAX_KEPT_OPEN", 0)
    show(write_image(tmp_path / "a.png", NOISE))
    (found,) = exported()
    for path in (tmp_path / "a.png", *tx_files(tmp_path)):
        path.unlink()
    with pytest.raises(RenderError, match=r"a\.png can be read"):
        levels_of(found)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_only_so_many_files_are_open_and_only_while_their_scene_lasts(tmp_path, monkeypatch):
    def open_files():
        return sum(each.resolve().is_relative_to(tmp_path) for each in Path("/proc/self/fd").iterdir())

    monkeypatch.setattr(tx_file, "MAX_KEPT_OPEN", 2)
    monkeypatch.setattr(tx_file.TxFile, "_kept_open", WeakSet())
    for name in ("a.png", "b.exr", "c.png", "d.exr"):
        show(write_image(tmp_path / name, NOISE))
    build.camera()
    render(samples=1)
    assert open_files() == 0
    images = exported()
    assert all(map(levels_of, images)) and open_files() == 2


def test_a_copy_on_another_machine_is_the_same_image(tmp_path):
    for folder, pixels in (("here", NOISE), ("there", NOISE), ("edited", NOISE[::-1])):
        (tmp_path / folder).mkdir()
        show(write_image(tmp_path / folder / "a.png", pixels))
    here, there, edited = (fingerprint(each.mipmap) for each in exported())
    assert here == there != edited
