// The shapes of point, spot, area and sun lamps.
#pragma once

#include "sample/spherical.cuh"
#include "util/globals.cuh"

// A lamp as seen along one direction.
struct LampView {
  float3 direction, normal;
  float distance;
  float scale;  // of the lamp's radiance; zero if it is not seen
  float pdf;    // over solid angle; one for a lamp without size
};

DEVICE float spot_falloff(const Lamp& lamp, float3 direction) {
  if (!HAS_SPOT_LAMPS || lamp.kind != LAMP_SPOT) return 1;
  const float3 local = {dot(lamp.axis_u, direction), dot(lamp.axis_v, direction), dot(lamp.axis_w, direction)};
  return smoothstep((safe_normalize(local).z - (1 - lamp.one_minus_cos)) * lamp.edge_scale);
}

// A point or spot lamp is a sphere, or a disk that turns to face `from`.
struct RoundLamp {
  const Lamp& lamp;
  float3 center;
  float distance_squared;

  DEVICE RoundLamp(const Lamp& lamp, float3 from)
      : lamp(lamp), center(lamp.position - from), distance_squared(length_squared(center)) {}

  DEVICE bool inside() const { return distance_squared <= square(lamp.radius); }
  DEVICE float opening() const {
    return inside() ? 2 : one_minus_cos_from_sin_squared(square(lamp.radius) / distance_squared);
  }

  DEVICE float3 sample(float2 u) const {
    const Frame frame = frame_around(normalize_or(center, {0, 0, 1}));
    if (lamp.flags & LAMP_SPHERE) return frame.to_world(sample_cone(u, opening()));
    const float2 disk = sample_disk(u) * lamp.radius;
    return safe_normalize(center + frame.x * disk.x + frame.y * disk.y);
  }

  // A sampled direction counts as a hit whatever rounding says.
  DEVICE LampView view(float3 direction, bool sampled) const {
    const float along = dot(center, direction), radius_squared = square(lamp.radius);
    if (lamp.flags & LAMP_SPHERE) {
      const float depth_squared = radius_squared - length_squared(center - direction * along);
      if (depth_squared < 0 && !sampled) return {};
      const float t = along + (inside() ? 1 : -1) * safe_sqrt(depth_squared);
      return {direction, safe_normalize(direction * t - center), t, inside() ? 1 : spot_falloff(lamp, direction),
              cone_pdf(opening())};
    }
    const float t = distance_squared / along;
    if (!(along > 0) || (length_squared(direction * t - center) >= radius_squared && !sampled)) return {};
    const float falloff = spot_falloff(lamp, direction);
    if (lamp.radius == 0) return {direction, -direction, t, falloff / distance_squared, 1};
    return {direction, -direction, t, falloff, t * t * t * rsqrtf(distance_squared) / (PI * radius_squared)};
  }
};

DEVICE bool is_skewed(const Lamp& lamp) { return HAS_SKEWED_LAMPS && lamp.flags & LAMP_SKEWED; }

// How many of each of its edges lead from a skewed lamp's middle to a point in its plane.
DEVICE float2 place_on_skewed(const Lamp& lamp, float3 offset) {
  const float3 across_u = cross(lamp.axis_v, lamp.direction), across_v = cross(lamp.direction, lamp.axis_u);
  return make_float2(dot(offset, across_u), dot(offset, across_v)) / dot(lamp.axis_u, across_u);
}

// Sampled by whichever is narrowest and cheap enough: its area, its solid angle, or the cone of its spread.
struct AreaLamp {
  const Lamp& lamp;
  float3 center;
  float2 size;
  float height, area;

  DEVICE AreaLamp(const Lamp& lamp, float3 from)
      : lamp(lamp),
        center(lamp.position - from),
        size{length(lamp.axis_u), length(lamp.axis_v)},
        height(-dot(center, lamp.direction)),
        area((is_skewed(lamp) ? length(cross(lamp.axis_u, lamp.axis_v)) : size.x * size.y) *
             (lamp.flags & LAMP_ELLIPSE ? PI / 4 : 1)) {}

