"""Run by tools/try_extension.py in a Blender with a clean profile: installs a zip, and renders without a restart.

The arguments after `--` are the zip, and the folder that holds the profile and takes the results.
"""

import importlib
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy
import addon_utils
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.scenes.poster import assert_poster, build_poster, expected_poster

EXTENSION = "bl_ext.user_default.warpath"
BUNDLED_MODULE = re.compile(r"(cupy|cupyx|cupy_backends|fastrlock|cuda\.pathfinder)(\.|$)")
# The driver's libraries are libcuda and libnvidia-*. All of these belong to CuPy or to a CUDA toolkit.
# CuPy 14 also loads any cuBLAS that the machine has, as it looks for cuTENSOR. Warpath calls neither.
TOOLKIT_LIBRARY = re.compile(r"/cupy|lib(nvrtc|cudart|nvJitLink|cufft|curand|cusolver|cusparse)")
SKY_IN_SRGB = (0, 0, 137 / 255, 1)
SIDE = 32

archive, folder = map(Path, sys.argv[sys.argv.index("--") + 1 :])
profile = (folder / "profile").resolve()
on_gpu = os.environ["WARPATH_DEVICE"] == "cuda"
report = [f"Blender {bpy.app.version_string}, Python {sys.version.split()[0]}, NumPy {np.__version__}"]
children = []


class NotedProcess(subprocess.Popen):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        children.append(self)


def ours(module):
    return importlib.import_module(f"{EXTENSION}.{module}")


def mapped_files(process="self"):
    lines = Path(f"/proc/{process}/maps").read_text(encoding="utf-8").splitlines()
    return {line[line.index("/") :] for line in lines if "/" in line}


def bundled_modules():
    return {name: module for name, module in list(sys.modules.items()) if BUNDLED_MODULE.match(name)}


def assert_from_the_zip(what, paths):
    foreign = sorted(path for path in paths if not Path(path).resolve().is_relative_to(profile))
    assert paths and not foreign, f"{what}: {foreign or 'none'}"
    report.append(f"{what}: {len(paths)}, all in the profile")


def install():
    before, began = mapped_files(), time.perf_counter()
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    assert EXTENSION in bpy.context.preferences.addons, "Blender did not enable the extension"
    report.append(f"Installed in {time.perf_counter() - began:.1f} s")
    bpy.ops.wm.save_userpref()
    # From its next start on, Blender has the wheels before any CuPy of this Python's own.
    sys.path.sort(key=lambda each: not Path(each).resolve().is_relative_to(profile))

    # Enabling, apart from the unpacking.
    addon_utils.disable(EXTENSION)
    for name in [name for name in sys.modules if name.startswith(EXTENSION)]:
        del sys.modules[name]
    children.clear()
    began = time.perf_counter()
    assert addon_utils.enable(EXTENSION, default_set=True)
    report.append(f"Enabled in {time.perf_counter() - began:.2f} s")
    assert not children, [child.args for child in children]
    assert not bundled_modules()
    assert not [path for path in mapped_files() - before if re.search("cupy|nvrtc|libcuda|libnvidia", path)]


def render():
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    build_poster()
    scene = bpy.context.scene
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.render.image_settings.file_format, scene.render.dither_intensity = "TARGA_RAW", 0
    scene.view_settings.view_transform = "Standard"
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.warpath.integrator = "PATH"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "poster.blend"))
    scene.render.engine, scene.render.filepath = "WARPATH", str(folder / "poster.tga")
    bpy.ops.render.render(write_still=True)
    picture = np.reshape(bpy.data.images.load(scene.render.filepath).pixels[:], (SIDE, SIDE, 4))
    assert_poster(picture, expected_poster(SIDE, sky=SKY_IN_SRGB))
    device = ours("engine.blender.last_reports").last_reports[scene.name].memory.device
    assert (device != "CPU") == on_gpu, device
    report.append(f"Rendered the right picture on {device}")


def compile_without_a_gpu():
    """What a render on the GPU loads."""
    toolchain = "engine.device.toolchain."
    ours(f"{toolchain}nvrtc").Nvrtc(90).compile([ours(f"{toolchain}compiler").Unit("empty", "")])
    ours("engine.device.cupy_loader").load_cupy()


@contextmanager
def watching_workers():
    """Yields the libraries that each NVRTC worker was seen to hold, by process."""
    seen, done = {}, threading.Event()

    def watch():
        while not done.wait(0.002):
            for child in children:
                if child.returncode is None and any("nvrtc_worker" in str(word) for word in child.args):
                    held = seen.setdefault(child.pid, set())
                    # Until it has started its own program, a child has the parent's map.
                    with suppress(OSError):
                        if b"nvrtc_worker" in Path(f"/proc/{child.pid}/cmdline").read_bytes():
                            held.update(filter(TOOLKIT_LIBRARY.search, mapped_files(child.pid)))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()


def check_origins(workers):
    warnings = addon_utils._extensions_warnings_get()  # as the list of add-ons does when it draws
    assert not warnings.get(EXTENSION), warnings
    libraries = set(filter(TOOLKIT_LIBRARY.search, mapped_files()))
    files = {getattr(module, "__file__", None) for module in bundled_modules().values()}
    assert_from_the_zip("Modules of CuPy and its helpers", files - {None})
    assert_from_the_zip("Libraries of CuPy and CUDA in Blender", libraries)
    assert_from_the_zip(f"Libraries of CUDA in {len(workers)} compile workers", set().union(*workers.values()))
    assert all(any("libnvrtc.so" in path for path in held) for held in [libraries, *workers.values()])
    assert_from_the_zip("Warpath", [sys.modules[EXTENSION].__file__])
    assert "warpath" not in sys.modules
    report.extend(f"  {path}" for path in [sys.modules["cupy"].__file__, *sorted(libraries)] if ".cpython" not in path)


subprocess.Popen = NotedProcess
try:
    install()
    with watching_workers() as workers:
        render()
        if not on_gpu:
            compile_without_a_gpu()
    check_origins(workers)
    assert ours("engine.render.codegen.prepare").is_prepared(ours("engine.device.toolchain.nvrtc").Nvrtc(86))
finally:
    addon_utils.disable(EXTENSION)  # bpy 4.5 hangs at exit while a render engine is registered
assert not hasattr(bpy.context.scene, "warpath")
(folder / "report.txt").write_text("\n".join(report), encoding="utf-8")
