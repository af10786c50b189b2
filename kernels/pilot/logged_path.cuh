// Reads the log of a pass of the survey.
#pragma once

#include "pilot/growth.cuh"

struct LoggedPath {
  uint pixel;
  const LoggedHit* hits;  // null if there is no such path

  // In an order in which any stretch of paths is a fair sample of all.
  DEVICE LoggedPath(const SurveyPass& pass, uint place)
      : pixel(place * 0x9e3779b9u & pass.mask),
        hits(pixel < pass.width * pass.height ? pass.log + pixel * LOGGED_HITS : nullptr) {}

  // What brings its pixel's usual light near 1.
  DEVICE float relative_scale(const SurveyPass& pass) const {
    const uint column = pixel % pass.width * IMPORTANCE_SIDE / pass.width,
               row = pixel / pass.width * IMPORTANCE_SIDE / pass.height;
    return read_only(pass.scales[row * IMPORTANCE_SIDE + column]);
  }
};
