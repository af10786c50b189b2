// Chooses a light in proportion to an estimate of what it brings to a point (Conty Estevez and Kulla 2018, "Importance
// Sampling of Many Lights with Adaptive Tree Splitting"). The tree is wide, so a handful of lights are simply weighed
// against each other. Siblings are adjacent, and the group at 0 is the top.
#pragma once

#include "sample/sobol.cuh"

DEVICE bool has_distant_lights() { return HAS_SUN_LAMPS || HAS_WORLD_MAP; }

struct Receiver {
  float3 position, normal;
  bool two_sided;
  bool in_volume = false;  // light arrives from every side alike
};

DEVICE float2 bfloat_pair(uint bits) { return {as_float(bits & 0xffff0000u), as_float(bits << 16)}; }

// The light that a node brings for each unit of its intensity, shadows apart: an estimate, but zero only where none can
// arrive. `grazing` is what is left of it just above the horizon. A distant node's sphere bounds its directions.
DEVICE float light_transfer(const LightNode& node, const Receiver& receiver, float grazing) {
  const bool distant = has_distant_lights() && node.link & LINK_DISTANT;
  const float3 offset = distant ? node.center : node.center - receiver.position;
  const float distance_squared = max(length_squared(offset), 1e-20f), inverse_distance = rsqrtf(distance_squared);
  const float size = node.radius * inverse_distance;
  const float2 axis_xy = bfloat_pair(node.axis_xy), axis_z_spread = bfloat_pair(node.axis_z_spread);
  const float depth = bfloat_pair(node.intensity_depth).y;

  const float leaving = -dot(make_float3(axis_xy.x, axis_xy.y, axis_z_spread.x), offset) * inverse_distance;
  const float emitted =
      saturate((node.link & LINK_TWO_SIDED ? fabsf(leaving) : leaving) + axis_z_spread.y + depth * size);
  const float arriving = receiver.in_volume ? 1 : dot(receiver.normal, offset) * inverse_distance;
  const float rise = saturate(((receiver.two_sided ? fabsf(arriving) : arriving) + size + 1e-3f) / (1 + size));
  const float received = min(16 * rise, mix(grazing, 1, rise));
  return emitted * received / (distant ? 1 : distance_squared + 0.25f * square(node.radius));
}

DEVICE float node_intensity(const LightNode& node) { return bfloat_pair(node.intensity_depth).x; }

// Among many lights the estimate misleads: the near may be hidden, and a glossy surface may mirror the far, the more so
// at a grazing angle. The square root costs little where it was right, and saves much where it was not.
DEVICE float light_importance(const LightNode& node, const Receiver& receiver) {
  const Lights& lights = globals.lights;
  const float transfer = light_transfer(node, receiver, lights.hedged ? 0.5f : 0.0f);
  const float weight = has_distant_lights() && node.link & LINK_DISTANT ? lights.distant_weight : 1;
  return node_intensity(node) * (lights.hedged ? weight * sqrtf(transfer) : transfer);
}

// From afar, a cluster's triangles differ in little but their power, which takes an eighth of the reads to weigh.
DEVICE bool is_far_cluster(const LightNode& node, const Receiver& receiver) {
  return HAS_EMITTERS && node.link & LINK_TRIANGLES &&
         square(node.radius) < square(0.4f) * length_squared(node.center - receiver.position);
}

struct LightChoice {
  uint link;  // of a leaf
  float pmf;
};

// Fills in the importance of the siblings from `first` on, and returns the sum.
DEVICE float weigh_lights(uint first, const Receiver& receiver, uint kinds, float (&importance)[LIGHT_TREE_WIDTH]) {
  float total = 0;
  NO_UNROLL for (uint i = 0; i < LIGHT_TREE_WIDTH; i++) {
    const LightNode node = read_only(globals.lights.nodes[first + i]);
    if (!node.link) break;
    if (!(node.link & kinds)) continue;
    const float own = light_importance(node, receiver);
    total += own;
    UNROLL for (uint place = 0; place < LIGHT_TREE_WIDTH; place++)  // so that the array stays in registers
      importance[place] = place == i ? own : importance[place];
  }
  return total;
}

DEVICE float weigh_by_power(uint first, float (&importance)[LIGHT_TREE_WIDTH]) {
  const LightPowers powers = read_only(globals.lights.powers[first / LIGHT_TREE_WIDTH]);
  float total = 0;
  UNROLL for (uint i = 0; i < LIGHT_TREE_WIDTH; i++)
    total += importance[i] = powers.of[i];
  return total;
}

