// The normals of a mesh's points. The sums are in fixed point, so that the order of the threads does not show.
#pragma once

#include "generated/structs.cuh"
#include "util/parallel.cuh"

DEVICE float corner_angle(float3 to_next, float3 to_previous) {
  return acosf(clamp(dot(safe_normalize(to_next), safe_normalize(to_previous)), -1.0f, 1.0f));
}

// As in Blender, one without area faces up.
DEVICE float3 polygon_normal(float3 area) {
  const float size = largest(absolute(area));
  return size > 0x1p-58f ? normalize(area / size) : float3{0, 0, 1};
}

DEVICE void add_to_normal(uint64* sums, uint point, float3 share) {
  for (uint axis = 0; is_finite(share) && axis < 3; axis++)
    atomic_add(&sums[3 * uint64(point) + axis], uint64(int(component(share, axis) * 0x1p28f)));
}

// If there are `tags`, only of the triangles that renormalise.
KERNEL sum_point_normals(uint triangles, const uint* points, const uint* tags, const float3* positions, uint by_angle,
                         uint64* sums) {
  for (const uint triangle : grid_range(triangles)) {
    if (tags && !(tags[triangle] & TAG_RENORMALISES)) continue;
    const auto point = [&](uint side) { return points[3 * triangle + side % 3]; };
    const auto edge = [&](uint from, uint to) { return positions[point(to)] - positions[point(from)]; };
    const float3 normal = safe_normalize(accurate_cross(edge(0, 1), edge(0, 2)));
    for (uint side = 0; side < 3; side++)
      add_to_normal(sums, point(side),
                    normal * (by_angle ? corner_angle(edge(side, side + 1), edge(side, side + 2)) : 1));
  }
}

// Blender's: of whole polygons, weighted by their angles. Each has two corners more than triangles, and all are in
// order.
KERNEL sum_polygon_normals(uint triangles, const uint* triangle_faces, const uint* corner_points,
                           const float3* positions, uint64* sums) {
  for (const uint triangle : grid_range(triangles)) {
    const uint face = triangle_faces[triangle];
    if (triangle && triangle_faces[triangle - 1] == face) continue;
    uint size = 3;
    while (triangle + size - 2 < triangles && triangle_faces[triangle + size - 2] == face) size++;
    const uint* points = corner_points + triangle + 2 * face;
    const auto edge = [&](uint from, uint to) { return positions[points[to % size]] - positions[points[from]]; };
    float3 area = {};
    for (uint i = 2; i < size; i++) area += accurate_cross(edge(0, i - 1), edge(0, i));
    const float3 normal = polygon_normal(area);
    for (uint i = 0; i < size; i++)
      add_to_normal(sums, points[i], normal * corner_angle(edge(i, i + 1), edge(i, i + size - 1)));
  }
}

KERNEL finish_point_normals(uint points, const long long* sums, float3* normals) {
  for (const uint point : grid_range(points)) {
    const long long* total = sums + 3 * uint64(point);
    normals[point] = safe_normalize(make_float3(float(total[0]), float(total[1]), float(total[2])));
  }
}
