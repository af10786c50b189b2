"""A script or a job that insists on a GPU does not get the CPU."""

import sys

import bpy
import pytest

from support.scenes.poster import build_poster
from warpath.engine.blender.settings import device_choice
from warpath.engine.device import select
from warpath.engine.device.errors import DeviceError
from warpath.engine.render.monitor import RenderError


@pytest.fixture
def start_with(scene, monkeypatch):
    def start(words, **environment):
        monkeypatch.setattr(sys, "argv", ["blender", *words.split()])
        for name in ("WARPATH_DEVICE", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS"):
            monkeypatch.setenv(name, environment.get(name, ""))

    return start


def test_the_device_that_is_demanded(start_with):
    for words, environment, expected in [
        *((f"-- --cycles-device {kind}", {}, "cuda") for kind in ("CUDA", "OPTIX", "HIP", "METAL", "ONEAPI")),
        ("-b -- shot 7 -c --c x --cycles-device=OPTIX --cycles-print-stats", {}, "cuda"),
        ("-- --cycles-dev CUDA", {}, "cuda"),
        ("-- --cycles-device CUDA --cycles-device CPU", {}, "cpu"),
        ("-- --cycles-device CUDA+CPU", {}, "auto"),
        ("--cycles-device CUDA", {}, "auto"),
        ("-- --cycles-device CUDA", {"WARPATH_DEVICE": "auto"}, "cuda"),
        ("-- --cycles-device CUDA", {"WARPATH_DEVICE": "cpu"}, "cpu"),
        ("", {"SLURM_JOB_GPUS": "0"}, "cuda"),
        ("", {"SLURM_STEP_GPUS": "2,3", "WARPATH_DEVICE": "auto"}, "cuda"),
        ("", {"SLURM_JOB_GPUS": "0", "WARPATH_DEVICE": "cpu"}, "cpu"),
        ("-- --cycles-device CPU", {"SLURM_JOB_GPUS": "0"}, "cpu"),
    ]:
        start_with(words, **environment)
        assert device_choice() == expected, (words, environment)
    start_with("-- --cycles-device cuda")
    with pytest.raises(RenderError, match="--cycles-device is 'cuda'"):
        device_choice()


def test_a_render_fails_without_the_gpu_that_was_demanded(start_with, monkeypatch):
    def load_cupy():
        raise DeviceError("No NVIDIA driver is installed")

    build_poster()
    monkeypatch.setattr(select, "load_cupy", load_cupy)
    start_with("-- --cycles-device OPTIX")
    with pytest.raises(RuntimeError, match="No NVIDIA driver"):
        bpy.ops.render.render()
