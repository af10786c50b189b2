"""`warpath render` renders the shot as the file describes it."""

import json
from pathlib import Path

import bpy
import pytest

from support import blender
from support.scenes.poster import assert_poster, build_poster, expected_poster
from warpath.cli.image_file import is_whole_image, open_image
from warpath.cli.main import main


@pytest.fixture
def render(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build_poster()
    scene.frame_start, scene.frame_end, scene.frame_step = 3, 7, 2

    def save_and_render(*flags):
        if not Path("scene.blend").exists():
            bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
        return main(["render", "scene.blend", *flags])

    return save_and_render


def written():
    return sorted(str(path) for path in Path().rglob("*.*") if path.suffix != ".blend")


@pytest.mark.parametrize(
    ("flag", "frames"),
    [
        ("-a", ["03", "05", "07"]),
        ("--frames=1-3", ["01", "03"]),
        ("--frames=1-2x1,9,2", ["01", "02", "09"]),
        ("--frames=-3--1", ["-01", "-03"]),
    ],
)
def test_frames(render, flag, frames):
    assert render("-o", "f##.png", flag) == 0
    assert written() == [f"f{frame}.png" for frame in frames]


@pytest.mark.parametrize("path", ["//out/", "//out/shot_", "//out/v1_##_left", "//out/1.png"])
def test_without_an_output_it_writes_where_blender_would(scene, render, path):
    scene.render.filepath = path
    assert render("--frames=5,12") == 0
    expected = [Path(bpy.context.scene.render.frame_path(frame=frame)).relative_to(Path.cwd()) for frame in (5, 12)]
    assert written() == sorted(map(str, expected))


@pytest.mark.parametrize("suffix", [".avif", ".cin", ".dpx", ".j2c", ".jp2", ".rgb"])
def test_the_rarer_formats(render, suffix, capsys):
    if render("-o", f"a{suffix}"):
        assert bpy.app.version < (5, 1) and "cannot write .avif files" in capsys.readouterr().err
    else:
        assert written() == [f"a{suffix}"] and is_whole_image(Path(f"a{suffix}"))


@pytest.mark.parametrize("name", ["a.mp4", "{a} b/a.mkv", "a.webm"])
def test_a_video_has_the_files_range(render, name):
    assert render("-o", name) == 0
    assert written() == [name] and bpy.data.movieclips.load(str(Path(name).resolve())).frame_duration == 3


def test_a_video_that_fails_leaves_the_old_one(render, capsys):
    Path("a.mp4").write_bytes(b"old")
    for flags, cause in (
        (["--size=31x31"], "divisible"),
        (["--frames=1,2,9"], "even steps"),
        (["--resume"], "needs images"),
    ):
        assert render("-o", "a.mp4", *flags) == 1 and cause in capsys.readouterr().err
    assert written() == ["a.mp4"] and Path("a.mp4").read_bytes() == b"old"


def test_the_scene_camera_layer_and_percentage(scene, render, capsys):
    scene.name, scene.camera.name = "Shot", "Wanted"
    scene.view_layers.new("Other")
    scene.collection.objects.link(away := bpy.data.objects.new("Away", bpy.data.cameras.new("Away")))
    scene.camera = scene.timeline_markers.new("Cut", frame=1).camera = away
    bpy.context.window_manager.windows[0].scene = bpy.data.scenes.new("Empty")
    flags = ["--scene=Shot", "--camera=Wanted", "--layer=Other", "--percentage=50", "--report=a.json"]
    assert render("-o", "a.exr", *flags) == 0
    assert_poster(blender.read_picture(Path("a.exr").resolve()), expected_poster(16))
    assert list(json.loads(Path("a.json").read_text())["layers"]) == ["Other"]
    assert render("-o", "b.exr", "--scene=Shot", "--camera=Red") == 1
    assert 'no camera "Red", only "' in capsys.readouterr().err


def test_cycles_tools_take_the_files(scene, render):
    if hasattr(scene.render.image_settings, "media_type"):
        scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    scene.render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
    assert render("-o", "a.exr", "--samples=3") == render("-o", "b.exr", "--samples=5") == 0
    first, second, merged = (str(Path(f"{name}.exr").resolve()) for name in "abc")
    bpy.ops.cycles.merge_images(input_filepath1=first, input_filepath2=second, output_filepath=merged)
    with open_image(Path(merged)) as file:
        assert file.spec().getattribute("cycles.ViewLayer.samples") == "8"


def test_the_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    number = capsys.readouterr().out.removeprefix("warpath ").strip()
    assert f'\nversion = "{number}"' in (Path(__file__).parents[2] / "pyproject.toml").read_text()


def test_a_video_that_cannot_take_its_place_is_kept(render, capsys):
    def block_the_name(*_):
        Path("a.mp4").mkdir(exist_ok=True)

    bpy.app.handlers.render_complete.append(bpy.app.handlers.persistent(block_the_name))
    try:
        assert render("-o", "a.mp4") == 1
    finally:
        bpy.app.handlers.render_complete.remove(block_the_name)
    (kept,) = Path().glob("a-rescued-*.mp4")
    assert kept.name in capsys.readouterr().err and bpy.data.movieclips.load(str(kept.resolve())).frame_duration == 3


def test_the_files_own_output_obeys_its_overwrite_switch(scene, render):
    scene.render.filepath, scene.render.use_overwrite = "//f#", False
    assert render("--frames=1") == 0
    first = Path("f1.exr").read_bytes()
    assert render("--frames=1,2", "--size=8x8") == 0
    assert Path("f1.exr").read_bytes() == first and Path("f2.exr").exists()
