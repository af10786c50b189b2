// The volume stage, between tracing a ray and shading its hit.
#pragma once

#include "film/denoising_features.cuh"
#include "film/volume_passes.cuh"
#include "integrator/emission_hit.cuh"
#include "integrator/bounce.cuh"
#include "volume/march.cuh"

// One place along a ray, kept from all that are offered in proportion to their importance.
struct ScatterReservoir {
  float u, total = 0, t = 0;
  Scatterer scatterer = {};  // times the weight of the way there, over its importance
  VolumeStack volumes = {};

  DEVICE void add(float amount, float at, const Scatterer& weighted, const VolumeStack& around, Random& random) {
    if (!(amount > 1e-30f && is_finite(amount))) return;
    total += amount;
    const float share = amount / total;
    const bool taken = u < share;
    // Reusing `u` keeps it stratified, and the hash refills the low bits that this spends.
    u = min((taken ? u / share : (u - share) / (1 - share)) + random.next() * 0x1p-20f, BELOW_ONE);
    if (taken) *this = {u, total, at, weighted.times(splat(1 / amount)), around};
  }

  // The path as it arrives here.
  DEVICE PathState reached_by(PathState path) const {
    path.throughput *= scatterer.coefficient * total;
    path.volumes = volumes;
    return path;
  }
};

DEVICE void gather_emission(const Ray& ray, const PathState& path, float3 emission, uint light_group) {
  film_accumulate(path, ray.flags, noted(path, arriving_light(ray, path, emission, NONE, 0), light_group));
}

// Finds one place to sample lights from, where they are bright, and one to scatter at.
struct VolumeSegment {
  static constexpr bool SCATTERS = true;
  March& march;
  float3 tint;  // the path's throughput; black if it may not scatter
  ScatterReservoir lit, bounce;
  float3 transmittance = splat(1), emission = {};
#if MAY_HAVE_LIGHT_GROUPS
  uint light_group = 0;  // of `emission`, which is handed in when that changes
  const Ray* ray = nullptr;
  const PathState* path = nullptr;
  float share = 0;
#else
  static constexpr uint light_group = 0;
#endif

  DEVICE void emit(float3 radiance) {
#if MAY_HAVE_LIGHT_GROUPS
    if (light_group != march.light_group) {
      PathState branch = *path;
      take_share(branch, share);
      if (share > 0) gather_emission(*ray, branch, emission, light_group);
      emission = splat(0);
      light_group = march.light_group;
    }
#endif
    emission += radiance;
  }

  DEVICE void add_candidate(float t, const Scatterer& weighted, const VolumeStack& volumes) {
    const float amount = dot(tint, absolute(weighted.coefficient));
    if (!(amount > 0)) return;
    bounce.add(amount, t, weighted, volumes, march.random);
    if (HAS_LIGHTS)
      lit.add(amount * light_level({march.origin + march.direction * t, {}, true, true}), t, weighted, volumes,
              march.random);
  }
};

struct VolumeVertex {
  Receiver receiver;
  float3 direction;
  const Scatterer& scatterer;
  static constexpr uint caustic_role = 0;

  DEVICE LightResponse evaluate(const LightSample& light) const {
    const float density = evaluate_phase(scatterer.phase, dot(direction, light.direction));
    // A scattered ray meets only the meshes that a diffuse one does.
    const bool met = !HAS_SCATTER_VISIBILITY || light.instance == NONE || light.visibility & RAY_DIFFUSE;
    return {splat(lights_volumes(light.visibility) ? density : 0), met ? density : 0};
  }

  DEVICE void note(PassWeights& pass_weights, float3, uint, float3, uint) const {
    pass_weights.flags |= PASS_FLAG_VOLUME;
  }

  DEVICE float3 shading_normal() const { return {}; }
  DEVICE uint link_set() const { return scatterer.receiver_set; }
  DEVICE void leave(float3, Shadow& shadow) const { shadow.origin = receiver.position; }
};

template <class Output>
DEVICE void scatter_in_volume(Ray ray, PathState path, const ScatterReservoir& point, float4 u, Output& output) {
  const float cosine = sample_phase(point.scatterer.phase, u.x), pdf = evaluate_phase(point.scatterer.phase, cosine);
  path.scatter_pdf = with_link_tag(pdf, point.scatterer.receiver_set);
  path.lowest_pdf = min(pdf, path.lowest_pdf);
  path.footprint += path.spread * point.t;
  path.spread = 1;
  set_caustic_flag(path, CAUSTIC_CULLED, false);
  if (HAS_DENOISING_PASSES) write_volume_features(path);
  if (HAS_LIGHT_PASSES && !path.bounces) set_pass_flag(path, PASS_FLAG_VOLUME);
  const uint flags = count_bounce(ray.flags, path.bounces, BOUNCE_VOLUME, globals.limits.volume);
  ray = {ray.origin + ray.direction * point.t, 0, direction_about(ray.direction, cosine, u.y),
         flags | RAY_VOLUME_SCATTER};
  if (serves_purpose(ray, path) && survives_roulette(ray, path, u.w)) output.push_ray(ray, path);
}

