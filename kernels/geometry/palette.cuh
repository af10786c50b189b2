// Packs records of four items without loss. A block of PALETTE_RECORDS keeps each of its different items once, in a
// palette, and a record keeps a byte for each of its own. So neighbouring triangles share their vertices.
//
// An item has `width` words, and is compared by its bits.
#pragma once

#include "generated/structs.cuh"
#include "util/parallel.cuh"

constexpr uint BLOCK_ITEMS = 4 * PALETTE_RECORDS;
static_assert(BLOCK_ITEMS <= 256);

// For each item, the place in its block of an earlier one that is equal, or else its own.
KERNEL find_equal_items(uint count, uint width, const uint* items, unsigned char* equals) {
  for (const uint item : grid_range(count)) {
    const uint* own = items + item * width;
    uint found = item;
    for (uint other = item; other % BLOCK_ITEMS && found == item;) {
      const uint* words = items + --other * width;
      uint same = 0;
      while (same < width && words[same] == own[same]) same++;
      if (same == width) found = other;
    }
    equals[item] = found % BLOCK_ITEMS;
  }
}

// Gives each item its index in the palette, and each block its palette's size.
KERNEL number_items(uint blocks, uint count, const unsigned char* equals, unsigned char* indices, uint* sizes) {
  for (const uint block : grid_range(blocks)) {
    const uint first = block * BLOCK_ITEMS, end = min(first + BLOCK_ITEMS, count);
    uint size = 0;
    for (uint item = first; item < end; item++)
      indices[item] = first + equals[item] == item ? size++ : indices[first + equals[item]];
    sizes[block] = size;
  }
}

// `firsts` has where each block's palette begins, in items.
KERNEL fill_palettes(uint count, uint width, const uint* items, const unsigned char* equals,
                     const unsigned char* indices, const uint* firsts, uint* palettes) {
  for (const uint item : grid_range(count)) {
    if (equals[item] != item % BLOCK_ITEMS) continue;
    uint* entry = palettes + (firsts[item / BLOCK_ITEMS] + indices[item]) * width;
    for (uint word = 0; word < width; word++) entry[word] = items[item * width + word];
  }
}
