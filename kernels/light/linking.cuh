// Light and shadow linking. A light has a rule for its receivers and one for its blockers: the number of a collection,
// and in the lowest bit whether the rule admits only the objects that are exceptions to it, or all but those.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

constexpr uint LINK_TAG_MASK = (1 << LINK_TAG_BITS) - 1;

DEVICE bool rule_admits(uint rule, uint64 exceptions) { return !rule || (exceptions >> (rule >> 1) & 1) == (rule & 1); }
DEVICE uint blocker_rule(uint rules) { return HAS_LINKING ? rules >> LINK_TAG_BITS : 0; }

DEVICE uint emitter_rules(uint instance) {
  return HAS_LINKING ? read_only(globals.lights.instance_links[instance].rules) : 0;
}

DEVICE uint receiver_set(uint instance) {
  return HAS_LINKING ? read_only(globals.lights.instance_links[instance].receiver_set) : 0;
}

DEVICE bool lights_receiver(uint rules, uint set) {
  return !HAS_LINKING || rule_admits(rules & LINK_TAG_MASK, read_only(globals.lights.receiver_exceptions[set]));
}

// Paths and shadow rays have no room to spare, so a set or a rule rides in the last bits of one of their floats.
DEVICE float with_link_tag(float carrier, uint tag) {
  return HAS_LINKING ? as_float((as_uint(carrier) & ~LINK_TAG_MASK) | tag) : carrier;
}
DEVICE uint link_tag(float carrier) { return as_uint(carrier) & LINK_TAG_MASK; }

DEVICE bool blocks_light(uint instance, const ShadowRay& shadow) {
  return !HAS_LINKING || rule_admits(link_tag(shadow.radiance.x),
                                     read_only(globals.lights.instance_links[instance].blocker_exceptions));
}

DEVICE bool is_listed_blocker(uint instance) {
  return read_only(globals.lights.instance_links[instance].blocker_exceptions);
}

// Whether a light counts when a ray finds it. A ray is stopped by more than a light's own blockers, so such a light is
// left to shadow rays if they can reach it, which is what `connected` says.
DEVICE bool link_lets_arrive(uint rules, const Ray& ray, const Path& path, bool connected) {
  if (!HAS_LINKING || ray.flags & RAY_CAMERA) return true;
  if (blocker_rule(rules) && connected) return false;
  return lights_receiver(rules, link_tag(path.scatter_pdf));
}
