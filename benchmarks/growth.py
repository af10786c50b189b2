"""How set-up time and memory grow with triangles, instances and materials.

    python benchmarks/growth.py [triangles|instances|materials ...]

Times are of a whole one-sample frame in Blender, with the kernels cached, except for the materials' cold compile.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import bpy
import addon_utils

from warpath.benchmarks import scenes
from warpath.benchmarks.yardstick import GpuMemory

TEXTURES = ("TexNoise", "TexVoronoi", "TexWave", "TexChecker", "TexGradient")
OPERATIONS = ("ADD", "MULTIPLY", "SUBTRACT", "POWER", "MINIMUM", "MAXIMUM", "SINE", "FRACT")
SOCKETS = ("Base Color", "Roughness", "Metallic", "Coat Weight", "Sheen Weight")


def generated(build: Callable[[Any, Any], Any], side: int) -> None:
    """An object whose geometry nodes make something of a grid."""
    tree = bpy.data.node_groups.new("generator", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    grid = tree.nodes.new("GeometryNodeMeshGrid")
    for socket, value in zip(grid.inputs, (10, 10, side, side), strict=True):
        socket.default_value = value
    tree.links.new(build(tree, grid.outputs["Mesh"]), tree.nodes.new("NodeGroupOutput").inputs[0])
    scenes.link(bpy.data.meshes.new("generated")).modifiers.new("generator", "NODES").node_group = tree


def triangles(count: int) -> None:
    generated(lambda tree, grid: grid, round((count / 2) ** 0.5) + 1)


def instances(count: int) -> None:
    def scatter(tree: Any, grid: Any) -> Any:
        ball, placed = tree.nodes.new("GeometryNodeMeshIcoSphere"), tree.nodes.new("GeometryNodeInstanceOnPoints")
        ball.inputs["Radius"].default_value, ball.inputs["Subdivisions"].default_value = 4 / count**0.5, 3
        tree.links.new(grid, placed.inputs["Points"])
        tree.links.new(ball.outputs["Mesh"], placed.inputs["Instance"])
        return placed.outputs[0]

    generated(scatter, round(count**0.5))


def materials(count: int) -> None:
    """No two have the same topology."""
    for index in range(count):

        def shader(tree: Any, index: int = index) -> Any:
            pattern = scenes.node(tree, TEXTURES[index % 5]).outputs[0]
            shaped = scenes.node(tree, "Math", {0: pattern}, operation=OPERATIONS[index // 5 % 8]).outputs[0]
            return scenes.node(tree, "BsdfPrincipled", {SOCKETS[index // 40 % 5]: shaped})

        scenes.add("cube", scenes.material(shader), (index % 15 * 0.6 - 4.2, index // 15 * 0.6 - 4.2, 0), 0.25)


def frame(build: Callable[[int], None], count: int) -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    build(count)
    scenes.light("SUN", 3, (1, -2, 3), (0, 0, 0))
    scenes.camera((0, -10, 8), (0, 0, 0), 35)
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples = "WARPATH", 1
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    start = time.perf_counter()
    bpy.ops.render.render()
    return time.perf_counter() - start


def main(chosen: list[str]) -> None:
    addon_utils.enable("warpath", default_set=True, persistent=True)
    memory = GpuMemory()
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(WARPATH_CACHE_DIR=cache, WARPATH_DEVICE="cuda")
        if "materials" in chosen:
            cold, warm = frame(materials, 200), frame(materials, 200)
            print(f"200 materials: {cold:.1f} s cold, {warm:.1f} s warm", flush=True)
        for build, count in ((triangles, 3_000_000), (instances, 100_000)):
            if build.__name__ not in chosen:
                continue
            for size in (count, 10 * count):
                frame(build, size)  # compiles, and has the system map the memory that Blender needs
                memory.take_peak_mib()
                seconds = frame(build, size)
                print(f"{size:,} {build.__name__}: {seconds:.2f} s, {memory.take_peak_mib():.0f} MiB", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["materials", "triangles", "instances"])
