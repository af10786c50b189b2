"""The compiler starts on a scene's kernels before CUDA is ready, its images are loaded or its surfaces are diced."""

from concurrent.futures import Future

import bpy
import numpy as np
import pytest

from support import build
from support.dicing import adaptive, sheet
from support.exporting import export, write_image
from support.nodes import emission, node
from support.waiting import wait_for
from warpath.engine.blender import layer
from warpath.engine.blender.export.images.files import ImageFile
from warpath.engine.device.driver import GpuModel, first_gpu_model
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.select import open_device
from warpath.engine.device.toolchain.compile_queue import compile_queue
from warpath.engine.device.toolchain.compiler import Unit
from warpath.engine.render.codegen.features import Feature
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.upload import head_start, loader
from warpath.engine.render.upload.module_store import slowest_first

GPU = GpuModel("A card", 86, 13000)


@pytest.fixture
def queued(monkeypatch, tmp_path):
    """The sources that are wanted of the compiler now, with an empty cache. None is compiled."""
    orders = []
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compile_queue, "place", lambda order, urgency: orders.append(order))
    monkeypatch.setattr(compile_queue, "withdraw", lambda order: order in orders and orders.remove(order))
    yield lambda: {task.source for order in orders for task in order.pending.values()}
    head_start.forget_expected()


def render_up_to_the_device(monkeypatch):
    """Returns the sources of the kernels that the scene needs. CUDA never finishes starting."""

    def no_device(choice):
        raise DeviceError("as far as the device")

    build.camera()
    monkeypatch.setenv("WARPATH_DEVICE", "cuda")
    monkeypatch.setattr(layer, "cuda_starting", Future)
    monkeypatch.setattr(layer, "first_gpu_model", lambda: GPU)
    monkeypatch.setattr(layer, "open_device", no_device)
    with pytest.raises(RuntimeError, match="as far as the device"):
        bpy.ops.render.render()
    plan = plan_render(export(), Target.without_gpu(GPU.architecture), Monitor(), Options())
    return {unit.source for unit in plan.integrator_units()}


@pytest.mark.parametrize("specialization", ["AUTO", "GENERAL"])
def test_kernels_compile_while_cuda_starts(scene, queued, monkeypatch, specialization):
    sheet()
    scene.warpath.specialization = specialization
    needed = render_up_to_the_device(monkeypatch)
    assert queued() == (needed if specialization == "AUTO" else set())
    head_start.forget_expected()
    assert not queued()


def test_kernels_compile_while_images_load(scene, queued, monkeypatch, tmp_path):
    write_image(tmp_path / "slow.png", np.random.default_rng(0).random((4, 4, 3)))
    image = bpy.data.images.load(str(tmp_path / "slow.png"))
    sheet(emission(node("TexImage", image=image)))
    decode, seen = ImageFile.decode, []

    def slowly(file):
        seen.append(wait_for(queued, 20))
        return decode(file)

    monkeypatch.setattr(ImageFile, "decode", slowly)
    needed = render_up_to_the_device(monkeypatch)
    assert seen[0] == needed


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="the setting was experimental")
def test_the_kernels_of_a_diced_scene_compile_while_it_is_diced(scene, device, monkeypatch):
    adaptive(sheet(), 0.25)
    scene.warpath.integrator = "AUTO"
    events, dice = [], loader.with_diced_meshes
    monkeypatch.setattr(loader, "expect_plan", lambda plan: events.append(plan.integrator_units()))
    monkeypatch.setattr(loader, "with_diced_meshes", lambda *arguments: events.append("dicing") or dice(*arguments))
    loaded = loader.SceneLoader(device).load(export(), Monitor(), Options(specialization="SPECIALIZED"))
    assert events == [loaded.plan.integrator_units(), "dicing"]
    assert Feature.PILOT in loaded.plan.analysis.features  # which the cage alone is too small for


def test_only_the_slowest_module_passes_the_quick_ones():
    units = [Unit(str(length), "x" * length) for length in (1, 2, 50, 70, 60)]
    assert [unit.name for unit in slowest_first(units)] == ["70", "1", "2", "50", "60"]


@pytest.mark.gpu
def test_the_driver_tells_of_the_gpu_that_a_render_takes():
    with open_device("cuda") as device:
        gpu = first_gpu_model()
        assert (gpu.name, gpu.architecture) == (device.name, device.architecture)
        assert f"(CUDA {gpu.served // 1000}." in device.driver
