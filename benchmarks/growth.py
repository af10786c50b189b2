"""How a frame's time and memory grow with what is in the scene.

    python benchmarks/growth.py [triangles|instances|meshes|lamps|names|materials ...]

Each figure is of a small one-sample frame in a new process, with the kernels cached; materials are also timed cold.
Memory is what the render adds to the process at its peak, and the ledger's peak on the device.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import addon_utils

from warpath.cli.race.scenes import kit
from warpath.engine.blender.last_reports import last_reports

MARK = "figures: "  # among what Blender prints
LINE = "{:>10,} {:10} {:6.2f} s, {:6.2f} s of it in Warpath, {:6.0f} MiB on the host, {:6.1f} MiB on the device"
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
    kit.link(bpy.data.meshes.new("generated")).modifiers.new("generator", "NODES").node_group = tree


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
            pattern = kit.node(tree, TEXTURES[index % 5]).outputs[0]
            shaped = kit.node(tree, "Math", {0: pattern}, operation=OPERATIONS[index // 5 % 8]).outputs[0]
            return kit.node(tree, "BsdfPrincipled", {SOCKETS[index // 40 % 5]: shaped})

        kit.add("cube", kit.material(shader), (index % 15 * 0.6 - 4.2, index // 15 * 0.6 - 4.2, 0), 0.25)


def place(index: int, count: int) -> tuple[float, float, float]:
    side = round(count**0.5)
    return 10 * (index % side) / side - 5, 10 * (index // side) / side - 5, 0


def triangle(index: int, count: int) -> Any:
    mesh = bpy.data.meshes.new(f"mesh {index}")
    mesh.from_pydata([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0)], [], [(0, 1, 2)])
    kit.link(mesh, place(index, count))
    return mesh


def meshes(count: int) -> None:
    for index in range(count):
        triangle(index, count)


def lamps(count: int) -> None:
    triangles(2)
    for index in range(count):
        kit.link(bpy.data.lights.new(f"lamp {index}", "POINT"), place(index, count)).location.z = 1


def names(count: int) -> None:
    """Each mesh has a material that reads an attribute of its own name."""
    for index in range(count):

        def shader(tree: Any, name: str = f"color {index}") -> Any:
            return kit.node(tree, "BsdfDiffuse", {0: kit.node(tree, "Attribute", attribute_name=name).outputs[0]})

        mesh = triangle(index, count)
        mesh.attributes.new(f"color {index}", "FLOAT", "POINT")
        mesh.materials.append(kit.material(shader))


SIZES = {triangles: 1_000_000, instances: 200_000, meshes: 1000, lamps: 1000, names: 300}


def prepare(build: Callable[[int], None], count: int) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    build(count)
    kit.light("SUN", 3, (1, -2, 3), (0, 0, 0))
    kit.camera((0, -10, 8), (0, 0, 0), 35)
    scene = bpy.context.scene
    scene.render.engine, scene.render.resolution_percentage, scene.cycles.samples = "WARPATH", 10, 1
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False


def frame(name: str, count: int) -> tuple[float, ...]:
    """All seconds, Warpath's own, the host's MiB and the device's. A tiny render comes first, to load the libraries."""
    addon_utils.enable("warpath", default_set=True, persistent=True)
    for build, size in ((triangles, 2), (globals()[name], count)):
        prepare(build, size)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, start = peak_kib(), time.perf_counter()
        bpy.ops.render.render()
    seconds, reports = time.perf_counter() - start, last_reports[bpy.context.scene.name]
    assert reports.memory and reports.timeline
    own = sum(reports.timeline.seconds.values()) - reports.timeline.seconds["evaluation"]
    return seconds, own, (peak_kib() - before) / 1024, reports.memory.peak / 2**20


def peak_kib() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def twice(name: str, count: int) -> list[list[float]]:
    """Without the kernels, and then with them."""
    command = [sys.executable, __file__, "--child", name, str(count)]
    outputs = [subprocess.run(command, capture_output=True, text=True, check=True).stdout for _ in range(2)]
    return [json.loads(each.partition(MARK)[2].splitlines()[0]) for each in outputs]


def main(chosen: list[str]) -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WARPATH_CACHE_DIR"] = cache
        for name, count in ((build.__name__, count) for build, count in SIZES.items() if build.__name__ in chosen):
            for size in (count, 10 * count):
                print(LINE.format(size, name, *twice(name, size)[1]), flush=True)
        if "materials" in chosen:
            cold, warm = twice("materials", 200)
            print(f"200 materials: {cold[0]:.1f} s cold, {warm[0]:.1f} s warm", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(MARK + json.dumps(frame(sys.argv[2], int(sys.argv[3]))))
    else:
        main(sys.argv[1:] or [*(build.__name__ for build in SIZES), "materials"])
