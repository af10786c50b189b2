// Phase functions. `cosine` is that of the angle by which a ray turns.
#pragma once

#include "util/math.cuh"

enum PhaseKind : uint { PHASE_HENYEY_GREENSTEIN, PHASE_DRAINE, PHASE_FOURNIER_FORAND };

// All zeros is isotropic.
struct Phase {
  float anisotropy;  // Fournier-Forand: the exponent of its forward peak
  float shape;       // Draine: alpha. Fournier-Forand: delta for a full turn back
  uint kind;
};

// What a volume closure scatters, per unit length.
struct Scatterer {
  float3 coefficient;
  Phase phase;
#if MAY_HAVE_LINKING
  uint receiver_set = 0;  // of its object
#else
  static constexpr uint receiver_set = 0;
#endif

  DEVICE Scatterer times(float3 factor) const {
    Scatterer scaled = *this;
    scaled.coefficient *= factor;
    return scaled;
  }
};

DEVICE Phase henyey_greenstein_phase(float g) { return {clamp(g, -0.999f, 0.999f)}; }

DEVICE float henyey_greenstein(float g, float cosine) {
  // 1 + g^2 - 2 g cosine, in a form that keeps the peak.
  const float distance_squared = square(1 - fabsf(g)) + 2 * max(fabsf(g) - g * cosine, 0.0f);
  return (1 - g * g) * rsqrtf(distance_squared) / (4 * PI * distance_squared);
}

DEVICE float sample_henyey_greenstein(float g, float u) {
  if (fabsf(g) < 1e-3f) return 2 * u - 1;
  return clamp((1 + g * g - square((1 - g * g) / (1 - g + 2 * g * u))) / (2 * g), -1.0f, 1.0f);
}

