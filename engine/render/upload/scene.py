"""Puts a scene on the device."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import Arena, Buffer, Device, Module
from ..accel.optix_trees import OptixTrees
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..device_cache import PersistentUploadCache, UploadCache
from ..film.requirements import ids_record
from ..geometry.instancing import SceneInstances
from ..lights.linking import upload_links
from ..lights.meter import LightMeter
from ..materials.closure_tables import upload_closure_tables
from ..materials.evaluator import Evaluator
from ..monitor import Monitor
from ..structs import GLOBALS, closures, volumes
from ..tessellation.displacement import displace
from ..tessellation.tangents import with_tangents
from ..textures.page_cache import PageCache
from ..timeline import Phase
from ..volumes.upload import upload_volumes
from .bake import upload_bake
from .cache_keys import displacement_inputs, volume_inputs
from .camera import camera_and_shutter
from .caustics import caustics_record
from .geometry import upload_geometry
from .lights import upload_lights
from .mesh_store import MeshStore
from .opacity_masks import upload_opacity_masks
from .sampler_tables import path_limits, sampler_record


@dataclass(frozen=True)
class DeviceScene:
    """A scene as the kernels see it."""

    globals: NDArray[np.void]  # all but the film
    stack_depth: int
    pages: PageCache | None  # if any texture is paged
    optix_trees: OptixTrees
    software_tree: Buffer | None  # its nodes, unless the next scene may need them


class PersistentScene:
    """What stays on the device between edits or frames: the meshes, and each part whose inputs do not change."""

    def __init__(self, device: Device, arena: Arena) -> None:
        self.cache, self.store = PersistentUploadCache(arena), MeshStore(device, arena)


def upload_scene(
    device: Device,
    analysis: Analysis,
    builder: Module,
    measure: Evaluator | None,
    monitor: Monitor,
    interpreted: Collection[str] = (),
    persistent: PersistentScene | None = None,
) -> DeviceScene:
    """`interpreted` are the parts of the programs that general kernels will run. With `persistent`, only what differs
    from its last upload is made again."""
    scene, placed, materials = analysis.scene, analysis.placed, analysis.materials
    globals_ = GLOBALS(
        **camera_and_shutter(device, scene),
        sampler=sampler_record(device, scene.sampling),
        limits=path_limits(scene.light_paths),
        ids=ids_record(device, scene, materials.attributes),
        caustics=caustics_record(scene, materials.attributes),
    )
    cache, store = (persistent.cache, persistent.store) if persistent else (UploadCache(), MeshStore(device))
    monitor = cache.begin(globals_, monitor)
    with monitor.phase(Phase.BUILD):  # first, while there is most room for its scratch
        placed = cache.get(
            "tangents", partial(with_tangents, device, builder, placed, monitor), lambda: analysis.placed
        )
    monitor.stage("Uploading materials")
    cache.get("tables", lambda: upload_closure_tables(device, globals_), fields=closures.GLOBAL_FIELDS)
    pages = materials.upload(device, globals_, interpreted, cache, monitor)
    if materials.displacing and measure:
        monitor.stage("Displacing")
        work = partial(displace, device, builder, measure, placed, materials, globals_, monitor)
        with monitor.phase(Phase.BUILD):
            placed = _displaced(analysis, placed, cache, work)
    monitor.stage("Building the BVH")
    geometry = upload_geometry(store, cache, builder, placed, materials, globals_, monitor, not analysis.gathers_hits)
    with monitor.phase(Phase.BUILD):
        upload_opacity_masks(device, builder, placed, materials, geometry.first_triangles, globals_, cache)
        if materials.with_volume:
            monitor.stage("Bounding the volumes")
            cache.get(
                "volumes",
                lambda: upload_volumes(device, scene, placed, analysis.volumes, measure, globals_, monitor),
                lambda: volume_inputs(scene, placed, materials, analysis.volumes),
                volumes.GLOBAL_FIELDS,
            )
        monitor.stage("Building the light tree")
        upload_lights(LightMeter(device, measure, globals_), analysis, placed, geometry.emitters, cache, monitor)
    if Feature.LINKING in analysis.features:
        upload_links(device, placed.instances, globals_)
    if scene.bake:
        upload_bake(device, builder, scene.bake, placed, geometry.first_triangles, globals_)
    cache.end()
    device.release_stacks()
    return DeviceScene(
        globals_, geometry.stack_depth, pages, geometry.optix_trees, None if persistent else store.nodes.buffer
    )


def _displaced(
    analysis: Analysis, placed: SceneInstances, cache: UploadCache, work: Callable[[], SceneInstances]
) -> SceneInstances:
    materials = analysis.materials
    displacing = set(materials.displacing)
    chosen = {index for index, used in enumerate(materials.of_meshes) if not displacing.isdisjoint(used.tolist())}
    done = cache.get(
        "displacement", work, lambda: displacement_inputs(analysis.scene, placed, materials, sorted(chosen))
    )
    if done.instances is placed.instances:
        return done
    return placed.with_meshes([done.meshes[i] if i in chosen else mesh for i, mesh in enumerate(placed.meshes)])
