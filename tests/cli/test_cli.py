"""The `warpath` command."""

import os
import signal
import subprocess
import sys

import bpy
import numpy as np
import pytest

from support import blender
from support.scenes.poster import GREEN, SKY, assert_poster, build_poster, expected_poster
from warpath.cli.main import main
from warpath.engine.blender import layer

COMMAND = [sys.executable, "-m", "warpath.cli"]


@pytest.fixture
def save(scene, tmp_path, monkeypatch):
    """Builds the poster as a Cycles scene. Calling the result saves it as scene.blend, in the working folder."""
    monkeypatch.chdir(tmp_path)
    build_poster()
    scene.render.engine = "CYCLES"
    return lambda: bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))


def render(*arguments):
    return main(["render", "scene.blend", *arguments])


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_flags_override_the_file(scene, save, tmp_path, monkeypatch):
    scene.render.resolution_percentage, scene.view_layers[0].samples = 50, 7
    save()
    samples, real_render = [], layer.sample_frame
    monkeypatch.setattr(
        layer, "sample_frame", lambda *args: samples.append(args[0].sampling.samples) or real_render(*args)
    )
    assert render("-o", "new folder/out.exr", "--size", "20x20", "--samples", "3") == 0
    assert samples == [3]
    assert files(tmp_path) == ["new folder", "new folder/out.exr", "scene.blend"]
    assert_poster(blender.read_picture(tmp_path / "new folder/out.exr"), expected_poster(20))


@pytest.mark.parametrize(
    ("name", "signature"),
    [("a.png", b"\x89PNG"), ("a.JPG", b"\xff\xd8"), ("a.exr", b"v/1\x01"), ("a.tif", b"II*"), ("a.hdr", b"#?")],
)
def test_the_suffix_sets_the_format_even_of_a_movie_project(scene, save, tmp_path, name, signature):
    if hasattr(scene.render.image_settings, "media_type"):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format = "FFMPEG"
    save()
    assert render("-o", name) == 0
    assert (tmp_path / name).read_bytes().startswith(signature)


@pytest.mark.parametrize("suffixes", [[""], ["_L", "_R"]], ids=["mono", "stereo"])
def test_only_the_missing_frames_are_rendered(scene, save, tmp_path, suffixes):
    scene.render.use_multiview = len(suffixes) > 1
    save()
    assert render("-o", "#.png", "--frames", "1-2", "--size", "8x8") == 0
    (tmp_path / f"2{suffixes[-1]}.png").write_bytes(b"")
    assert render("-o", "#.png", "--frames", "1-3", "--skip-existing") == 0
    for suffix in suffixes:
        assert [len(blender.read_picture(tmp_path / f"{frame}{suffix}.png")) for frame in (1, 2, 3)] == [8, 32, 32]


def test_both_eyes_go_into_one_file_if_the_scene_says_so(scene, save, tmp_path):
    settings = scene.render.image_settings
    scene.render.use_multiview, settings.file_format, settings.views_format = True, "PNG", "STEREO_3D"
    settings.stereo_3d_format.display_mode = "SIDEBYSIDE"
    save()
    assert render("-o", "out.png") == 0
    assert files(tmp_path) == ["out.png", "scene.blend"]
    assert blender.read_picture(tmp_path / "out.png").shape == (32, 64, 4)


def test_a_png_keeps_a_transparent_film(scene, save, tmp_path):
    scene.render.film_transparent, scene.render.image_settings.file_format = True, "JPEG"
    save()
    assert render("-o", "out.png") == 0
    alpha = blender.read_picture(tmp_path / "out.png")[..., 3]
    np.testing.assert_array_equal(alpha, expected_poster(32, sky=(0, 0, 0, 0))[..., 3])


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("f_###.exr", ["f_009.exr", "f_010.exr"]),
        ("#a#.exr", ["#a9.exr", "#a10.exr"]),
        ("f.exr", ["f0009.exr", "f0010.exr"]),
    ],
)
def test_frames(scene, save, tmp_path, pattern, names):
    red = scene.objects["Red"]
    red.keyframe_insert("hide_render", frame=9)
    red.hide_render = True
    red.keyframe_insert("hide_render", frame=10)
    save()
    assert render("-o", pattern, "--frames", "9-10") == 0
    assert files(tmp_path) == sorted([*names, "scene.blend"])
    assert_poster(blender.read_picture(tmp_path / names[0]), expected_poster(32))
    assert_poster(blender.read_picture(tmp_path / names[1]), expected_poster(32, red=SKY, green=GREEN))


