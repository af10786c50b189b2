// Ambient occlusion, for its pass and for Fast GI's Add method: a short shadow ray in place of the light sample.
#pragma once

#include "film/albedo.cuh"
#include "integrator/vertex.cuh"
#include "sample/warp.cuh"

constexpr float FARTHEST_OCCLUDER = 1e12f;  // the square of a span must stay finite

template <class Output>
DEVICE void sample_occlusion(const SurfaceVertex& vertex, const Ray& ray, const PathState& path, uint set,
                             Output& output) {
  const Surface& surface = vertex.surface;
  float3 normal = {}, diffuse = {};
  NO_UNROLL for (uint i = 0; i < surface.count; i++) {
    const Lobe& lobe = surface.lobes[i];
    if (!(lobe.kind & RAY_DIFFUSE) || is_subsurface(lobe)) continue;
    diffuse += lobe.weight;
    normal += lobe.normal * average(lobe.weight);
  }
  float3 radiance = path.throughput * opacity_of(surface);
  if (tracing_for(PURPOSE_ADDED_OCCLUSION)) radiance *= diffuse * globals.film.added_occlusion;
  if (is_zero(radiance)) return;

  const float4 u = SampleStream(path.pixel, path.sample).draw(set);
  const float3 direction =
      frame_around(normalize_or(normal, vertex.point.normal)).to_world(sample_cosine_hemisphere({u.x, u.y}));
  Shadow shadow = shadow_of(path, radiance, shadow_flags(ray.flags, path.relative_weight, false, 0));
  vertex.leave(direction, shadow);
  shadow.span = direction * min(globals.film.occlusion_distance, FARTHEST_OCCLUDER);
  output.push_shadow_ray(shadow);
}
