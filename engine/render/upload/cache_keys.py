"""What the parts that run graphs on the device depend on. A kept part is made again when its inputs differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...scene.graph import Node
from ...scene.scene import Scene
from ..geometry.instancing import SceneInstances
from ..lights.mesh_lights import Emitters
from ..materials.materials import MaterialSet
from ..structs.geometry import NONE
from ..volumes.table import VolumeSet


def displacement_inputs(scene: Scene, placed: SceneInstances, materials: MaterialSet, meshes: Sequence[int]) -> Any:
    """A mesh is displaced as its first instance sees the graph."""
    firsts = placed.first_rows[list(meshes)]
    return meshes, placed.describe(firsts), _graphs(scene, materials.displacing)


def volume_inputs(scene: Scene, placed: SceneInstances, materials: MaterialSet, volumes: VolumeSet) -> Any:
    in_mesh = volumes.instances != NONE
    world_extent = placed.bounds if volumes.varying[~in_mesh].any() else None
    has_grids = any(mesh.grids for mesh in placed.meshes)
    holders = placed.describe(volumes.instances[in_mesh])
    motion = scene.shutter and scene.shutter.flow_time, placed.blurs
    return volumes, holders, motion, world_extent, has_grids, _graphs(scene, materials.with_volume)


def light_inputs(scene: Scene, placed: SceneInstances, materials: MaterialSet, emitters: Emitters) -> Any:
    # These decide how light samples and bounces share the world.
    shadows = (
        scene.light_paths,
        scene.film.occlusion,
        np.unique(scene.instances.visibility),
        {each.transparent_shadows for each in scene.materials},
        {node.kind for each in scene.materials for node in each.graph.nodes},
    )
    return (
        (scene.lamps, scene.world, materials.attributes, shadows),
        (emitters.records, placed.describe(np.flatnonzero(emitters.firsts != NONE))),
        _graphs(scene, materials.emitting + materials.on_lamps + materials.on_world),
    )


def _graphs(scene: Scene, indices: Sequence[int]) -> Any:
    chosen = [scene.materials[index] for index in indices]
    sees_camera = any(_sees_camera(node) for each in chosen for node in each.graph.nodes)
    return indices, chosen, (scene.camera, scene.shutter) if sees_camera else None


def _sees_camera(node: Node) -> bool:
    outputs = node.properties.get("linked_outputs", ("Camera",)) if node.kind == "TexCoord" else ()
    return node.kind in ("CameraData", "VectorTransform") or "Camera" in outputs or "Window" in outputs
