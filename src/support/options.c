#include "support/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "format/units.h"

#define FIELD(name) offsetof(struct options, name)
constexpr uint64_t MAX_SIZE = 1ULL << 60;

const struct option_spec option_specs[] = {
    {"initial-heap", "TINE_INITIAL_HEAP", OPTION_SIZE, FIELD(initial_heap_bytes), "auto", 0,
     MAX_SIZE, "Size that the heap may reach before its first full collection"},
    {"max-heap", "TINE_MAX_HEAP", OPTION_SIZE, FIELD(max_heap_bytes), "auto", 0, MAX_SIZE,
     "Size past which allocation fails"},
    {"young-size", "TINE_YOUNG_SIZE", OPTION_SIZE, FIELD(young_bytes), "auto", 0, MAX_SIZE,
     "Bytes to allocate between young collections"},
    {"tenuring-threshold", "TINE_TENURING_THRESHOLD", OPTION_COUNT, FIELD(tenuring_threshold),
     "auto", 0, MAX_TENURING_THRESHOLD, "Young collections that an object survives to become old"},
    {"growth-factor", "TINE_GROWTH_FACTOR", OPTION_FACTOR, FIELD(growth_percent), "auto", 105,
     10000, "Heap size to aim for, as a multiple of the live data"},
    {"threads", "TINE_THREADS", OPTION_COUNT, FIELD(threads), "auto", 0, 256,
     "Most threads that mark together"},
    {"mode", "TINE_MODE", OPTION_MODE, FIELD(mode), "auto", MODE_AUTO, MODE_CONCURRENT,
     "How to collect: auto, serial, parallel or concurrent"},
    {"pause-goal", "TINE_PAUSE_GOAL", OPTION_DURATION, FIELD(pause_goal_ns), "10ms", 10000,
     3600000000000, "Longest pause to aim for"},
    {"generational", "TINE_GENERATIONAL", OPTION_SWITCH, FIELD(generational), "on", 0, 1,
     "Use young collections where they save CPU time"},
    {"kernel-tracking", "TINE_KERNEL_TRACKING", OPTION_SWITCH, FIELD(kernel_tracking), "on", 0, 1,
     "Ask the kernel which pages were written"},
    {"compaction", "TINE_COMPACTION", OPTION_SWITCH, FIELD(compaction), "on", 0, 1,
     "Move objects of movable types out of sparse blocks; if off, nothing moves"},
    {"huge-pages", "TINE_HUGE_PAGES", OPTION_SWITCH, FIELD(huge_pages), "on", 0, 1,
     "Use transparent huge pages once the heap is large"},
    {"vectors", "TINE_VECTORS", OPTION_SWITCH, FIELD(vectors), "on", 0, 1,
     "Mark with the CPU's vector instructions"},
    {"suspend-signal", "TINE_SUSPEND_SIGNAL", OPTION_COUNT, FIELD(suspend_signal), "auto", 0, 64,
     "Number of the signal that stops threads for a pause"},
    {"verify", "TINE_VERIFY", OPTION_SWITCH, FIELD(verify), "off", 0, 1,
     "Check the whole heap at every collection"},
    {"assertions", "TINE_ASSERTIONS", OPTION_SWITCH, FIELD(assertions), "off", 0, 1,
     "Check the collector's slower internal assertions too"},
    {"stress", "TINE_STRESS", OPTION_COUNT, FIELD(stress_allocations), "0", 0, MAX_SIZE,
     "Collect after every so many allocations"},
    {"stats", "TINE_STATS", OPTION_SWITCH, FIELD(stats), "off", 0, 1, "Print a summary at exit"},
    {"print-settings", "TINE_PRINT_SETTINGS", OPTION_SWITCH, FIELD(print_settings), "off", 0, 1,
     "Print the settings in force at start-up"},
    {"recorder", "TINE_RECORDER", OPTION_SWITCH, FIELD(recorder), "on", 0, 1,
     "Keep the flight recorder, which tine stat and tine dump need"},
    {"log", "TINE_LOG", OPTION_PATH, FIELD(log_path), "", 0, 0,
     "Write a line for each collection here; - is standard error"},
    {"dump-on-oom", "TINE_DUMP_ON_OOM", OPTION_PATH, FIELD(dump_on_oom_path), "", 0, 0,
     "Dump the heap here when an allocation first fails"},
    {"dump-contents", "TINE_DUMP_CONTENTS", OPTION_SWITCH, FIELD(dump_contents), "off", 0, 1,
     "Put the objects' contents in that dump"},
    {"sample-allocations", "TINE_SAMPLE_ALLOCATIONS", OPTION_SWITCH, FIELD(sample_allocations),
     "off", 0, 1, "Record where some objects were allocated, for heap dumps"},
    {"sample-interval", "TINE_SAMPLE_INTERVAL", OPTION_SIZE, FIELD(sample_interval_bytes), "128k",
     1024, 1 << 30, "Bytes to allocate between samples; more while they cost over 1%"},
};
const size_t option_spec_count = sizeof option_specs / sizeof *option_specs;

