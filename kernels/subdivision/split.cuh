// Splits patches until each of their edges can be cut into a few equal segments (Fisher et al. 2009, "DiagSplit:
// Parallel, Crack-free, Adaptive Tessellation for Micropolygon Rendering"), with Cycles' thresholds.
//
// Neighbours share one record of their edge. Its halves are records too, so a side that was left whole finds the points
// of one that was split. Until all is split, the point in the middle of an edge has the number `cage_points` + edge.
#pragma once

#include "subdivision/surface.cuh"
#include "util/frame.cuh"

constexpr uint MAX_SEGMENTS = 8, MAX_EDGE_DEPTH = 14;
constexpr uint MUST_SPLIT = 0, UNMEASURED = NONE;  // in place of an edge's segments
constexpr float LONGEST_DICED_EDGE = 1e12f;        // the faces of longer ones are left out
constexpr float LENGTH_BIAS = 1.00012345f;         // so that rounding does not choose between equal lengths

// How far a point in the camera's space lies outside its view.
DEVICE float distance_from_view(const DicingView& view, float3 at) {
  const float4 window = view.window;
  if (!view.perspective)
    return length(at - float3{clamp(at.x, window.x, window.z), clamp(at.y, window.y, window.w), min(at.z, 0.0f)});
  float beside = 0;
  uint passed = 0;
  bool behind = false;
  const auto plane = [&](float offset, float slope) {
    const float height = (offset + at.z * slope) * rsqrtf(1 + slope * slope);
    if (height <= 0) return;
    passed++;
    if (offset * slope >= at.z) beside = max(beside, height);
    else behind = true;
  };
  plane(-at.x, -window.x), plane(-at.y, -window.y), plane(at.x, window.z), plane(at.y, window.w);
  return passed == 4 || (behind && beside == 0) ? length(at) : beside;
}

DEVICE float wanted_length(const DicingView& view, float3 at) {
  const float outside = view.offscreen_growth > 0 ? view.offscreen_growth * distance_from_view(view, at) : 0;
  return view.segment_length * ((view.perspective ? length(at) : 1) + outside);
}

KERNEL measure_edges(uint count, const CageSurface* surface, const DicingView* view, PatchEdge* edges) {
  for (const uint index : grid_range(count)) {
    PatchEdge& edge = edges[index];
    if (edge.segments != UNMEASURED) continue;
    const auto at = [&](float2 uv) { return transform_point(view->to_camera, position_at(*surface, edge.patch, uv)); };
    const float3 from = at(edge.start), middle = at((edge.start + edge.end) / 2), to = at(edge.end);
    const auto steps = [&](float3 a, float3 b) { return length(b - a) / wanted_length(*view, (a + b) / 2); };
    const float first = steps(from, middle), second = steps(middle, to), even = ceilf(2 * max(first, second));
    const float2 span = edge.end - edge.start;
    const uint most = uint(sqrtf(dot(span, span)) * view->most_segments) >> (surface->faces[edge.patch].y != 4);
    edge.length = length(middle - from) + length(to - middle);
    if (most <= 1 || !(edge.length < LONGEST_DICED_EDGE && first + second > 0)) edge.segments = 1;
    else if (most <= MAX_SEGMENTS && 2 * min(first, second) >= float(most)) edge.segments = most;
    else if (even <= MAX_SEGMENTS && even - ceilf(first + second) <= 1) edge.segments = min(uint(even), most);
    else edge.segments = edge.depth < MAX_EDGE_DEPTH ? MUST_SPLIT : MAX_SEGMENTS;
    if (edge.depth == 0 && edge.segments == 1) edge.segments = 2;  // since the cage's edges beside it are halved
  }
}

DEVICE PatchEdge unmeasured_edge(uint patch, float2 from, float2 to, uint depth) {
  return {from, to, patch, UNMEASURED, NONE, depth, 0};
}

