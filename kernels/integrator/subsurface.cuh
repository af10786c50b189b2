// The subsurface stage: takes a path from where it went under to where it comes out of the same object.
#pragma once

#include "geometry/hit.cuh"
#include "integrator/accumulate.cuh"
#include "subsurface/burley.cuh"
#include "subsurface/walk.cuh"

// Also the Filter of its own traversals.
struct SubsurfaceWalk {
  static constexpr bool ANY_HIT = false;
  TIME_MEMBER;

  DEVICE void start(const SubsurfaceEntry& from, const Ray& ray, const Path& path, Traversal& traversal) {
    set_time(*this, path_time(path));
    set_time(traversal, time);
    entry = &from;
    instance = from.instance;
    probing = entry_method(from) == SUBSURFACE_BURLEY;
    random = Random(path.pixel, path.sample, first_sample_set(ray, path));
    if (!probing) return walk.start(from, ray, path.throughput, random, traversal);
    const BurleyProbe probe(ray.origin, ray.direction, from.radius, from.albedo, random);
    entry_ray = &ray;
    walk.position = probe.origin;
    walk.direction = probe.direction;
    walk.weight = path.throughput / probe.pdf;
    walk.steps = 0;
    exit.primitive = NONE;
    walk.probed = 0;
    traversal.start(probe.origin, probe.direction, 0, probe.length, RAY_ALL);
  }

  // A probe keeps one of all the surfaces that it crosses, in proportion to their light.
  DEVICE bool accepts(const Primitive& primitive, const Hit& hit, uint owner) {
    // As in Cycles, no light comes out of hair.
    if (HAS_CURVES && !is_triangle(primitive) && !is_sphere(primitive.triangle)) return false;
    if (owner != instance || !probing) return owner == instance;
    const float importance = average(probe_weight(hit));
    walk.probed += importance;
    if (random.next() * walk.probed < importance) exit = hit;
    return false;
  }

  // Returns true if another traversal has been started.
  DEVICE bool advance(Traversal& traversal) { return !probing && walk.advance(random, traversal); }

  // Turns the ray into one that meets the exit from outside. Returns the exit's material, or PATH_ENDED.
  DEVICE uint exit_point(const Traversal& traversal, Ray& ray, Path& path, Hit& hit) const {
    hit = probing ? exit : traversal.hit;
    pilot_count(path.pixel, WORK_STEP * (walk.steps + 1));
    if (hit.primitive == NONE) return PATH_ENDED;
    float3 outwards = walk.direction;
    path.throughput = walk.weight;
    if (probing) {
      const float3 weight = probe_weight(hit);
      path.throughput *= weight * (walk.probed / average(weight));
      outwards = exit_normal(hit);
    } else if (HAS_POINTS && is_sphere(primitive_triangle(hit.primitive))) {
      hit.u = 1;  // as in Cycles, a walk ends where it enters a sphere, and its light goes on inwards
    }
    ray.t_min = hit.t = 0;
    ray.direction = -outwards;
    return is_finite(path.throughput) ? primitive_tag(hit.primitive) >> MATERIAL_SHIFT : PATH_ENDED;
  }

 private:
  const SubsurfaceEntry* entry;
  uint instance;
  bool probing;
  Random random;
  RandomWalk walk;
  const Ray* entry_ray;
  Hit exit;

  // On the side by which the path came in.
  DEVICE float3 exit_normal(const Hit& hit) const {
    const ShadingPoint point =
        point_on_primitive(primitive_at(hit.primitive), instance, hit, walk.direction, 0, 0, 0, time);
    return (point.flags ^ entry->method) & POINT_BACKFACING ? -point.geometric_normal : point.geometric_normal;
  }

  DEVICE float3 probe_weight(const Hit& hit) const {
    const float distance = length(walk.position + walk.direction * hit.t - entry_ray->origin);
    return burley_density(entry->radius, distance) *
           burley_axis_weight(entry_ray->direction, walk.direction, exit_normal(hit));
  }
};

template <>
constexpr bool FINE_ORDER<SubsurfaceWalk> = false;
