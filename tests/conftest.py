"""Set-up shared by all tests. It works from a plain checkout, with or without Blender and a GPU."""

import functools
import importlib.util
import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# GPU hosts often have only some of these. A test module that imports an absent one is skipped.
ABSENT_MODULE = re.compile(r"No module named '(bpy|bmesh|mathutils|addon_utils|scipy|hypothesis)'")

pytest.register_assert_rewrite("support")


def import_checkout_as_warpath():
    spec = importlib.util.spec_from_file_location("warpath", ROOT / "__init__.py")
    sys.modules["warpath"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["warpath"])


import_checkout_as_warpath()


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return  # an xdist worker inherits the environment made below
    folder = tempfile.TemporaryDirectory(prefix="warpath-tests-")
    config.add_cleanup(folder.cleanup)
    links, profile = Path(folder.name, "links"), Path(folder.name, "profile")
    links.mkdir()
    profile.mkdir()
    (links / "warpath").symlink_to(ROOT)  # for child processes
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(links), os.environ.get("PYTHONPATH")]))
    os.environ["BLENDER_USER_RESOURCES"] = str(profile)
    os.environ.setdefault("WARPATH_KERNEL_CHECKS", "1")
    os.environ["WARPATH_PREPARE"] = "0"
    os.environ.setdefault("WARPATH_CACHE_DIR", str(Path(folder.name, "kernels")))


def pytest_unconfigure():
    if blender := sys.modules.get("support.blender"):
        blender.disable_addon()  # bpy 4.5 hangs at exit while a render engine is registered


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed and (absent := ABSENT_MODULE.search(report.longreprtext)):
        report.outcome, report.longrepr = "skipped", (str(collector.path), 0, f"needs {absent[1]}")
    return report


@functools.cache
def has_cuda_device():
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount() > 0
    except (ImportError, RuntimeError):
        return False


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_cuda_device():
        pytest.skip("needs a CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    from warpath.engine.device.select import open_device

    with open_device(request.param) as opened:
        yield opened


@pytest.fixture
def optix_device(device, monkeypatch, tmp_path):
    """A GPU with the driver's OptiX, or the CPU with a stand-in."""
    from support import fake_optix

    if not device.is_gpu:
        fake_optix.install(monkeypatch, tmp_path)
    return device


@pytest.fixture
def shipped_kernels(monkeypatch):
    """Kernels without run-time checks, whose registers and frames are those that users get."""
    monkeypatch.setenv("WARPATH_KERNEL_CHECKS", "0")


@pytest.fixture
def scene():
    """An empty Blender scene, with the add-on enabled."""
    pytest.importorskip("bpy")
    from support.blender import empty_scene

    return empty_scene()
