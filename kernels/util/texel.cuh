// Single texels in plain memory.
#pragma once

#include "generated/structs.cuh"
#include "util/math.cuh"

// Negative beyond the edge of a texture that is clipped.
DEVICE int texel_wrap(int index, int size, uint extension) {
  if (uint(index) < uint(size)) return index;
  if (extension == EXTENSION_CLIP) return -1;
  if (extension == EXTENSION_EXTEND) return clamp(index, 0, size - 1);
  const int period = extension == EXTENSION_MIRROR ? 2 * size : size;
  const int phase = (index % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

// It must be finite. A GPU flushes denormal floats, so those of a half are scaled as integers.
DEVICE float half_value(unsigned short bits) {
  const uint size = bits & 0x7fff;
  const float value = size < 0x400 ? size * 0x1p-24f : as_float((size << 13) + (112 << 23));
  return bits & 0x8000 ? -value : value;
}

template <class Channel, class Decode>
DEVICE float4 decoded_texel(uint channels, uint64 address, uint64 index, Decode decode) {
  struct alignas(4 * sizeof(Channel)) Rgba {
    Channel r, g, b, a;
  };
  if (channels == 1) return with_w(splat(decode(reinterpret_cast<const Channel*>(address)[index])), 1);
  const Rgba texel = reinterpret_cast<const Rgba*>(address)[index];
  return {decode(texel.r), decode(texel.g), decode(texel.b), decode(texel.a)};
}

// One of the texels that begin at `address`.
DEVICE float4 texel_value(const Texture& texture, uint64 address, uint64 index) {
  const uint channels = texture.channels;
  if (texture.channel_type == CHANNEL_BYTE)
    return decoded_texel<unsigned char>(channels, address, index, [](float x) { return x * (1.0f / 255); });
  if (texture.channel_type == CHANNEL_FLOAT)
    return decoded_texel<float>(channels, address, index, [](float x) { return x; });
  return decoded_texel<unsigned short>(channels, address, index, [&](unsigned short bits) {
    return texture.channel_type == CHANNEL_HALF ? half_value(bits) : bits * (1.0f / 65535);
  });
}