// Each of the cage's edges runs from its lower point, and is followed by its two halves. Its owner, a corner, writes
// all three. `seeds` has each corner's subpatch or NONE, and then the point in the middle of its face. The edge that
// leads there from the middle of the corner's own is `first_spoke` + subpatch.
KERNEL seed_subpatches(uint count, const uint3* faces, const uint2* numbers, const uint* edge_owners,
                       const uint2* seeds, uint cage_points, uint first_spoke, PatchEdge* edges, Subpatch* subpatches) {
  const Level cage = {nullptr, faces};
  const auto side = [&](uint corner) {
    const uint owner = edge_owners[numbers[corner].y];
    return 6 * numbers[corner].y + (numbers[corner].x != min(numbers[owner].x, numbers[cage.next(owner)].x));
  };
  for (const uint corner : grid_range(count)) {
    const uint3 face = cage.face(corner);
    const uint next = cage.next(corner), previous = cage.previous(corner), seed = seeds[corner].x;
    const uint own = side(corner), edge = own / 2, reversed = own % 2;
    const bool is_quad = face.y == 4;
    if (edge_owners[numbers[corner].y] == corner) {
      const float2 start = patch_corner(is_quad ? corner - face.x : 0), end = patch_corner(is_quad ? next - face.x : 0);
      const auto half = [&](uint patch, float2 from, float2 to) {
        return unmeasured_edge(is_quad ? face.x : patch, reversed ? to : from, reversed ? from : to, 1);
      };
      edges[edge] = {{}, {}, face.x, MUST_SPLIT, edge + 1, 0, 0};
      edges[edge + 1 + reversed] = half(corner, start, is_quad ? (start + end) / 2 : patch_corner(1));
      edges[edge + 2 - reversed] = half(next, is_quad ? (start + end) / 2 : patch_corner(3), end);
    }
    if (seed == NONE) continue;
    Subpatch& subpatch = subpatches[seed];
    subpatch.patch = corner;
    edges[first_spoke + seed] = unmeasured_edge(corner, patch_corner(1), patch_corner(2), 1);
    if (is_quad) {
      edges[first_spoke + seed].segments = 1;  // it has no use, and so no points
      for (uint i = 0; i < 4; i++) subpatch.corners[i] = {patch_corner(i), numbers[corner + i].x, side(corner + i)};
      continue;
    }
    const uint before = side(previous);
    subpatch.corners[0] = {patch_corner(0), numbers[corner].x, own + 2 + 2 * reversed};
    subpatch.corners[1] = {patch_corner(1), cage_points + edge, 2 * (first_spoke + seed)};
    subpatch.corners[2] = {patch_corner(2), seeds[corner].y, 2 * (first_spoke + seeds[previous].x) + 1};
    subpatch.corners[3] = {patch_corner(3), cage_points + before / 2, before + 4 - 2 * (before % 2)};
  }
}

DEVICE bool is_triangle(const Subpatch& subpatch) { return subpatch.corners[3].side == NONE; }

// A subpatch is cut from the middle of one of its four sides, or else thus.
enum Cut : uint { CUT_DIAGONAL = 4, CUT_NONE };

DEVICE uint choose_cut(const Subpatch& subpatch, const PatchEdge* edges) {
  const auto edge = [&](uint i) -> const PatchEdge& { return edges[subpatch.corners[i % 4].side / 2]; };
  if (is_triangle(subpatch)) {
    uint longest = CUT_NONE;
    for (uint i = 0; i < 3; i++)
      if (edge(i).segments == MUST_SPLIT &&
          (longest == CUT_NONE || edge(i).length > edge(longest).length * LENGTH_BIAS))
        longest = i;
    return longest;
  }
  const auto either_has = [&](uint i, uint segments) {
    return edge(i).segments == segments || edge(i + 2).segments == segments;
  };
  const bool along_u = either_has(0, MUST_SPLIT), along_v = either_has(3, MUST_SPLIT);
  if (!along_u && !along_v) return CUT_NONE;
  const bool u_is_longer = (edge(0).length + edge(2).length) * LENGTH_BIAS >= edge(1).length + edge(3).length;
  const uint side = along_u && (!along_v || u_is_longer) ? 0 : 3;
  return either_has(side, 1) ? CUT_DIAGONAL : side;
}

// Marks the subpatches that are to be split, and the edges that need halves for it.
KERNEL plan_splits(uint count, const Subpatch* subpatches, const PatchEdge* edges, bool* splits, bool* to_halve) {
  for (const uint index : grid_range(count)) {
    const Subpatch& subpatch = subpatches[index];
    const uint cut = choose_cut(subpatch, edges);
    splits[index] = cut != CUT_NONE;
    for (uint i = 0; cut < CUT_DIAGONAL && i < (is_triangle(subpatch) ? 1 : 4); i += 2) {
      const uint edge = subpatch.corners[(cut + i) % 4].side / 2;
      if (edges[edge].halves == NONE) to_halve[edge] = true;
    }
  }
}

