// Where the collector puts its memory, so that the command can recognise it in any process.
//
// A process picks one zone of a window. The heap starts at a random offset in the zone's first
// half, and the side tables start at the same offset in the second half. Nothing is reserved: both
// are mapped as they grow, far from where the kernel places other mappings.
#pragma once

#include <stdint.h>

struct address_window {
  uint64_t start;
  uint64_t zone_bytes; // The heap can grow to a quarter of this.
  unsigned zone_count;
};

// The top byte of an address here is no printable character, so text rarely looks like a pointer.
static const struct address_window ADDRESS_WINDOW = {0x180000000000, 1ULL << 42, 2};

// For address spaces that lack the usual window: 39-bit kernels, emulators and ThreadSanitizer.
static const struct address_window ADDRESS_WINDOW_LOW = {0x1000000000, 1ULL << 37, 2};

enum address_role { ADDRESS_OTHER, ADDRESS_HEAP, ADDRESS_SIDE_TABLES };

// What an anonymous mapping at `address` is, if the process has mappings of both roles.
static inline enum address_role address_get_role(struct address_window window, uint64_t address) {
  uint64_t offset = address - window.start;
  if (offset >= window.zone_bytes * window.zone_count) return ADDRESS_OTHER;
  return offset % window.zone_bytes < window.zone_bytes / 2 ? ADDRESS_HEAP : ADDRESS_SIDE_TABLES;
}
