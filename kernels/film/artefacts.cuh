// Tallies, in a sparse grid of pixels, the light that Cycles' picture has otherwise because of how Cycles samples.
// engine/render/final/artefacts.py makes warnings of it.
#pragma once

#include "film/pass_weights.cuh"

DEVICE bool is_watched_for_artefacts(uint pixel) {
  const ArtefactWatch& watch = globals.artefacts;
  return HAS_ARTEFACT_WATCH && watch.sums && (pixel & watch.pixel_mask) == watch.pixel_mask && !tracing_for_a_pass();
}

DEVICE void tally_artefact(uint pixel, uint tally, float amount) {
  if (!is_watched_for_artefacts(pixel) || !(amount > 0)) return;
  const uint column = (pixel & 0xffff) * ARTEFACT_CELLS / globals.film.width,
             row = ((pixel & ~SECOND_HALF) >> 16) * ARTEFACT_CELLS / globals.film.height;
  reduce_add(globals.artefacts.sums + (tally * ARTEFACT_CELLS + min(row, ARTEFACT_CELLS - 1)) * ARTEFACT_CELLS + column,
             amount);
}

// Why Cycles would take a light sample with another density. A watched shadow ray has it in place of its source.
enum SampleDoubt : uint { DOUBT_NONE, DOUBT_PLACE_IN_VOLUME, DOUBT_CHOICE_OF_LIGHT };

constexpr float SURE_CHOICE = 0.9f;    // a light with this chance has about the same in any light tree
constexpr float DENSITY_DOUBT = 1.5f;  // the factor by which the two densities may well differ

// `light` is the sample's sum over the channels, and `limit` what the clamp leaves of it at most.
DEVICE void tally_clamp(uint pixel, uint doubt, bool indirect, float light, float limit, float weight) {
  const float at_stake = (min(light, limit * DENSITY_DOUBT) - min(light, limit / DENSITY_DOUBT)) / 2;
  if (doubt == DOUBT_NONE || !(at_stake > 0)) return;
  tally_artefact(pixel,
                 (doubt == DOUBT_PLACE_IN_VOLUME ? ARTEFACT_CLAMP_IN_VOLUME : ARTEFACT_CLAMP_OF_CHOICE) + indirect,
                 at_stake);
  if (doubt == DOUBT_CHOICE_OF_LIGHT && light > limit)
    tally_artefact(pixel, ARTEFACT_CLAMPED_CHOICES + indirect, weight);
}
