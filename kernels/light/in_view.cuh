// The lamps that a path's ray crosses.
#pragma once

#include "film/roles.cuh"
#include "light/lamp.cuh"
#include "light/tree.cuh"

// Calls visit(lamp, view) for each local lamp that the ray meets before `t_max`.
template <class Visit>
DEVICE void lamps_in_view(const Ray& ray, float t_max, Visit visit) {
  if (!HAS_POINT_LAMPS && !HAS_SPOT_LAMPS && !HAS_AREA_LAMPS) return;
  lamps_along(ray, t_max, [&](uint index) {
    const Lamp lamp = read_only(globals.lights.lamps[index]);
    if (ray.flags & RAY_CAMERA ? !(lamp.visibility & RAY_CAMERA) : !(lamp.flags & LAMP_MIS)) return;
    if (tracing_for(PURPOSE_UNSHADOWED_CATCHER) && lamp.flags & LAMP_SYNTHETIC) return;
    const LampView view = local_lamp_intersect(lamp, ray.origin, ray.direction);
    if (view.distance > ray.t_min && view.distance < t_max) visit(lamp, view);
  });
}
