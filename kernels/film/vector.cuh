// The Vector pass: in pixels, the way to where a point was a frame ago, and from where it will be in a frame. Those
// are the times 0 and 1. The denoising motion passes have the first of the two.
#pragma once

#include "camera/panorama.cuh"
#include "film/passes.cuh"
#include "film/pass_weights.cuh"

// With z as the depth. A place that is `distant` is a direction.
DEVICE float3 in_camera_space(float3 place, float time, bool distant = false) {
  const Transform to_world = blend_poses(globals.shutter.camera_poses, globals.shutter.camera_pose_count, time);
  return transform_transposed(to_world, distant ? place : place - translation(to_world)) * make_float3(1, 1, -1);
}

DEVICE_CALL float2 pixel_at(float3 place, float time, bool distant = false) {
  const Camera& camera = globals.camera;
  const float3 seen = in_camera_space(place, time, distant);
  const float2 size = make_float2(globals.film.width, globals.film.height);
  if (HAS_PANORAMA && camera_is_panoramic()) {
    const float3 at = panorama_window(seen);
    return make_float2(at.x, at.y) * size;
  }
  const float scale = camera.orthographic ? 1 : safe_divide(1, seen.z * zoom_at(time));
  const float2 low = {camera.window.x, camera.window.y}, high = {camera.window.z, camera.window.w};
  return (make_float2(seen.x, seen.y) * scale - low) / (high - low) * size;
}

// `time` is 0 or 1. On hair, the point takes the shift of the axis beside it.
DEVICE_CALL float3 position_at(float3 position, uint instance, uint primitive, float u, float v, float time) {
  if (!globals.motions) return position;
  const Motion motion = globals.motions[instance];
  if (!motion.poses && !motion.steps) return position;
  const auto shift = [&](uint point) { return blend_shifts(motion.point_shifts, point, motion.steps, time); };
  float3 local = transform_point(globals.instances[instance].to_object, position);
  if (motion.steps && is_curve_or_point(primitive)) {
    const CurveSet set = globals.curve_sets[globals.instances[instance].mesh];
    const uint point = globals.segments[subsegment_place(set, primitive).segment].point;
    local += curve_shape(primitive) == SHAPE_SPHERE ? shift(point) : mix(shift(point), shift(point + 1), u);
  } else if (motion.steps) {
    const uint3 at = globals.triangle_points[primitive];
    local += shift(at.x) * (1 - u - v) + shift(at.y) * u + shift(at.z) * v;
  }
  return transform_point(motion.poses ? moving_to_world(instance, time) : globals.instances[instance].to_world, local);
}

// As in Cycles, only surfaces count: a pixel at their edge does not fade towards the world's zero.
DEVICE void add_vector(const PathState& path, const ShadingPoint& point) {
  if (pass_weights_of(path).flags & PASS_FLAG_DESCRIBED) return;
  const auto pixel = [&](float time) {
    return pixel_at(position_at(point.position, point.instance, point.triangle, point.u, point.v, time), time);
  };
  const float2 here = pixel_at(point.position, MID_SHUTTER);
  const float2 back = (pixel(0) - here) * path.relative_weight, on = (here - pixel(1)) * path.relative_weight;
  if (is_finite(on.y)) add_to_pass(PASS_VECTOR, path.pixel, make_float3(back.x, back.y, on.x), 0, on.y);
  add_to_pass(PASS_VECTOR, path.pixel, make_float3(path.relative_weight, 0, 0), 1);
}

DEVICE float3 position_before(const ShadingPoint& point) {
  return position_at(point.position, point.instance, point.triangle, point.u, point.v, 0);
}

DEVICE void add_backward_shift(uint kind, const PathState& path, float3 before, float3 now, float deeper,
                               bool distant) {
  const float2 shift = pixel_at(before, 0, distant) - pixel_at(now, MID_SHUTTER, distant);
  add_to_pass(kind, path.pixel, make_float3(shift.x, shift.y, deeper) * path.relative_weight);
}

DEVICE void add_backward_motion(const PathState& path, const ShadingPoint& point) {
  if (path.bounces || pass_weights_of(path).flags & PASS_FLAG_DESCRIBED) return;
  const float3 before = position_before(point);
  const float deeper = in_camera_space(before, 0).z - in_camera_space(point.position, MID_SHUTTER).z;
  add_backward_shift(PASS_DENOISING_BACKWARD_MOTION, path, before, point.position, deeper, false);
}

constexpr float ORTHOGRAPHIC_WORLD_DISTANCE = 1e4f;  // as in Cycles: parallel rays would all see one direction

DEVICE void add_backward_motion_of_world(const Ray& ray, const PathState& path) {
  if (path.bounces || pass_weights_of(path).flags & PASS_FLAG_DESCRIBED) return;
  const bool distant = !globals.camera.orthographic;
  const float3 place = distant ? ray.direction : ray.origin + ray.direction * ORTHOGRAPHIC_WORLD_DISTANCE;
  add_backward_shift(PASS_DENOISING_BACKWARD_MOTION, path, place, place, 0, distant);
}

// Of the image that a flat, still mirror at the ray's origin makes of the point (Ray Tracing Gems, chapter 32).
DEVICE void add_specular_motion(const Ray& ray, const PathState& path, const ShadingPoint& point) {
  if (bounce_total(path.bounces) != 1 || !(ray.flags & RAY_REFLECTION) ||
      !(pass_weights_of(path).flags & PASS_FLAG_REFLECTS_SHARPLY))
    return;
  const float3 normal = unpack_direction(path.origin_normal);
  const auto image = [&](float3 place) { return place - normal * (2 * dot(place - ray.origin, normal)); };
  add_backward_shift(PASS_DENOISING_SPECULAR_MOTION, path, image(position_before(point)), image(point.position), 0,
                     false);
}
