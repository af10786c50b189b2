// Dices each subpatch into a grid, which is stitched to the points of its edges.
#pragma once

#include "subdivision/split.cuh"
#include "util/srgb.cuh"

// A subpatch has corners of its own: first those around it, then the inner ones row by row. A triangle counts as a quad
// whose last side, opposite its shortest, has no segments.
struct Lattice {
  SubpatchCorner corners[4];
  uint segments[4], columns, rows, outer = 0;

  DEVICE Lattice(const Subpatch& subpatch, const PatchEdge* edges) {
    const auto segments_of = [&](uint i) { return edges[subpatch.corners[i].side / 2].segments; };
    const uint sides = is_triangle(subpatch) ? 3 : 4;
    uint shortest = 1;
    for (uint i = 0; sides == 3 && i < 3; i++)
      if (segments_of(i) < segments_of(shortest)) shortest = i;
    for (uint i = 0; i < 4; i++) {
      const uint own = (shortest + sides - 1 + i) % sides;
      corners[i] = subpatch.corners[own];
      outer += segments[i] = i < sides ? segments_of(own) : 0;
    }
    columns = max(segments[0], segments[2]);
    rows = max(segments[1], segments[3]);
  }

  DEVICE uint inner() const { return (columns - 1) * (rows - 1); }
  DEVICE uint triangles() const { return outer + 2 * inner() - 2; }
  DEVICE uint in_grid(uint column, uint row) const { return outer + (row - 1) * (columns - 1) + column - 1; }

  DEVICE uint on_side(uint side, uint step) const {
    for (uint i = 0; i < side; i++) step += segments[i];
    return step % outer;
  }

  // The row of corners that a side is stitched to, in its direction: inner ones, or else those of the opposite side.
  DEVICE uint steps_by_side(uint side) const { return inner() ? (side % 2 ? rows : columns) - 2 : segments[side + 2]; }

  DEVICE uint by_side(uint side, uint step) const {
    if (!inner()) return on_side(side + 2, segments[side + 2] - step);
    if (side % 2) return side == 1 ? in_grid(columns - 1, 1 + step) : in_grid(1, rows - 1 - step);
    return side == 0 ? in_grid(1 + step, 1) : in_grid(columns - 1 - step, rows - 1);
  }
};

// The corners, the inner points and the triangles of each.
KERNEL size_subpatches(uint count, const Subpatch* subpatches, const PatchEdge* edges, uint3* sizes) {
  for (const uint index : grid_range(count)) {
    const Lattice lattice(subpatches[index], edges);
    sizes[index] = {lattice.outer + lattice.inner(), lattice.inner(), lattice.triangles()};
  }
}

// The points between its ends that none of its halves has.
KERNEL size_edges(uint count, const PatchEdge* edges, uint* sizes) {
  for (const uint edge : grid_range(count)) sizes[edge] = edges[edge].halves == NONE ? edges[edge].segments - 1 : 1;
}

DEVICE uint point_on_edge(const PatchEdge* edges, const uint* first_points, uint edge, uint step) {
  while (edges[edge].halves != NONE) {
    const uint middle = edges[edge].segments / 2;
    if (step == middle) return first_points[edge];
    edge = edges[edge].halves + (step > middle);
    if (step > middle) step -= middle;
  }
  return first_points[edge] + step - 1;
}

// `firsts` are where each subpatch's corners, inner points and triangles begin, and `first_points` where each edge's
// do. `owners` begin as zeros, and get the complement of each point's first corner.
KERNEL lay_corners(uint count, const Subpatch* subpatches, const PatchEdge* edges, const uint3* firsts,
                   const uint* first_points, uint cage_points, PatchPlace* places, uint* corner_points, uint* owners) {
  for (const uint index : grid_range(count)) {
    const Lattice lattice(subpatches[index], edges);
    uint corner = firsts[index].x, inner_point = firsts[index].y;
    const auto add = [&](float2 uv, uint point) {
      places[corner] = {subpatches[index].patch, saturate(uv.x), saturate(uv.y)};
      corner_points[corner] = point;
      atomic_max(&owners[point], ~corner++);
    };
    const auto between = [](float2 from, float2 to, uint step, uint steps) {
      return from + (to - from) * (float(step) / float(steps));
    };
    const SubpatchCorner* around = lattice.corners;
    for (uint i = 0; i < 4; i++) {
      const SubpatchCorner from = around[i];
      const uint steps = lattice.segments[i];
      if (steps) add(from.uv, from.point < cage_points ? from.point : first_points[from.point - cage_points]);
      for (uint step = 1; step < steps; step++)
        add(between(from.uv, around[(i + 1) % 4].uv, step, steps),
            point_on_edge(edges, first_points, from.side / 2, from.side % 2 ? steps - step : step));
    }
    for (uint row = 1; row < lattice.rows; row++) {
      const float2 left = between(around[0].uv, around[3].uv, row, lattice.rows);
      const float2 right = between(around[1].uv, around[2].uv, row, lattice.rows);
      for (uint column = 1; column < lattice.columns; column++)
        add(between(left, right, column, lattice.columns), inner_point++);
    }
  }
}

