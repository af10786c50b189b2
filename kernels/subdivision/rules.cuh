// Catmull-Clark's rules, with semi-sharp creases (DeRose et al. 1998, "Subdivision Surfaces in Character Animation")
// and limit positions (Halstead et al. 1993, "Efficient, Fair Interpolation using Catmull-Clark Surfaces").
#pragma once

#include "subdivision/level.cuh"

// What is sharp at a point.
struct Creases {
  bool is_corner;
  uint count = 0;
  float4 far_ends = {};

  DEVICE void add(bool is_sharp, float4 far_end) {
    if (!is_sharp) return;
    count++;
    far_ends += far_end;
  }

  // `along` is the weight of each of a crease's two neighbours.
  DEVICE float4 moved(float4 point, float4 if_smooth, float along) const {
    return is_corner || count > 2 ? point : count == 2 ? point + (far_ends - 2 * point) * along : if_smooth;
  }
};

struct Ring {
  float4 point, neighbours = {}, centres = {};
  float faces = 0, point_sharpness;

  // Calls edge(sharpness, far end) for each that meets the corner's point.
  template <class Edge>
  DEVICE Ring(const Level& level, uint corner, Edge edge) {
    const Fan fan(level, corner);
    const uint last = fan.each([&](uint each) {
      const float4 neighbour = level.value(level.next(each));
      edge(level.edge_sharpness(each), neighbour);
      neighbours += neighbour;
      centres += level.centre(each);
      faces++;
    });
    if (!fan.closed) edge(INFINITELY_SHARP, level.value(level.previous(last)));
    const ControlCorner own = level.corners[fan.first];
    const uint keeps = INTERPOLATION_LINEAR | (fan.closed ? 0 : INTERPOLATION_KEEP_BOUNDARIES) |
                       (!fan.closed && faces == 1 ? INTERPOLATION_KEEP_CORNERS : 0);
    point = own.value;
    point_sharpness = own.flags & keeps ? INFINITELY_SHARP : own.point_sharpness;
  }
};

DEVICE float4 edge_point(const Level& level, uint corner) {
  const float4 middle = (level.value(corner) + level.value(level.next(corner))) / 2;
  const float sharpness = level.edge_sharpness(corner);
  if (sharpness >= 1 || level.corners[corner].flags & INTERPOLATION_LINEAR) return middle;
  const float4 between_faces = (level.centre(corner) + level.centre(level.twin(corner))) / 2;
  return middle + (between_faces - middle) * ((1 - sharpness) / 2);
}

// Where creases wear off at this level, it blends the rules of before and after by their mean sharpness.
DEVICE float4 vertex_point(const Level& level, uint corner) {
  Creases before = {}, after = {};
  float fading = 0, fading_count = 0;
  const auto note_fading = [&](float sharpness) {
    if (!(sharpness > 0 && sharpness <= 1)) return;
    fading += sharpness;
    fading_count++;
  };
  const Ring ring(level, corner, [&](float sharpness, float4 far_end) {
    before.add(sharpness > 0, far_end);
    after.add(sharpness > 1, far_end);
    note_fading(sharpness);
  });
  before.is_corner = ring.point_sharpness > 0;
  after.is_corner = ring.point_sharpness > 1;
  note_fading(ring.point_sharpness);
  const float n = ring.faces;
  const float4 smooth = ring.point + (ring.neighbours + ring.centres - 2 * n * ring.point) / (n * n);
  const float4 later = after.moved(ring.point, smooth, 0.125f);
  return later + (before.moved(ring.point, smooth, 0.125f) - later) * safe_divide(fading, fading_count);
}

// All faces must be quads. As in Blender, soft creases that are left count for nothing, and a point with one face
// stays.
DEVICE float4 limit_point(const Level& level, uint corner) {
  Creases creases = {};
  const Ring ring(level, corner,
                  [&](float sharpness, float4 far_end) { creases.add(sharpness >= INFINITELY_SHARP, far_end); });
  creases.is_corner = ring.point_sharpness >= INFINITELY_SHARP || ring.faces == 1;
  const float n = ring.faces;
  const float4 smooth = ring.point + (2 * ring.neighbours + 4 * ring.centres - 6 * n * ring.point) / (n * (n + 5));
  return creases.moved(ring.point, smooth, 1.0f / 6);
}
