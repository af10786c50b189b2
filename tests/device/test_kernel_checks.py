"""The kernels' run-time assertions catch what they are for, and cost nothing where they are off."""

from dataclasses import replace

import pytest

from support.plain import picture_of
from support.scenes import gallery
from support.sources import units_of
from warpath.engine.device.toolchain.nvrtc import usable_compilers
from warpath.engine.render.branching import evenly
from warpath.engine.render.codegen import modules
from warpath.engine.render.integrator import scheduler
from warpath.engine.render.upload import loader


@pytest.fixture(autouse=True)
def checks(monkeypatch):
    monkeypatch.setenv("WARPATH_KERNEL_CHECKS", "1")


def test_an_index_out_of_range_is_named(device, monkeypatch):
    def upload(*arguments):
        uploaded = real(*arguments)
        uploaded.globals["primitive_count"] = 1
        return uploaded

    real = loader.upload_scene
    monkeypatch.setattr(loader, "upload_scene", upload)
    with pytest.raises(AssertionError, match=r"bvh/traverse.cuh:\d+: first_primitive .* < globals.primitive_count"):
        picture_of(gallery.one_ball(), device)


def test_a_stack_that_is_too_shallow_is_named(device, monkeypatch):
    real = modules.traversal_constants
    monkeypatch.setattr(modules, "traversal_constants", lambda options, _depth: real(options, 1))
    with pytest.raises(AssertionError, match=r"depth\+\+ < STACK_DEPTH"):
        picture_of(gallery.everything(), device)


def test_a_full_queue_is_named(device, monkeypatch):
    """Planning is told that a hit sends fewer rays than it does."""

    def record(*arguments):
        branches = real(*arguments)
        branches["counts"] = 32
        return branches

    real, scene = scheduler.branches_record, replace(gallery.one_ball(), branching=evenly(2))
    monkeypatch.setattr(scheduler, "branches_record", record)
    with pytest.raises(AssertionError, match=r"split/output.cuh:\d+: place < capacity"):
        picture_of(scene, device, "SPLIT", pool_paths=64)


def test_shipped_kernels_have_no_checks(monkeypatch):
    unit, compiler = (
        next(each for each in units_of(gallery.one_ball()) if each.name == "trace"),
        usable_compilers(90)[0],
    )
    assert b"failed_check" in compiler.compile([unit])[0].code
    monkeypatch.delenv("WARPATH_KERNEL_CHECKS")
    assert b"failed_check" not in compiler.compile([unit])[0].code
