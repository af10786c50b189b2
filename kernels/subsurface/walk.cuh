// A random walk beneath a surface. Steps are drawn towards the way out (Křivánek and d'Eon 2014, "A Zero-variance-based
// Sampling Scheme"), on either side of a thin part (Meng et al. 2016), and are shared among the colour channels.
#pragma once

#include "bvh/traverse.cuh"
#include "sample/random.cuh"
#include "sample/warp.cuh"
#include "subsurface/medium.cuh"
#include "volume/phase.cuh"

struct RandomWalk {
  static constexpr uint MAX_STEPS = 256;
  static constexpr uint ANISOTROPIC_STEPS = 10;  // after these, a similar isotropic medium takes longer strides
  static constexpr float MIN_ALBEDO = 0.2f;      // darker channels would make guiding erratic
  static constexpr float ROULETTE_BELOW = 0.1f;

  float3 position, direction, weight;
  uint steps;
  // One register serves both: the kernel has none to spare.
  union {
    float stride;  // of the next step
    float probed;  // the light that Burley's probe has found, in place of a walk
  };

  // `tint` is the path's throughput, which says how much each channel matters.
  DEVICE void start(const SubsurfaceEntry& entry, const Ray& ray, float3 tint, Random& random, Traversal& traversal) {
    const float2 r = walk_medium(entry_method(entry), entry.albedo.x, entry.radius.x, entry.anisotropy, entry.eta);
    const float2 g = walk_medium(entry_method(entry), entry.albedo.y, entry.radius.y, entry.anisotropy, entry.eta);
    const float2 b = walk_medium(entry_method(entry), entry.albedo.z, entry.radius.z, entry.anisotropy, entry.eta);
    const float3 albedo = {r.y, g.y, b.y}, raised = max(albedo, splat(MIN_ALBEDO));
    extinction = {r.x, g.x, b.x};
    scattering = extinction * raised;
    weight = tint * albedo / (raised * max(entry.albedo, splat(1e-20f)));
    roulette_level = ROULETTE_BELOW * largest(absolute(weight));
    const float brightest = largest(raised);
    diffusion = min(rsqrtf(1 - powf(brightest, 2.44294f - 0.0215813f * brightest + 0.578637f / brightest)), 1e3f);
    anisotropy = entry.anisotropy;
    guided_share = 1 - max(quick_pow(fabsf(anisotropy), 0.125f), 0.5f);
    outwards = unpack_direction(entry.normal);
    position = ray.origin;
    direction = ray.direction;
    steps = 0;
    depth = thickness = 0;
    outer = inner = 0;
    stride = draw_stride(1, random);
    // The first ray looks further, for the far side.
    traversal.start(position, direction, 0, max(stride, 10 / -largest(-extinction)), RAY_ALL);
  }

  // Takes the step that was traced. Returns true if the walk goes on, with the next one started.
  DEVICE bool advance(Random& random, Traversal& traversal) {
    const float climb = dot(direction, outwards);
    if (steps == 0 && traversal.hit.primitive != NONE) thickness = -traversal.hit.t * climb;
    if (!(traversal.hit.t < stride)) traversal.hit.primitive = NONE;
    const bool out = traversal.hit.primitive != NONE;
    const float t = out ? traversal.hit.t : stride;
    const auto probability = [&](float stretch) {
      const float3 reached = exponential(extinction * (-t * stretch));
      return out ? reached : reached * extinction * stretch;
    };
    float3 pdf = probability(1) * (steps ? 1 - guided_share : 1);
    if (outer > 0) pdf += outer * probability(1 - climb / diffusion);
    if (inner > 0) pdf += inner * probability(1 + climb / diffusion);
    weight *= exponential(extinction * -t) * (out ? splat(1) : scattering) / dot(channel_probabilities(), pdf);
    position += direction * t;
    depth -= climb * t;
    if (out || ++steps == MAX_STEPS) return false;

    const float survival = min(largest(absolute(weight)) / roulette_level, 1.0f);
    if (!(random.next() < survival) || !is_finite(weight)) return false;
    weight /= survival;
    turn(random);
    traversal.start(position, direction, 0, stride, RAY_ALL);
    return true;
  }

 private:
  float3 extinction, scattering, outwards;
  float anisotropy, diffusion, guided_share, roulette_level;
  float depth, thickness;
  float outer, inner;  // the density with which each side's guide takes this direction, relative to the phase function

  DEVICE float3 channel_probabilities() const {
    const float3 importance = absolute(weight) * scattering / extinction;
    return importance / sum(importance);
  }

  DEVICE float draw_stride(float stretch, Random& random) const {
    const float3 probabilities = channel_probabilities();
    const float pick = random.next();
    const float rate = pick < probabilities.x                                             ? extinction.x
                       : pick < probabilities.x + probabilities.y || probabilities.z == 0 ? extinction.y
                                                                                          : extinction.z;
    return -logf(random.next()) / (rate * stretch);
  }

  DEVICE void turn(Random& random) {
    if (steps == ANISOTROPIC_STEPS) {
      extinction -= scattering * anisotropy;
      scattering *= 1 - anisotropy;
      anisotropy = 0;
      guided_share = 0.75f;
    }
    const float far_side =
        thickness > 0 ? 1 / (1 + quick_exp((thickness - 2 * clamp(depth, 0.0f, thickness)) / diffusion)) : 0;
    const float range = logf((diffusion + 1) / (diffusion - 1)), pick = random.next(), u = random.next();
    const bool guided = pick < guided_share;
    const float cosine =
        guided ? diffusion - (diffusion + 1) * quick_exp(-u * range) : sample_henyey_greenstein(anisotropy, u);
    const float3 axis = !guided ? direction : pick < guided_share * far_side ? -outwards : outwards;
    const float3 turned = direction_about(axis, cosine, random.next());

    const float climb = dot(turned, outwards);
    const float scale = guided_share / (TWO_PI * range * henyey_greenstein(anisotropy, dot(direction, turned)));
    outer = scale * (1 - far_side) / (diffusion - climb);
    inner = scale * far_side / (diffusion + climb);
    direction = turned;
    stride = draw_stride(guided ? 1 - cosine / diffusion : 1, random);
  }
};
