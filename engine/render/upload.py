"""Puts a scene on the device."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..device.base import Device, Module
from ..scene.scene import Scene
from .closure_tables import upload_closure_tables
from .displacement import displace
from .features import Feature, scene_features
from .film_needs import ids_record
from .lights import LightBuilder
from .linking import upload_links
from .materials import MaterialSet
from .monitor import Monitor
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
    def of(scene: Scene, flatten_triangles: int, monitor: Monitor) -> "Analysis":
        placement = place(scene, flatten_triangles, monitor)
        materials = MaterialSet(scene, placement, monitor)
        volumes = VolumeSet.of(placement, materials)
        return Analysis(scene, placement, materials, volumes, scene_features(scene, placement, materials, volumes))


@dataclass(frozen=True)
class DeviceScene:
    globals: NDArray[np.void]  # all but the film
    stack_depth: int


def upload_scene(
    device: Device, analysis: Analysis, builder: Module, measure: Module | None, monitor: Monitor
) -> DeviceScene:
    scene, placement, materials = analysis.scene, analysis.placement, analysis.materials
    globals_ = GLOBALS(
        **camera_and_shutter(device, scene),
        sampler=sampler_record(device, scene.sampling),
        limits=path_limits(scene.light_paths),
        ids=ids_record(device, scene, materials.attributes),
    )
    monitor.stage("Uploading materials")
    upload_closure_tables(device, globals_)
    materials.upload(device, globals_, monitor)
    if materials.displacing and measure:
        monitor.stage("Displacing")
        placement = displace(device, builder, measure, placement, materials, globals_, monitor)
    monitor.stage("Building the BVH")
    geometry = upload_geometry(device, builder, placement, materials, globals_, monitor)
    if materials.filling:
        monitor.stage("Bounding the volumes")
        upload_volumes(device, scene, placement, analysis.volumes, geometry.instances, measure, globals_)
    monitor.stage("Building the light tree")
    mirrored = geometry.instances["mirrored"]
    LightBuilder(device, measure, globals_).build(scene, materials, analysis.features, geometry.emitters, mirrored)
    if Feature.LINKING in analysis.features:
        upload_links(device, placement.instances, globals_)
    device.release_stacks()
    return DeviceScene(globals_, geometry.stack_depth)
