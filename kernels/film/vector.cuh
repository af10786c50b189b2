// The Vector pass: in pixels, the way to where a point was a frame ago, and from where it will be in a frame. Those
// are the times 0 and 1.
#pragma once

#include "camera/panorama.cuh"
#include "film/passes.cuh"
#include "film/pass_weights.cuh"

DEVICE_CALL float2 pixel_at(float3 place, float time) {
  const Camera& camera = globals.camera;
  const Transform to_world = blend_poses(globals.shutter.camera_poses, globals.shutter.camera_pose_count, time);
  const float3 seen = transform_transposed(to_world, place - translation(to_world)) * make_float3(1, 1, -1);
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
