// A ray against a subsegment of hair or a sphere. As in Cycles, only the outsides of round shapes are seen.
//
// On a ribbon, hit.v runs across from -1 to 1. Elsewhere its bits are the packed direction from the centre at hit.u.
// On a sphere, hit.u is 1 if it is met from within, and else 0.
#pragma once

#include "geometry/subsegment.cuh"
#include "util/globals.cuh"

DEVICE float signed_area(float2 a, float2 b) { return a.x * b.y - a.y * b.x; }

// A ribbon faces each ray, so it is tested in the plane across the ray.
DEVICE bool intersect_ribbon(const Subsegment& subsegment, float3 origin, float3 d, float t_min, Hit& hit) {
  const float3 a = subsegment.a - origin, b = subsegment.b - origin, axis = b - a, side = cross(axis, d);
  const float widest = square(max(subsegment.radius_a, subsegment.radius_b));
  if (square(dot(a, side)) > widest * length_squared(side)) return false;
  // A ray that starts in line with the subsegment is leaving this very hair.
  if (length_squared(cross(a, axis)) < 1.2f * widest * length_squared(axis)) return false;

  const float t_per_length = rsqrtf(length_squared(d));
  const Frame view = frame_around(d * t_per_length);
  const auto flattened = [&](float3 x) { return make_float2(dot(x, view.x), dot(x, view.y)); };
  const auto wing = [&](float3 tangent, float radius) {
    const float2 along = flattened(tangent);
    return make_float2(-along.y, along.x) * (radius * rsqrtf(dot(along, along)));
  };
  const float2 flat_a = flattened(a), wing_a = wing(subsegment.tangent_a(), subsegment.radius_a);
  const float2 flat_b = flattened(b), wing_b = wing(subsegment.tangent_b(), subsegment.radius_b);
  // The subsegment is two triangles, each with one whole end and one whole side.
  const float2 left_b = flat_b - wing_b, right_a = flat_a + wing_a;
  const bool at_a = signed_area(left_b, right_a) >= 0;
  const float2 corner = at_a ? flat_a - wing_a : flat_b + wing_b;
  const float2 edge = (at_a ? left_b : right_a) - corner, end = (at_a ? right_a : left_b) - corner;
  const float along = signed_area(end, corner), across = signed_area(corner, edge), area = signed_area(edge, end);
  const float u = at_a ? along / area : 1 - along / area;
  const float distance = dot(mix(a, b, u), view.z), t = distance * t_per_length;
  // Like Cycles, overlook ribbons that are nearer than their own width.
  if (!(along >= 0 && across >= 0 && area > 0 && distance > 2 * subsegment.radius(u) && t > t_min && t < hit.t))
    return false;
  hit.t = t;
  hit.u = u;
  hit.v = (2 * across / area - 1) * (at_a ? 1 : -1);
  return true;
}

// A ray of unit direction, restarted where it passes a shape: squaring long distances would lose a hair's width.
struct NearbyRay {
  float3 origin, direction;  // relative to the shape
  float skipped, t_per_length;

  DEVICE NearbyRay(float3 from, float3 d) {
    t_per_length = rsqrtf(length_squared(d));
    direction = d * t_per_length;
    skipped = -dot(from, direction);
    origin = from + direction * skipped;
  }

  DEVICE float3 at(float distance) const { return origin + direction * distance; }

  // NaN for a miss.
  DEVICE float enter_ball(float3 center, float radius) const {
    const float nearest = dot(center - origin, direction);
    return nearest - sqrtf(square(radius) - length_squared(at(nearest) - center));
  }

  DEVICE bool report(float distance, float u, float3 outward, float t_min, Hit& hit) const {
    const float t = (skipped + distance) * t_per_length;
    if (!(t > t_min && t < hit.t)) return false;
    hit.t = t;
    hit.u = u;
    hit.v = as_float(pack_direction(normalize_or(outward, -direction)));
    return true;
  }
};

enum SphereTest { SPHERE_ENTRY, SPHERE_ENTRY_OR_EXIT, SPHERE_CONTAINS_START };