  DEVICE bool by_spread() const { return lamp.edge_scale > 0 && PI * square(height * lamp.tan_spread) < area; }
  DEVICE bool by_solid_angle() const {
    const float3 foot = center + lamp.direction * height;
    return !(lamp.flags & LAMP_ELLIPSE) && !is_skewed(lamp) && area > SMALL_SOLID_ANGLE * length_squared(center) &&
           1e4f * square(height) > length_squared(foot);
  }
  DEVICE float2 in_plane(float3 offset) const {
    return make_float2(dot(offset, lamp.axis_u), dot(offset, lamp.axis_v)) / size;
  }
  DEVICE SphericalRectangle rectangle() const { return {in_plane(center), size, height}; }

  DEVICE LampView sample(float2 u) const {
    if (!(height > 0)) return {};
    if (by_spread()) return view(frame_around(-lamp.direction).to_world(sample_cone(u, lamp.one_minus_cos)));
    float2 place = lamp.flags & LAMP_ELLIPSE ? sample_disk(u) * 0.5f : u - 0.5f;
    float solid_angle = 0;
    if (by_solid_angle()) {
      const SphericalRectangle spherical = rectangle();
      place = (spherical.sample(u) - in_plane(center)) / size;
      solid_angle = spherical.area;
    }
    return seen(normalize(center + lamp.axis_u * place.x + lamp.axis_v * place.y), solid_angle);
  }

  DEVICE LampView view(float3 direction) const {
    const float cosine = -dot(direction, lamp.direction);
    if (!(height > 0 && cosine > 0)) return {};
    const float3 offset = direction * (height / cosine) - center;
    const float2 place = is_skewed(lamp) ? place_on_skewed(lamp, offset) : in_plane(offset) / size;
    if (lamp.flags & LAMP_ELLIPSE ? dot(place, place) > 0.25f : max(fabsf(place.x), fabsf(place.y)) > 0.5f) return {};
    return seen(direction, by_solid_angle() ? rectangle().area : 0);
  }

 private:
  DEVICE LampView seen(float3 direction, float solid_angle) const {
    const float cosine = -dot(direction, lamp.direction), t = height / cosine;
    const float pdf = by_spread()       ? cone_pdf(lamp.one_minus_cos)
                      : solid_angle > 0 ? 1 / solid_angle
                                        : t * t / (area * cosine);
    // The spread is that of a honeycomb in front of the lamp.
    const float tangent = length(cross(direction, lamp.direction)) / cosine;
    const float scale = lamp.edge_scale > 0 ? max(lamp.tan_spread - tangent, 0.0f) * lamp.edge_scale : 1;
    return {direction, lamp.direction, t, cosine > 0 ? scale : 0, pdf};
  }
};

DEVICE LampView sun_view(const Lamp& lamp, float3 direction) {
  return {direction, -direction, FLOAT_MAX, 1, lamp.one_minus_cos > 0 ? cone_pdf(lamp.one_minus_cos) : 1};
}

DEVICE LampView lamp_sample(const Lamp& lamp, float3 from, float2 u) {
  if (HAS_SUN_LAMPS && lamp.kind == LAMP_SUN)
    return sun_view(lamp, frame_around(-lamp.direction).to_world(sample_cone(u, lamp.one_minus_cos)));
  if (HAS_AREA_LAMPS && lamp.kind == LAMP_AREA) return AreaLamp(lamp, from).sample(u);
  if (!HAS_POINT_LAMPS && !HAS_SPOT_LAMPS) return {};
  const RoundLamp round(lamp, from);
  return round.view(round.sample(u), true);
}

DEVICE LampView sun_intersect(const Lamp& lamp, float3 direction) {
  return length_squared(direction + lamp.direction) < 2 * lamp.one_minus_cos ? sun_view(lamp, direction) : LampView{};
}

DEVICE LampView local_lamp_intersect(const Lamp& lamp, float3 from, float3 direction) {
  if (HAS_AREA_LAMPS && lamp.kind == LAMP_AREA) return AreaLamp(lamp, from).view(direction);
  if (!HAS_POINT_LAMPS && !HAS_SPOT_LAMPS) return {};
  return RoundLamp(lamp, from).view(direction, false);
}
