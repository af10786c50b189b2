"""Times two bakes beside Cycles: 2K Combined in a scene, and a 4K normal map from 2 M triangles.

Blender casts the rays to the selected object, converts the normals and fills the margin for either engine. So beside
the whole call it gives the time within the engine.

python -m benchmarks.baking SCENE.blend [--device CUDA] [--scale 1]
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy

import warpath


def with_target(baked: Any, side: int, *others: Any) -> None:
    image = bpy.data.images.new("Baked", side, side, float_buffer=True)
    if not baked.data.materials:
        baked.data.materials.append(bpy.data.materials.new("Baked"))
    for material in filter(None, baked.data.materials):
        nodes = material.node_tree.nodes
        nodes.active = nodes.new("ShaderNodeTexImage")
        nodes.active.image, nodes.active.select = image, True
    for each in bpy.context.view_layer.objects:
        each.select_set(each in (baked, *others))
    bpy.context.view_layer.objects.active = baked


def combined(path: Path, scale: float) -> dict[str, Any]:
    """A sheet across the middle of the scene's camera view, which every texel lies on."""
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.use_adaptive_sampling, scene.cycles.use_denoising = 128, False, False
    bpy.ops.mesh.primitive_plane_add(size=2)
    bpy.context.object.parent, bpy.context.object.location = scene.camera, (0, 0, -3)
    with_target(bpy.context.object, round(2048 * scale))
    return {"type": "COMBINED"}


def normals(_path: Path, scale: float) -> dict[str, Any]:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.cycles.samples = 16
    bpy.context.scene.cycles.use_denoising = False
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=round(1000 * scale), y_subdivisions=round(1000 * scale))
    detailed = bpy.context.object
    displace = detailed.modifiers.new("Displace", "DISPLACE")
    displace.texture, displace.strength = bpy.data.textures.new("Clouds", "CLOUDS"), 0.1
    bpy.ops.mesh.primitive_plane_add()
    with_target(bpy.context.object, round(4096 * scale), detailed)
    return {"type": "NORMAL", "use_selected_to_active": True, "cage_extrusion": 0.2}


@contextmanager
def timed_callbacks(engine: str) -> Iterator[list[float]]:
    """The seconds of each call that Blender makes to the engine."""
    times: list[float] = []

    owner = next(each for each in bpy.types.RenderEngine.__subclasses__() if getattr(each, "bl_idname", "") == engine)
    callbacks = dict(vars(owner))

    def timed(name: str, *arguments: Any) -> None:
        start = time.perf_counter()
        callbacks[name](*arguments)
        times.append(time.perf_counter() - start)

    wrappers: dict[str, Any] = {  # Blender passes as many arguments as a function names
        "update": lambda self, data, depsgraph: timed("update", self, data, depsgraph),
        "bake": lambda self, graph, baked, kind, parts, x, y: timed("bake", self, graph, baked, kind, parts, x, y),
        "render_frame_finish": lambda self: timed("render_frame_finish", self),
    }
    with patch.multiple(owner, **{name: wrappers[name] for name in wrappers.keys() & callbacks.keys()}):
        yield times


def seconds(engine: str, device: str, settings: dict[str, Any]) -> tuple[float, float]:
    """Of a second bake, when the kernels are cached: in all, and within the engine."""
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.device = engine, "CPU" if device == "CPU" else "GPU"
    if device != "CPU":
        preferences = bpy.context.preferences.addons["cycles"].preferences
        preferences.compute_device_type = device
        for each in preferences.get_devices_for_type(device):
            each.use = each.type == device
        if not preferences.has_active_device():
            raise SystemExit(f"Cycles finds no {device} device, and would bake on the CPU")
    bpy.ops.object.bake(**settings)
    with timed_callbacks(engine) as times:
        start = time.perf_counter()
        bpy.ops.object.bake(**settings)
        return time.perf_counter() - start, sum(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument(
        "--device", default="CUDA", choices=("CUDA", "OPTIX", "CPU"), help="of Cycles; Warpath takes the same hardware"
    )
    parser.add_argument("--scale", type=float, default=1, help="of the images' and the mesh's sides")
    arguments = parser.parse_args()
    os.environ["WARPATH_DEVICE"] = "cpu" if arguments.device == "CPU" else "cuda"
    warpath.register()
    cases: tuple[Callable[[Path, float], dict[str, Any]], ...] = combined, normals
    for case in cases:
        settings = case(arguments.scene.resolve(), arguments.scale)
        times = [seconds(engine, arguments.device, settings) for engine in ("CYCLES", "WARPATH")]
        for part, cycles, ours in zip(("in all", "in the engine"), *times, strict=True):
            figures = f"Cycles {cycles:.2f} s, Warpath {ours:.2f} s, {cycles / ours:.2f}x"
            print(f"{case.__name__}, {part}: {figures}", flush=True)
    warpath.unregister()


if __name__ == "__main__":
    main()
