// Where instances and their points are at a time, which runs from 0 to 1 while the shutter is open.
#pragma once

#include "geometry/records.cuh"
#include "geometry/subsegment.cuh"
#include "util/globals.cuh"

constexpr float MID_SHUTTER = 0.5f;
// How much more a blended transform and its inverse are rounded than stored ones.
constexpr float MOVING_ERROR = 8;

// A struct's time takes room only if objects move.
#if MAY_HAVE_MOTION
#define TIME_MEMBER float time = MID_SHUTTER
#else
#define TIME_MEMBER static constexpr float time = MID_SHUTTER
#endif

template <class Timed>
DEVICE void set_time([[maybe_unused]] Timed& timed, [[maybe_unused]] float time) {
  if constexpr (MAY_HAVE_MOTION) timed.time = HAS_MOTION ? time : MID_SHUTTER;
}

template <class Timed>
DEVICE Timed at_time(Timed timed, float time) {
  set_time(timed, time);
  return timed;
}

// The last of `count` even steps before a time, and how far it is from there to the next.
struct MotionStep {
  uint index;
  float share;

  DEVICE MotionStep(uint count, float time)
      : index(min(uint(rounded_product(time, count - 1)), count - 2)),
        share(rounded_product(time, count - 1) - index) {}
};

// Turns at an even rate (Shoemake 1985). The quaternions of neighbouring poses are in the same hemisphere.
DEVICE Transform blend_poses(const Pose* poses, uint count, float time) {
  const MotionStep step(count, time);
  const Pose a = read_only(poses[step.index]), b = read_only(poses[step.index + 1]);
  const float cosine = dot(a.rotation, b.rotation);
  float from = 1 - step.share, to = step.share;
  if (cosine < 0.999f) {
    const float angle = acosf(cosine);
    from = quick_sin(from * angle);
    to = quick_sin(to * angle);
  }
  const float4 q = a.rotation * from + b.rotation * to, s = q * (2 / dot(q, q));
  const float4 x = mix(a.rest.x, b.rest.x, step.share), y = mix(a.rest.y, b.rest.y, step.share),
               z = mix(a.rest.z, b.rest.z, step.share);
  return {
      with_w(xyz(x * (1 - s.y * q.y - s.z * q.z) + y * (s.x * q.y - s.z * q.w) + z * (s.x * q.z + s.y * q.w)), x.w),
      with_w(xyz(x * (s.x * q.y + s.z * q.w) + y * (1 - s.x * q.x - s.z * q.z) + z * (s.y * q.z - s.x * q.w)), y.w),
      with_w(xyz(x * (s.x * q.z - s.y * q.w) + y * (s.y * q.z + s.x * q.w) + z * (1 - s.x * q.x - s.y * q.y)), z.w)};
}

// A flat transform gives zero, with which a ray meets nothing.
DEVICE Transform inverted(const Transform& t) {
  const float3 x = {t.x.x, t.y.x, t.z.x}, y = {t.x.y, t.y.y, t.z.y}, z = {t.x.z, t.y.z, t.z.z};
  const float scale = safe_divide(1, dot(x, cross(y, z)));
  const auto row = [&](float3 across) { return with_w(across * scale, -dot(across * scale, translation(t))); };
  return {row(cross(y, z)), row(cross(z, x)), row(cross(x, y))};
}

DEVICE bool instance_moves(uint instance) { return HAS_MOTION && read_only(globals.motions[instance].poses); }
DEVICE bool instance_deforms(uint instance) { return HAS_DEFORMATION && read_only(globals.motions[instance].steps); }

DEVICE Transform moving_to_world(uint instance, float time) {
  const Motion& motion = globals.motions[instance];
  return blend_poses(globals.poses + read_only(motion.first_pose), read_only(motion.poses), time);
}

// Calls, since a graph may ask in many places.
DEVICE_CALL Transform call_moving_to_world(uint instance, float time) { return moving_to_world(instance, time); }
DEVICE_CALL Transform call_moving_to_object(uint instance, float time) {
  return inverted(moving_to_world(instance, time));
}