// Where an ascending function reaches `target`.
template <class Function>
DEVICE float bisect(float low, float high, float target, Function function) {
  NO_UNROLL for (uint step = 0; step < 22; step++) {
    const float middle = (low + high) / 2;
    if (function(middle) < target) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

// Draine 2003, "Scattering by Interstellar Dust Grains". Rayleigh's is the case g = 0, alpha = 1.
DEVICE Phase draine_phase(float g, float alpha) { return {clamp(g, -0.999f, 0.999f), max(alpha, -1.0f), PHASE_DRAINE}; }

DEVICE_CALL float draine(float g, float alpha, float cosine) {
  return henyey_greenstein(g, cosine) * (1 + alpha * cosine * cosine) / (1 + alpha * (1 + 2 * g * g) / 3);
}

// In terms of d = (1 + g - sqrt(1 + g^2 - 2 g cosine)) / g, which runs from 0 to 2, the CDF holds for any g.
DEVICE_CALL float sample_draine(float g, float alpha, float u) {
  const auto mass = [=](float d) {
    const float distance = 1 + g - g * d;
    return d / distance * ((1 + alpha) / (1 + g) + alpha * d * (d * (3 + 3 * g + distance) / 12 - 1));
  };
  const float d = bisect(0, 2, u * mass(2), mass);
  return clamp(d * (1 + g - g * d / 2) - 1, -1.0f, 1.0f);
}

// Fournier and Jonasz 1999, "Computer-based underwater imaging analysis", set by the share that is scattered backwards.
DEVICE_CALL Phase fournier_forand_phase(float ior, float backscatter) {
  const float delta = 4 / (3 * square(max(ior - 1, 1e-3f))), twice = 2 * clamp(fabsf(backscatter), 1e-6f, 0.499f);
  const float sideways = delta / 2;
  return {fabsf(sideways - 1) < 1e-3f ? twice : logf(1 + twice * (sideways - 1)) / logf(sideways), delta,
          PHASE_FOURNIER_FORAND};
}

// (1 - x^power) / (1 - x) and its derivative.
DEVICE float2 power_secant(float x, float power) {
  const float gap = 1 - x, bend = power * (power - 1) / 2, twist = bend * (power - 2) / 3;
  if (fabsf(gap) < 0.03f) return {power - gap * (bend - gap * twist), bend - 2 * gap * twist};
  const float raised = quick_pow(x, power), secant = (1 - raised) / gap;
  return {secant, (secant - power * raised / x) / gap};
}

// A float cosine cannot tell a smaller sin^2(angle / 2) from zero.
constexpr float MIN_TURN = 0x1p-26f;

DEVICE_CALL float fournier_forand(float power, float delta, float cosine) {
  const float turn = max((1 - cosine) / 2, MIN_TURN);
  const float2 secant = power_secant(delta * turn, power);
  const float backward = power_secant(delta, power).x * (3 * cosine * cosine - 1) / 4;
  return max(secant.x - (1 - turn) * delta * secant.y + backward, 0.0f) / (4 * PI);
}

DEVICE_CALL float sample_fournier_forand(float power, float delta, float u) {
  const float backward = power_secant(delta, power).x / 2;
  const float root = bisect(0, 1, u, [=](float root) {
    const float turn = root * root;
    return 1 - (1 - turn) * (power_secant(delta * turn, power).x - backward * turn * (1 - 2 * turn));
  });
  return 1 - 2 * root * root;
}

// Water droplets, as a blend of two phase functions.
struct Droplets {
  Phase peak, bulk;
  float bulk_share;
};

// Jendersie and d'Eon 2023, "An Approximate Mie Scattering Function for Fog and Cloud Rendering", and its supplement.
DEVICE_CALL Droplets mie_droplets(float micrometres) {
  const float d = max(micrometres, 1e-6f), l = logf(d);
  float peak, bulk, alpha = 250, share;
  if (d <= 0.1f) {
    peak = 13.8f * d * d;
    bulk = 1.1456f * d * quick_sin(9.29044f * d);
    share = 0.252977f - 312.983f * quick_pow(d, 4.3f);
  } else if (d < 1.5f) {
    const float inner = (l - 0.238604f) * (l + 1.00667f) / (0.507522f - 0.15677f * l);
    peak = 0.862f - 0.143f * l * l;
    bulk = 0.379685f * quick_cos(1.19692f * quick_cos(inner) + 1.37932f * l + 0.0625835f) + 0.344213f;
    share = 0.146209f * quick_cos(3.38707f * l + 2.11193f) + 0.316072f + 0.0778917f * l;
  } else if (d < 5) {
    peak = 0.0604931f * logf(l) + 0.940256f;
    bulk = 0.500411f - 0.081287f / (quick_sin(l) / quick_cos(l) - 2 * l + 1.27551f);
    alpha = 7.30354f * l + 6.31675f;
    share = 0.026914f * (l - quick_cos(5.68947f * (logf(l) - 0.0292149f))) + 0.3764f;
  } else {
    peak = quick_exp(-0.0990567f / (d - 1.67154f));
    bulk = quick_exp(-2.20679f / (d + 3.91029f) - 0.428934f);
    alpha = quick_exp(3.62489f - 8.29288f / (d + 5.52825f));
    share = quick_exp(-0.599085f / (d - 0.641583f) - 0.665888f);
  }
  return {henyey_greenstein_phase(peak), draine_phase(bulk, alpha), share};
}

// Over solid angle. It is also the density of sample_phase().
DEVICE float evaluate_phase(const Phase& phase, float cosine) {
  if (phase.kind == PHASE_HENYEY_GREENSTEIN) return henyey_greenstein(phase.anisotropy, cosine);
  if (phase.kind == PHASE_DRAINE) return draine(phase.anisotropy, phase.shape, cosine);
  return fournier_forand(phase.anisotropy, phase.shape, cosine);
}

DEVICE float sample_phase(const Phase& phase, float u) {
  if (phase.kind == PHASE_HENYEY_GREENSTEIN) return sample_henyey_greenstein(phase.anisotropy, u);
  if (phase.kind == PHASE_DRAINE) return sample_draine(phase.anisotropy, phase.shape, u);
  return sample_fournier_forand(phase.anisotropy, phase.shape, u);
}
