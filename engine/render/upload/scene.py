"""Puts a scene on the device."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...device.base import Device, Module
from ..codegen.analysis import Analysis
from ..codegen.features import Feature
from ..device_cache import UploadCache
from ..film.requirements import ids_record
from ..geometry.instancing import SceneInstances
from ..lights.builder import LightBuilder
from ..lights.linking import upload_links
from ..materials.closure_tables import upload_closure_tables
from ..monitor import Monitor
from ..structs import GLOBALS
from ..tessellation.displacement import displace
from ..volumes.table import upload_volumes
from .cache_keys import displacement_inputs, light_inputs, volume_inputs
from .camera import camera_and_shutter
from .geometry import PersistentScene, upload_geometry
from .sampler_tables import path_limits, sampler_record


@dataclass(frozen=True)
class DeviceScene:
    globals: NDArray[np.void]  # all but the film
    stack_depth: int


def upload_scene(
    device: Device,
    analysis: Analysis,
    builder: Module,
    measure: Module | None,
    monitor: Monitor,
    kept: PersistentScene | None = None,
) -> DeviceScene:
    """With `kept`, only what differs from its last upload is made again."""
    scene, placed, materials = analysis.scene, analysis.placed, analysis.materials
    globals_ = GLOBALS(
        **camera_and_shutter(device, scene),
        sampler=sampler_record(device, scene.sampling),
        limits=path_limits(scene.light_paths),
        ids=ids_record(device, scene, materials.attributes),
    )
    parts, monitor = (kept.parts, kept.parts.begin(globals_, monitor)) if kept else (UploadCache(), monitor)
    monitor.stage("Uploading materials")
    parts.get("tables", lambda: upload_closure_tables(device, globals_))
    materials.upload(device, globals_, parts, monitor)
    if materials.displacing and measure:
        monitor.stage("Displacing")
        work = partial(displace, device, builder, measure, placed, materials, globals_, monitor)
        placed = _displaced(analysis, parts, work)
    monitor.stage("Building the BVH")
    place_geometry = kept.upload_geometry if kept else partial(upload_geometry, device)
    geometry = place_geometry(builder, placed, materials, globals_, monitor)
    if materials.with_volume:
        monitor.stage("Bounding the volumes")
        parts.get(
            "volumes",
            lambda: upload_volumes(device, scene, placed, analysis.volumes, geometry.instances, measure, globals_),
            lambda: volume_inputs(scene, placed, materials, analysis.volumes),
        )
    monitor.stage("Building the light tree")
    lights, mirrored = LightBuilder(device, measure, globals_, monitor), geometry.instances["mirrored"]
    parts.get(
        "lights",
        lambda: lights.build(scene, materials, analysis.features, geometry.emitters, mirrored),
        lambda: (analysis.features, light_inputs(scene, placed, materials, geometry.emitters)),
    )
    if Feature.LINKING in analysis.features:
        upload_links(device, placed.instances, globals_)
    if kept:
        kept.parts.end()
    device.release_stacks()
    return DeviceScene(globals_, geometry.stack_depth)


def _displaced(analysis: Analysis, parts: UploadCache, work: Callable[[], SceneInstances]) -> SceneInstances:
    placed, materials = analysis.placed, analysis.materials
    displacing = set(materials.displacing)
    chosen = {index for index, used in enumerate(materials.of_meshes) if not displacing.isdisjoint(used.tolist())}
    done = parts.get(
        "displacement", work, lambda: displacement_inputs(analysis.scene, placed, materials, sorted(chosen))
    )
    if done.instances is placed.instances:
        return done
    return placed.with_meshes([done.meshes[i] if i in chosen else mesh for i, mesh in enumerate(placed.meshes)])