// A word that stands for a value, or a unit that scales a number. Lists end with a null text, and
// the first entry for a value is the one that is printed.
struct word {
  const char *text;
  uint64_t value;
};

static const struct word switch_words[] = {{"on", 1},    {"off", 0},  {"1", 1},
                                           {"0", 0},     {"yes", 1},  {"no", 0},
                                           {"false", 0}, {"true", 1}, {nullptr, 0}};
static const struct word mode_words[] = {{"auto", MODE_AUTO},
                                         {"serial", MODE_SERIAL},
                                         {"parallel", MODE_PARALLEL},
                                         {"concurrent", MODE_CONCURRENT},
                                         {nullptr, 0}};
static const struct word auto_words[] = {{"auto", 0}, {nullptr, 0}};
static const struct word no_words[] = {{nullptr, 0}};
static const struct word count_units[] = {{"", 1}, {nullptr, 0}};
static const struct word factor_units[] = {{"", 100}, {"x", 100}, {nullptr, 0}};
// For printing. format/units.h parses these two.
static const struct word duration_units[] = {
    {"s", 1000000000}, {"ms", 1000000}, {"us", 1000}, {"ns", 1}, {nullptr, 0}};
static const struct word size_units[] = {{"t", 1ULL << 40}, {"g", 1 << 30}, {"m", 1 << 20},
                                         {"k", 1 << 10},    {"", 1},        {nullptr, 0}};

static const struct syntax {
  const struct word *words, *units;
  const char *expected;
} syntaxes[] = {
    [OPTION_SWITCH] = {switch_words, no_words, "on or off (or 1 or 0)"},
    [OPTION_COUNT] = {auto_words, count_units, "a whole number"},
    [OPTION_SIZE] = {auto_words, size_units, "a size such as 512m or 2g"},
    [OPTION_FACTOR] = {auto_words, factor_units, "a number such as 1.5"},
    [OPTION_DURATION] = {no_words, duration_units, "a time such as 2ms or 500us"},
    [OPTION_MODE] = {mode_words, no_words, "auto, serial, parallel or concurrent"},
};

static const struct word *find_word(const struct word *words, const char *text) {
  for (; words->text; words++)
    if (strcasecmp(words->text, text) == 0) return words;
  return nullptr;
}

static bool parse_number(const char *text, enum option_kind kind, uint64_t *value) {
  if (kind == OPTION_SIZE) return size_parse_bytes(text, value);
  if (kind == OPTION_DURATION) return duration_parse_ns(text, 1000000, value);
  struct decimal number;
  const char *unit_text = decimal_scan(text, &number);
  const struct word *unit = unit_text ? find_word(syntaxes[kind].units, unit_text) : nullptr;
  return unit && decimal_multiply(number, unit->value, value);
}

static void format_value(const struct option_spec *spec, uint64_t value, char *text,
                         size_t capacity) {
  const struct syntax *syntax = &syntaxes[spec->kind];
  bool has_words = syntax->words != auto_words || strcmp(spec->default_text, "auto") == 0;
  for (const struct word *word = syntax->words; has_words && word->text; word++) {
    if (word->value != value) continue;
    snprintf(text, capacity, "%s", word->text);
    return;
  }
  if (spec->kind == OPTION_FACTOR) {
    snprintf(text, capacity, "%" PRIu64 ".%02" PRIu64, value / 100, value % 100);
    return;
  }
  const struct word *unit = syntax->units;
  while (value % unit->value) unit++;
  snprintf(text, capacity, "%" PRIu64 "%s", value / unit->value, value ? unit->text : "");
}

