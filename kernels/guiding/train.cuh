// Sums the survey's log into a guide's cells, and turns those sums into distributions.
//
// Light is relative to the usual light of its pixel.
#pragma once

#include "guiding/field.cuh"
#include "pilot/logged_path.cuh"
#include "util/frame.cuh"

// A bounce counts in so many places around it, within the size of its cell. Rare light then reaches the neighbours too.
constexpr uint SPLATS = 4;
constexpr float BLUR = 0.05f;  // that each of a bin's neighbours gets along an axis
// A bounce weighs with its square, so cells are smallest where noise is left.
constexpr float WEIGHT_OF_SQUARE = 0.25f, MOST_WEIGHT = 250;
constexpr float LEAST_SHARE = 0.2f, MOST_SHARE = 0.8f;  // no bounce weighs over five times a plain one
constexpr float MOST_SHARE_WEIGHT = 65536, EVEN_SHARE_WEIGHT = 64;

// A cell's row has its bins and its lights, and then for each of its shares the noise and a part of that.
constexpr uint LIGHT_SUMS = GUIDE_SIDE * GUIDE_SIDE, GUIDE_SHARE = LIGHT_SUMS + GUIDED_LIGHTS,
               SPOT_SHARE = GUIDE_SHARE + 2, LIGHT_SHARE = SPOT_SHARE + 2;
static_assert(LIGHT_SHARE + 2 == GUIDE_ROW);

// In [-1, 1) along each axis, by the additive recurrence of the root of x^4 = x + 1.
DEVICE float3 splat_offset(uint step) {
  return make_float3(int(step * 0xd1b54a33u), int(step * 0xabc98389u), int(step * 0x8cb92ba7u)) * 0x1p-31f;
}

// Calls visit(hit, sampled, following) for each hit from the last to the first, with the light of its light sample and
// that which followed its bounce.
template <class Visit>
DEVICE void visit_hits(const SurveyPass& pass, const LoggedPath& path, Visit visit) {
  if (!path.hits) return;
  const float scale = path.relative_scale(pass);
  float light = 0;
  NO_UNROLL for (uint bounce = LOGGED_HITS; bounce--;) {
    const LoggedHit entry = path.hits[bounce];
    visit(entry, entry.sampled * scale, light);
    light += entry.light * (scale / FIXED_ONE);
  }
}

DEVICE uint64 mean_square(float light, float density) {
  return uint64(min(square(light) * density, 0x1p24f) * FIXED_ONE);
}

// The squares of the light that followed each path's first bounce that could be guided.
KERNEL sum_noise(const SurveyPass* pass, uint64* sum) {
  for (const uint place : grid_range(pass->mask + 1)) {
    float guidable = 0;
    visit_hits(*pass, LoggedPath(*pass, place), [&](const LoggedHit& entry, float, float light) {
      if (entry.density > 0) guidable = light;
    });
    if (guidable > 0) reduce_add(sum, mean_square(guidable, 1));
  }
}

// Each way of sampling gets the share of the noise that came from its samples. Where that settles, the variance is
// least. `part` and `whole` are in 255ths of a sample's density.
DEVICE void add_to_share(uint64* sums, float light, uint part, uint whole) {
  const uint64 noise = uint64(min(square(light), MOST_SHARE_WEIGHT) * (FIXED_ONE / 255));
  if (!noise) return;
  reduce_add(sums, noise * whole);
  reduce_add(sums + 1, noise * part);
}

DEVICE float share_of(const uint64* sums) {
  constexpr float EVEN = EVEN_SHARE_WEIGHT * FIXED_ONE;
  return clamp((sums[1] + EVEN / 2) / (sums[0] + EVEN), LEAST_SHARE, MOST_SHARE);
}