// For each point if there are `owners`, and else for each corner. Only a limit surface gives `normals`, if asked.
KERNEL evaluate_places(uint count, const uint* owners, const PatchPlace* places, const CageSurface* surface, uint width,
                       float* values, float3* normals) {
  for (const uint item : grid_range(count)) {
    const PatchPlace place = places[owners ? ~owners[item] : item];
    float4 value;
    if (surface->values) value = linear_at(*surface, place.patch, {place.u, place.v});
    else {
      const SurfacePoint point = limit_at(*surface, place.patch, {place.u, place.v});
      value = with_w(point.position, 0);
      if (normals) normals[item] = point.normal;
    }
    const float parts[] = {value.x, value.y, value.z, value.w};
    UNROLL for (uint i = 0; i < 4; i++)
      if (i < width) values[width * item + i] = parts[i];
  }
}

KERNEL normalize_vectors(uint count, float3* vectors) {
  for (const uint i : grid_range(count)) vectors[i] = safe_normalize(vectors[i]);
}

// `primaries` has the rows of the matrix from Rec. 709 to the scene's colours.
KERNEL decode_colors(uint count, const float3* primaries, float4* colors) {
  for (const uint i : grid_range(count)) {
    const float3 linear = decode_srgb(xyz(colors[i]));
    colors[i] = {dot(primaries[0], linear), dot(primaries[1], linear), dot(primaries[2], linear), colors[i].w};
  }
}

KERNEL stitch_subpatches(uint count, const Subpatch* subpatches, const PatchEdge* edges, const uint3* firsts,
                         const uint3* faces, const uint* corner_points, const float3* positions, uint3* triangles,
                         uint* triangle_faces) {
  for (const uint index : grid_range(count)) {
    const Lattice lattice(subpatches[index], edges);
    const uint first = firsts[index].x, face = faces[subpatches[index].patch].z;
    uint triangle = firsts[index].z;
    const auto add = [&](uint a, uint b, uint c) {
      triangle_faces[triangle] = face;
      triangles[triangle++] = {first + a, first + b, first + c};
    };
    const auto apart = [&](uint a, uint b) {
      return length_squared(positions[corner_points[first + a]] - positions[corner_points[first + b]]);
    };
    // From `start` on, by the shorter diagonals.
    const auto stitch = [&](uint side, uint start) {
      const uint steps = lattice.steps_by_side(side), segments = lattice.segments[side];
      for (uint i = start, j = start; i < steps || j < segments;) {
        const uint left = lattice.by_side(side, i), left_ahead = lattice.by_side(side, min(i + 1, steps));
        const uint right = lattice.on_side(side, j), right_ahead = lattice.on_side(side, j + 1);
        const bool on_side = i == steps || (j < segments && apart(left, right_ahead) < apart(right, left_ahead));
        add(left, right, on_side ? right_ahead : left_ahead);
        (on_side ? j : i)++;
      }
    };
    if (!lattice.inner()) {
      const bool has_tip = !lattice.segments[3];
      if (has_tip) add(0, 1, lattice.by_side(0, 1));
      stitch(lattice.rows == 1 ? 0 : 1, has_tip);
    } else {
      for (uint row = 1; row + 1 < lattice.rows; row++)
        for (uint column = 1; column + 1 < lattice.columns; column++) {
          const uint low = lattice.in_grid(column, row), high = lattice.in_grid(column, row + 1);
          add(low, low + 1, high + 1);
          add(low, high + 1, high);
        }
      for (uint side = 0; side < 4; side++) stitch(side, 0);
    }
    CHECK(triangle == firsts[index].z + lattice.triangles());
  }
}
