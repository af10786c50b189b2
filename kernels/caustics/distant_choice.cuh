// Cycles divides the caustic of a sun or of the world twice by the chance of choosing that light. Its picture therefore
// depends on the chances in its light tree, which weighs by the mean of two shares: of upper bounds, and of lower ones.
#pragma once

#include "light/sample.cuh"

// On a light's irradiance, as (upper, lower).
DEVICE float2 sun_bounds(const Lamp& sun, float3 normal) {
  const float cosine = -dot(sun.direction, normal), cos_radius = 1 - sun.one_minus_cos;
  const float middle = cosine * cos_radius, swing = sin_from_cos(cosine) * sun.radius;
  return {cosine >= cos_radius ? 1 : max(middle + swing, 0.0f), max(middle - swing, 0.0f) * square(cos_radius)};
}

// Of one among `rivals` that give any light. Where no lower bound is above zero, they count alike.
DEVICE float mean_share(float2 own, float2 total, uint rivals) {
  return (safe_divide(own.x, total.x) + (total.y > 0 ? own.y / total.y : 1.0f / rivals)) / 2;
}

// Of the distant light at `link`. It is exact among distant lights, and an estimate where there are others.
DEVICE_CALL float nominal_distant_chance(uint link, float3 position, float3 normal, uint link_set) {
  const uint index = link & ~LINK_FLAGS;
  float2 own = {}, total = {};
  float strength = 0;
  uint rivals = 0;
  const auto add = [&](uint light, float intensity, float2 bounds) {
    if (light == index) own = bounds * intensity;
    total += bounds * intensity;
    strength += intensity;
    rivals += bounds.x * intensity > 0;
  };
  NO_UNROLL for (uint i = 0; HAS_SUN_LAMPS && i < globals.lights.suns; i++) {
    const Lamp sun = read_only(globals.lights.lamps[i]);
    if (sun.node != NONE && lights_receiver(sun.rules, link_set))
      add(i, node_intensity(read_only(globals.lights.nodes[sun.node])), sun_bounds(sun, normal));
  }
  const bool has_world = HAS_WORLD_MAP && globals.world.node != NONE;
  if (has_world) {
    const LightNode node = read_only(globals.lights.nodes[globals.world.node]);
    const float irradiance = node_intensity(node) * node.radius / (1 + node.radius);  // see world_bounds()
    // Cycles takes a fifth of a sky's sun disc, which it overstates 16 times, and four fifths of the rest.
    const float weight = globals.caustics.world_weight, disc = globals.world.disc_share;
    add(WORLD_LIGHT, irradiance * (disc > 0 ? mix(0.8f * weight, 0.2f * 16, disc) : weight), {1, 0});
  }
  float local = 0;
  NO_UNROLL for (uint i = 0; i < LIGHT_TREE_WIDTH; i++) {
    const LightNode node = read_only(globals.lights.nodes[i]);
    if (!node.link) break;
    if (!(node.link & LINK_DISTANT)) local += node_intensity(node) * light_transfer(node, {position, normal, false}, 0);
  }
  const float2 distant = has_world ? make_float2(strength, 0) : total;
  return mean_share(own, total, rivals) * mean_share(distant, distant + local, 1);
}