// `kinds` has the LINK_ bits of the lights to choose among.
DEVICE LightChoice choose_light(const Receiver& receiver, float u, uint kinds = LINK_FLAGS) {
  float pmf = 1;
  bool far = false;
  for (uint first = 0;;) {
    float importance[LIGHT_TREE_WIDTH] = {};
    const float total = far ? weigh_by_power(first, importance) : weigh_lights(first, receiver, kinds, importance);
    if (!(total > 0)) return {};
    u *= total;
    uint chosen = 0;
    float start = 0, width = 0, passed = 0;
    UNROLL for (uint i = 0; i < LIGHT_TREE_WIDTH; i++) {
      if (importance[i] > 0 && passed <= u) {
        chosen = i;
        start = passed;
        width = importance[i];
      }
      passed += importance[i];
    }
    u = reuse_random(u, start, width);
    pmf *= width / total;
    const LightNode node = read_only(globals.lights.nodes[first + chosen]);
    if (node.link & LINK_LEAF) return {node.link, pmf};
    first = node.link & ~LINK_FLAGS;
    far = is_far_cluster(node, receiver);
  }
}

// About how much light there is at the receiver, shadows apart.
DEVICE_CALL float light_level(Receiver receiver) {
  float total = 0;
  NO_UNROLL for (uint i = 0; i < LIGHT_TREE_WIDTH; i++) {
    const LightNode node = read_only(globals.lights.nodes[i]);
    if (!node.link) break;
    total += node_intensity(node) * light_transfer(node, receiver, 0);
  }
  return total;
}

// The probability that choose_light() ends at the leaf `node`, which is NONE for a light outside the tree.
DEVICE_CALL float light_pmf(Receiver receiver, uint node) {
  float pmf = node != NONE;
  for (uint parent; node != NONE; node = parent) {
    const uint first = node - node % LIGHT_TREE_WIDTH;
    parent = read_only(globals.lights.parents[node / LIGHT_TREE_WIDTH]);
    if (parent != NONE && is_far_cluster(read_only(globals.lights.nodes[parent]), receiver)) {
      float powers[LIGHT_TREE_WIDTH];
      pmf *= read_only(globals.lights.powers[node / LIGHT_TREE_WIDTH].of[node - first]) / weigh_by_power(first, powers);
      continue;
    }
    float own = 0, total = 0;
    NO_UNROLL for (uint i = first; i < first + LIGHT_TREE_WIDTH; i++) {
      const LightNode sibling = read_only(globals.lights.nodes[i]);
      if (!sibling.link) break;
      const float importance = light_importance(sibling, receiver);
      total += importance;
      if (i == node) own = importance;
    }
    pmf *= safe_divide(own, total);
  }
  return pmf;
}

// With Cycles' light tree off, MIS and the clamps go by the chance that Cycles gives a light, at the vertices where the
// picture depends on it. `bounces` is the number before the vertex.
DEVICE bool weighs_by_flat_chances(uint bounces) {
  return HAS_FLAT_LIGHT_CHOICE && bounces >= globals.lights.first_flat_bounce;
}

// The chance by which a sample of the leaf `node` is weighed. `pmf` is the tree's.
DEVICE float nominal_pmf(float pmf, uint node, uint bounces) {
  return weighs_by_flat_chances(bounces) && pmf > 0 ? read_only(globals.lights.flat_chances[node]) : pmf;
}

// Calls visit(lamp) for each local lamp whose bounds the ray meets before `t_max`. It needs no stack.
template <class Visit>
DEVICE void lamps_along(const Ray& ray, float t_max, Visit visit) {
  for (uint at = 0;;) {
    const LightNode node = read_only(globals.lights.nodes[at]);
    if (node.link & LINK_LAMPS) {
      const float3 offset = node.center - ray.origin;
      const float nearest = clamp(dot(offset, ray.direction), ray.t_min, t_max);
      if (length_squared(offset - ray.direction * nearest) <= square(node.radius)) {
        if (!(node.link & LINK_LEAF)) {
          at = node.link & ~LINK_FLAGS;
          continue;
        }
        visit(node.link & ~LINK_FLAGS);
      }
    }
    if (!node.link) at |= LIGHT_TREE_WIDTH - 1;
    while (at % LIGHT_TREE_WIDTH == LIGHT_TREE_WIDTH - 1) {
      if (at < LIGHT_TREE_WIDTH) return;
      at = read_only(globals.lights.parents[at / LIGHT_TREE_WIDTH]);
    }
    at++;
  }
}
