// The limit surface over a quad, as a Gregory patch (Loop et al. 2009, "Approximating Subdivision Surfaces with Gregory
// Patches for Hardware Tessellation"). It is exact where all four corners are regular.
#pragma once

#include "subdivision/rules.cuh"

// How the surface behaves at a corner's point. Creases that last have SHADED_SHARP, and cut its fan into sectors.
struct Sector {
  enum Kind { SMOOTH, CREASE, CORNER } kind;
  uint parting = SHADED_SHARP;
  uint faces = 0, place = 0;  // the corner's own, among the faces
  bool is_regular;

  DEVICE Sector(const Level& level, uint corner) {
    const auto is_soft = [](float sharpness) { return sharpness > 0 && sharpness < INFINITELY_SHARP; };
    uint creases = 0;
    bool wears_off = false;
    const Ring ring(level, corner, [&](float sharpness, float4) {
      creases += sharpness >= INFINITELY_SHARP;
      wears_off |= is_soft(sharpness);
    });
    const bool pinned = ring.point_sharpness >= INFINITELY_SHARP || creases > 2;
    kind = pinned || ring.faces == 1 ? CORNER : creases == 2 ? CREASE : SMOOTH;
    if (kind == SMOOTH) parting = 0;
    Fan(level, corner, parting).each([&](uint each) {
      if (each == corner) place = faces;
      faces++;
    });
    is_regular = !wears_off && !is_soft(ring.point_sharpness) &&
                 (kind == SMOOTH   ? faces == 4 && !creases
                  : kind == CREASE ? faces == 2
                                   : faces == 1 && pinned);
  }

  // Between neighbouring edges, in the tangent plane.
  DEVICE float angle() const { return kind == CORNER ? PI / 2 : (kind == SMOOTH ? TWO_PI : PI) / float(faces); }
};

// The control points next to the limit point, on the leaving and the arriving edge, less that point.
struct EdgeTangents {
  float4 leaving = {}, arriving = {};

  DEVICE EdgeTangents(const Level& level, uint corner, const Sector& sector) {
    const auto to = [&](uint other) { return level.value(other) - level.value(corner); };
    const Fan fan(level, corner, sector.parting);
    const float angle = sector.angle(), cosine = cosf(angle), n = float(sector.faces), own = float(sector.place);
    float4 along = {}, across = {};
    float i = 0;
    if (sector.kind == Sector::CORNER) {
      leaving = to(level.next(corner)) / 3;
      arriving = to(level.previous(corner)) / 3;
      return;
    }
    if (sector.kind == Sector::SMOOTH) {
      const float half = cosf(angle / 2), sigma = rsqrtf(4 + half * half);
      const float scale = (5 + cosine + half * sqrtf(18 + 2 * cosine)) / (12 * n);
      fan.each([&](uint each) {
        const float4 middle = to(level.next(each)) * ((1 - sigma * half) / 2 * scale);
        const float4 centre = (level.centre(each) - level.value(corner)) * (2 * sigma * scale);
        along += middle * cosf(i * angle) + centre * cosf((i + 0.5f) * angle);
        across += middle * sinf(i * angle) + centre * sinf((i + 0.5f) * angle);
        i++;
      });
    } else {
      // Loop and Schaefer 2008, "Approximating Catmull-Clark Subdivision Surfaces with Bicubic Patches".
      const uint last = fan.each([&](uint each) {
        const float sine = sinf(i * angle);
        across += to(level.next(each)) * (4 * sine) + to(each ^ 2) * (sine + sinf((i + 1) * angle));
        i++;
      });
      const float4 first_end = to(level.next(fan.first)), last_end = to(level.previous(last));
      along = (first_end - last_end) / 6;
      across -= (first_end + last_end) * ((1 + 2 * cosine) * cosf(angle / 2) / sinf(angle / 2));
      across /= 3 * (3 * n + cosine);
    }
    leaving = along * cosf(own * angle) + across * sinf(own * angle);
    arriving = along * cosf((own + 1) * angle) + across * sinf((own + 1) * angle);
  }
};

