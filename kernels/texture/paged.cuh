// Lookups in a mipmap whose pages come on demand. engine/render/textures/page_table.py has their order.
#pragma once

#include "sample/random.cuh"
#include "texture/claims.cuh"
#include "util/texel.cuh"

constexpr float MAX_ANISOTROPY = 16;
constexpr float LEVEL_JITTER = 0.5f;  // levels, over which one fades into the next

// As in Cycles, the narrower of a footprint's sides decides. `widths` are those, in units of the image's sides.
DEVICE float wanted_level(const Texture& texture, float2 widths) {
  const float across = widths.x * texture.width, up = widths.y * texture.height;
  const float texels = max(min(across, up), max(across, up) / MAX_ANISOTROPY);
  return log2f(max(texels, 0.5f)) + 0.5f + (Random(claim_priority()).next() - 0.5f) * LEVEL_JITTER;
}

// One level of a paged texture.
struct MipLevel {
  uint width, height, first_page, row_bits;  // a page has 1 << row_bits rows

  DEVICE static MipLevel of(const Texture& texture, float wanted) {
    const uint channel_bytes = texture.channel_type == CHANNEL_BYTE ? 1 : texture.channel_type == CHANNEL_FLOAT ? 4 : 2;
    const uint row_bits = highest_bit(PAGE_BYTES / TILE_SIDE) - highest_bit(channel_bytes * texture.channels);
    MipLevel level = {texture.width, texture.height, uint(texture.handle), row_bits};
    NO_UNROLL for (; wanted >= 1 && max(level.width, level.height) > TILE_SIDE; wanted -= 1) {
      const uint next_page = level.page_at(level.width - 1, level.height - 1) + 1;
      level = {max(level.width / 2, 1u), max(level.height / 2, 1u), next_page, row_bits};
    }
    return level;
  }

  DEVICE uint page_at(uint x, uint row) const {
    return first_page + (row >> row_bits) * ((width + TILE_SIDE - 1) / TILE_SIDE) + x / TILE_SIDE;
  }

  DEVICE uint place_in_page(uint x, uint row) const { return (row & (1u << row_bits) - 1) * TILE_SIDE + x % TILE_SIDE; }
};

// Of a box, a tent or a cubic B-spline, which take 1, 2 or 4 texels along a side.
DEVICE float tap_weight(int taps, float offset) {
  const float d = fabsf(offset), rest = 2 - d;
  if (taps < 4) return taps == 1 ? 1 : 1 - d;
  return d < 1 ? 2.0f / 3 - d * d * rest / 2 : rest * rest * rest / 6;
}

// It is black where a page is missing.
DEVICE_CALL float4 paged_fetch(Texture texture, float2 place, float2 widths, bool cubic) {
  float4 sum = {};
  if (!HAS_PAGED_TEXTURES) return sum;
  const MipLevel level = MipLevel::of(texture, wanted_level(texture, widths));
  if (texture.extension == EXTENSION_REPEAT) place = {place.x - floorf(place.x), place.y - floorf(place.y)};
  const int taps = !texture.bilinear ? 1 : cubic ? 4 : 2;
  const float x = clamp(place.x * level.width, -1e9f, 1e9f) - 0.5f;
  const float y = clamp(place.y * level.height, -1e9f, 1e9f) - 0.5f;
  const int left = int(floorf(x + 1 - 0.5f * taps)), bottom = int(floorf(y + 1 - 0.5f * taps));
  uint page = NONE;
  uint64 address = 0;
  NO_UNROLL for (int j = bottom; j < bottom + taps; j++) {
    const int up = texel_wrap(j, level.height, texture.extension), row = level.height - 1 - up;
    NO_UNROLL for (int i = left; i < left + taps; i++) {
      const int column = texel_wrap(i, level.width, texture.extension);
      if (column < 0 || up < 0) continue;
      if (page != level.page_at(column, row)) address = claim_page(page = level.page_at(column, row));
      const float weight = tap_weight(taps, x - i) * tap_weight(taps, y - j);
      if (address) sum += texel_value(texture, address, level.place_in_page(column, row)) * weight;
    }
  }
  return sum;
}
