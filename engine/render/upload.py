"""Puts a scene on the device."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..device.base import Device, Module
from ..scene.scene import Scene
from .closure_tables import upload_closure_tables
from .displacement import displace
from .features import Feature, scene_features
from .film_needs import ids_record
from .kept_parts import Parts
from .kept_scene import KeptScene
from .lights import LightBuilder
from .linking import upload_links
from .materials import MaterialSet
from .monitor import Monitor
from .part_inputs import displacement_inputs, light_inputs, volume_inputs
from .placement import Placement, place
from .records import path_limits, sampler_record
from .shutter import camera_and_shutter
from .structs import GLOBALS
from .upload_geometry import upload_geometry
from .volumes import VolumeSet, upload_volumes


@dataclass(frozen=True)
class Analysis:
    """All that is known of a scene before a device is involved, which is enough to write its kernels."""

    scene: Scene
    placement: Placement
    materials: MaterialSet
    volumes: VolumeSet
    reasons: Mapping[Feature, str]  # what switched each feature on

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset(self.reasons)

    @staticmethod
    def of(scene: Scene, flatten_triangles: int, monitor: Monitor, flatten_in_all: int | None = None) -> "Analysis":
        placement = place(scene, flatten_triangles, monitor, flatten_in_all)
        materials = MaterialSet(scene, placement, monitor)
        volumes = VolumeSet.of(placement, materials)
        return Analysis(scene, placement, materials, volumes, scene_features(scene, placement, materials, volumes))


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
    kept: KeptScene | None = None,
) -> DeviceScene:
    """With `kept`, only what differs from its last upload is made again."""
    scene, placement, materials = analysis.scene, analysis.placement, analysis.materials
    globals_ = GLOBALS(
        **camera_and_shutter(device, scene),
        sampler=sampler_record(device, scene.sampling),
        limits=path_limits(scene.light_paths),
        ids=ids_record(device, scene, materials.attributes),
    )
    parts, monitor = (kept.parts, kept.parts.begin(globals_, monitor)) if kept else (Parts(), monitor)
    monitor.stage("Uploading materials")
    parts.get("tables", lambda: upload_closure_tables(device, globals_))
    materials.upload(device, globals_, parts, monitor)
    if materials.displacing and measure:
        monitor.stage("Displacing")
        work = partial(displace, device, builder, measure, placement, materials, globals_, monitor)
        placement = _displaced(analysis, parts, work)
    monitor.stage("Building the BVH")
    place_geometry = kept.upload_geometry if kept else partial(upload_geometry, device)
    geometry = place_geometry(builder, placement, materials, globals_, monitor)
    if materials.filling:
        monitor.stage("Bounding the volumes")
        parts.get(
            "volumes",
            lambda: upload_volumes(device, scene, placement, analysis.volumes, geometry.instances, measure, globals_),
            lambda: volume_inputs(scene, placement, materials, analysis.volumes),
        )
    monitor.stage("Building the light tree")
    lights, mirrored = LightBuilder(device, measure, globals_, monitor), geometry.instances["mirrored"]
    parts.get(
        "lights",
        lambda: lights.build(scene, materials, analysis.features, geometry.emitters, mirrored),
        lambda: (analysis.features, light_inputs(scene, placement, materials, geometry.emitters)),
    )
    if Feature.LINKING in analysis.features:
        upload_links(device, placement.instances, globals_)
    if kept:
        kept.parts.end()
    device.release_stacks()
    return DeviceScene(globals_, geometry.stack_depth)


def _displaced(analysis: Analysis, parts: Parts, work: Callable[[], Placement]) -> Placement:
    placement, materials = analysis.placement, analysis.materials
    displacing = set(materials.displacing)
    chosen = {index for index, used in enumerate(materials.of_meshes) if not displacing.isdisjoint(used.tolist())}
    done = parts.get(
        "displacement", work, lambda: displacement_inputs(analysis.scene, placement, materials, sorted(chosen))
    )
    if done.instances is placement.instances:
        return done
    return placement.with_meshes([done.meshes[i] if i in chosen else mesh for i, mesh in enumerate(placement.meshes)])
