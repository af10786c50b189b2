// Chooses some light samples by what each lamp has brought to a cell of the guide. Unlike the light tree, that knows
// of shadows and of materials.
#pragma once

#include "guiding/field.cuh"
#include "light/sample.cuh"
#include "pilot/log.cuh"

// Each lamp has a slot, and the world the one after them. Triangles have none.
DEVICE uint guided_slot(uint link) {
  return link & LINK_TRIANGLES ? GUIDED_LIGHTS : min(link & ~LINK_FLAGS, globals.lights.lamp_count);
}

struct GuidedChoice {
  LightChoice of_tree;  // the chance is that which the tree alone gives this light
  float pmf;
};

// Without a `cell`, the tree alone chooses among those `kinds`.
DEVICE GuidedChoice choose_guided_light(const GuideCell* cell, const Receiver& receiver, const Path& path, float u,
                                        uint kinds) {
  const float share = cell ? cell->light_share : 0;
  LightChoice choice;
  if (cell && u < share) {
    const uint slot = uint(GuideSteps<GUIDED_LIGHTS>{cell->light_ends}.sample(u / share));
    choice.link = LINK_LEAF | (slot < globals.lights.lamp_count ? slot : WORLD_LIGHT);
    choice.pmf = light_pmf(receiver, light_node(choice.link));
  } else {
    choice = choose_light(receiver, share > 0 ? reuse_random(u, share, 1 - share) : u, kinds);
  }
  if (!cell) return {choice, choice.pmf};
  if (!(choice.pmf > 0)) return {};
  const uint slot = guided_slot(choice.link);
  const float from_guide =
      share > 0 && slot < GUIDED_LIGHTS ? share * GuideSteps<GUIDED_LIGHTS>{cell->light_ends}.chance(slot) : 0;
  const float pmf = (1 - share) * choice.pmf + from_guide;
  if (globals.lights.lamp_count < GUIDED_LIGHTS && choice.pmf < 1) log_light_choice(path, slot, pmf, from_guide);
  return {choice, pmf};
}