def test_scripts_in_the_file_never_run(scene, save, tmp_path):
    script = bpy.data.texts.new("script.py")
    script.write("open('script ran', 'w').close()")
    script.use_module = True
    scene.objects["Red"].driver_add("pass_index").driver.expression = "open('driver ran', 'w').close() or 1"
    scene.render.use_freestyle = True
    freestyle = scene.view_layers[0].freestyle_settings
    freestyle.mode, freestyle.modules.new().script = "SCRIPT", script
    save()
    folder = tmp_path / "clean"
    folder.mkdir()
    subprocess.run([*COMMAND, "render", "../scene.blend", "-o", "out.exr"], cwd=folder, check=True)
    assert files(folder) == ["out.exr"]
    assert_poster(blender.read_picture(folder / "out.exr"), expected_poster(32))


@pytest.mark.parametrize(
    "flags",
    [
        "--samples=0",
        "--samples=many",
        "--size=100",
        "--size=1x1",
        "--size=99999x9",
        "--frames=5-2",
        "--frames=",
        "-o=a.txt",
    ],
)
def test_bad_flags(flags, capsys):
    with pytest.raises(SystemExit) as stop:
        render("-o", "out.png", flags)
    assert stop.value.code == 2
    assert repr(flags.split("=")[1]) in capsys.readouterr().err


@pytest.mark.parametrize("damage", ["missing", "empty", "text", "truncated"])
def test_a_bad_file(save, tmp_path, capsys, damage):
    save()
    path = tmp_path / "scene.blend"
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes({"empty": b"", "text": b"not a scene" * 9, "truncated": path.read_bytes()[:2000]}[damage])
    assert render("-o", "out.png") == 1
    assert "warpath: error: cannot open scene.blend" in capsys.readouterr().err
    assert not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("output", ["scene.blend/out.png", "folder.png"])
def test_an_unwritable_output_is_found_before_rendering(save, tmp_path, capsys, monkeypatch, output):
    save()
    (tmp_path / "folder.png").mkdir()
    monkeypatch.delattr(layer, "sample_frame")
    assert render("-o", output) == 1
    assert f"warpath: error: cannot write {output}" in capsys.readouterr().err


@pytest.mark.parametrize(("cause", "message"), [("camera", "camera"), ("device", "WARPATH_DEVICE")])
def test_a_failed_render_leaves_an_older_picture_alone(scene, save, tmp_path, capsys, monkeypatch, cause, message):
    if cause == "camera":
        bpy.data.objects.remove(scene.camera)
    else:
        monkeypatch.setenv("WARPATH_DEVICE", "abacus")
    save()
    (tmp_path / "out.png").write_text("older")
    assert render("-o", "out.png") == 1
    assert message in capsys.readouterr().err.partition("warpath: error:")[2]
    assert files(tmp_path) == ["out.png", "scene.blend"]
    assert (tmp_path / "out.png").read_text() == "older"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_render_and_writes_nothing(scene, save, tmp_path, stop):
    scene.cycles.samples, scene.cycles.time_limit = 2**24, 20
    save()
    command = [*COMMAND, "render", "scene.blend", "-o", "out.png"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert any("Sample " in line for line in process.stdout)
        process.send_signal(stop)
        output = process.communicate(timeout=30)[0]
    assert process.returncode == 130
    assert "Traceback" not in output
    assert files(tmp_path) == ["scene.blend"]


def test_a_missing_system_library_is_explained(save, tmp_path):
    save()
    (tmp_path / "bpy.py").write_text("raise ImportError('libXi.so.6: cannot open shared object file: No such file')")
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}"}
    command = [*COMMAND, "render", "scene.blend", "-o", "out.png"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "libXi.so.6" in done.stderr and "apt-get install" in done.stderr and "libxi6" in done.stderr
    assert "Traceback" not in done.stderr
