// Shades the split scheduler's hits on the materials of one module.
#include "film/render_time.cuh"
#include "integrator/shade.cuh"
#include "integrator/split/output.cuh"

#if GENERAL
using Modules = const unsigned char*;  // for each module, whether this kernel stands in for it
DEVICE bool serves(Modules modules, uint module) { return modules[module]; }
#else
using Modules = uint;
DEVICE bool serves(Modules own, uint module) { return module == own; }
#endif

// An owner is a hit's instance and material.
KERNEL shade_hits(Modules modules, const uint* order, const Ray* rays, const PathState* paths, const Hit* hits,
                  const uint2* owners, PoolCounts* counts, Ray* next_rays, PathState* next_paths, Shadow* shadows,
                  SubsurfaceEntry* entries, WaitingHit* waiting) {
  take_rows(counts->pool);
  for (const uint place : items(counts->live)) {
    if (GENERAL) block_barrier();  // its code is too long for the cache, unless all warps go through it together
    if (!has_item(place, counts->live)) continue;
    const uint ordered = read_only(order[place]), index = ordered & ((1u << MODULE_SHIFT) - 1);
    if (!serves(modules, ordered >> MODULE_SHIFT)) continue;
    const uint2 owner = read_only(owners[index]);
    const Stopwatch stopwatch = Stopwatch::start();
    QueueOutput output = {counts, next_rays, next_paths, shadows, entries};
#if MAY_HAVE_SHADOW_CAUSTICS
    output.next_caustic = paths[index].caustics.first;
#endif
    shade(read_only(rays[index]), load_read_only(paths, index), read_only(hits[index]), owner.x, owner.y, output);
    if (HAS_PAGED_TEXTURES && output.waits) {
      Ray ray = rays[index];  // fetched again, like the rest, to free its registers meanwhile
      ray.flags |= RAY_WAITING;
      const uint next = output.push_ray(ray, load(paths, index));
      waiting[reserve(&counts->next_waits, counts->capacity)] = {hits[index], owners[index].x, owners[index].y, next};
    }
    charge_material(owner.y, stopwatch.nanoseconds());
    if (HAS_RENDER_TIME) stopwatch.charge_pixel(queued(paths, index).pixel);
  }
}
