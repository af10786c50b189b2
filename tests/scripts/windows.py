"""Run by tools/test-windows.sh under Wine, in a clean profile with an accent: installs the zip that is its argument,
compiles for a GeForce and renders on the CPU. There is no GPU, so nothing is launched on one."""

import contextlib
import importlib
import io
import json
import math
import re
import shutil
import sys
import time
from pathlib import Path

import bpy
import addon_utils
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.scenes.poster import assert_poster, build_poster, expected_poster

EXTENSION = "bl_ext.user_default.warpath"
SIDE = 32
HOME = Path.home()
BLEND = HOME / "affiche été.blend"
# The last array spans many pages of stack, and each thread must see its own index.
RUNTIME_PROBE = """#include "util/parallel.cuh"
KERNEL probe(uint count, float x, float* results, uint* threads) {
  const float values[] = {CALLS};
  for (uint i = 0; i < sizeof(values) / sizeof(float); i++) results[i] = values[i];
  volatile uint frame[50000];
  for (const uint i : grid_range(count)) threads[i] = frame[i] = block_index() + 1;
}"""
SLEEPING_CHILD = """import subprocess, sys
code = "import sys, time; held = open(sys.argv[1], 'w'); time.sleep(60)"
subprocess.run([sys.executable, "-c", code, sys.argv[1]])"""


def ours(module):
    return importlib.import_module(f"{EXTENSION}.{module}")


def assert_is_the_poster(path):
    """Blender's own reader maps the file in a way that Wine 8 lacks."""
    picture = ours("engine.blender.export.util.bundled").bundled_module("OpenImageIO").ImageBuf(str(path))
    assert_poster(picture.get_pixels()[::-1], expected_poster(SIDE))


def install():
    assert sys.platform == "win32" and not HOME.name.isascii(), HOME
    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    assert EXTENSION in bpy.context.preferences.addons, "Blender did not enable the extension"
    assert Path(sys.modules[EXTENSION].__file__).is_relative_to(HOME)
    assert ours("engine.device.toolchain.cache").cache_folder().is_relative_to(HOME)


def load_cuda_after_another_addon_took_its_folders():
    device = "engine.device."
    for folder in ours(f"{device}bundle").SHARED_FOLDERS:
        shutil.rmtree(ours(f"{device}bundle").bundled_packages() / folder)
    path = list(sys.path)
    assert Path(ours(f"{device}cupy_loader").load_cupy().__file__).is_relative_to(HOME)
    (library,) = ours(f"{device}toolchain.nvrtc").installed_libraries()
    assert library.path.is_relative_to(HOME) and sys.path == path
    with ours(f"{device}select").open_device("auto") as opened:
        assert "no NVIDIA driver is installed" in opened.note, opened.note
    assert not addon_utils._extensions_warnings_get().get(EXTENSION)


def ask_the_system_for_its_memory():
    memory = ours("engine.device.system_memory")
    total = int(re.search(r"MemTotal: +(\d+)", Path("Z:/proc/meminfo").read_text())[1]) * 1024
    assert math.isclose(memory.physical_bytes(), total, rel_tol=0.01), memory.physical_bytes()
    assert memory.DisplayAdapter.find(0) is None


def kill_a_compiler_with_its_child():
    """Windows does not delete a file that a process holds open."""
    held = HOME / "held"
    with (HOME / "log").open("wb") as log:
        processes = ours("engine.device.toolchain.process_tree").ProcessTree(
            [sys.executable, "-c", SLEEPING_CHILD, held], log
        )
    deadline = time.monotonic() + 30
    while not held.exists():
        assert time.monotonic() < deadline, "the child did not start"
        time.sleep(0.05)
    processes.close()
    while held.exists():
        assert time.monotonic() < deadline, "the child is still running"
        with contextlib.suppress(PermissionError):
            held.unlink()


def run_all_that_kernels_need_of_the_c_library():
    source = ours("engine.render.source")
    declared = re.findall(r"(\w+)f\((float(?:, float)*)\)", (source.KERNELS / "util/platform.cuh").read_text())
    calls = {name: [0.625] * len(kinds.split(",")) for name, kinds in declared}
    text = ", ".join(f"{name}f({', '.join('x' * len(values))})" for name, values in calls.items())
    unit = ours("engine.device.toolchain.compiler").Unit(
        "probe", source.assemble(RUNTIME_PROBE.replace("CALLS", text), {})
    )
    table = ours("engine.device.ledger").Category.TABLES
    with ours("engine.device.select").open_device("cpu") as device:
        assert "ziglang" in device.compiler.program
        results, threads = device.zeros(np.float32, len(calls), table, "x"), device.zeros(np.uint32, 50000, table, "x")
        device.load(*device.compiler.compile([unit])).launch("probe", 1 << 30, threads.count, 0.625, results, threads)
        found, indices = device.download(results), np.unique(device.download(threads))
    expected = [getattr(math, name, round)(*values) for name, values in calls.items()]  # round() serves for rint too
    assert len(calls) > 20 and np.allclose(found, expected, atol=1e-6), dict(zip(calls, found, strict=True))
    assert list(indices) == list(range(1, ours("engine.device.cores").core_count() + 1)), indices


def render_on_the_cpu():
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    build_poster()
    scene = bpy.context.scene
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.render.engine, scene.warpath.integrator, scene.render.filepath = "WARPATH", "PATH", str(HOME / "été.exr")
    bpy.ops.render.render(write_still=True)
    assert_is_the_poster(scene.render.filepath)
    assert ours("engine.blender.last_reports").last_reports[scene.name].memory.device == "CPU"


def render_a_japanese_layer_by_command_onto_a_file_that_is_held_open():
    assert sys.stdout.encoding == "cp1252"
    bpy.context.scene.view_layers[0].name = "背景"
    bpy.ops.wm.save_as_mainfile(filepath=str(BLEND))
    command = ["render", str(BLEND), "-o", str(HOME / "shown.exr")]
    assert ours("cli.main").main(command) == 0
    with (HOME / "shown.exr").open("rb"):
        assert ours("cli.main").main(command) == 1
    (rescued,) = HOME.glob("shown-rescued-*.exr")
    assert_is_the_poster(HOME / "shown.exr")
    assert_is_the_poster(rescued)


def compile_for_sm_89():
    bpy.context.scene.warpath.scheduler = "SPLIT"
    bpy.ops.wm.save_as_mainfile(filepath=str(BLEND))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert ours("cli.main").main(["kernels", str(BLEND), "--arch", "sm_89", "--json"]) == 0
    kernels = {each["name"]: each["registers"] for each in json.loads(output.getvalue())["kernels"]}
    assert all(kernels[name] > 0 for name in ("BVH build/move_keys", "trace", "shade")), kernels


def find_the_general_kernels_for_sm_89():
    """Linux built them."""
    compiler = ours("engine.device.toolchain.nvrtc").Nvrtc(89)
    assert ours("engine.render.codegen.prepare").is_prepared(compiler)


STEPS = (
    install,
    load_cuda_after_another_addon_took_its_folders,
    ask_the_system_for_its_memory,
    kill_a_compiler_with_its_child,
    run_all_that_kernels_need_of_the_c_library,
    render_on_the_cpu,
    render_a_japanese_layer_by_command_onto_a_file_that_is_held_open,
    compile_for_sm_89,
    find_the_general_kernels_for_sm_89,
)
for step in STEPS:
    began = time.perf_counter()
    step()
    print(f"Passed: {step.__name__.replace('_', ' ')}, {time.perf_counter() - began:.0f} s")
addon_utils.disable(EXTENSION)
