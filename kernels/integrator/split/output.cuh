// The split scheduler's Output: it appends to the pool's queues, in which planning has left room.
#pragma once

#include "caustics/roles.cuh"
#include "integrator/queued.cuh"

DEVICE uint reserve(uint* queue_length, [[maybe_unused]] uint capacity) {
  const uint place = atomic_add(queue_length, 1);
#if KERNEL_CHECKS
  if (place >= capacity) atomic_add(queue_length, ~0u);  // or the next kernel would read past the end
#endif
  return CHECKED_INDEX(place, capacity);
}

struct QueueOutput {
  PoolCounts* counts;
  Ray* rays;
  PathState* paths;
  Shadow* shadows;
  SubsurfaceEntry* entries;
  const Caustic* next_caustic = nullptr;
  bool waits = false;

  DEVICE void wait() { waits = true; }
  DEVICE bool is_first_branch() const { return true; }
  DEVICE void set_branch_count(uint) const {}
  DEVICE bool runs_branch(uint) const { return true; }
  DEVICE void push_shadow_ray(const Shadow& shadow) const {
    store(shadows, reserve(&counts->shadows, counts->shadow_capacity), shadow);
  }

  DEVICE bool take_caustic(uint link, float2 u, Caustic& caustic) {
    if (!next_caustic || next_caustic->key != caustic_key(link, u)) return false;
    caustic = *next_caustic;
    next_caustic = caustic.next;
    return true;
  }

  DEVICE uint push_ray(const Ray& ray, const PathState& path) const {
    if ((HAS_TRANSPARENCY || HAS_VOLUMES || HAS_PAGED_TEXTURES) && ray.flags & RAY_CAMERA && globals.branches.on)
      atomic_add(&counts->branch_roots, 1);
    const uint place = reserve(&counts->survivors, counts->capacity);
    rays[place] = ray;
    store(paths, place, path);
    return place;
  }

  DEVICE void push_subsurface(const Ray& ray, const PathState& path, SubsurfaceEntry entry) const {
    entry.path = push_ray(ray, path);
    entries[reserve(&counts->next_walks, counts->capacity)] = entry;
  }
};