DEVICE Transform instance_to_world(uint instance, float time) {
  return instance_moves(instance) ? call_moving_to_world(instance, time)
                                  : read_only(globals.instances[instance].to_world);
}

DEVICE Transform instance_to_object(uint instance, float time) {
  return HAS_MOTION && instance_moves(instance) ? call_moving_to_object(instance, time)
                                                : read_only(globals.instances[instance].to_object);
}

// The rounding is spelled out, so that all the triangles around a point agree on where it is.
DEVICE float3 blend_shifts(uint first, uint element, uint steps, float time) {
  const MotionStep step(steps, time);
  const float3* shifts = globals.shifts + (first + element * steps + step.index);
  const float3 a = shifts[0], change = shifts[1] - a;
  return {fmaf(change.x, step.share, a.x), fmaf(change.y, step.share, a.y), fmaf(change.z, step.share, a.z)};
}

// A subsegment's ends follow the line between the shifts of its segment's points, and its joints turn with it.
DEVICE void deform_subsegment(Primitive& primitive, uint instance, float time) {
  if (!instance_deforms(instance)) return;
  const uint first = read_only(globals.motions[instance].point_shifts),
             steps = read_only(globals.motions[instance].steps);
  const CurveSet set = globals.curve_sets[read_only(globals.instances[instance].mesh)];
  const SubsegmentPlace place = subsegment_place(set, primitive.triangle);
  const uint point = read_only(globals.segments[place.segment].point), shape = curve_shape(primitive.triangle);
  const float3 from = blend_shifts(first, point, steps, time);
  const float3 to = shape == SHAPE_SPHERE ? from : blend_shifts(first, point + 1, steps, time);
  const float3 stride = (to - from) / float(1u << set.subsegment_bits);
  Subsegment subsegment = subsegment_of(primitive);
  const float size = length(subsegment.b - subsegment.a);
  const auto turned = [&](float3 tangent) { return pack_direction(normalize_or(tangent * size + stride, tangent)); };
  if (shape != SHAPE_SPHERE) subsegment.joint_b = turned(subsegment.tangent_b());
  if (shape == SHAPE_RIBBON || shape == SHAPE_ROUND) subsegment.joint_a = turned(subsegment.tangent_a());
  primitive.a += from + stride * float(place.subsegment);
  primitive.b += from + stride * float(place.subsegment + 1);
  primitive.c = subsegment.packed();
}

// Moves the corners of a triangle in a shared tree, and leaves other primitives alone.
DEVICE void deform_triangle(Primitive& primitive, uint instance, float time) {
  if (!instance_deforms(instance) || is_curve_or_point(primitive.triangle)) return;
  const uint first = read_only(globals.motions[instance].point_shifts),
             steps = read_only(globals.motions[instance].steps);
  const uint3 points = globals.triangle_points[primitive.triangle];
  primitive.a += blend_shifts(first, points.x, steps, time);
  primitive.b += blend_shifts(first, points.y, steps, time);
  primitive.c += blend_shifts(first, points.z, steps, time);
}

DEVICE void deform(Primitive& primitive, uint instance, float time) {
  if ((HAS_CURVES || HAS_POINTS) && is_curve_or_point(primitive.triangle)) deform_subsegment(primitive, instance, time);
  else deform_triangle(primitive, instance, time);
}

DEVICE_CALL float3 normal_shift(uint instance, uint triangle, uint corner, float time) {
  const Motion motion = globals.motions[instance];
  if (!motion.normal_domain) return splat(0);
  const uint3 at =
      (motion.normal_domain == DOMAIN_POINT ? globals.triangle_points : globals.triangle_corners)[triangle];
  return blend_shifts(motion.normal_shifts, corner == 0 ? at.x : corner == 1 ? at.y : at.z, motion.steps, time);
}