bool option_parse(struct options *options, const struct option_spec *spec, const char *text,
                  char message[OPTION_MESSAGE_BYTES]) {
  char *field = (char *)options + spec->field_offset;
  if (spec->kind == OPTION_PATH) {
    size_t length = strlen(text);
    if (length < OPTION_PATH_BYTES) return memcpy(field, text, length + 1);
    snprintf(message, OPTION_MESSAGE_BYTES, "the path is longer than %d bytes",
             OPTION_PATH_BYTES - 1);
    return false;
  }
  const struct syntax *syntax = &syntaxes[spec->kind];
  const struct word *word = find_word(syntax->words, text);
  uint64_t value = word ? word->value : 0;
  if (!word && !parse_number(text, spec->kind, &value)) {
    snprintf(message, OPTION_MESSAGE_BYTES, "expected %s", syntax->expected);
    return false;
  }
  bool is_automatic =
      word && syntax->words == auto_words && strcmp(spec->default_text, "auto") == 0;
  if ((value < spec->minimum && !is_automatic) || value > spec->maximum) {
    char minimum[32], maximum[32];
    format_value(spec, spec->minimum ? spec->minimum : 1, minimum, sizeof minimum);
    format_value(spec, spec->maximum, maximum, sizeof maximum);
    snprintf(message, OPTION_MESSAGE_BYTES, "expected a value from %s to %s", minimum, maximum);
    return false;
  }
  memcpy(field, &value, sizeof value);
  return true;
}

void option_format(const struct options *options, const struct option_spec *spec, char *text,
                   size_t capacity) {
  const void *field = (const char *)options + spec->field_offset;
  if (spec->kind == OPTION_PATH)
    snprintf(text, capacity, "%s", (const char *)field);
  else
    format_value(spec, *(const uint64_t *)field, text, capacity);
}

void options_set_defaults(struct options *options) {
  char message[OPTION_MESSAGE_BYTES];
  for (size_t i = 0; i < option_spec_count; i++)
    option_parse(options, &option_specs[i], option_specs[i].default_text, message);
}

const struct option_spec *option_find(const char *name) {
  for (size_t i = 0; i < option_spec_count; i++) {
    const char *expected_name = option_specs[i].name, *input = name;
    while (*expected_name &&
           *expected_name == (*input == '_' ? '-' : tolower((unsigned char)*input)))
      expected_name++, input++;
    if (!*expected_name && !*input) return &option_specs[i];
  }
  return nullptr;
}

static bool is_within_edits(const char *expected_name, const char *input, const char *input_end,
                            int edits) {
  while (input < input_end && *expected_name == *input) expected_name++, input++;
  if (!*expected_name && input == input_end) return true;
  if (edits == 0) return false;
  bool has_input = input < input_end;
  return (*expected_name && is_within_edits(expected_name + 1, input, input_end, edits - 1)) ||
         (has_input && is_within_edits(expected_name, input + 1, input_end, edits - 1)) ||
         (*expected_name && has_input &&
          is_within_edits(expected_name + 1, input + 1, input_end, edits - 1));
}

const struct option_spec *option_find_similar(const char *variable, size_t length) {
  for (int edits = 0; edits <= 2; edits++) {
    for (size_t i = 0; i < option_spec_count; i++) {
      const char *expected_name = option_specs[i].variable;
      // Two edits turn a short name into an unrelated word.
      bool distinctive = edits < 2 || strlen(expected_name) > strlen("TINE_") + 5;
      if (distinctive && is_within_edits(expected_name, variable, variable + length, edits))
        return &option_specs[i];
    }
  }
  return nullptr;
}

// libc keeps those between the standard signals and SIGRTMIN for itself.
static bool is_catchable(uint64_t signal) {
  return signal != SIGKILL && signal != SIGSTOP &&
         (signal <= SIGSYS || signal >= (uint64_t)SIGRTMIN);
}

bool options_are_consistent(const struct options *options, char message[OPTION_MESSAGE_BYTES]) {
  const char *conflict = nullptr;
  uint64_t max_bytes = options->max_heap_bytes ? options->max_heap_bytes : UINT64_MAX;
  if (options->initial_heap_bytes > max_bytes)
    conflict = "initial-heap is larger than max-heap";
  else if (options->young_bytes >= max_bytes)
    conflict = "young-size must be smaller than max-heap";
  else if (options->young_bytes && !options->generational)
    conflict = "young-size is set, but generational is off";
  else if (options->mode == MODE_CONCURRENT && !options->generational)
    conflict = "mode concurrent needs young collections, but generational is off";
  else if (options->mode == MODE_SERIAL && options->threads > 1)
    conflict = "mode is serial, but threads is more than 1";
  else if (!is_catchable(options->suspend_signal))
    conflict = "suspend-signal must be a signal that a program can handle";
  if (conflict) snprintf(message, OPTION_MESSAGE_BYTES, "%s", conflict);
  return !conflict;
}
