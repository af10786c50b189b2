// How a path asks for the pages of textures. A lookup claims each page that it reads, and notes if one is not there.
// The hit is then shaded again, once the host has brought the pages with the highest claims.
#pragma once

#include "util/globals.cuh"
#include "util/math.cuh"

constexpr uint PAGE_WAS_MISSING = 1u << 31;

// Each thread's priority, with that bit. Lookups are pure expressions, and have no other way to tell.
BLOCK_GLOBAL uint page_claimants[GENERAL ? 512 : 1024];

// A path keeps its priority, so the foremost gets all its pages however small the cache. Neighbours, which share
// pages, rank together.
DEVICE void begin_claims(uint pixel, uint sample) {
  const uint rank = (pixel >> 16 & 0x7ff) << 20 | (pixel & 0xfff) << 8 | (sample & 0xff);
  page_claimants[thread_in_block()] = max(~PAGE_WAS_MISSING - rank, 1u);
}

DEVICE uint claim_priority() { return page_claimants[thread_in_block()] & ~PAGE_WAS_MISSING; }
DEVICE bool page_was_missing() { return page_claimants[thread_in_block()] & PAGE_WAS_MISSING; }

// Returns the page's address, or 0.
DEVICE uint64 claim_page(uint page) {
  const uint64 address = read_only(globals.page_addresses[page]);
  if (globals.page_claims[page] < claim_priority()) reduce_max(&globals.page_claims[page], claim_priority());
  if (!address) page_claimants[thread_in_block()] |= PAGE_WAS_MISSING;
  return address;
}
