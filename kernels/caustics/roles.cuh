// What shadow caustics ask of the rest of a path. The light that they bring must not be found a second time.
#pragma once

#include "film/roles.cuh"
#include "integrator/path.cuh"
#include "light/tree.cuh"

DEVICE uint caustic_role(uint instance) {
  return HAS_SHADOW_CAUSTICS ? uint(instance_values(instance, globals.caustics.roles_slot).x) : 0;
}

#if MAY_HAVE_SHADOW_CAUSTICS
DEVICE bool has_caustic_flag(const PathState& path, uint flag) { return path.caustics.flags & flag; }
DEVICE void set_caustic_flag(PathState& path, uint flag, bool on) {
  path.caustics.flags = on ? path.caustics.flags | flag : path.caustics.flags & ~flag;
}
#else
DEVICE bool has_caustic_flag(const PathState&, uint) { return false; }
DEVICE void set_caustic_flag(PathState&, uint, bool) {}
#endif

// `ray` leaves a surface that has this role. As in Cycles, a reflection off a caster is culled like a refraction.
DEVICE void note_departure(const Ray& ray, PathState& path, uint role) {
  if (ray.flags & RAY_CAMERA) return;
  set_caustic_flag(path, CAUSTIC_CULLED, role & CAUSTIC_CASTER && has_caustic_flag(path, CAUSTIC_PAST_RECEIVER));
  if (role & CAUSTIC_RECEIVER) set_caustic_flag(path, CAUSTIC_PAST_RECEIVER, true);
}

DEVICE bool is_culled(const PathState& path, const Lamp& lamp) {
  return has_caustic_flag(path, CAUSTIC_CULLED) && lamp.flags & LAMP_CAUSTIC;
}

DEVICE bool is_world_culled(const PathState& path) {
  return HAS_WORLD_MAP && has_caustic_flag(path, CAUSTIC_CULLED) && globals.caustics.from_world;
}

// Caustics are sought before the receiver's graph runs, and shading must then choose the same lights. So on a receiver
// that choice rests on the geometry alone.
DEVICE Receiver caustic_receiver(const ShadingPoint& point) { return {point.position, point.normal, true}; }

// Tells a hit's light samples apart.
DEVICE uint caustic_key(uint link, float2 u) { return link ^ as_uint(u.x); }
