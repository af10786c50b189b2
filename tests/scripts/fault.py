"""Renders through a CUDA fault that never clears, in a process of its own because nothing can use the GPU after it.

    python -m scripts.fault cpu|cuda

On a GPU, a kernel is given a bad address. On the CPU, the device raises what CuPy would, at every call from then on.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import bpy

from support import blender
from support.scenes.poster import assert_poster, build_poster, expected_poster

ILLEGAL_ADDRESS = 700


def break_the_gpu():
    from warpath.engine.render.upload import loader

    def upload(*arguments):
        uploaded = real(*arguments)
        uploaded.globals["nodes"] = 16
        return uploaded

    real, loader.upload_scene = loader.upload_scene, upload
    return lambda: setattr(loader, "upload_scene", real)


def pretend_to_break_it():
    from warpath.engine.blender import layer
    from warpath.engine.device.cpu import CpuDevice
    from warpath.engine.device.cuda import CudaDevice, runtime
    from warpath.engine.device.ledger import Category

    class Faulty(CpuDevice):
        __exit__ = CudaDevice.__exit__

        def _fail_once_sampling(self):
            if self.ledger.demand[Category.PATH_STATE]:
                raise runtime.CUDARuntimeError(ILLEGAL_ADDRESS)

        def _copy(self, *arguments):
            self._fail_once_sampling()
            super()._copy(*arguments)

        def _release(self, *arguments):
            self._fail_once_sampling()
            super()._release(*arguments)

    real, layer.open_device = layer.open_device, lambda _: Faulty()
    return lambda: setattr(layer, "open_device", real)


def error_of_render():
    try:
        bpy.ops.render.render(write_still=True)
    except RuntimeError as error:
        return str(error).strip()
    return None


def run(device, folder):
    scene = blender.empty_scene()
    red, _ = build_poster()
    red.keyframe_insert("location", frame=1)  # so that motion blur moves the frame, which must be put back
    scene.render.use_motion_blur = scene.render.use_persistent_data = True
    scene.render.filepath = str(folder / "picture")
    assert error_of_render() is None
    written = (folder / "picture.exr").stat().st_mtime_ns
    scene.render.engine = "WARPATH"  # drops the device that was kept
    mend = break_the_gpu() if device == "cuda" else pretend_to_break_it()
    figures = {"error": error_of_render()}
    figures["picture_untouched"] = (folder / "picture.exr").stat().st_mtime_ns == written
    mend()
    figures |= {"next_error": error_of_render(), "frame": scene.frame_current_final}
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "saved.blend"))
    bpy.context.scene.render.use_motion_blur = False
    assert_poster(blender.render("CYCLES"), expected_poster(32))
    return figures


if __name__ == "__main__":
    os.environ["WARPATH_DEVICE"] = sys.argv[1]
    with tempfile.TemporaryDirectory() as temporary:
        found = run(sys.argv[1], Path(temporary))
    blender.disable_addon()
    print(f"\nFigures: {json.dumps(found)}", flush=True)