// How the surface leaves an edge towards the corner's face. Beyond a crease, the face is taken to go straight on.
DEVICE float4 cross_tangent(const Level& level, uint corner, bool of_leaving) {
  const uint edge = of_leaving ? corner : level.previous(corner), twin = level.twin(edge);
  const float4 point = level.value(corner), centre = level.centre(corner);
  const float4 ahead = level.value(level.next(corner)), behind = level.value(level.previous(corner));
  const float4 inside = of_leaving ? behind : ahead, far_end = of_leaving ? ahead : behind;
  if (level.edge_sharpness(edge) >= INFINITELY_SHARP)
    return (inside - point) / 3 + ((centre - point) - (far_end - point) / 2) * (4.0f / 3);
  const float4 outside = level.value(of_leaving ? twin ^ 2 : level.previous(twin));
  return (inside - outside) / 6 + (centre - level.centre(twin)) * (2.0f / 3);
}

DEVICE GregoryPatch gregory_patch(const Level& level, uint quad) {
  GregoryPatch patch;
  float cosines[4];
  for (uint i = 0; i < 4; i++) {
    const Sector sector(level, 4 * quad + i);
    const EdgeTangents tangents(level, 4 * quad + i, sector);
    patch.corners[i] = {xyz(limit_point(level, 4 * quad + i)), xyz(tangents.leaving), xyz(tangents.arriving)};
    cosines[i] = cosf(sector.angle());
  }
  for (uint i = 0; i < 4; i++) {
    GregoryCorner& own = patch.corners[i];
    const auto face_point = [&](bool of_leaving) {
      const uint j = (i + (of_leaving ? 1 : 3)) % 4;
      const GregoryCorner& other = patch.corners[j];
      const float3 near = of_leaving ? own.leaving : own.arriving;
      const float3 far = other.point - own.point + (of_leaving ? other.arriving : other.leaving);
      const float3 inwards = xyz(cross_tangent(level, 4 * quad + i, of_leaving));
      return (near * (3 - 2 * cosines[i] - cosines[j]) + far * (2 * cosines[i]) + inwards) / 3;
    };
    own.by_leaving = face_point(true);
    own.by_arriving = face_point(false);
  }
  return patch;
}

struct SurfacePoint {
  float3 position, normal;
};

// The derivatives leave out how the blend of the face points changes.
DEVICE SurfacePoint point_on_patch(const GregoryPatch& patch, float2 uv) {
  const float3 origin = patch.corners[0].point;
  float3 position = {}, ds = {}, dt = {};
  // Each corner adds its quarter of the control net, where s runs along its leaving edge and t along the other.
  float s = uv.x, t = uv.y;
  UNROLL for (uint i = 0; i < 4; i++) {
    const GregoryCorner corner = patch.corners[i];
    const float3 point = corner.point - origin;
    const float3 inner = mix(corner.by_leaving, corner.by_arriving, safe_divide(t, s + t));
    const auto net = [&](float2 a, float2 b) {
      return point * ((a.x + a.y) * (b.x + b.y)) + corner.leaving * (a.y * b.x) + corner.arriving * (a.x * b.y) +
             inner * (a.y * b.y);
    };
    const auto weights = [](float x) { return float2{1 - x, 3 * x} * square(1 - x); };
    const auto slopes = [](float x) { return float2{x - 1, 1 - 3 * x} * (3 * (1 - x)); };
    position += net(weights(s), weights(t));
    const float3 next_dt = -(ds + net(slopes(s), weights(t)));
    ds = dt + net(weights(s), slopes(t));
    dt = next_dt;
    const float next_t = 1 - s;
    s = t;
    t = next_t;
  }
  // Where a crease turns smoothly round one face, the two derivatives are parallel.
  float3 normal = cross(safe_normalize(ds), safe_normalize(dt));
  if (length_squared(normal) < 1e-5f)
    normal = cross(safe_normalize(patch.corners[2].point - origin),
                   safe_normalize(patch.corners[3].point - patch.corners[1].point));
  return {origin + position, normalize_or(normal, {0, 0, 1})};
}
