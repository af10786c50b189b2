"""How many texels of each image the camera can tell apart.

It is known only for an image that a UV map lays on meshes, and is taken at their nearest point, in view or not.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from ...scene.camera import Projection
from ...scene.geometry import AttributeKey, AttributeKind, Domain, Mesh
from ...scene.graph import Graph, Link, Node
from ...scene.image import AnyImage, row_bytes
from ...scene.subdivision import next_corners
from ..codegen.analysis import Analysis
from ..textures.upload import whole_images

COUNTED_SURFACE = 0.98  # the rest may be slivers, whose UVs are stretched beyond seeing


def spans(analysis: Analysis, least_bytes: int) -> Iterator[tuple[AnyImage, float]]:
    """For each use of an image of that size, the pixels that its longest side spans. Infinite where that is unknown."""
    materials, placed = analysis.materials, analysis.placed
    elsewhere = {*materials.on_world, *materials.on_lamps, *materials.displacing, *materials.with_volume}
    meshes: dict[int, list[int]] = defaultdict(list)
    for mesh, used in enumerate(materials.of_meshes):
        for index in used.tolist():
            meshes[index].append(mesh)
    magnification = cache(lambda mesh: _pixels_per_unit(analysis, mesh))
    length = cache(_length_of_side)
    uploaded = set(whole_images(materials.textures))
    for index in materials.programs:
        graph = materials.materials[index].graph
        for node in graph.nodes:
            yield from ((tile, math.inf) for tile in node.properties.get("tiles", {}).values())
            if (image := node.properties.get("image")) not in uploaded or image.shape[0] * row_bytes(
                image
            ) < least_bytes:
                continue
            if index in elsewhere or not (laid := _uv_map(graph, node)):
                yield image, math.inf
                continue
            shape = tuple(side / max(image.shape[:2]) for side in image.shape[1::-1])
            sides = (length(placed.meshes[i], index, laid[0], shape) * magnification(i) for i in meshes[index])
            yield image, max(sides) / laid[1]


def _uv_map(graph: Graph, node: Node) -> tuple[AttributeKey, float] | None:
    """With the least that it is scaled by. An image that is not filtered may be a table, whose texels all count."""
    settings = node.properties
    is_plain = node.kind == "TexImage" and settings["projection"] == "FLAT" and not settings.get("texture_mapping")
    if not is_plain or settings.get("interpolation") == "Closest":
        return None
    source, scale = node.inputs.get("Vector"), 1.0
    if source is None:
        return AttributeKey(AttributeKind.UV), scale
    while isinstance(source, Link):
        node = graph.nodes[source.node]
        if source.socket == "UV" and node.kind in ("TexCoord", "UVMap") and not node.properties.get("from_instancer"):
            return (AttributeKey(AttributeKind.UV, node.properties.get("uv_map", "")), scale) if scale else None
        factors, turn = node.inputs.get("Scale"), node.inputs.get("Rotation")
        if node.kind != "Mapping" or node.properties["vector_type"] != "POINT":
            break
        if not (isinstance(factors, tuple) and isinstance(turn, tuple)) or any(turn[:2]):
            break
        source, scale = node.inputs.get("Vector"), scale * min(map(abs, factors[:2]))
    return None


def _length_of_side(mesh: Mesh, material: int, key: AttributeKey, shape: tuple[float, ...]) -> float:
    """In the mesh's own space, where the image is stretched most. `shape` is its width and height over the longer."""
    uvs = mesh.attributes.get(key)
    if mesh.curves or not uvs or uvs.domain is not Domain.CORNER:
        return math.inf
    if mesh.subdivision:
        starts = np.flatnonzero(np.repeat(mesh.face_materials == material, np.diff(mesh.subdivision.face_starts)))
        ends = next_corners(mesh.subdivision.face_starts)[starts]
    else:
        triangles = mesh.triangle_corners[mesh.face_materials[mesh.triangle_faces] == material]
        starts, ends = triangles.ravel(), np.roll(triangles, 1, 1).ravel()
    lengths = np.linalg.norm(
        mesh.positions[mesh.corner_points[starts]] - mesh.positions[mesh.corner_points[ends]], axis=1
    )
    in_image = np.linalg.norm((uvs.values[starts, :2] - uvs.values[ends, :2]) * shape, axis=1)
    ratios = lengths / in_image.clip(1e-20)
    order = np.argsort(ratios)
    areas = np.cumsum(lengths[order].astype(np.float64) ** 2)
    found = float(ratios[order[np.searchsorted(areas, COUNTED_SURFACE * areas[-1])]]) if len(areas) else math.nan
    return found if found > 0 else math.inf


def _pixels_per_unit(analysis: Analysis, mesh: int) -> float:
    """Of the mesh's own space, on its nearest instance."""
    camera, film, placed = analysis.scene.camera, analysis.scene.film, analysis.placed
    if camera.projection is not Projection.FLAT:
        return math.inf
    left, bottom, right, top = camera.window
    rows = placed.users(mesh)
    scales = np.linalg.norm(placed.instances.transforms[rows, :, :3], axis=1).max(1)
    scales *= max(film.width / (right - left), film.height / (top - bottom))
    if camera.orthographic:
        return float(scales.max())
    eye = camera.transform[:, 3]
    distances = np.linalg.norm(eye.clip(placed.bounds[rows, 0], placed.bounds[rows, 1]) - eye, axis=1)
    in_a_corner = 1 + max(-left, right) ** 2 + max(-bottom, top) ** 2  # where a flat camera magnifies most
    return float((scales / distances.clip(1e-6)).max() * in_a_corner)
