// Turns the meshes' arrays, as Blender keeps them, into the records of each triangle.
#pragma once

#include "util/frame.cuh"
#include "util/parallel.cuh"

// `normal_starts` has, for each mesh: its first triangle, the domain of its normals, what to add to a point's
// or a corner's index to find its normal, and the FACE_ bits of its smooth faces. The points may be written
// over the corners, and the tags over the faces.
KERNEL pack_triangles(uint count, uint meshes, const uint4* normal_starts, const uint3* triangle_corners,
                      const uint* corner_points, const uint* triangle_faces, const uint* face_tags,
                      const unsigned char* face_smooth, const float3* normals, uint3* triangle_points,
                      TriangleShading* shading, uint* triangle_tags) {
  for (const uint triangle : grid_range(count)) {
    const uint3 corners = triangle_corners[triangle];
    const uint3 points = {corner_points[corners.x], corner_points[corners.y], corner_points[corners.z]};
    const uint face = triangle_faces[triangle];
    triangle_points[triangle] = points;
    triangle_tags[triangle] = face_tags[face];

    const uint4 start = normal_starts[last_not_above(meshes, triangle, [&](uint i) { return normal_starts[i].x; })];
    TriangleShading record = {{}, face};
    if (start.y && face_smooth[face]) {
      const uint3 at = start.y == DOMAIN_POINT ? points : corners;
      const float3 a = normals[at.x + start.z], b = normals[at.y + start.z], c = normals[at.z + start.z];
      const float3 fallback = safe_normalize(a + b + c);
      if (!is_zero(fallback))
        record = {{pack_direction(normalize_or(a, fallback)), pack_direction(normalize_or(b, fallback)),
                   pack_direction(normalize_or(c, fallback))},
                  face | start.w};
    }
    shading[triangle] = record;
  }
}

// `of_meshes` has each mesh's root, and the bits that it adds to an instance's visibility. The inverse is worked out in
// double precision, and that of a flat transform still carries normals. `first_emitters` may be null.
KERNEL pack_instances(uint count, const Transform* transforms, const uint* meshes, const uint* visibility,
                      const float2* terminator_offsets, const uint* first_emitters, const uint2* of_meshes,
                      Instance* instances) {
  for (const uint index : grid_range(count)) {
    const Transform to_world = transforms[index];
    const float4 rows[] = {to_world.x, to_world.y, to_world.z};
    const auto entry = [&](uint row, uint column) { return double(component(xyz(rows[row % 3]), column % 3)); };
    const auto cofactor = [&](uint row, uint column) {
      return entry(row + 1, column + 1) * entry(row + 2, column + 2) -
             entry(row + 2, column + 1) * entry(row + 1, column + 2);
    };
    const double determinant =
        entry(0, 0) * cofactor(0, 0) + entry(1, 0) * cofactor(1, 0) + entry(2, 0) * cofactor(2, 0);
    const double scale = determinant > 1e-30 || determinant < -1e-30 ? 1 / determinant : 1;
    const auto inverse_row = [&](uint row) -> float4 {
      const double x = cofactor(0, row) * scale, y = cofactor(1, row) * scale, z = cofactor(2, row) * scale;
      return {float(x), float(y), float(z), -float(x * rows[0].w + y * rows[1].w + z * rows[2].w)};
    };
    const uint2 of_mesh = of_meshes[meshes[index]];
    const float2 offsets = terminator_offsets[index];
    instances[index] = {to_world,
                        {inverse_row(0), inverse_row(1), inverse_row(2)},
                        meshes[index],
                        determinant < 0,
                        offsets.x,
                        1 / (1 - 0.5f * clamp(offsets.y, 0.0f, 1.99f)),
                        of_mesh.x,
                        visibility[index] | of_mesh.y,
                        first_emitters ? first_emitters[index] : NONE};
  }
}
