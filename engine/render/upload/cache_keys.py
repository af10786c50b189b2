"""What the parts that run graphs on the device depend on. A kept part is made again when its inputs differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...scene.graph import Node
from ...scene.light import LampKind
from ...scene.scene import Scene
from ..geometry.instancing import SceneInstances
from ..lights.mesh_lights import Emitters
from ..lights.world import is_shared_freely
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


def emitter_inputs(scene: Scene, placed: SceneInstances, materials: MaterialSet, emitters: Emitters) -> Any:
    holders = placed.describe(np.flatnonzero(emitters.firsts != NONE))
    return emitters.records, holders, _graphs(scene, materials.emitting)


def world_inputs(scene: Scene, materials: MaterialSet) -> Any:
    portals = scene.lamps.only(scene.lamps.are(LampKind.PORTAL))
    shared_freely = scene.world and is_shared_freely(scene, scene.world)
    return (
        scene.world,
        shared_freely,
        scene.light_paths,
        portals if len(portals) else None,
        _graphs(scene, materials.on_world),
    )


def lamp_inputs(scene: Scene, materials: MaterialSet) -> Any:
    return scene.lamps, materials.attributes, _graphs(scene, materials.on_lamps)


def _graphs(scene: Scene, indices: Sequence[int]) -> Any:
    chosen = [scene.materials[index] for index in indices]
    sees_camera = any(_sees_camera(node) for each in chosen for node in each.graph.nodes)
    return indices, chosen, (scene.camera, scene.shutter) if sees_camera else None


def _sees_camera(node: Node) -> bool:
    outputs = node.properties.get("linked_outputs", ("Camera",)) if node.kind == "TexCoord" else ()
    return node.kind in ("CameraData", "VectorTransform") or "Camera" in outputs or "Window" in outputs
