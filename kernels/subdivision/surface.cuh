// A cage's surface, which can be evaluated anywhere. Only the quads that are irregular are refined further (Niessner et
// al. 2012, "Feature-Adaptive GPU Rendering of Catmull-Clark Subdivision Surfaces").
#pragma once

#include "subdivision/gregory.cuh"
#include "util/parallel.cuh"

// A quad is one patch, named by its first corner. Any other face has a patch for each corner, which lies at (0, 0).
DEVICE float2 patch_corner(uint i) { return {float((i + 1) / 2 % 2), float(i / 2 % 2)}; }

// Returns the quarter of the unit square that holds `uv`, and makes that the unit square.
DEVICE uint enter_quarter(float2& uv) {
  const uint quarter = uv.y < 0.5f ? uint(uv.x >= 0.5f) : 3 - uint(uv.x >= 0.5f);
  uv = uv * 2 - patch_corner(quarter);
  return quarter;
}

DEVICE SurfacePoint limit_at(const CageSurface& surface, uint patch, float2 uv) {
  uint quad = patch + (surface.faces[patch].y == 4 ? enter_quarter(uv) : 0), level = 0;
  for (; surface.children[level] && surface.children[level][quad] != NONE; level++)
    quad = surface.children[level][quad] + enter_quarter(uv);
  return point_on_patch(surface.patches[level][quad], uv);
}

DEVICE float4 linear_at(const CageSurface& surface, uint patch, float2 uv) {
  const Level cage = {nullptr, surface.faces};
  const uint3 face = cage.face(patch);
  const float4 own = surface.values[patch];
  const float4 ahead = surface.values[cage.next(patch)], behind = surface.values[cage.previous(patch)];
  if (face.y == 4) return mix(mix(own, ahead, uv.x), mix(behind, surface.values[patch + 2], uv.x), uv.y);
  return mix(mix(own, (own + ahead) / 2, uv.x), mix((own + behind) / 2, surface.centres[face.z], uv.x), uv.y);
}

DEVICE float3 position_at(const CageSurface& surface, uint patch, float2 uv) {
  return surface.values ? xyz(linear_at(surface, patch, uv)) : limit_at(surface, patch, uv).position;
}

// Of the quads that are `in_use`. To refine one takes the faces around it, which are `needed` with it.
KERNEL find_irregular(uint count, const ControlCorner* corners, const bool* in_use, bool* irregular, bool* needed) {
  const Level level = {corners};
  for (const uint quad : grid_range(count)) {
    for (uint i = 0; i < 4 && in_use[quad] && !irregular[quad]; i++)
      irregular[quad] = !Sector(level, 4 * quad + i).is_regular;
    for (uint i = 0; i < 4 && irregular[quad]; i++)
      Fan(level, 4 * quad + i).each([&](uint corner) { needed[corner / 4] = true; });
  }
}

// `places` has each quad's number among those that are kept, or NONE.
KERNEL keep_quads(uint count, const ControlCorner* corners, const uint* places, ControlCorner* kept) {
  const auto moved = [&](uint corner) {
    return corner == NONE || places[corner / 4] == NONE ? NONE : 4 * places[corner / 4] + corner % 4;
  };
  for (const uint corner : grid_range(count)) {
    if (moved(corner) == NONE) continue;
    kept[moved(corner)] = corners[corner];
    kept[moved(corner)].twin = moved(corners[corner].twin);
  }
}

KERNEL fit_patches(uint count, const ControlCorner* corners, const bool* in_use, GregoryPatch* patches) {
  for (const uint quad : grid_range(count))
    if (in_use[quad]) patches[quad] = gregory_patch({corners}, quad);
}
