// Cellular noise (Worley 1996) in one to four dimensions. Each cell of the lattice holds one site.
#pragma once

#include "node/noise.cuh"
#include "node/value.cuh"

enum VoronoiFeature { VORONOI_NEAREST, VORONOI_SECOND, VORONOI_SMOOTH };
enum : uint { METRIC_EUCLIDEAN, METRIC_MANHATTAN, METRIC_CHEBYSHEV, METRIC_MINKOWSKI };

// Orders vectors as their lengths do, without taking the root.
template <class Metric, int N>
DEVICE float metric_rank(Metric metric, Coords<N> span, float exponent) {
  if (metric == METRIC_EUCLIDEAN) return dot(span, span);
  float rank = 0;
  EACH_AXIS(i) {
    const float side = metric == METRIC_MINKOWSKI ? quick_pow(fabsf(span[i]), exponent) : fabsf(span[i]);
    rank = metric == METRIC_CHEBYSHEV ? max(rank, side) : rank + side;
  }
  return rank;
}

template <class Metric>
DEVICE float metric_length(Metric metric, float rank, float exponent) {
  return metric == METRIC_EUCLIDEAN ? sqrtf(rank) : metric == METRIC_MINKOWSKI ? quick_pow(rank, 1 / exponent) : rank;
}

// Where in its cell a site lies at full randomness.
template <int N>
DEVICE Coords<N> site_jitter(Coords<N, int> cell) {
  if constexpr (N == 1) return {white_noise<1>({float(cell[0])})};
  else return pcg_random(cell);
}

template <int N>
DEVICE float3 site_color(Coords<N, int> cell) {
  if constexpr (N == 1) return white_noise_color<1>({float(cell[0])});
  else if constexpr (N == 2) return site_color<3>({cell[0], cell[1], 0});
  else return xyz(unpack_coords(pcg_random(cell)));
}

template <int N>
struct Site {
  Coords<N, int> cell;
  Coords<N> span;  // from the place that the search started at
};

// Visits the sites of the cells up to REACH steps around a place.
template <int REACH, int N, class Visit>
DEVICE void each_site(Coords<N> place, float randomness, Visit visit) {
  each_cell<REACH>(place, [&](Coords<N, int> cell, Coords<N> to_corner) {
    visit(Site<N>{cell, to_corner + site_jitter(cell) * randomness});
  });
}

template <int N>
struct VoronoiSample {
  float distance;
  float3 color;
  Coords<N> position;
};

template <bool SECOND, class Metric, int N>
DEVICE VoronoiSample<N> ranked_site(Metric metric, Coords<N> place, float randomness, float exponent) {
  float first_rank = FLOAT_MAX, second_rank = FLOAT_MAX;
  Coords<N, int> first = {}, second = {};
  each_site<1>(place, randomness, [&](Site<N> site) {
    const float rank = metric_rank(metric, site.span, exponent);
    EACH_AXIS(i) {
      second[i] = rank < first_rank ? first[i] : rank < second_rank ? site.cell[i] : second[i];
      first[i] = rank < first_rank ? site.cell[i] : first[i];
    }
    second_rank = min(second_rank, max(rank, first_rank));
    first_rank = min(rank, first_rank);
  });
  // Hashing the winner again is cheaper than carrying its position through the search.
  const Coords<N, int> cell = SECOND ? second : first;
  const float distance = metric_length(metric, SECOND ? second_rank : first_rank, exponent);
  return {distance, site_color(cell), cell_corner(cell) + site_jitter(cell) * randomness};
}

// A smooth minimum over the sites, one after another (Quilez, "Smooth Voronoi").
template <class Metric, int N>
DEVICE VoronoiSample<N> blended_sites(Metric metric, Coords<N> place, float randomness, float smoothness,
                                      float exponent) {
  const float width = clamp(0.5f * smoothness, 1e-18f, 0.5f), sharpness = 0.5f / width, damping = 1 / (1 + 3 * width);
  // The first site wholly replaces the start. Mixing from the site's side keeps that exact.
  VoronoiSample<N> blend = {1e18f, {}, {}};
  each_site<2>(place, randomness, [&](Site<N> site) {
    const float distance = metric_length(metric, metric_rank(metric, site.span, exponent), exponent);
    const float share = smoothstep(0.5f + (blend.distance - distance) * sharpness), dip = width * share * (1 - share);
    blend.distance = mix(distance, blend.distance, 1 - share) - dip;
    blend.color = mix(blend.color, site_color(site.cell), share) - dip * damping;
    blend.position = mix(blend.position, site.span, share) - dip * damping;
  });
  blend.position = blend.position + place;
  return blend;
}

