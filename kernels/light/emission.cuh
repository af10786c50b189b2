// Runs the graphs of lights. `flags` and `bounces` are those of the ray that sees the light.
#pragma once

#include "light/deferred_graph.cuh"
#include "light/emitter.cuh"
#include "light/lamp.cuh"

DEVICE float3 world_emission(float3 direction, float spread, uint flags, uint bounces,
                             DeferredGraph* deferred = nullptr) {
  ShadingPoint point = point_in_space(direction, -direction, -direction, FLOAT_MAX);
  point.footprint = spread;
  point.flags = flags | POINT_WORLD;
  point.bounces = bounces;
  return run_or_defer(deferred, globals.world.material, point, world_shader);
}

// Where on a lamp, or in a spot's cone, a graph is run: from 0 to 1 across it.
DEVICE float2 place_on_lamp(const Lamp& lamp, const ShadingPoint& point) {
  if (lamp.kind == LAMP_AREA) {
    const float3 offset = point.position - lamp.position;
    if (is_skewed(lamp)) {
      const float2 place = place_on_skewed(lamp, offset);
      return {saturate(0.5f + place.x), saturate(0.5f + place.y)};
    }
    return {saturate(0.5f + dot(offset, lamp.axis_u) / length_squared(lamp.axis_u)),
            saturate(0.5f + dot(offset, lamp.axis_v) / length_squared(lamp.axis_v))};
  }
  const float3 local =
      transform_direction(world_to_object(point), lamp.kind == LAMP_POINT ? point.normal : point.incoming);
  if (lamp.kind == LAMP_POINT)
    return {0.5f - atan2f(local.x, local.y) / TWO_PI, 1 - acosf(clamp(safe_normalize(local).z, -1.0f, 1.0f)) / PI};
  const float cosine = 1 - lamp.one_minus_cos;
  const float half_width = lamp.kind == LAMP_SPOT
                               ? local.z * sin_from_cos(cosine) / cosine
                               : sqrtf(lamp.one_minus_cos / 2) * length(point.incoming + lamp.direction);
  return 0.5f - make_float2(local.x, local.y) * safe_divide(0.5f, half_width);
}

DEVICE float3 lamp_emission(const Lamp& lamp, const LampView& view, float3 from, uint flags, uint bounces,
                            DeferredGraph* deferred = nullptr) {
  if (!HAS_LAMP_GRAPHS || lamp.material == NONE) return lamp.radiance * view.scale;
  const float3 position = view.distance == FLOAT_MAX ? -view.direction : from + view.direction * view.distance;
  ShadingPoint point = point_in_space(position, view.normal, -view.direction, view.distance);
  point.triangle = lamp.index;
  const float2 place = place_on_lamp(lamp, point);
  point.u = place.y;
  point.v = 1 - place.x - place.y;
  point.flags = flags;
  if (dot(point.normal, point.incoming) < 0) {
    point.normal = point.geometric_normal = -point.normal;
    point.flags |= POINT_BACKFACING;
  }
  point.bounces = bounces;
  return lamp.radiance * view.scale * run_or_defer(deferred, lamp.material, point, lamp_shader);
}

DEVICE float3 emitter_emission(const Emitter& emitter, float2 weights, float3 direction, float distance, uint flags,
                               uint bounces, float time = MID_SHUTTER, DeferredGraph* deferred = nullptr) {
  const ShadingPoint point = point_on_triangle(at_time(emitter_triangle(emitter), time), weights.x, weights.y,
                                               -direction, distance, flags, bounces);
  return run_or_defer(deferred, emitter.material, point, emitter_shader);
}
