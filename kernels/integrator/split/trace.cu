// Traces the split scheduler's ray queue. It knows nothing of materials, so one binary serves many scenes.
#include "film/render_time.cuh"
#include "integrator/queued.cuh"
#include "integrator/trace.cuh"

struct PathQueue : PathFilter {
  const Ray* rays;
  const PathState* paths;
  Hit* hits;
  uint2* owners;
  Stopwatch stopwatch;

  DEVICE void start(uint index, Traversal& traversal) {
    stopwatch = Stopwatch::start();
    PathFilter::start(read_only(rays[index]), queued(paths, index), traversal);
  }

  DEVICE void finish(uint index, const Traversal& traversal) const {
    hits[index] = traversal.hit;
    owners[index] = {traversal.hit_instance, traversal.hit_material};
    if (HAS_RENDER_TIME) stopwatch.charge_pixel(queued(paths, index).pixel);
  }
};

KERNEL trace(const Ray* rays, const PathState* paths, Hit* hits, uint2* owners, PoolCounts* counts) {
  take_rows(counts->pool);
  trace_queue(PathQueue{{}, rays, paths, hits, owners}, &counts->traced, counts->live);
}