// Calls `add(frequency, weight)` for each octave that counts.
template <class Add>
DEVICE void each_voronoi_octave(Octaves octaves, Add add) {
  float amplitude = 1, frequency = 1;
  NO_UNROLL for (float octave = 0; octaves.share(octave) * amplitude > 0; octave++) {
    add(frequency, octaves.share(octave) * amplitude);
    amplitude *= min(octaves.roughness, 1.0f);
    frequency *= octaves.lacunarity;
  }
}

template <VoronoiFeature FEATURE, class Metric, class Switch, int N>
DEVICE_CALL VoronoiSample<N> voronoi(Metric metric, Switch distance_only, Coords<N> place, float randomness,
                                     Octaves octaves, float normalize, float smoothness, float exponent) {
  VoronoiSample<N> total = {};
  float range = 0;
  each_voronoi_octave(octaves, [&](float frequency, float weight) {
    VoronoiSample<N> layer;
    if constexpr (FEATURE == VORONOI_SMOOTH)
      layer = blended_sites(metric, place * frequency, randomness, smoothness, exponent);
    else layer = ranked_site<FEATURE == VORONOI_SECOND>(metric, place * frequency, randomness, exponent);
    range += weight;
    total.distance += layer.distance * weight;
    if (distance_only) return;
    total.color += layer.color * weight;
    total.position = mix(total.position, layer.position * safe_divide(1, frequency), weight);
  });
  if (normalize == 0) return total;
  const Coords<N> diagonal = Coords<N>{} + (0.5f + 0.5f * randomness);
  const float farthest = metric_length(metric, metric_rank(metric, diagonal, exponent), exponent);
  total.distance /= range * farthest * (FEATURE == VORONOI_SECOND ? 2 : 1);
  total.color /= range;
  return total;
}

template <int N>
DEVICE Site<N> nearest_site(Coords<N> place, float randomness) {
  Site<N> nearest = {};
  float least = FLOAT_MAX;
  each_site<1>(place, randomness, [&](Site<N> site) {
    const float squared = dot(site.span, site.span);
    if (squared < least) least = squared, nearest = site;
  });
  return nearest;
}

// The distance to the nearest plane that bisects the nearest site and another (Quilez, "Voronoi Edges").
template <int N>
DEVICE float edge_distance(Coords<N> place, float randomness) {
  if constexpr (N == 1) {
    // On a line, Blender takes the two edges of the place's own cell, whichever site is nearest.
    const float cell = floorf(place[0]);
    const auto site = [&](float step) { return step + white_noise<1>({cell + step}) * randomness - (place[0] - cell); };
    return 0.5f * min(fabsf(site(0) + site(-1)), fabsf(site(0) + site(1)));
  }
  const Coords<N> nearest = nearest_site(place, randomness).span;
  float least = FLOAT_MAX;
  each_site<1>(place, randomness, [&](Site<N> site) {
    const Coords<N> between = site.span - nearest;
    const float squared = dot(between, between);
    if (squared > 1e-4f) least = min(least, dot(site.span + nearest, between) * rsqrtf(squared));
  });
  return 0.5f * least;
}

template <int N>
DEVICE_CALL float voronoi_edges(Coords<N> place, float randomness, Octaves octaves, float normalize) {
  float distance = 8, cell_size = 1;  // 8 is beyond any edge
  each_voronoi_octave(octaves, [&](float frequency, float weight) {
    const float size = safe_divide(1, frequency);
    distance = mix(min(distance, edge_distance(place * frequency, randomness) * size), distance, 1 - weight);
    cell_size = mix(cell_size, size, weight);
  });
  return normalize != 0 ? distance / (cell_size * (0.5f + 0.5f * randomness)) : distance;
}

// Half the distance from the nearest site to its own nearest neighbour.
template <int N>
DEVICE_CALL float voronoi_radius(Coords<N> place, float randomness) {
  const Coords<N, int> cell = nearest_site(place, randomness).cell;
  const Coords<N> centre = site_jitter(cell) * randomness;
  float least = FLOAT_MAX;
  each_site<1>(cell_corner(cell), randomness, [&](Site<N> site) {
    bool other = false;
    EACH_AXIS(i) other |= site.cell[i] != cell[i];
    if (other) least = min(least, dot(site.span - centre, site.span - centre));
  });
  return 0.5f * sqrtf(least);
}
