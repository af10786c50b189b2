// Seeks the shadow caustics of the split scheduler's hits, and leaves each path a list of them.
#include "film/render_time.cuh"
#include "integrator/caustics.cuh"
#include "integrator/direct_light.cuh"
#include "integrator/split/output.cuh"
#include "texture/claims.cuh"

struct alignas(16) ChainRow {
  Chain chain;
  char padding[CHAIN_BYTES - sizeof(Chain)];
};
static_assert(sizeof(ChainRow) == CHAIN_BYTES);

struct CausticList {
  Chain& chain;  // in which the next is sought
  Caustic* queue;
  uint* length;
  uint capacity;
  Caustic *first = nullptr, *last = nullptr;

  DEVICE void append(const Caustic& caustic) {
    Caustic* added = queue + reserve(length, capacity);
    *added = caustic;
    if (last) last->next = added;
    else first = added;
    last = added;
  }
};

// What sample_direct_light() does with each sample here.
DEVICE void connect(const CausticVertex& vertex, const Ray&, const PathState&, LightChoice choice, float, float2 u,
                    uint, CausticList& list) {
  Caustic caustic;
  if (refract_light(vertex, choice.link, u, true, list.chain, caustic) == Refraction::FOUND) list.append(caustic);
}

// Runs on one thread.
KERNEL clear_caustics(uint* length) {
  if (!block_index() && !thread_in_block()) *length = 0;
}

// A hit has no more caustics than light samples, so `queue` has room if it is as long as that of the shadow rays.
// There is a row for each thread: on the stack, the driver would reserve one for all that the GPU can hold.
KERNEL caustics(const Ray* rays, PathState* paths, const Hit* hits, const uint2* owners, const PoolCounts* counts,
                Caustic* queue, uint* length, ChainRow* rows) {
  Chain& chain = rows[block_index() * block_size() + thread_in_block()].chain;
  for (const uint index : grid_range(counts->live)) {
    const Ray ray = read_only(rays[index]);
    const uint2 owner = read_only(owners[index]);
    if (!receives_caustics(ray, owner.x, owner.y)) continue;
    const Stopwatch stopwatch = Stopwatch::start();
    PathState path = paths[index];
    const uint earlier_flags = path.caustics.flags & ~CAUSTIC_LACKS_PAGE;
    path.caustics.flags = earlier_flags;
    set_pass_flag(path, PASS_FLAG_CAUGHT);  // shading may yet find that it is, and then samples lights in every purpose
    if (HAS_PAGED_TEXTURES) begin_claims(path.pixel, path.sample);

    const CausticVertex vertex = caustic_vertex(ray, path, read_only(hits[index]), owner.x);
    CausticList list = {chain, queue, length, counts->shadow_capacity};
    Caustic caustic;
    if (seek_plain_caustic(vertex, path, chain, caustic)) list.append(caustic);
    if (HAS_BRANCHING && vertex.several) sample_direct_light(vertex, ray, path, vertex.set + SET_LIGHT, NONE, list);

    const bool waits = HAS_PAGED_TEXTURES && page_was_missing();
    paths[index].caustics = {list.first, waits ? earlier_flags | CAUSTIC_LACKS_PAGE : path.caustics.flags};
    stopwatch.charge_pixel(path.pixel);
  }
}
