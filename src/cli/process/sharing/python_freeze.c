#include "cli/process/sharing/python_freeze.h"

#include <string.h>

// Python 3.12 puts a few hundred immortal objects in the permanent generation by itself.
enum { MIN_FROZEN_COUNT = 2000, MAX_DATA_BYTES = 16 << 20 };

typedef struct {
  uint64_t next, previous;
  int32_t threshold, count;
} Generation;

// Part of CPython's _gc_runtime_state.
typedef struct {
  Generation generations[3];
  uint64_t youngest; // The address of generations[0].
  Generation permanent;
} CollectorState;

static OptionalBool is_long_list(const Target *target, uint64_t head) {
  uint64_t node = head;
  for (int i = 0; i < MIN_FROZEN_COUNT; i++) {
    if (!target_peek(target, node, &node, sizeof node)) return (OptionalBool){};
    if (node == head) return (OptionalBool){true, false};
  }
  return (OptionalBool){true, true};
}

static OptionalBool search_mapping(const Target *target, const Mapping *mapping) {
  g_autofree char *data = target_copy_mapping(target, mapping);
  for (uint64_t address = mapping->start; address + sizeof(CollectorState) <= mapping->end;
       address += sizeof(uint64_t)) {
    const CollectorState *state = (const void *)(data + (address - mapping->start));
    if (state->youngest == address && state->generations[0].next && state->generations[2].next &&
        state->generations[1].threshold > 0 && state->generations[1].threshold < 1 << 20 &&
        state->permanent.next && state->permanent.threshold == 0 && state->permanent.count == 0)
      return is_long_list(target, address + offsetof(CollectorState, permanent));
  }
  return (OptionalBool){};
}

OptionalBool python_detect_freeze(const Target *target) {
  OptionalBool is_frozen = {};
  RECORDS_EACH(const Mapping, mapping, target->mappings) {
    const char *name = basename(mapping->path);
    if (!is_frozen.is_known && g_str_equal(mapping->permissions, "rw-p") &&
        (g_str_has_prefix(name, "python") || g_str_has_prefix(name, "libpython")) &&
        mapping->end - mapping->start <= MAX_DATA_BYTES)
      is_frozen = search_mapping(target, mapping);
  }
  return is_frozen;
}
