// Chooses where each point's displacement is evaluated: at its first corner in a triangle that is displaced.
#pragma once

#include "generated/structs.cuh"
#include "util/parallel.cuh"

// `firsts` begin as zeros, and get the complement of that corner.
KERNEL choose_probes(uint triangles, const uint* points, const uint* tags, uint* firsts) {
  for (const uint triangle : grid_range(triangles))
    for (uint corner = 3 * triangle; tags[triangle] & TAG_DISPLACES && corner < 3 * triangle + 3; corner++)
      atomic_max(&firsts[points[corner]], ~corner);
}

// See displace_points(). Each mesh has one instance.
KERNEL make_probes(uint count, const uint* firsts, const uint* tags, uint meshes, const uint* first_triangles,
                   uint4* probes) {
  for (const uint point : grid_range(count)) {
    const uint corner = ~firsts[point], triangle = corner / 3;
    if (corner == NONE) probes[point] = {NONE};
    else
      probes[point] = {triangle, corner % 3,
                       last_not_above(meshes, triangle, [&](uint i) { return first_triangles[i]; }),
                       tags[triangle] >> MATERIAL_SHIFT};
  }
}
