// The heap dump's format. docs/heap-dumps.md gives it field by field.
//
// A header, a body of variable-length numbers that is padded to whole words, and a trailer. The
// body can be written in one pass, so it can go down a pipe.
#pragma once

#include "format/checksum.h"

#define DUMP_MAGIC "tinedump"
#define DUMP_END_MAGIC "dump-end"

// A dump has the lowest version that can describe its heap.
constexpr int DUMP_VERSION = 1;
// Version 1 and a last section, with each object's class and external size.
constexpr int DUMP_VERSION_WITH_CLASSES = 2;
constexpr int DUMP_VERSION_WITH_MIXED_SPANS = 3; // Version 1 with DUMP_TYPE_MIXED.
constexpr int DUMP_ALIGNMENT = 8;                // Of every object.
constexpr int DUMP_MAX_NUMBER_BYTES = 10;

enum dump_flags { DUMP_HAS_CONTENTS = 1 };

struct dump_header {
  char magic[8];
  uint32_t version;
  uint32_t flags;
};

struct dump_trailer {
  uint64_t checksum; // Of all before it.
  char magic[8];
};

enum dump_reason { DUMP_BY_API, DUMP_BY_COMMAND, DUMP_ON_OUT_OF_MEMORY, DUMP_REASONS };

enum dump_type_flags {
  DUMP_TYPE_BY_SIZE = 1, // It is only a kind, so its objects are told apart by their size.
  DUMP_TYPE_MIXED = 2,   // Each of its spans is followed by the type id of each of its objects.
};

enum dump_root_kind {
  DUMP_ROOT_VARIABLES, // Static data or registered ranges. Its references say where they lie.
  DUMP_ROOT_EXACT,     // A root tracer.
  DUMP_ROOT_THREAD_LOCAL,
  DUMP_ROOT_PERMANENT, // Objects that never die.
  DUMP_ROOT_COLLECTOR,
  DUMP_ROOT_STACK,
  DUMP_ROOT_WEAK_MAPS,
  DUMP_ROOT_KINDS
};

// A list of references is a location and a target for each, and then DUMP_LIST_END.
enum {
  DUMP_LIST_END,
  DUMP_LOCATION_UNKNOWN,
  DUMP_LOCATION_FIRST_WORD, // Counting up from the object's start, or for a root from address 0.
};