// An edge whose segments are settled keeps them.
KERNEL halve_edges(uint count, const uint* chosen, uint first_new, PatchEdge* edges) {
  for (const uint i : grid_range(count)) {
    PatchEdge& edge = edges[chosen[i]];
    PatchEdge* halves = edges + (edge.halves = first_new + 2 * i);
    halves[0] = unmeasured_edge(edge.patch, edge.start, (edge.start + edge.end) / 2, edge.depth + 1);
    halves[1] = unmeasured_edge(edge.patch, halves[0].end, edge.end, edge.depth + 1);
    if (edge.segments == MUST_SPLIT) continue;
    halves[0].segments = edge.segments / 2;
    halves[1].segments = edge.segments - edge.segments / 2;
  }
}

struct HalvedSide {
  SubpatchCorner start, middle;

  DEVICE HalvedSide(SubpatchCorner from, float2 to, const PatchEdge* edges, uint cage_points) {
    const PatchEdge& edge = edges[from.side / 2];
    const uint reversed = from.side % 2;
    const float share = edge.segments == MUST_SPLIT ? 0.5f : float(edge.segments / 2) / float(edge.segments);
    start = {from.uv, from.point, 2 * (edge.halves + reversed) + reversed};
    middle = {from.uv + (to - from.uv) * (reversed ? 1 - share : share), cage_points + from.side / 2,
              2 * (edge.halves + 1 - reversed) + reversed};
  }
};

// The order of the faces is kept. `splits` counts those that are split, up to and with each.
KERNEL split_subpatches(uint count, const Subpatch* subpatches, const uint* splits, uint cage_points, uint first_cut,
                        PatchEdge* edges, Subpatch* results) {
  for (const uint index : grid_range(count)) {
    const Subpatch whole = subpatches[index];
    const uint earlier = index ? splits[index - 1] : 0, edge = first_cut + earlier;
    Subpatch* parts = results + index + earlier;
    parts[0] = whole;
    if (splits[index] == earlier) continue;
    parts[1] = whole;
    const uint cut = choose_cut(whole, edges), sides = is_triangle(whole) ? 3 : 4;
    const auto corner = [&](uint i) { return whole.corners[(cut + i) % sides]; };
    const auto depth = [&](uint i) { return edges[corner(i).side / 2].depth; };
    const auto halved = [&](uint i) { return HalvedSide(corner(i), corner(i + 1).uv, edges, cage_points); };
    const auto on_cut = [&](SubpatchCorner at, uint reversed) {
      return SubpatchCorner{at.uv, at.point, 2 * edge + reversed};
    };
    const auto triangle = [&](SubpatchCorner a, SubpatchCorner b, SubpatchCorner c) {
      return Subpatch{{a, b, c, {{}, NONE, NONE}}, whole.patch};
    };
    if (cut == CUT_DIAGONAL) {
      const uint deepest = max(max(depth(0), depth(1)), max(depth(2), depth(3)));
      edges[edge] = unmeasured_edge(whole.patch, corner(0).uv, corner(2).uv, deepest);
      parts[0] = triangle(corner(0), corner(1), on_cut(corner(2), 1));
      parts[1] = triangle(on_cut(corner(0), 0), corner(2), corner(3));
    } else if (sides == 3) {
      const HalvedSide base = halved(0);
      edges[edge] = unmeasured_edge(whole.patch, base.middle.uv, corner(2).uv, depth(0) + 1);
      parts[0] = triangle(base.start, on_cut(base.middle, 0), corner(2));
      parts[1] = triangle(base.middle, corner(1), on_cut(corner(2), 1));
    } else {
      const HalvedSide near = halved(0), far = halved(2);
      // The direction decides where an odd number of segments is parted. In Cycles it is from the older point.
      const uint near_patch = edges[corner(0).side / 2].patch, far_patch = edges[corner(2).side / 2].patch;
      const bool from_far = near_patch == far_patch ? cut == 0 && far.middle.uv.y < 1 : far_patch < near_patch;
      edges[edge] = unmeasured_edge(whole.patch, (from_far ? far : near).middle.uv, (from_far ? near : far).middle.uv,
                                    max(depth(1), depth(3)));
      const auto of_part = [&](uint part, uint i) -> SubpatchCorner& { return parts[part].corners[(cut + i) % 4]; };
      of_part(0, 0) = near.start, of_part(0, 1) = on_cut(near.middle, from_far), of_part(0, 2) = far.middle;
      of_part(1, 0) = near.middle, of_part(1, 2) = far.start, of_part(1, 3) = on_cut(far.middle, !from_far);
    }
  }
}
