"""The command destroys no file and no finished picture, and calls no broken picture written."""

import errno
import os
import re
import resource
import tempfile
from contextlib import contextmanager
from pathlib import Path

import bpy
import pytest

from support import blender
from support.scenes.poster import assert_poster, build_poster, expected_poster
from warpath.cli import frame
from warpath.cli.main import main
from warpath.cli.output import set_multilayer_format

SUFFIXES = [".bmp", ".exr", ".hdr", ".jpg", ".png", ".tga", ".tif", ".webp"]


@pytest.fixture
def save(scene, tmp_path, monkeypatch):
    """Builds the poster. Calling the result saves it as scene.blend, in the working folder."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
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
