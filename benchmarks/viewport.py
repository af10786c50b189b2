"""Times the viewport's render loop on scenes that dump.py made: from a camera move, or an edit, to its first picture.

Blender's own drawing is not included.
"""

import argparse
import random
import statistics
import time
from dataclasses import replace
from pathlib import Path

from warpath.benchmarks.replay import load_dump
from warpath.engine.render.options import Options
from warpath.engine.render.viewport.progressive import View
from warpath.engine.render.viewport.session import Picture, Request, ViewportSession
from warpath.engine.scene.graph import Link, Node
from warpath.engine.scene.scene import Scene

MOVES, EDITS = 20, 3
STEP = 0.002  # scene units


def wait_for(session: ViewportSession, request: Request, samples: int = 0) -> Picture:
    while True:
        state = session.state
        if state.failed:
            raise SystemExit(state.status)
        if state.picture and state.picture.request is request and state.picture.samples >= samples:
            return state.picture
        time.sleep(0.001)


def milliseconds(session: ViewportSession, request: Request, samples: int = 0) -> float:
    start = time.perf_counter()
    session.show(request)
    wait_for(session, request, samples)
    return 1000 * (time.perf_counter() - start)


def moved(request: Request) -> Request:
    camera = request.view.camera
    transform = camera.transform.copy()
    transform[:, 3] += STEP * transform[:, 0]
    return replace(request, view=replace(request.view, camera=replace(camera, transform=transform)))


def with_object_moved(scene: Scene) -> Scene:
    transforms = scene.instances.transforms.copy()
    transforms[-1, 0, 3] += STEP
    return replace(scene, instances=replace(scene.instances, transforms=transforms))


def with_mesh_edited(scene: Scene) -> Scene:
    last = scene.meshes[-1]
    return replace(scene, meshes=(*scene.meshes[:-1], replace(last, positions=last.positions + STEP)))


def with_material_edited(scene: Scene) -> Scene:
    """A new object is compiled and laid out again, whatever differs in it."""
    return replace(scene, materials=(*scene.materials[:-1], replace(scene.materials[-1])))


def with_node_added(scene: Scene) -> Scene:
    """A Mix Shader at the end of the first mesh's material, which no kernel in the cache has."""
    index = int(scene.meshes[0].face_materials[0])
    material = scene.materials[index]
    graph = material.graph
    nodes = (
        *graph.nodes,
        Node("BsdfTranslucent", "Translucent", {"Color": (0.8, 0.8, 0.8)}),
        Node("MixShader", "Mix", {"Fac": 0.1, "Shader": graph.surface, "Shader_001": Link(len(graph.nodes), "BSDF")}),
    )
    edited = replace(material, graph=replace(graph, nodes=nodes, surface=Link(len(nodes) - 1, "Shader")))
    return replace(scene, materials=(*scene.materials[:index], edited, *scene.materials[index + 1 :]))


def with_metallic_raised(scene: Scene) -> Scene:
    """In the first Principled BSDF that has none."""
    for index, material in enumerate(scene.materials):
        for place, node in enumerate(nodes := material.graph.nodes):
            if node.kind == "BsdfPrincipled" and node.inputs["Metallic"] == 0:
                raised = replace(node, inputs={**node.inputs, "Metallic": 0.5})
                edited = replace(
                    material, graph=replace(material.graph, nodes=(*nodes[:place], raised, *nodes[place + 1 :]))
                )
                return replace(scene, materials=(*scene.materials[:index], edited, *scene.materials[index + 1 :]))
    raise SystemExit("The scene has too few Principled BSDFs whose Metallic is 0")


def measure(request: Request) -> str:
    session, pauses = ViewportSession(request), random.Random(0)
    try:
        wait_for(session, request, 1)
        moves = []
        for _ in range(MOVES):
            time.sleep(pauses.uniform(0, 0.3))  # so that the moves interrupt every kind of work
            moves.append(milliseconds(session, request := moved(request)))
        height, width = wait_for(session, request).pixels.shape[:2]
        sharp = milliseconds(session, request := moved(request), 1)
        edits = {}
        for kind, edit in {
            "material": with_material_edited,
            "place": with_object_moved,
            "mesh": with_mesh_edited,
            "node": with_node_added,
            "Metallic": with_metallic_raised,
        }.items():
            times = [
                milliseconds(session, request := replace(request, scene=edit(request.scene))) for _ in range(EDITS)
            ]
            edits[kind] = statistics.median(times), max(times)
    finally:
        session.close()
        session.join()
    return (
        f"a move shows in {statistics.median(moves):.0f} ms (worst {max(moves):.0f}) at {width} x {height} "
        f"and in full after {sharp:.0f} ms; without its export, an edit shows in "
        + ", ".join(f"{usual:.0f} ms ({kind}, worst {worst:.0f})" for kind, (usual, worst) in edits.items())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dumps", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=1920, help="pixels along the longer side")
    parser.add_argument("--device", choices=("auto", "cuda", "cpu"), default="auto")
    arguments = parser.parse_args()
    for path in arguments.dumps:
        scene = load_dump(path, arguments.size, 1024)
        scene = replace(scene, film=replace(scene.film, adaptive=None, denoising=None, passes=()))
        view = View(scene.camera, scene.film.width, scene.film.height)
        request = Request(scene, view, Options(specialization="AUTO"), arguments.device)
        print(f"{path.stem}: {measure(request)}", flush=True)


if __name__ == "__main__":
    main()
