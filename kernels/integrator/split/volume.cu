// Takes the split scheduler's rays through volumes.
#include "film/render_time.cuh"
#include "integrator/split/output.cuh"
#include "integrator/split/regroup.cuh"
#include "integrator/volume.cuh"

KERNEL volume(const Ray* rays, PathState* paths, Hit* hits, uint2* owners, PoolCounts* counts, Ray* next_rays,
              PathState* next_paths, Shadow* shadows, SubsurfaceEntry* entries) {
  take_rows(counts->pool);
  QueueOutput output = {counts, next_rays, next_paths, shadows, entries};
  TraversalStack stack;
  const auto is_dear = [&](uint index) {
    const Ray ray = read_only(rays[index]);
    return nears_varying_volume(ray.origin, ray.direction, hits[index].t);
  };
  for_each_regrouped(counts->live, is_dear, [&](uint index) {
    const Ray ray = read_only(rays[index]);
    if (ray.flags & (RAY_SUBSURFACE | RAY_WAITING)) return;
    PathState path = load(paths, index);
    Hit hit = hits[index];
    uint material = owners[index].y;
    const Stopwatch stopwatch = Stopwatch::start();
    integrate_volume(ray, path, hit, material, stack, output);
    stopwatch.charge_pixel(path.pixel);
    if constexpr (GENERAL) {
      store(paths, index, path);
    } else {
      paths[index].throughput = path.throughput;
      paths[index].volumes = path.volumes;
      if (HAS_VOLUME_PASSES) set_pass_weights(paths[index], pass_weights_of(path));
    }
    hits[index].t = hit.t;
    owners[index].y = material;
  });
}
