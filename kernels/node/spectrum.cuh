// The colours of spectra, in linear Rec. 709. What lies outside its gamut has a negative channel.
#pragma once

#include "node/value.cuh"

DEVICE float3 rec709_from_xyz(float3 color) {
  return {dot({3.2409699f, -1.5373832f, -0.4986108f}, color), dot({-0.9692436f, 1.8759675f, 0.0415551f}, color),
          dot({0.0556301f, -0.2039770f, 1.0569715f}, color)};
}

// At unit luminance, from Krystek's (1985) fit of the Planckian locus in CIE 1960 UCS. Cycles holds the colour steady
// outside this range.
DEVICE_CALL float3 blackbody_color(float kelvin) {
  const float t = clamp(kelvin, 800.0f, 12000.0f);
  const float u =
      (0.860117757f + t * (1.54118254e-4f + t * 1.28641212e-7f)) / (1 + t * (8.42420235e-4f + t * 7.08145163e-7f));
  const float v =
      (0.317398726f + t * (4.22806245e-5f + t * 4.20481691e-8f)) / (1 + t * (-2.89741816e-5f + t * 1.61456053e-7f));
  return non_negative(rec709_from_xyz({1.5f * u / v, 1, (2 - 0.5f * u - 5 * v) / v}));
}

DEVICE float lopsided_gaussian(float x, float peak, float width_below, float width_above) {
  return quick_exp(-0.5f * square((x - peak) * (x < peak ? 1 / width_below : 1 / width_above)));
}

// The CIE 1931 observer, from the fit of Wyman et al. 2013, "Simple Analytic Approximations to the CIE XYZ Color
// Matching Functions".
DEVICE float3 observer_response(float nanometres) {
  const auto lobe = [=](float peak, float below, float above) {
    return lopsided_gaussian(nanometres, peak, below, above);
  };
  return {
      1.056f * lobe(599.8f, 37.9f, 31.0f) + 0.362f * lobe(442.0f, 16.0f, 26.7f) - 0.065f * lobe(501.1f, 20.4f, 26.2f),
      0.821f * lobe(568.8f, 46.9f, 40.5f) + 0.286f * lobe(530.9f, 16.3f, 31.1f),
      1.217f * lobe(437.0f, 11.8f, 36.0f) + 0.681f * lobe(459.0f, 26.0f, 13.8f)};
}

// `responses` has the observer's XYZ every 5 nm from 380 to 780 nm. Blender divides by 2.52 to keep every channel below
// one.
DEVICE_CALL float3 wavelength_color(const float* responses, float nanometres) {
  const float place = (nanometres - 380) / 5;
  if (!(place > -1 && place < 80)) return splat(0);
  const int row = int(place);
  const float3 response = mix(value_vector(responses + 3 * row), value_vector(responses + 3 * row + 3), place - row);
  return rec709_from_xyz(response) * (1 / 2.52f);
}
