"""The command destroys no file and no finished picture, and calls no broken picture written."""

import errno
import os
import re
import resource
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
import pytest

from support import blender
from support.scenes.poster import assert_poster, build_poster, expected_poster
from warpath.cli import frame
from warpath.cli.console import write_json
from warpath.cli.errors import CommandError
from warpath.cli.main import main
from warpath.cli.output import set_multilayer_format

SUFFIXES = [".bmp", ".exr", ".hdr", ".jpg", ".png", ".tga", ".tif", ".webp"]


@pytest.fixture
def save(scene, tmp_path, monkeypatch):
    """Builds the poster. Calling the result saves it as scene.blend, in the working folder."""
    for name in ("project", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    build_poster()
    return lambda: bpy.ops.wm.save_as_mainfile(filepath=str(Path("scene.blend").resolve()))


def render(*arguments):
    return main(["render", "scene.blend", *arguments])


def contents():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@contextmanager
def files_limited_to(size):
    """To a program this is a full disk, and it takes no privileges."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def limit_while_saving(monkeypatch, size):
    def save_picture(*arguments, real=frame.save_picture):
        with files_limited_to(size):
            real(*arguments)

    monkeypatch.setattr(frame, "save_picture", save_picture)


def kept_picture(capsys):
    return Path(re.search(r"The picture is kept as (.*)", capsys.readouterr().err)[1]).resolve()


@pytest.mark.parametrize("kind", [*SUFFIXES, "multilayer.exr", "stereo.png", "stereo multilayer.exr"])
def test_a_cut_picture_is_neither_written_nor_skipped(scene, save, capsys, monkeypatch, kind):
    scene.render.use_multiview, scene.render.use_stamp_render_time = "stereo" in kind, False
    if "multilayer" in kind:
        set_multilayer_format(scene)
        scene.view_layers[0].use_pass_z = True
    save()
    output = f"--output=a{kind}"
    assert render(output) == 0
    before = contents()
    last = Path(max(name for name in before if name != "scene.blend"))
    whole = last.read_bytes()

    for size in (40, len(whole) * 3 // 4, len(whole) - 1):
        with monkeypatch.context() as patch:
            limit_while_saving(patch, size)
            capsys.readouterr()
            assert render(output) == 1
        out, err = capsys.readouterr()
        assert f"cannot write a{kind}: {os.strerror(errno.EFBIG)}. No other place" in err and "Wrote" not in out
        assert contents() == before

    for size in (0, len(whole) * 3 // 4, len(whole) - 1, len(whole)):
        last.write_bytes(whole[:size])
        assert render(output, "--skip-existing") == 0
        assert ("Skipped" in capsys.readouterr().out) == (size == len(whole))
        assert len(last.read_bytes()) == len(whole)


def test_a_picture_whose_file_is_locked_is_kept_beside_it(save, capsys, monkeypatch):
    """As on Windows, while a viewer has the file open."""

    def replace(source, target, real=os.replace):
        if Path(target).name == "out.exr":
            raise PermissionError(errno.EACCES, "Access is denied")
        real(source, target)

    save()
    Path("out.exr").write_text("older")
    monkeypatch.setattr(os, "replace", replace)
    assert render("-o", "out.exr") == 1
    kept = kept_picture(capsys)
    assert contents().keys() == {"scene.blend", "out.exr", kept.name} and Path("out.exr").read_text() == "older"
    assert_poster(blender.read_picture(kept), expected_poster(32))


def test_a_picture_whose_disk_turns_out_full_is_kept_in_the_temporary_folder(save, tmp_path, capsys, monkeypatch):
    """As on a network disk, which takes every write and fails at the end."""

    def fsync(descriptor):
        if any(os.path.samestat(os.fstat(descriptor), path.stat()) for path in Path().rglob("*")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    save()
    Path("out.exr").write_text("older")
    before = contents()
    monkeypatch.setattr(os, "fsync", fsync)
    assert render("-o", "out.exr") == 1
    kept = kept_picture(capsys)
    assert contents() == before and kept.parent == tmp_path / "temporary"
    assert_poster(blender.read_picture(kept), expected_poster(32))


def test_blenders_own_reason_for_not_saving_is_passed_on(save, capsys):
    save()
    assert render("-o", "wide.webp", "--size=16400x4", "--samples=1") == 1  # the format ends at 16383
    assert "cannot write wide.webp: Could not write image" in capsys.readouterr().err
    assert contents().keys() == {"scene.blend"}


def test_no_output_goes_onto_an_input_or_another_output(scene, save, capsys):
    bpy.data.libraries.write(str(Path("library.blend").resolve()), {bpy.data.materials.new("Linked")})
    with bpy.data.libraries.load(str(Path("library.blend").resolve()), link=True) as (_, linked):
        linked.materials = ["Linked"]
    scene.objects["Red"].data.materials.append(linked.materials[0])
    for name in ("wood.png", "unused.png", "tile.1001.png", "tile.1002.png", "clip07.png", "clip08.png"):
        image = bpy.data.images.new(name, 4, 4)
        image.save(filepath=str(Path(name).resolve()))
    for name, source in {"wood.png": "FILE", "tile.1001.png": "TILED", "clip07.png": "SEQUENCE"}.items():
        node = scene.world.node_tree.nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.load(str(Path(name).resolve()))
        node.image.source = source
    bpy.data.images.load(str(Path("unused.png").resolve())).use_fake_user = True
    save()
    Path("link.json").symlink_to("scene.blend")
    Path("hard.png").hardlink_to("scene.blend")
    Path("b.png.checkpoint").symlink_to("scene.blend")
    Path("saved.json").write_text('{"format_version": 1, "compiler": "", "architecture": "", "kernels": []}')
    assert render("-o", "part.exr", "--subset=0-1") == 0
    before = contents()

    for command in (
        *(f"render scene.blend -o a.png --report {name}" for name in ("scene.blend", "link.json", "library.blend")),
        *(f"render scene.blend -o {name}.png" for name in ("hard", "wood", "tile.1002", "b")),
        "render scene.blend -o clip##.png --frames 8-9",
        "render scene.blend -o a.png --report ../project/a.png",
        "render scene.blend -o #.png --frames 1-2 --report #.png",
        "kernels scene.blend --arch sm_90 --save scene.blend",
        "kernels scene.blend --arch sm_90 --save saved.json --compare saved.json",
        "merge part.exr -o part.exr",
        "merge part.exr -o wood.png --blend scene.blend",
    ):
        assert main(command.split()) == 1, command
        assert "it would overwrite" in capsys.readouterr().err, command
        assert contents() == before, command
    assert render("-o", "unused.png") == render("-o", "clip_final.png") == 0


def test_a_report_is_written_whole_or_not_at_all_and_through_links_and_pipes(save):
    Path("older.json").write_text("older")
    with files_limited_to(8), pytest.raises(CommandError, match=f"older.json: {os.strerror(errno.EFBIG)}"):
        write_json(Path("older.json"), list(range(9)))
    assert contents() == {"older.json": b"older"}

    Path("link.json").symlink_to("older.json")
    write_json(Path("link.json"), 1)
    assert Path("link.json").is_symlink() and Path("older.json").read_text() == "1\n"
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        write_json(Path("pipe"), 2)
        assert pipe.read() == "2\n"


def test_a_checkpoint_that_does_not_fit_leaves_nothing_in_the_pictures_way(scene, save, capsys, monkeypatch):
    def savez(file, **_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    left = []
    save()
    monkeypatch.setattr(np, "savez", savez)
    monkeypatch.setattr(frame, "save_picture", lambda *_: left.extend(Path().glob("*.checkpoint/*")))
    assert render("-o", "out.png", "--checkpoint=0.000001") == 0
    assert os.strerror(errno.ENOSPC) in capsys.readouterr().out and left == []


@pytest.mark.parametrize("log", ["closed pipe", "closed", "cp1252"])
def test_a_log_that_fails_stops_no_frame(scene, save, log):
    scene.view_layers[0].name = "背景"
    save()
    command = [sys.executable, "-m", "warpath.cli", "render", "scene.blend", "-o", "画#.exr", "--frames=1-2"]
    reader, writer = os.pipe()
    os.close(reader)
    options = {
        "closed pipe": {"stdout": writer, "stderr": subprocess.PIPE},
        "closed": {"preexec_fn": lambda: os.closerange(0, 3)},
        "cp1252": {"capture_output": True, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}},
    }
    done = subprocess.run(command, **options[log])
    os.close(writer)
    assert done.returncode == 0
    assert_poster(blender.read_picture(Path("画2.exr").resolve()), expected_poster(32))
    if log == "closed pipe":
        assert b"cannot write to standard output: Broken pipe" in done.stderr and b"Traceback" not in done.stderr
    if log == "cp1252":
        assert rb"Wrote \u753b" in done.stdout
