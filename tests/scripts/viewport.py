"""Run by a Blender with a window: uses rendered shading as a person would, and saves what the screen shows.

The arguments after `--` are the folder that holds the `warpath` package, and the folder for the results,
in which Xvfb keeps its screen.
"""

import json
import struct
import sys
import threading
import time
import traceback
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

packages, folder = map(Path, sys.argv[sys.argv.index("--") + 1 :])
sys.path.insert(0, str(packages))
results = {"shots": {}}
window = bpy.context.window_manager.windows[0]
area = next(each for each in window.screen.areas if each.type == "VIEW_3D")
region, space = next(each for each in area.regions if each.type == "WINDOW"), area.spaces[0]


def screen():
    """The 3D view as RGB bytes, bottom row first. Blender's own screenshots are black under Xvfb."""
    dump = (folder / "Xvfb_screen0").read_bytes()  # in the format of xwd
    header = struct.unpack(">25I", dump[:100])
    rows = np.frombuffer(dump, np.uint8, offset=header[0] + 12 * header[19]).reshape(header[5], -1, 4)
    return rows[::-1, :, 2::-1][region.y : region.y + region.height, region.x : region.x + region.width]


def viewports():
    module = sys.modules.get("warpath.engine.blender.viewport")
    return list(module.viewports) if module else []


def shot(name, before=None):
    """Wait for the last sample of a request other than `before`, and note where Blender itself puts the cube."""
    while True:
        yield 0.05
        live = next(iter(viewports()), None)
        picture = live and live.drawn and live.drawn.picture
        if live and live.drawn and live.drawn.failed:
            raise RuntimeError(live.drawn.status)
        if picture and picture.is_final and picture.request is live.request is not before:
            break
    yield 0.1
    np.save(folder / f"{name}.npy", screen())
    cube = bpy.data.objects["Cube"]
    corners = [
        location_3d_to_region_2d(region, space.region_3d, cube.matrix_world @ each.co) for each in cube.data.vertices
    ]
    results["shots"][name] = [*np.min(corners, 0).tolist(), *np.max(corners, 0).tolist()]
    return live.request


def set_up():
    import warpath

    warpath.register()
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.preview_samples = "WARPATH", 4
    scene.view_settings.view_transform = "Standard"
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0, 0, 0, 1)
    bpy.data.objects.remove(bpy.data.objects["Light"])
    tree = bpy.data.materials["Material"].node_tree
    glow = tree.nodes.new("ShaderNodeEmission")
    tree.links.new(glow.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    glow.inputs["Color"].default_value = (0.5, 0, 0, 1)
    space.overlay.show_overlays = space.show_gizmo = space.show_region_toolbar = space.show_region_header = False
    return scene


def pause(paused):
    with bpy.context.temp_override(window=window, area=area):
        if hasattr(space.region_3d, "pause_render"):
            space.region_3d.pause_render = paused
        else:
            bpy.context.scene.cycles.preview_pause = paused


def steps():
    yield 0.1
    scene, cube, view = set_up(), bpy.data.objects["Cube"], space.region_3d
    space.shading.type = "RENDERED"
    first = yield from shot("first")
    cube.location = (2, 1, 1)
    moved = yield from shot("moved", first)
    results["mesh_kept"] = moved.scene.meshes[0] is first.scene.meshes[0]
    bpy.data.materials["Material"].node_tree.nodes["Emission"].inputs["Color"].default_value = (0, 0.5, 0, 1)
    last = yield from shot("recoloured", moved)
    cube.data.vertices[0].co *= 2
    cube.data.update()
    edited = yield from shot("reshaped", last)

    cube.select_set(False)
    view.view_rotation = Euler((1.2, 0, 2.5)).to_quaternion()
    last = yield from shot("orbited", edited)
    view.view_perspective = "ORTHO"
    last = yield from shot("orthographic", last)
    cube.location, scene.camera.data.shift_x = (0, 0, 0), 0.1
    results["scene_kept"] = last.scene is edited.scene
    view.view_perspective, view.view_camera_offset = "CAMERA", (0.05, 0.02)
    last = yield from shot("camera", last)
    scene.render.use_border, scene.render.border_min_x = True, 0.05
    last = yield from shot("border", last)

    scene.render.resolution_percentage, scene.cycles.samples = 2, 1
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.warpath.integrator = "PATH"
    results["final_render"] = list(bpy.ops.render.render())
    cube.location.x = -1
    last = yield from shot("after_render", last)

    space.shading.cycles.render_pass = "MIST"
    area.tag_redraw()  # as the popover does
    last = yield from shot("mist", last)
    space.shading.cycles.render_pass, space.shading.studiolight_background_alpha = "COMBINED", 1
    space.shading.use_scene_world_render = False
    last = yield from shot("studio", last)

    pause(True)
    cube.location.x = 0
    yield 1
    results["paused"] = [viewports()[0].drawn.status, viewports()[0].drawn.picture.request is last]
    pause(False)
    yield from shot("resumed", last)

    space.shading.type, began = "SOLID", time.monotonic()
    while viewports() and time.monotonic() - began < 10:
        yield 0.05
    results["threads_left"] = [each.name for each in threading.enumerate() if each.name.startswith("warpath")]


def advance(running):
    try:
        return next(running)
    except StopIteration:
        (folder / "results.json").write_text(json.dumps(results))
    except Exception:
        traceback.print_exc()
    bpy.ops.wm.quit_blender()
    return None


bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.use_save_prompt = False
bpy.app.timers.register(partial(advance, steps()))
