// Sums the log of a pass of the survey into the moments of a tree's cells, and clears it.
#include "guiding/field.cuh"
#include "splitting/traits.cuh"
#include "util/parallel.cuh"

// Of the variance of a camera ray's light sample, stratification leaves about this much.
constexpr float FIRST_SAMPLE_SHARE = 0.25f;

// `scale` brings the light of a typical path near 1.
KERNEL sum_survey(uint paths, LoggedHit* log, const GuideNode* nodes, float scale, uint64* moments) {
  for (const uint path : grid_range(paths)) {
    float light = 0, work = 0, next_throughput = 0;
    NO_UNROLL for (uint bounce = LOGGED_BOUNCES; bounce--;) {
      const LoggedHit entry = log[path * LOGGED_BOUNCES + bounce];
      if (!entry.work) continue;
      log[path * LOGGED_BOUNCES + bounce] = {};
      const float unit = scale / FIXED_ONE, first = entry.sampled[0] * unit, second = entry.sampled[1] * unit;
      if (entry.throughput > 0 && entry.material != NONE && bounce + 1 < LOGGED_BOUNCES) {
        uint64* sums = moments + guide_cell(nodes, entry.position, hit_traits(bounce, entry.material)) * MOMENTS;
        const auto add = [&](uint moment, float amount) {
          if (amount > 0) atomic_add(sums + moment, uint64(min(amount, 0x1p22f) * FIXED_ONE));
        };
        add(MOMENT_HITS, 1);
        add(MOMENT_THROUGHPUT_SQUARED, square(entry.throughput));
        add(MOMENT_SAMPLE_VARIANCE, 2 * square(first - second) * (bounce ? 1 : FIRST_SAMPLE_SHARE));
        add(MOMENT_LIGHT_BY_THROUGHPUT, light * entry.throughput);
        add(MOMENT_LIGHT_SQUARED, square(light));
        add(MOMENT_WORK, work);
        add(MOMENT_BOUNCES, next_throughput > 0);
        add(MOMENT_BOUNCE_THROUGHPUT_SQUARED, square(next_throughput));
      }
      light += entry.found * unit + first + second;
      work += entry.work;
      next_throughput = entry.throughput;
    }
  }
}
