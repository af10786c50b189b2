// Traces the split scheduler's ray queue. It knows nothing of materials, so one binary serves many scenes.
#include "film/render_time.cuh"
#include "integrator/clear_hits.cuh"
#include "integrator/queued.cuh"

struct PathQueue : SkippingFilter {
  Ray* rays;
  PathState* paths;
  Hit* hits;
  uint2* owners;
  Stopwatch stopwatch;

  DEVICE void start(uint index, Traversal& traversal) {
    stopwatch = Stopwatch::start();
    SkippingFilter::start(read_only(rays[index]), queued(paths, index), traversal);
  }

  DEVICE void finish(uint index, Traversal& traversal) {
    if (has_skipped()) {
      Ray ray = rays[index];
      Path path = queued(paths, index);
      if (!pass_clear_hits(ray, path, traversal)) return;
      rays[index].t_min = ray.t_min, rays[index].flags = ray.flags;
      queued(paths, index).throughput = path.throughput, queued(paths, index).relative_weight = path.relative_weight;
    }
    hits[index] = traversal.hit;
    owners[index] = {traversal.hit_instance, traversal.hit_material};
    if (HAS_RENDER_TIME) stopwatch.charge_pixel(queued(paths, index).pixel);
  }
};

KERNEL trace(Ray* rays, PathState* paths, Hit* hits, uint2* owners, PoolCounts* counts) {
  take_rows(counts->pool);
  float distances[MAX_CLEAR_HITS];
  trace_queue(PathQueue{{{}, distances}, rays, paths, hits, owners}, &counts->traced, counts->live);
}
