// Texture lookups: by the texture units on the GPU, and by the same rules in software on the host.
#pragma once

#include "util/texel.cuh"

enum ImageOption : uint { IMAGE_CUBIC = 1, IMAGE_UNPREMULTIPLY = 2, IMAGE_SRGB = 4, IMAGE_EXACT = 8 };

#ifdef __CUDACC__

// From Hopper on, a fetch is a loop over a warp's different handles, which the assembler takes to keep the old contents
// of its results. Unless those are set first, it reserves four registers for each fetch throughout the kernel. The
// predicate is always true, and only keeps the zeros from being dropped.
DEVICE float4 texture_unit_fetch(uint64 handle, float u, float v) {
  float4 value = {};
  asm("{ .reg .pred p; setp.ne.u64 p, %4, 0; @p tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}]; }"
      : "+f"(value.x), "+f"(value.y), "+f"(value.z), "+f"(value.w)
      : "l"(handle), "f"(u), "f"(v));
  return value;
}

// Coordinates run from 0 to 1 across the image, from its bottom left.
DEVICE float4 texture_fetch(const Texture& texture, float u, float v) {
  const float4 value = texture_unit_fetch(texture.handle, u, v);
  if (texture.channels == 4) return value;
  // A one-channel texture has no alpha of its own to fade at a clipped edge.
  const bool outside = texture.extension == EXTENSION_CLIP && !(u >= 0 && u <= 1 && v >= 0 && v <= 1);
  return {value.x, value.x, value.x, outside ? 0.0f : 1.0f};
}

// The texture units keep only eight bits of their weights, which shows in the differences that bump mapping takes.
DEVICE_CALL float4 exact_fetch(Texture texture, float u, float v) {
  if (!texture.bilinear) return texture_fetch(texture, u, v);
  const float x = u * texture.width - 0.5f, y = v * texture.height - 0.5f, left = floorf(x), bottom = floorf(y);
  const auto texel = [&](float across, float up) {
    return texture_fetch(texture, (left + across) / texture.width, (bottom + up) / texture.height);
  };
  return mix(mix(texel(0.5f, 0.5f), texel(1.5f, 0.5f), x - left), mix(texel(0.5f, 1.5f), texel(1.5f, 1.5f), x - left),
             y - bottom);
}

#else

DEVICE float4 texel_at(const Texture& texture, int x, int y) {
  x = texel_wrap(x, texture.width, texture.extension);
  y = texel_wrap(y, texture.height, texture.extension);
  if (x < 0 || y < 0) return {0, 0, 0, 0};
  return texel_value(texture, texture.handle, uint64(y) * texture.width + x);
}

DEVICE_CALL float4 texture_fetch(const Texture& texture, float u, float v) {
  const float shift = texture.bilinear ? 0.5f : 0.0f;
  const float x = clamp(u * texture.width - shift, -1e9f, 1e9f), y = clamp(v * texture.height - shift, -1e9f, 1e9f);
  const int left = int(floorf(x)), bottom = int(floorf(y));
  if (!texture.bilinear) return texel_at(texture, left, bottom);
  return mix(mix(texel_at(texture, left, bottom), texel_at(texture, left + 1, bottom), x - left),
             mix(texel_at(texture, left, bottom + 1), texel_at(texture, left + 1, bottom + 1), x - left), y - bottom);
}

DEVICE float4 exact_fetch(const Texture& texture, float u, float v) { return texture_fetch(texture, u, v); }

#endif
