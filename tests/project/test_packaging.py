"""Each way of installing Warpath gives a copy that renders with no help from the checkout."""

import hashlib
import importlib.util
import itertools
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from support import blender
from support.scenes.poster import assert_poster, expected_poster, saved_for_cycles
from warpath.tools import build_extension, wheels

ROOT = Path(__file__).resolve().parents[2]
SHIPPED_FOLDERS = ("cli", "engine", "kernels", "ui")
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def run(*command, cwd, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment = inherited | {name: str(value) for name, value in environment.items()}
    subprocess.run([str(part) for part in command], cwd=cwd, env=environment, check=True)


def shipped_files():
    paths = [path for folder in SHIPPED_FOLDERS for path in (ROOT / folder).rglob("*")]
    return {str(path.relative_to(ROOT)) for path in paths if path.is_file() and "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the working tree, since building writes into the source folder."""
    if not (importlib.util.find_spec("pip") and importlib.util.find_spec("setuptools")):
        pytest.skip("needs pip and setuptools")
    copy = tmp_path_factory.mktemp("packaging") / "some-checkout"
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "prepared")
    return shutil.copytree(ROOT, copy, ignore=ignored)


@pytest.fixture
def blend(scene, tmp_path):
    return saved_for_cycles(tmp_path / "poster.blend")


def assert_installs_and_renders(requirement, blend):
    folder, site = blend.parent, blend.parent / "site"
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, requirement, cwd=folder)
    installed = {str(path.relative_to(site / "warpath")) for path in (site / "warpath").rglob("*") if path.is_file()}
    assert installed == {*shipped_files(), "__init__.py", "blender_manifest.toml"}
    run(site / "bin/warpath", "render", blend, "-o", "out.exr", cwd=folder, PYTHONPATH=site)
    assert_poster(blender.read_picture(folder / "out.exr"), expected_poster(32))


def test_wheel(source, blend, tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source, cwd=tmp_path)
    (wheel,) = tmp_path.glob("warpath-*.whl")
    assert_installs_and_renders(wheel, blend)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_url(source, blend, tmp_path):
    repository = shutil.copytree(source, tmp_path / "repository")
    shutil.copy(ROOT / ".gitignore", repository)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Snapshot"]):
        run(*git, *command, cwd=repository, GIT_CONFIG_GLOBAL=os.devnull)
    assert_installs_and_renders(f"git+{repository.as_uri()}", blend)


def test_the_zip_holds_the_code_and_its_wheels_unmodified(tmp_path, monkeypatch):
    """`make test-install` installs the real thing."""
    variant = wheels.Variant("windows", "3.11", "13")
    contents = {name: name.encode() for name in variant.pins()}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SystemExit, match=r"is not the file that wheels\.toml pins"):
        build_extension.build([variant], (), tmp_path, tmp_path / "dist")
    assert not list((tmp_path / "dist").iterdir())

    digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    monkeypatch.setattr(wheels.Variant, "pins", lambda _: digests)
    build_extension.build([variant], (), tmp_path, tmp_path / "dist")
    (archive,) = tmp_path.glob("dist/warpath-*-windows-py3.11-cuda13.zip")
    with zipfile.ZipFile(archive) as opened:
        manifest = tomllib.loads(opened.read("blender_manifest.toml").decode())
        assert {Path(name).name: opened.read(name.removeprefix("./")) for name in manifest["wheels"]} == contents
        packed = {name for name in opened.namelist() if not name.endswith("/") and not name.startswith("wheels/")}
    assert manifest["platforms"] == ["windows-x64"]
    usable = {name for name in shipped_files() if not name.startswith("cli/race/")}  # that needs bpy as a module
    assert packed - {"README.md"} == {*usable, "__init__.py", "blender_manifest.toml", "LICENSE"}


@pytest.mark.parametrize("choice", [*itertools.product(wheels.PLATFORMS, wheels.PYTHONS, wheels.CUDAS)], ids="-".join)
def test_a_zip_pins_what_the_extra_installs(choice):
    variant = wheels.Variant(*choice)
    pinned = {name: (version, tags) for name, version, _, tags in map(parse_wheel_filename, variant.pins())}
    assert len(pinned) == len(variant.pins())
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    wanted = [Requirement(line) for line in extras[f"cuda{variant.cuda}"]]
    wanted = [each for each in wanted if not each.marker or each.marker.evaluate({"python_version": variant.python})]
    wanted = [each for each in wanted if not each.name.startswith("nvidia-cuda-runtime")]  # only scripts need that
    needed_by_cupy = "fastrlock" if variant.python == "3.11" else "cuda-pathfinder"
    assert pinned.keys() == {needed_by_cupy, *(each.name for each in wanted)}
    assert all(pinned[each.name][0] in each.specifier for each in wanted)
    for tag in itertools.chain(*(tags for _, tags in pinned.values())):
        assert tag.interpreter in ("py3", "cp" + variant.python.replace(".", ""))
        assert tag.platform == "any" or ("linux" in tag.platform) == (variant.platform == "linux")


def test_the_package_and_the_extension_have_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"] == project["version"]
