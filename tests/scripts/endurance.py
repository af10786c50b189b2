"""Long runs, each in a process of its own so that no other test's freed memory hides a leak.

    python -m scripts.endurance frames|persistent|engines cpu|cuda [FRAMES]

Each prints its figures as one line of JSON.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np

from support import blender, build, nodes
from support.nodes import node

FRAMES, SETTLED = 200, 10
SIDES = {"cpu": 16, "cuda": 256}
MIB = 1 << 20


def host_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def card_bytes():
    import cupy

    free, total = cupy.cuda.runtime.memGetInfo()
    return total - free


def animated_scene(device):
    """Each frame moves an object and a lamp, deforms a mesh and changes a colour. One mesh and an image stay."""
    scene = blender.empty_scene(SIDES[device], SIDES[device], samples=1 if device == "cpu" else 4)
    if device == "cuda":
        scene.warpath.scheduler = "SPLIT"  # which has pools and streams to leak
    image = bpy.data.images.new("Grid", SIDES[device] * 2, SIDES[device] * 2)
    image.generated_type = "COLOR_GRID"
    build.camera((0, -4, 3), look_at=(0, 0, 0))
    build.plane(nodes.material(node("BsdfDiffuse", Color=node("TexImage", image=image))), size=6)
    paint = nodes.material(node("BsdfDiffuse", Color=(0.8, 0.2, 0.1)))
    build.sphere(paint, (1, 0, 0.5)).modifiers.new("Wave", "WAVE")
    cube, lamp = build.cube(paint, (-1, 0, 0.5)), build.light("POINT", energy=300)
    color = paint.node_tree.nodes["Diffuse BSDF"].inputs["Color"]
    for frame in (1, FRAMES):
        cube.location.y = lamp.location.x = color.default_value[2] = frame / FRAMES
        for owner, name in ((cube, "location"), (lamp, "location"), (color, "default_value")):
            owner.keyframe_insert(name, frame=frame)
    return scene


def frames(device, persistent, count):
    """The memory in use as each frame's picture is made, which is while the device still holds the scene."""
    scene, used = animated_scene(device), []
    from warpath.engine.blender.monitor import BlenderMonitor

    def finished(monitor, report, real=BlenderMonitor.finished):
        real(monitor, report)
        used.append((host_bytes(), card_bytes() if device == "cuda" else report().memory.used))

    BlenderMonitor.finished = finished
    with tempfile.TemporaryDirectory() as folder:
        scene.frame_end, scene.render.filepath, scene.render.use_persistent_data = count, f"{folder}/#", persistent
        bpy.ops.render.render(animation=True)
    sizes = np.array(used) / MIB
    return {"frames": len(sizes)} | {
        place: {"tenth_mib": column[SETTLED - 1], "most_later_mib": column[SETTLED:].max(), "last_mib": column[-1]}
        for place, column in zip(("host", "device"), sizes.T.round(3), strict=True)
    }


def engines(device):
    """Warpath keeps its data between frames here, so that the change of engine has to free them."""
    scene = animated_scene(device)
    scene.render.use_persistent_data, scene.cycles.samples, scene.warpath.scheduler = True, 64, "AUTO"
    if device == "cuda":
        preferences = bpy.context.preferences.addons["cycles"].preferences
        preferences.compute_device_type, scene.cycles.device = "CUDA", "GPU"
        for each in preferences.get_devices_for_type("CUDA"):
            each.use = each.type == "CUDA"
        assert preferences.has_active_device(), "Cycles has no CUDA device"
    pictures, held = [], []
    for engine in ("CYCLES", "WARPATH", "CYCLES"):
        pictures.append(blender.render(engine)[..., :3])
        held += [card_bytes() // MIB] if device == "cuda" and len(pictures) > 1 else []
    from warpath.engine.blender.last_reports import last_reports

    return {
        "warpath_device": last_reports[scene.name].memory.device,
        "means": [float(each.mean()) for each in pictures],
        "cycles_differs_by": float(np.abs(pictures[2] - pictures[0]).max()),
        "card_mib_after_warpath_and_after_cycles": held,
    }


if __name__ == "__main__":
    run, device, count = [*sys.argv[1:], FRAMES][:3]
    os.environ["WARPATH_DEVICE"] = device
    figures = engines(device) if run == "engines" else frames(device, run == "persistent", int(count))
    blender.disable_addon()
    print(f"\nFigures: {json.dumps(figures)}", flush=True)
