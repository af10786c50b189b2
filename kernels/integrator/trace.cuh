// The trace stage: the nearest surface along a path's ray.
#pragma once

#include "bake/texel.cuh"
#include "bvh/traverse.cuh"
#include "film/roles.cuh"
#include "film/pass_weights.cuh"
#include "integrator/ray.cuh"

struct PathFilter {
  static constexpr bool ANY_HIT = false;
  bool only_catchers;

  // `traversal` is the software tracer's, or OptiX's Query.
  template <class Search>
  DEVICE void start(const Ray& ray, const Path& path, Search& traversal) {
    const float time = path_time(path);
    only_catchers = tracing_for(PURPOSE_UNSHADOWED_CATCHER) && !(ray.flags & RAY_SEES_FILM);
    set_time(traversal, time);
    traversal.start(ray.origin, ray.direction, ray.t_min, ray_t_max(ray, path, time), ray_kind(ray.flags));
    if (is_bake_ray(ray)) supply_hit(ray, path, traversal);
  }

  template <class Search>
  DEVICE static void supply_hit(const Ray& ray, const Path& path, Search& traversal) {
    traversal.start(ray.origin, ray.direction, FLOAT_MAX, 0, 0);  // which meets nothing
    traversal.hit = bake_hit(bake_texel(path.pixel), path.pixel, path.sample);
    traversal.hit_instance = globals.bake.instance;
    traversal.hit_material = primitive_tag(traversal.hit.primitive) >> MATERIAL_SHIFT;
  }

  DEVICE bool accepts(const Primitive&, const Hit&, uint instance) const {
    return !HAS_SHADOW_CATCHER || !only_catchers || instance_role(instance) == ROLE_SHADOW_CATCHER;
  }
};
