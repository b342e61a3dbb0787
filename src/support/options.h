// The one table of options, behind tine_set_option, the TINE_* variables and `tine run`'s flags.
//
// This module depends on nothing else in the library, because the command compiles it too.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum collection_mode { MODE_AUTO, MODE_SERIAL, MODE_PARALLEL, MODE_CONCURRENT };

constexpr int OPTION_PATH_BYTES = 4096;
constexpr int OPTION_MESSAGE_BYTES = 320;
constexpr int MAX_TENURING_THRESHOLD = 15;

// A size or count of zero means that the collector chooses the value.
struct options {
  uint64_t initial_heap_bytes;
  uint64_t max_heap_bytes;
  uint64_t young_bytes;
  uint64_t tenuring_threshold;
  uint64_t growth_percent;
  uint64_t threads;
  uint64_t mode; // enum collection_mode
  uint64_t pause_goal_ns;
  uint64_t generational;
  uint64_t kernel_tracking;
  uint64_t compaction;
  uint64_t huge_pages;
  uint64_t vectors;
  uint64_t suspend_signal;
  uint64_t verify;
  uint64_t assertions;
  uint64_t stress_allocations;
  uint64_t stats;
  uint64_t print_settings;
  uint64_t recorder;
  uint64_t dump_contents;
  uint64_t sample_allocations;
  uint64_t sample_interval_bytes;
  char log_path[OPTION_PATH_BYTES];
  char dump_on_oom_path[OPTION_PATH_BYTES];
};

enum option_kind {
  OPTION_SWITCH,   // 1, 0, on, off, yes, no, true, false
  OPTION_COUNT,    // 12
  OPTION_SIZE,     // 512m, 1.5GiB
  OPTION_FACTOR,   // 1.5, kept in percent
  OPTION_DURATION, // 2ms, 500us, kept in nanoseconds
  OPTION_MODE,     // a name from enum collection_mode
  OPTION_PATH,     // kept in a char[OPTION_PATH_BYTES]
};

struct option_spec {
  const char *name;     // "max-heap", which is also the flag
  const char *variable; // "TINE_MAX_HEAP"
  enum option_kind kind;
  size_t field_offset;
  const char *default_text;
  uint64_t minimum, maximum;
  const char *help;
};

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

void options_set_defaults(struct options *options);

// Case, and the choice between '-' and '_', do not matter. Null if there is no such option.
const struct option_spec *option_find(const char *name);

// The option whose variable is within an edit distance of 2 from `variable`, or null.
const struct option_spec *option_find_similar(const char *variable, size_t length);

// On failure `options` is unchanged, and `message` says what was expected.
bool option_parse(struct options *options, const struct option_spec *spec, const char *text,
                  char message[OPTION_MESSAGE_BYTES]);

// Writes the value in a form that option_parse accepts.
void option_format(const struct options *options, const struct option_spec *spec, char *text,
                   size_t capacity);

// Whether the options agree with each other. If not, `message` names the two that conflict.
bool options_are_consistent(const struct options *options, char message[OPTION_MESSAGE_BYTES]);
