// Turns a surface's albedo and radius into the medium that a random walk goes through, a channel at a time.
#pragma once

#include "closure/subsurface.cuh"

// Beside its method, a entry keeps POINT_BACKFACING there.
DEVICE uint entry_method(const SubsurfaceEntry& entry) { return entry.method & ~POINT_BACKFACING; }

// The radius at which the dipole model has this albedo, relative to the mean free path (Jensen et al. 2001).
DEVICE float skin_radius_scale(float albedo, float eta) {
  const float reflectance = (0.710f - 1.440f / eta) / eta + 0.668f + 0.0636f * eta;
  const float boundary = 4.0f / 3 * (1 + reflectance) / (1 - reflectance);
  float reduced = 0.5f;
  NO_UNROLL for (float step = 0.25f; step > 2e-4f; step /= 2) {
    const float scale = sqrtf(3 * (1 - reduced));
    reduced += reduced / 2 * (1 + quick_exp(-boundary * scale)) * quick_exp(-scale) < albedo ? step : -step;
  }
  return sqrtf(3 * (1 - (albedo >= 0.995f ? 0.999999f : reduced)));
}

template <class... Higher>
DEVICE float polynomial(float x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) return constant;
  else return constant + x * polynomial(x, higher...);
}

// The fit to simulated walks that Cycles' legacy and skin methods use.
DEVICE float fitted_single_albedo(float albedo, float g) {
  const float dark_scale = polynomial(g, 1.8260523782f, -1.28451056436f, -1.79904629312f, 9.19393289202f,
                                      -22.8215585862f, 32.0234874259f, -23.6264803333f, 7.21067002658f);
  const float dark_slope =
      4.98511194385f +
      0.127355959438f * expf(g * polynomial(g, 31.1491581433f, -201.847017512f, 841.576016723f, -2018.09288505f,
                                            2731.71560286f, -1935.41424244f, 559.009054474f));
  const float dark_power = polynomial(g, 1.09686102424f, -0.394704063468f, 1.05258115941f, -8.83963712726f,
                                      28.8643230661f, -46.8802913581f, 38.5402837518f, -12.7181042538f);
  const float pale_scale = polynomial(g, 0.496310210422f, 0.360146581622f, -2.15139309747f, 17.8896899217f,
                                      -55.2984010333f, 82.065982243f, -58.5106008578f, 15.8478295021f);
  const float pale_slope =
      4.23190299701f +
      0.00310603949088f * expf(g * polynomial(g, 76.7316253952f, -594.356773233f, 2448.8834203f, -5576.68528998f,
                                              7116.60171912f, -4763.54467887f, 1303.5318055f));
  const float pale_power = polynomial(g, 2.40602999408f, -2.51814844609f, 9.18494908356f, -79.2191708682f,
                                      259.082868209f, -403.613804597f, 302.85712436f, -87.4370473567f);
  return mix(dark_scale * powf(atanf(dark_slope * albedo), dark_power),
             pale_scale * powf(atanf(pale_slope * albedo), pale_power), sqrtf(sqrtf(albedo)));
}

// Van de Hulst's relation, inverted (Kulla and Conty 2017).
DEVICE float similar_single_albedo(float albedo, float g) {
  const float s = 4.09712f + 4.20863f * albedo - sqrtf(polynomial(albedo, 9.59217f, 41.6808f, 17.7126f));
  return safe_divide(1 - s * s, 1 - g * s * s);
}

// Returns the extinction, and the albedo of one scattering.
DEVICE_CALL float2 walk_medium(uint method, float albedo, float radius, float g, float eta) {
  if (method == SUBSURFACE_SKIN_WALK) radius *= skin_radius_scale(albedo, eta);
  const bool fitted = method != SUBSURFACE_WALK && g >= 0;
  const float single = fitted ? fitted_single_albedo(albedo, g) : similar_single_albedo(albedo, g);
  return {1 / (max(radius, 1e-16f) * (fitted ? 1 - g : 1)), clamp(single, 0.0f, 0.999999f)};
}
