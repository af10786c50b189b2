// Evaluates the Subdivision Surface modifier, for many meshes at a time.
#pragma once

#include "geometry/normals.cuh"
#include "subdivision/rules.cuh"
#include "util/parallel.cuh"

DEVICE const ControlMesh& mesh_of(uint corner, uint count, const ControlMesh* meshes) {
  return meshes[last_not_above(count, corner, [&](uint i) { return meshes[i].first_corner; })];
}

DEVICE float worn(float sharpness) { return sharpness >= INFINITELY_SHARP ? sharpness : max(sharpness - 1, 0.0f); }

KERNEL refine(uint count, const ControlCorner* corners, const uint3* faces, ControlCorner* children) {
  const Level level = {corners, faces};
  for (const uint corner : grid_range(count)) {
    const uint arriving = level.previous(corner);
    const ControlCorner own = corners[corner], before = corners[arriving];
    const uint inner_flags = own.flags & SHADED_FLAT ? own.flags : own.flags & ~SHADED_SHARP;
    children[level.child(corner, AT_POINT)] = {
        vertex_point(level, corner), worn(own.point_sharpness), worn(own.edge_sharpness),
        own.twin == NONE ? NONE : level.child(level.next(own.twin), AT_ARRIVING_EDGE), own.flags};
    children[level.child(corner, AT_LEAVING_EDGE)] = {edge_point(level, corner), 0, 0,
                                                      level.child(level.next(corner), AT_FACE), inner_flags};
    children[level.child(corner, AT_FACE)] = {level.centre(corner), 0, 0, level.child(arriving, AT_LEAVING_EDGE),
                                              inner_flags};
    children[level.child(corner, AT_ARRIVING_EDGE)] = {edge_point(level, arriving), 0, worn(before.edge_sharpness),
                                                       before.twin == NONE ? NONE : level.child(before.twin, AT_POINT),
                                                       before.flags};
  }
}

// A corner's numbers are those of its point and its edge. The old points come first, then the faces', then the edges'.
KERNEL refine_numbers(uint count, const ControlCorner* corners, const uint3* faces, uint mesh_count,
                      const ControlMesh* meshes, const uint2* numbers, uint2* children) {
  const Level level = {corners, faces};
  for (const uint corner : grid_range(count)) {
    const ControlMesh mesh = mesh_of(corner, mesh_count, meshes);
    const uint arriving = level.previous(corner), on_edges = mesh.points + mesh.faces;
    const auto half = [&](uint edge, bool far) { return 2 * numbers[edge].y + ((edge < level.twin(edge)) == far); };
    const auto inner = [&](uint edge) { return 2 * mesh.edges + edge - mesh.first_corner; };
    children[level.child(corner, AT_POINT)] = {numbers[corner].x, half(corner, false)};
    children[level.child(corner, AT_LEAVING_EDGE)] = {on_edges + numbers[corner].y, inner(corner)};
    children[level.child(corner, AT_FACE)] = {mesh.points + level.face(corner).z - mesh.first_face, inner(arriving)};
    children[level.child(corner, AT_ARRIVING_EDGE)] = {on_edges + numbers[arriving].y, half(arriving, true)};
  }
}

// `points` are numbered within each mesh and `all_points` over all. A point's owner is one of its corners.
KERNEL find_points(uint count, uint mesh_count, const ControlMesh* meshes, const uint2* numbers, uint* points,
                   uint* all_points, uint* owners) {
  for (const uint corner : grid_range(count)) {
    points[corner] = numbers[corner].x;
    all_points[corner] = numbers[corner].x + mesh_of(corner, mesh_count, meshes).first_point;
    atomic_max(&owners[all_points[corner]], corner);
  }
}

// For each point if there are `owners`, and else for each corner. `corners` lie `deeper` levels below those.
KERNEL final_values(uint count, const uint* owners, const ControlCorner* corners, uint deeper, uint to_limit,
                    uint width, float* values) {
  const Level level = {corners};
  for (const uint item : grid_range(count)) {
    uint corner = owners ? owners[item] : item;
    for (uint i = 0; i < deeper; i++) corner = level.child(corner, AT_POINT);
    const float4 value = to_limit ? limit_point(level, corner) : level.value(Fan(level, corner).first);
    const float parts[] = {value.x, value.y, value.z, value.w};
    UNROLL for (uint i = 0; i < 4; i++)
      if (i < width) values[width * item + i] = parts[i];
  }
}

// As Blender's: the faces' normals, weighted by their angles, as far as sharp edges. `owners` are as above.
KERNEL final_normals(uint count, const uint* owners, const ControlCorner* corners, const uint* all_points,
                     const float3* positions, float3* normals) {
  const Level level = {corners};
  for (const uint item : grid_range(count)) {
    float3 total = {};
    Fan(level, owners ? owners[item] : item, SHADED_SHARP).each([&](uint corner) {
      const auto to = [&](uint steps) {
        return positions[all_points[(corner & ~3u) | (corner + steps) % 4]] - positions[all_points[corner]];
      };
      total += polygon_normal(cross(to(2), to(3) - to(1))) * corner_angle(to(1), to(3));
    });
    normals[item] = safe_normalize(total);
  }
}

// As in Blender, a quad is cut from its first corner to its third, unless the two halves would then overlap.
KERNEL cut_quads(uint count, uint mesh_count, const ControlMesh* meshes, const uint* all_points,
                 const float3* positions, uint3* triangles) {
  for (const uint quad : grid_range(count)) {
    const auto to = [&](uint i) { return positions[all_points[4 * quad + i]] - positions[all_points[4 * quad]]; };
    const bool folds = dot(cross(to(1), to(2)), cross(to(3), to(2))) > 0;
    const uint first = 4 * quad - mesh_of(4 * quad, mesh_count, meshes).first_corner;
    triangles[2 * quad] = {first, first + 1, first + 2 + folds};
    triangles[2 * quad + 1] = {first + folds, first + 2, first + 3};
  }
}
