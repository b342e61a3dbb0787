// The checksum of the flight recorder and of heap dumps. It finds damage, not forgery.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CHECKSUM_SEED UINT64_C(0x656e6974)

// Continues `sum` over whole 64-bit words. Each step is a bijection, so one changed word always
// changes the result.
static inline uint64_t checksum_add(uint64_t sum, const void *data, size_t size_bytes) {
  for (size_t offset = 0; offset + sizeof sum <= size_bytes; offset += sizeof sum) {
    uint64_t word;
    memcpy(&word, (const char *)data + offset, sizeof word);
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    sum ^= sum >> 32;
  }
  return sum;
}

// For a record whose first word is the checksum of the rest.
static inline uint64_t checksum_compute_record(const void *record, size_t size_bytes) {
  return checksum_add(CHECKSUM_SEED, (const uint64_t *)record + 1, size_bytes - sizeof(uint64_t));
}
