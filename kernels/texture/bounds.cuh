// The least and the most that a lookup can give within each cell of a grid over an image.
#pragma once

#include "util/parallel.cuh"
#include "util/srgb.cuh"
#include "util/texture.cuh"

// Texture units blend with few bits, but leave 0 and 1 as they are.
DEVICE float widened(float x, float towards) { return x == 1 ? x : x + towards * 0x1p-12f * fabsf(x); }

// Every filter blends the texels within its reach, with weights that are not negative. Cells are widened by `margin`,
// which is a share of the image's side.
KERNEL bound_texels(uint side, float margin, const MaskedImage* image, float4* ranges) {
  Texture texture = image->textures[image->slot];
  const float reach = image->options & IMAGE_CUBIC ? 1.5f : texture.bilinear ? 0.5f : 0.0f;
  texture.bilinear = false;
  for (const uint cell : grid_range(side * side)) {
    const auto texel_of = [&](uint edge, uint size, float towards) {
      return floorf((float(edge) / side + towards * margin) * size + towards * (reach + 1.0f / 64));
    };
    const uint column = cell % side, row = cell / side;
    const float left = texel_of(column, texture.width, -1), right = texel_of(column + 1, texture.width, 1);
    const float bottom = texel_of(row, texture.height, -1), top = texel_of(row + 1, texture.height, 1);
    float3 low = splat(FLOAT_MAX), high = -low;
    float least_alpha = FLOAT_MAX, most_alpha = -FLOAT_MAX;
    for (float y = bottom; y <= top; y++) {
      for (float x = left; x <= right; x++) {
        const float4 texel = texture_fetch(texture, (x + 0.5f) / texture.width, (y + 0.5f) / texture.height);
        low = min(low, xyz(texel)), high = max(high, xyz(texel));
        least_alpha = min(least_alpha, texel.w), most_alpha = max(most_alpha, texel.w);
      }
    }
    const bool is_divided = image->options & IMAGE_UNPREMULTIPLY && (least_alpha != 1 || most_alpha != 1);
    const auto decoded = [&](float3 color, float alpha, float towards) {
      color = {widened(color.x, towards), widened(color.y, towards), widened(color.z, towards)};
      if (image->options & IMAGE_SRGB) color = decode_srgb(color);
      if (!image->reads_color || (is_divided && !(is_zero(low) && is_zero(high)))) color = splat(towards * FLOAT_MAX);
      return with_w(color, widened(alpha, towards));
    };
    ranges[2 * cell] = decoded(low, least_alpha, -1);
    ranges[2 * cell + 1] = decoded(high, most_alpha, 1);
  }
}
