"""Run by a Blender with a window: checks a scene as a person would, and saves the panels as the screen shows them.

The arguments after `--` are the folders of the `warpath` package, of NVRTC's package, and for the results, in which
Xvfb keeps its screen.
"""

import json
import os
import struct
import sys
import traceback
from pathlib import Path

import bpy
import addon_utils
import numpy as np

packages, nvrtc, folder = map(Path, sys.argv[sys.argv.index("--") + 1 :])
sys.path[:0] = [str(packages), str(packages / "warpath/tests")]
os.environ["WARPATH_NVRTC_PATH"] = str(nvrtc)
window = bpy.context.window_manager.windows[0]
area = next(each for each in window.screen.areas if each.type == "PROPERTIES")
results = {}


def save_screen(name):
    dump = (folder / "Xvfb_screen0").read_bytes()  # in the format of xwd
    header = struct.unpack(">25I", dump[:100])
    rows = np.frombuffer(dump, np.uint8, offset=header[0] + 12 * header[19]).reshape(header[5], -1, 4)
    pixels = rows[::-1, :, 2::-1][area.y : area.y + area.height, area.x : area.x + area.width]
    image = bpy.data.images.new(name, area.width, area.height)
    image.pixels.foreach_set(np.dstack([pixels / 255, np.ones(pixels.shape[:2])]).astype(np.float32).ravel())
    image.save(filepath=str(folder / f"{name}.png"))
    bpy.data.images.remove(image)


def show_only(*names):
    """Registers those panels again, open, under names that have no stored state."""
    panels = [each for each in bpy.types.Panel.__subclasses__() if getattr(each, "bl_context", "") == "render"]
    for panel in sorted(panels, key=lambda each: not getattr(each, "bl_parent_id", "")):
        if panel.is_registered:
            bpy.utils.unregister_class(panel)
    for name in names:
        panel = next(each for each in panels if each.__name__ == f"WARPATH_RENDER_PT_{name}")
        members = {"bl_label": panel.bl_label, "draw": panel.draw}
        members |= {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "render"}
        bpy.utils.register_class(type(f"SHOWN_PT_{name}", (bpy.types.Panel,), members))
    area.tag_redraw()
    yield 0.7
    save_screen(names[0])


def run(operator, *arguments, **settings):
    from warpath.ui.jobs import Job

    with bpy.context.temp_override(window=window, area=area):
        operator(*arguments, **settings)
    yield 0.3
    while Job.running or bpy.app.is_job_running("RENDER"):
        yield 0.1


def result_pixels():
    path = str(folder / "result.png")
    bpy.data.images["Render Result"].save_render(path)
    image = bpy.data.images.load(path)
    pixels = image.pixels[:]
    bpy.data.images.remove(image)
    return pixels


def steps():
    addon_utils.enable("warpath", default_set=True)
    from support import planted
    from warpath.engine.blender.last_reports import last_reports

    scene = bpy.context.scene
    scene.render.engine, scene.warpath.integrator, area.spaces[0].context = "WARPATH", "PATH", "RENDER"
    scene.cycles.samples, scene.cycles.use_denoising, scene.render.resolution_percentage = 1, False, 10
    with bpy.context.temp_override(window=window):
        planted.label(side=4096)
        planted.occluded()
        planted.ball("Leaf")[1].inputs["Alpha"].default_value = 0.5
        planted.rocks()
        scene.view_layers.new("Second")
        bpy.ops.ed.undo_push(message="Set up")
        with bpy.context.temp_override(area=next(each for each in window.screen.areas if each.type == "OUTLINER")):
            bpy.ops.screen.area_close()
    yield 0.7
    save_screen("warpath")
    yield from run(bpy.ops.render.render)
    rendered = result_pixels()
    yield from show_only("timeline", "path_kernels", "other_kernels")
    bpy.context.preferences.addons["warpath"].preferences.card = "RTX 4090"
    yield from run(bpy.ops.warpath.estimate_memory, "INVOKE_DEFAULT")
    check = last_reports[scene.name].check
    results.update(layers=list(check.layers), advice={each.kind: each.gain for each in check.advice})
    results["kept the render"] = result_pixels() == rendered
    yield from run(bpy.ops.warpath.save_report, filepath=str(folder / "report.json"))
    yield from show_only("memory", "largest", "memory_details")
    yield from run(bpy.ops.warpath.compile_kernels, "INVOKE_DEFAULT")
    yield from show_only("kernels", "material_costs")
    yield from show_only("features", "kernel_limits", "path_kernels", "tuner")
    scene.warpath.integrator = "BRANCHED_PATH"
    yield from show_only("engine", "advanced", "branching")
    yield from run(bpy.ops.warpath.apply_advice, "EXEC_DEFAULT", True, index=0)
    results["applied"] = bpy.data.images["sidewall.jpg"].warpath.size_limit
    yield from run(bpy.ops.ed.undo)
    results["undone"] = bpy.data.images["sidewall.jpg"].warpath.size_limit
    (folder / "results.json").write_text(json.dumps(results))


def step(remaining=steps()):  # noqa: B008
    try:
        return next(remaining)
    except StopIteration:
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)


bpy.app.timers.register(step, first_interval=1, persistent=True)
