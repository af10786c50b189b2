// The normals of a mesh's points. The sums are in fixed point, so that the order of the threads does not show.
#pragma once

#include "util/parallel.cuh"

KERNEL sum_point_normals(uint triangles, const uint* points, const float3* positions, uint by_angle, uint64* sums) {
  for (const uint triangle : grid_range(triangles)) {
    const auto point = [&](uint side) { return points[3 * triangle + side % 3]; };
    const auto edge = [&](uint from, uint to) { return positions[point(to)] - positions[point(from)]; };
    const float3 normal = safe_normalize(accurate_cross(edge(0, 1), edge(0, 2)));
    for (uint side = 0; side < 3; side++) {
      const float cosine = dot(safe_normalize(edge(side, side + 1)), safe_normalize(edge(side, side + 2)));
      const float3 share = normal * (by_angle ? acosf(clamp(cosine, -1.0f, 1.0f)) : 1.0f) * 0x1p28f;
      for (uint axis = 0; axis < 3; axis++)
        atomic_add(&sums[3 * uint64(point(side)) + axis], uint64(int(component(share, axis))));
    }
  }
}

KERNEL finish_point_normals(uint points, const long long* sums, float3* normals) {
  for (const uint point : grid_range(points)) {
    const long long* total = sums + 3 * uint64(point);
    normals[point] = safe_normalize(make_float3(float(total[0]), float(total[1]), float(total[2])));
  }
}
