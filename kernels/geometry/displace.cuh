// Runs the displacement graphs at the points of meshes.
#pragma once

#include "generated/shaders.cuh"
#include "geometry/triangle.cuh"
#include "util/parallel.cuh"

// A probe is a triangle, its corner, an instance and a material; or NONE for a point that stays. The offsets are
// added to `displaced`, in object space.
DEVICE void displace_points(uint count, const uint4* probes, const float3* positions, float3* displaced) {
  for (const uint i : grid_range(count)) {
    const uint4 probe = probes[i];
    if (probe.x == NONE) continue;
    const Instance& instance = globals.instances[probe.z];
    const uint3 at = globals.triangle_points[probe.x];
    const auto corner = [&](uint point) { return transform_point(instance.to_world, positions[point]); };
    const Triangle triangle = {corner(at.x), corner(at.y), corner(at.z), probe.x, probe.z};
    ShadingPoint point = point_on_triangle(triangle, probe.y == 1, probe.y == 2, splat(0), 0, 0, 0);
    point.incoming = point.normal;
    point.footprint = (length(point.dpdu) + length(point.dpdv)) / 2;
    const float3 moved = displacement_shader(globals.materials[probe.w].displacement, point);
    if (is_finite(moved)) displaced[i] += transform_direction(instance.to_object, moved);
  }
}