// The density of least variance goes with the root of the light's mean square (Rath et al. 2020), so squares are
// summed.
KERNEL sum_bounces(const SurveyPass* pass, uint first, uint count, const CellTree* tree) {
  for (const uint place : grid_range(count)) {
    visit_hits(*pass, LoggedPath(*pass, first + place), [&](const LoggedHit& entry, float sampled, float light) {
      if (!(entry.light_chance > 0)) sampled = 0;
      if (!(entry.density > 0)) light = 0;
      if (!(entry.density > 0 || entry.light_chance > 0)) return;
      const float3 normal = unpack_direction(entry.normal);
      const uint weight = 1 + uint(min(WEIGHT_OF_SQUARE * square(light), MOST_WEIGHT));
      const uint own = add_point(*tree, entry.position, normal, weight), guided = entry.from_bins + entry.from_spots;
      uint64* row = tree->rows + own * GUIDE_ROW;
      if (guided) add_to_share(row + GUIDE_SHARE, light, guided, 255);
      if (entry.from_spots) add_to_share(row + SPOT_SHARE, light, entry.from_spots, guided);
      add_to_share(row + LIGHT_SHARE, sampled, entry.from_guide, 255);

      const uint64 of_bin = mean_square(light, entry.density);
      const uint64 of_light = entry.light_slot < GUIDED_LIGHTS ? mean_square(sampled, entry.light_chance) : 0;
      const uint bin = direction_bin(unpack_direction(entry.direction));
      NO_UNROLL for (uint splat = 0; (of_bin || of_light) && splat < SPLATS; splat++) {
        const float3 beside =
            entry.position + tree->cells[own].extent * splat_offset(entry.direction + as_uint(sampled) + splat);
        row = tree->rows + find_cell(tree->nodes, beside, normal) * GUIDE_ROW;
        if (of_bin) reduce_add(row + bin, of_bin);
        if (of_light) reduce_add(row + LIGHT_SUMS + entry.light_slot, of_light);
      }
    });
  }
}

// Past an edge, the octahedral map goes on mirrored along that edge.
DEVICE float bin_root(const uint64* bins, int x, int y) {
  constexpr int LAST = GUIDE_SIDE - 1;
  if (x < 0 || x > LAST) x = x < 0 ? 0 : LAST, y = LAST - y;
  if (y < 0 || y > LAST) y = y < 0 ? 0 : LAST, x = LAST - x;
  return sqrtf(float(bins[y * GUIDE_SIDE + x]));
}

// Returns the sum of the weights. If that is not 0, no step without weight gets a chance.
template <uint STEPS, class Weight>
DEVICE float write_ends(Weight weight, unsigned short* ends) {
  float total = 0, passed = 0;
  for (uint i = 0; i < STEPS; i++) total += weight(i);
  for (uint i = 0; i < STEPS; i++)
    ends[i] = total > 0 ? uint(rintf((passed += weight(i)) / total * GUIDE_ONE)) : GUIDE_ONE;
  return total;
}

KERNEL tabulate_rows(const CellTree* tree, GuideCell* cells, float* row_weights) {
  for (const uint place : grid_range(tree->count * GUIDE_SIDE)) {
    const uint cell = place / GUIDE_SIDE;
    const int y = place % GUIDE_SIDE;
    const uint64* bins = tree->rows + cell * GUIDE_ROW;
    const auto blurred = [](float before, float own, float after) { return mix(own, (before + after) / 2, 2 * BLUR); };
    float columns[GUIDE_SIDE + 2], weights[GUIDE_SIDE];
    UNROLL for (int x = -1; x <= int(GUIDE_SIDE); x++)
      columns[x + 1] = blurred(bin_root(bins, x, y - 1), bin_root(bins, x, y), bin_root(bins, x, y + 1));
    UNROLL for (uint x = 0; x < GUIDE_SIDE; x++)
      weights[x] = blurred(columns[x], columns[x + 1], columns[x + 2]);
    row_weights[place] =
        write_ends<GUIDE_SIDE>([&](uint x) { return weights[x]; }, cells[cell].ends + (y + 1) * GUIDE_SIDE);
  }
}

KERNEL finish_cells(const CellTree* tree, GuideCell* cells, const float* row_weights) {
  for (const uint index : grid_range(tree->count)) {
    GuideCell& cell = cells[index];
    const uint64* row = tree->rows + index * GUIDE_ROW;
    const auto of_row = [&](uint y) { return row_weights[index * GUIDE_SIDE + y]; };
    const auto of_light = [&](uint slot) { return sqrtf(float(row[LIGHT_SUMS + slot])); };
    cell.share = write_ends<GUIDE_SIDE>(of_row, cell.ends) > 0 ? share_of(row + GUIDE_SHARE) : 0;
    cell.spot_share = share_of(row + SPOT_SHARE);
    cell.light_share = write_ends<GUIDED_LIGHTS>(of_light, cell.light_ends) > 0 ? share_of(row + LIGHT_SHARE) : 0;
  }
}