// The shade stage adds lamps at the throughput that it finds, so the ray is cut just past the first.
DEVICE void pause_at_lamp(const Ray& ray, Hit& hit, uint& material) {
  lamps_in_view(ray, hit.t, [&](const Lamp&, const LampView& view) {
    const float past = view.distance * (1 + 0x1p-16f);
    if (past >= hit.t) return;
    hit.t = past;
    material = PATH_PAUSED;
  });
}

// Attenuates the path up to its hit. If it scatters or dies on the way, `material` becomes PATH_ENDED.
template <class Output>
DEVICE void integrate_volume(const Ray& ray, PathState& path, Hit& hit, uint& material, TraversalStack& stack,
                             Output& output) {
  if (path.volumes.entries[0] == VOLUMES_UNKNOWN) path.volumes = volumes_around(ray.origin, path_time(path), stack);
  pause_at_lamp(ray, hit, material);
  const PathState start = path;
  const SampleStream stream(path.pixel, path.sample);
  const bool is_root = is_branch_root(ray), may_scatter = !(ray.flags & (RAY_LAST_BOUNCE | RAY_LAST_SURFACE));
  const uint set = first_sample_set(ray, path), count = is_root ? globals.branches.volume : 1,
             bits = is_root ? branch_bits(count) : 0;
  const bool open = material == NONE;
  float scatter_probability = 0;
  bool scatters = false;
  NO_UNROLL for (uint branch = 0; branch < count; branch++) {
    if (branch && !output.is_first_branch() && !(scatters && output.runs_branch(branch))) continue;
    const float4 u = stream.draw(set + SET_DISTANCE, branch, bits);
    March march = {
        ray.origin, ray.direction, ray.flags, start.bounces, Random(path.pixel, path.sample, set + (branch << 16)), u.x,
        0};
    set_time(march, path_time(path));
    if (HAS_LINKING && !(ray.flags & RAY_CAMERA)) march.receiver = link_tag(start.scatter_pdf);
    march.pick = march.random.next();
    VolumeSegment segment = {march, may_scatter ? absolute(start.throughput) : splat(0), {u.y}, {u.w}};
#if MAY_HAVE_LIGHT_GROUPS
    segment.ray = &ray;
    segment.path = &start;
    segment.share = output.is_first_branch() ? 1.0f / count : 0;
#endif
    VolumeStack volumes = start.volumes;
    march.run(ray.t_min, hit.t, open, volumes, stack, segment);

    // The first segment decides for all whether the path scatters or goes on.
    if (branch == 0) {
      scatter_probability =
          safe_divide(segment.bounce.total, segment.bounce.total + dot(segment.tint, absolute(segment.transmittance)));
      // The others may find what it missed.
      if (HAS_VARYING_VOLUMES && count > 1 && march.met_varying) scatter_probability = max(scatter_probability, 0.02f);
      scatters = u.z < scatter_probability;
      path.throughput *= scatters ? splat(0) : segment.transmittance / (1 - scatter_probability);
      path.volumes = volumes;
      if (scatters) output.set_branch_count(count);
      if (march.met_volume) record_volume_segment(path, scatters, march.majorant_depth, output.is_first_branch());
    }
    PathState share = start;
    take_share(share, 1.0f / count);
    if (output.is_first_branch()) gather_emission(ray, share, segment.emission, segment.light_group);
    settle_roulette(ray, share);
    if (output.is_first_branch() && segment.lit.total > 0) {
      const VolumeVertex vertex = {
          {ray.origin + ray.direction * segment.lit.t, {}, true, true}, ray.direction, segment.lit.scatterer};
      sample_direct_light(vertex, ray, segment.lit.reached_by(share), set + SET_VOLUME_LIGHT, branch, output);
    }
    if (scatters && output.runs_branch(branch) && segment.bounce.total > 0) {
      share.throughput /= scatter_probability;
      share.sample |= branch << BRANCH_SHIFT;
      scatter_in_volume(ray, segment.bounce.reached_by(share), segment.bounce,
                        stream.draw(set + SET_PHASE, branch, bits), output);
    }
    if (!march.met_volume) break;
  }
  if (is_zero(path.throughput)) material = PATH_ENDED;
}
