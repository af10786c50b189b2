// What a volume graph yields at a point. Coefficients are per unit length.
#pragma once

#include "sample/sobol.cuh"
#include "volume/phase.cuh"

struct Medium {
  float u;  // chooses one of the scatterers, in proportion
  float3 extinction = {}, emission = {};
  float scattering = 0;  // summed over the channels
  Scatterer chosen = {};

  DEVICE void add(const Scatterer& scatterer, float weight) {
    const float3 coefficient = non_negative(scatterer.coefficient * weight);
    extinction += coefficient;
    resample({coefficient, scatterer.phase});
  }

  DEVICE void add(const Medium& other) {
    extinction += other.extinction;
    emission += other.emission;
    resample(other.scatterer());
  }

  // The chosen one, standing for all.
  DEVICE Scatterer scatterer() const { return chosen.times(splat(safe_divide(scattering, sum(chosen.coefficient)))); }

 private:
  DEVICE void resample(const Scatterer& scatterer) {
    const float amount = sum(scatterer.coefficient);
    if (!(amount > 0)) return;
    scattering += amount;
    const float share = amount / scattering;
    if (u < share) chosen = scatterer;
    u = u < share ? reuse_random(u, 0, share) : reuse_random(u, share, 1 - share);
  }
};
