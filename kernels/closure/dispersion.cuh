// Dispersion. A path has one wavelength, and takes on its colour at the first surface that disperses.
#pragma once

#include "closure/fresnel.cuh"
#include "node/spectrum.cuh"

// As in Cycles, wavelengths follow a logistic fit of daylight's luminance. These are its CDF at 380 and 780 nm.
constexpr float VIOLET_END = 0.02165f, RED_END = 0.99242f, LOGISTIC_WIDTH = 46.05f;

DEVICE float drawn_wavelength(float u) { return 555.5f - LOGISTIC_WIDTH * logf(1 / mix(VIOLET_END, RED_END, u) - 1); }

// The share of white light that the wavelength carries, over its density. Its mean is one in each channel of Rec. 709.
DEVICE_CALL float3 drawn_color(float u) {
  const float place = mix(VIOLET_END, RED_END, u), nanometres = drawn_wavelength(u);
  const float density = place * (1 - place) / (LOGISTIC_WIDTH * (RED_END - VIOLET_END));
  const float daylight = lopsided_gaussian(nanometres, 448, 38, 246);  // a fit of CIE D65
  const float3 to_white = {0.01049148f, 0.01050495f, 0.01070651f};
  return rec709_from_xyz(observer_response(nanometres) * to_white) * (daylight / density);
}

// Cauchy's formula through `ior` at the Fraunhofer d line. The Abbe number sets its slope between the F and C lines.
DEVICE float dispersed_ior(float ior, float inverse_abbe, float u) {
  const float steepness = (ior - 1) * inverse_abbe / (1 / square(486.1f) - 1 / square(656.3f));
  return ior + steepness * (1 / square(drawn_wavelength(u)) - 1 / square(587.6f));
}

// Cycles keeps the reflectance head on that the d line has.
DEVICE float3 undispersed_tint(float3 tint, float ior, float dispersed) {
  return tint * safe_divide(reflectance_from_ior(ior), reflectance_from_ior(dispersed));
}
