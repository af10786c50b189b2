// Walks the split scheduler's paths that are beneath a surface. A lane keeps its walk until it ends.
#include "film/render_time.cuh"
#include "integrator/queued.cuh"
#include "integrator/subsurface.cuh"

struct SubsurfaceQueue : SubsurfaceWalk {
  const SubsurfaceEntry* entries;
  Ray* rays;
  PathState* paths;
  Hit* hits;
  uint2* owners;
  Stopwatch stopwatch;

  DEVICE void start(uint index, Traversal& traversal) {
    stopwatch = Stopwatch::start();
    SubsurfaceWalk::start(entries[index], rays[entries[index].path], queued(paths, entries[index].path), traversal);
  }

  DEVICE void finish(uint index, Traversal& traversal) {
    if (advance(traversal)) return;
    const uint place = entries[index].path;
    owners[place] = {entries[index].instance, exit_point(traversal, rays[place], queued(paths, place), hits[place])};
    if (HAS_RENDER_TIME) stopwatch.charge_pixel(queued(paths, place).pixel);
  }
};

template <>
constexpr bool FINE_ORDER<SubsurfaceQueue> = FINE_ORDER<SubsurfaceWalk>;

KERNEL subsurface(const SubsurfaceEntry* entries, Ray* rays, PathState* paths, Hit* hits, uint2* owners,
                  PoolCounts* counts) {
  take_rows(counts->pool);
  trace_queue(SubsurfaceQueue{{}, entries, rays, paths, hits, owners}, &counts->walked, counts->walks);
}
