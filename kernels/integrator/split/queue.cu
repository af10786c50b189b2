// The split scheduler's bookkeeping. A round is plan, generate, trace, subsurface, volume, resume, caustics, sort,
// shade and shadow; the counts that pass from one to the next stay on the device.
#include "integrator/queued.cuh"
#include "integrator/start.cuh"
#include "util/parallel.cuh"

DEVICE uint excess(uint value, uint over) { return value - min(value, over); }

// Runs on one thread. Tops the survivors up with new paths, which several pools may draw from one batch. It admits
// only as many as can all branch and cast their shadow rays in this round, within limits that may be below the pool's
// capacities. A `limit` of 0 admits none.
KERNEL plan(Batch* batch, uint capacity, uint shadow_capacity, uint limit, uint shadow_limit, PoolCounts* counts) {
  if (block_index() || thread_in_block()) return;
  const Branches& branches = globals.branches;
  const uint survivors = counts->survivors, branch_roots = counts->branch_roots, others = survivors - branch_roots;
  CHECK(survivors <= capacity && counts->branch_roots <= survivors);
  const uint for_paths = excess(limit, others) / branches.max_paths;
  const uint for_shadows = excess(shadow_limit, others * branches.later_shadows) / branches.first_shadows;
  const uint room = max(excess(min(for_paths, for_shadows), branch_roots), uint(limit && !survivors));
  const uint first = batch->started < batch->paths ? atomic_add(&batch->started, room) : batch->paths;
  const uint fresh = min(room, batch->paths - min(first, batch->paths));
  CHECK(survivors + fresh <= capacity);
  *counts = {counts->pool, survivors + fresh, fresh, first, counts->next_walks, counts->next_waits};
#if KERNEL_CHECKS
  counts->capacity = capacity;
  counts->shadow_capacity = shadow_capacity;
#endif
}

// An order of some runs of paths, from `first` on, in which any stretch is a fair sample. It takes the heads
// of all runs, and then their rests, each time in steps of `stride` runs, which must be coprime to their number.
DEVICE uint scattered(uint index, uint first, uint runs, uint stride) {
  constexpr uint HEAD = 32, REST = SORT_CHUNK - HEAD;
  const uint place = index - first, heads = runs * HEAD;
  if (place >= runs * SORT_CHUNK) return index;
  const uint turn = place < heads ? place / HEAD : (place - heads) / REST;
  const uint offset = place < heads ? place % HEAD : HEAD + (place - heads) % REST;
  return first + uint(uint64(turn) * stride % runs) * SORT_CHUNK + offset;
}

KERNEL generate(const Batch* batch, uint first, uint runs, uint stride, const PoolCounts* counts, Ray* rays,
                PathState* paths) {
  for (const uint i : grid_range(counts->fresh)) {
    Ray ray;
    PathState path;
    start_state(*batch, scattered(counts->first_fresh + i, first, runs, stride), ray, path);
    const uint place = counts->live - counts->fresh + i;
    rays[place] = ray;
    store(paths, place, path);
  }
}

// Gives the paths that wait for textures their hits back.
KERNEL resume(const PoolCounts* counts, const WaitingHit* waiting, Hit* hits, uint2* owners) {
  for (const uint i : grid_range(counts->waits)) {
    hits[waiting[i].path] = waiting[i].hit;
    owners[waiting[i].path] = {waiting[i].instance, waiting[i].material};
  }
}

// Orders each chunk of paths by material: a warp then shades one material, and still reads from nearby memory.
// branch roots come apart from the rest, and go to the modules from BRANCHED_MODULES on.
KERNEL sort(const PoolCounts* counts, const Ray* rays, const uint2* owners, uint* order) {
  SHARED uint sizes[2 * SORT_KEYS], places[2 * SORT_KEYS];
  const bool branches = HAS_BRANCHING && globals.branches.on;
  const uint keys = branches ? 2 * SORT_KEYS : SORT_KEYS;
  const auto key_and_module = [&](uint path) -> uint2 {
    const uint index = owners[path].y;
    if (index >= PATH_PAUSED) return {0, index == PATH_ENDED ? NONE : 0};
    const uint is_root = branches && rays[path].flags & RAY_CAMERA;
    const Material& material = globals.materials[CHECKED_INDEX(index, globals.material_count)];
    return {read_only(material.sort_key) + is_root * SORT_KEYS,
            read_only(material.module) + is_root * BRANCHED_MODULES};
  };
  for (uint first = block_index() * SORT_CHUNK; first < counts->live; first += block_count() * SORT_CHUNK) {
    const uint count = min(SORT_CHUNK, counts->live - first);
    for (const uint key : block_range(keys)) sizes[key] = 0;
    block_barrier();
    for (const uint i : block_range(count)) atomic_add(&sizes[key_and_module(first + i).x], 1);
    block_barrier();
    for (const uint key : block_range(keys)) {
      uint place = first;
      for (uint lower = 0; sizes[key] && lower < key; lower++) place += sizes[lower];
      places[key] = place;
    }
    block_barrier();
    for (const uint i : block_range(count)) {
      const uint2 found = key_and_module(first + i);
      order[atomic_add(&places[found.x], 1)] = found.y << MODULE_SHIFT | (first + i);
    }
    block_barrier();
  }
}