template <SphereTest TEST>
DEVICE bool intersect_sphere(const Subsegment& sphere, float3 origin, float3 d, float t_min, Hit& hit) {
  // Well inside, so that of two spheres in the same place neither contains the other's surface.
  if (TEST == SPHERE_CONTAINS_START)
    return length_squared(origin - sphere.a + d * t_min) < square(sphere.radius_a) * (1 - 0x1p-10f);
  const NearbyRay ray(origin - sphere.a, d);
  const float distance = ray.enter_ball(splat(0), sphere.radius_a);
  return ray.report(distance, 0, ray.at(distance), t_min, hit) ||
         (TEST == SPHERE_ENTRY_OR_EXIT && ray.report(-distance, 1, ray.at(-distance), t_min, hit));
}

// Round hair is swept by a circle. Linear hair is swept by a ball, which makes a slightly wider cone.
DEVICE bool intersect_cone(const Subsegment& subsegment, bool linear, float3 origin, float3 d, float t_min, Hit& hit) {
  const float3 span = subsegment.b - subsegment.a, side = cross(span, d);
  const float widest = max(subsegment.radius_a, subsegment.radius_b);
  if (square(dot(subsegment.a - origin, side)) > 2 * square(widest) * length_squared(side)) return false;

  const NearbyRay ray(origin - subsegment.a, d);
  const float size = length(span);
  const float3 axis = normalize_or(span, make_float3(0, 0, 1));
  const float slope = (subsegment.radius_b - subsegment.radius_a) / size, squeeze = linear ? 1 - square(slope) : 1;
  const float height = dot(ray.origin, axis), climb = dot(ray.direction, axis);
  const float3 offset = ray.origin - axis * height, drift = ray.direction - axis * climb;
  const float radius = subsegment.radius_a + slope * height, growth = slope * climb;
  const float a = squeeze * length_squared(drift) - square(growth), b = squeeze * dot(offset, drift) - radius * growth;
  const float c = squeeze * length_squared(offset) - square(radius), root = sqrtf(b * b - a * c);
  const float distance = b > 0 ? -(b + root) / a : c / (root - b);
  const float3 point = ray.at(distance);
  const float along = dot(point, axis);

  if (!linear) {
    const float u = along / size, overhang = max(-along, along - size);
    return overhang < widest && subsegment.radius(u) > 0 && dot(point, subsegment.tangent_a()) >= 0 &&
           dot(point - span, subsegment.tangent_b()) <= 0 && ray.report(distance, u, point - axis * along, t_min, hit);
  }
  // The ball that touches the cone at a point lies at u = lead(point) / (size * squeeze).
  const auto lead = [&](float3 x) { return dot(x, axis) + slope * subsegment.radius_a; };
  const float u = lead(point) / (size * squeeze);
  if (squeeze > 0 && u >= 0 && u <= 1) return ray.report(distance, u, point - span * u, t_min, hit);
  const float to_end = ray.enter_ball(span, subsegment.radius_b),
              to_start = ray.enter_ball(splat(0), subsegment.radius_a);
  const float3 on_end = ray.at(to_end) - span;
  const bool end = !(lead(on_end + span) <= size * squeeze) &&
                   dot(on_end, subsegment.tangent_b()) <= subsegment.hidden_above() * subsegment.radius_b &&
                   ray.report(to_end, 1, on_end, t_min, hit);
  return (subsegment.starts_curve() && lead(ray.at(to_start)) < 0 &&
          ray.report(to_start, 0, ray.at(to_start), t_min, hit)) ||
         end;
}

template <SphereTest TEST>
DEVICE bool intersect_curve(const Primitive& primitive, float3 origin, float3 d, float t_min, Hit& hit) {
  const Subsegment subsegment = subsegment_of(primitive);
  const uint shape = curve_shape(primitive.triangle);
  if (HAS_POINTS && (!HAS_CURVES || shape == SHAPE_SPHERE))
    return intersect_sphere<TEST>(subsegment, origin, d, t_min, hit);
  if (HAS_ROUND_CURVES && shape != SHAPE_RIBBON)
    return intersect_cone(subsegment, shape == SHAPE_LINEAR, origin, d, t_min, hit);
  return intersect_ribbon(subsegment, origin, d, t_min, hit);
}
