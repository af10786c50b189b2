"""Puts the geometry on the device, with its BVH and attributes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..device.base import Device, Module
from ..device.ledger import Category
from ..scene.geometry import Domain
from .attributes import upload_attributes
from .bvh import BvhBuilder, mesh_trees
from .emitters import Emitters, find_emitters
from .geometry import MeshOffsets, instance_records, upload_segments, upload_triangles
from .materials import MaterialSet
from .monitor import Monitor
from .motion import upload_motions, upload_sweeps
from .placement import Placement
from .structs.geometry import BUILD_INPUT, PrimitiveFlag


@dataclass(frozen=True)
class UploadedGeometry:
    instances: NDArray[np.void]
    emitters: Emitters
    stack_depth: int


def linked_instances(
    placement: Placement, roots: NDArray[np.int64], mesh_tags: NDArray[np.uint32], emitters: Emitters
) -> NDArray[np.void]:
    """The records of the instances, with what leads from them to their trees and their emitters."""
    records, meshes = instance_records(placement), placement.instances.meshes
    records["root"], records["first_emitter"] = roots[meshes], emitters.firsts
    records["visibility"] |= mesh_tags[meshes] & np.uint32(PrimitiveFlag.BOUNDARY)
    return records


def upload_geometry(
    device: Device,
    builder: Module,
    placement: Placement,
    materials: MaterialSet,
    globals_: NDArray[np.void],
    monitor: Monitor,
) -> UploadedGeometry:
    """Fills in the geometry's fields of the globals. Those of the materials are there already."""
    offsets, tags, mesh_tags = MeshOffsets(placement), materials.primitive_tags(), materials.mesh_tags(placement)
    emitters = find_emitters(placement, offsets, materials, monitor)
    records = linked_instances(placement, mesh_trees(placement), mesh_tags, emitters)
    instances = device.upload(records, Category.GEOMETRY, "instances")
    # The indices of triangles and segments stay only where an attribute is looked up through them.
    keys = set(materials.attributes)
    indexed = {
        (mesh.strands is None, attribute.domain)
        for mesh in placement.meshes
        for key, attribute in mesh.attributes.items()
        if key in keys
    }
    indexed |= {(mesh.strands is None, domain) for mesh in placement.meshes for domain in mesh.deformed_domains}
    with device.scratch():
        triangles = upload_triangles(device, builder, placement, offsets, tags)
        monitor.checkpoint()
        if (True, Domain.CORNER) not in indexed:
            device.free(triangles.corners)
        segments = upload_segments(device, placement, offsets, tags)
        addresses = BUILD_INPUT(
            positions=triangles.positions.address,
            instances=instances.address,
            triangle_points=triangles.points.address,
            triangle_tags=triangles.tags.address,
            strand_sets=segments.sets.address,
            segments=segments.records.address,
            radii=segments.radii.address,
            strand_tags=segments.tags.address,
            meshes=len(placement.meshes),
            segment_count=segments.records.count,
            **upload_sweeps(device, placement),
        )
        build_input = device.upload(addresses, Category.SCRATCH, "BVH")
        bvh = BvhBuilder(device, builder, monitor).build(placement, offsets, build_input, instances, mesh_tags)
    if (True, Domain.POINT) not in indexed:
        device.free(triangles.points)
    if all(of_triangles for of_triangles, _ in indexed):
        device.free(segments.records)
    upload_attributes(device, placement, offsets, materials.attributes, globals_)
    upload_motions(device, placement, offsets, globals_)
    buffers = {
        "nodes": bvh.nodes,
        "primitives": bvh.primitives,
        "instances": instances,
        "triangle_shading": triangles.shading,
        "triangle_points": triangles.points,
        "triangle_corners": triangles.corners,
        "strand_sets": segments.sets,
        "segments": segments.records,
    }
    for field, buffer in buffers.items():
        globals_[field] = buffer.address
    globals_["boundary_root"] = bvh.boundary_root
    return UploadedGeometry(records, emitters, bvh.stack_depth)
