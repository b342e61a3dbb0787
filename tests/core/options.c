// Options by API and by variable, their parser, and the page that lists them.
#include <fcntl.h>

#include "support/options.h"
#include "support/support.h"

static const char *get_option(const char *name) {
  static char value[64];
  assert_true(tine_get_option(name, value, sizeof value));
  return value;
}

CASE(variables_and_calls_set_the_same_options, .environment = "TINE_MAX_HEAP=0.5G") {
  assert_string_equal(get_option("max-heap"), "512m");
  set_option("MAX_HEAP", "64 MiB");
  assert_string_equal(get_option("max-heap"), "64m");
  assert_null(tine_malloc_data(65 * MIB));
  set_option("max-heap", "auto");
  assert_non_null(tine_malloc_data(65 * MIB));
}

CASE(bad_and_contradictory_values_are_refused_and_change_nothing) {
  static const char *const cases[][3] = {
      {"max-heap", "lots", "a size such as 512m"},
      {"max-heap", "-1", "a size such as"},
      {"max-heap", "", "a size such as"},
      {"max-heap", "8m", "initial-heap is larger than max-heap"},
      {"young-size", "64m", "smaller than max-heap"},
      {"tenuring-threshold", "16", "from 1 to 15"},
      {"growth-factor", "1", "from 1.05"},
      {"threads", "2", "mode is serial"},
      {"suspend-signal", "9", "a signal that a program can handle"},
      {"mode", "fast", "serial, parallel or concurrent"},
  };
  set_option("initial-heap", "16m");
  set_option("max-heap", "64m");
  set_option("mode", "serial");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    char before[64];
    snprintf(before, sizeof before, "%s", get_option(cases[i][0]));
    assert_false(tine_set_option(cases[i][0], cases[i][1]));
    assert_contains(tine_error(), cases[i][2]);
    assert_string_equal(get_option(cases[i][0]), before);
  }
  assert_false(tine_set_option("heap", "1g"));
  assert_contains(tine_error(), "no option named 'heap'");
}

static void allocate_something(void) {
  new_node(0);
}

CASE(settings_are_printed_and_bad_variables_named,
     .environment = "TINE_PRINT_SETTINGS=1 TINE_YOUNG_SIZE=2048k TINE_THREADS=x TINE_MAXHEAP=1g") {
  const char *output = capture_output(allocate_something, 0);
  for (size_t i = 0; i < option_spec_count; i++) assert_contains(output, option_specs[i].name);
  assert_contains(output, " 2m\n");
  assert_contains(output, "ignoring TINE_THREADS");
  assert_contains(output, "resembles TINE_MAX_HEAP");
}

static void ask_for_settings_later(void) {
  new_node(0);
  set_option("print-settings", "on");
}

CASE(a_running_program_can_print_its_settings) {
  assert_contains(capture_output(ask_for_settings_later, 0), "growth-factor");
}

CASE(every_value_survives_printing_and_parsing) {
  static struct options first, second;
  char text[64], message[OPTION_MESSAGE_BYTES];
  uint64_t random = 1;
  for (int round = 0; round < 20000; round++) {
    const struct option_spec *spec = &option_specs[random_below(&random, option_spec_count)];
    if (spec->kind == OPTION_PATH) continue;
    uint64_t value = random_below(&random, 5000) << random_below(&random, 41);
    value = spec->minimum + value % (spec->maximum - spec->minimum + 1);
    memcpy((char *)&first + spec->field_offset, &value, sizeof value);
    option_format(&first, spec, text, sizeof text);
    if (!option_parse(&second, spec, text, message)) fail_msg("%s: %s", text, message);
    assert_memory_equal(&first, &second, sizeof first);
  }
}

CASE(sizes_are_read_in_any_spelling) {
  static const char *const units[][3] = {
      {"", "b", " B"}, {"k", "KB", " KiB"}, {"M", "mb", "MiB"}, {"g", " GB", "gib"}};
  static struct options options;
  char text[64], message[OPTION_MESSAGE_BYTES];
  uint64_t random = 2;
  for (int round = 0; round < 5000; round++) {
    size_t power = random_below(&random, COUNT_OF(units)), whole = random_below(&random, 100000);
    bool half = power && random_below(&random, 2);
    snprintf(text, sizeof text, "%zu%s%s", whole, half ? ".5" : "",
             units[power][random_below(&random, 3)]);
    assert_true(option_parse(&options, option_find("max-heap"), text, message));
    assert_int_equal(options.max_heap_bytes, ((2 * whole + half) << 10 * power) / 2);
  }
  static const char *const refused[] = {"1.5", "1e9", "0x10", "m", "1mm", "1,5g", "99999999999t"};
  for (size_t i = 0; i < COUNT_OF(refused); i++)
    assert_false(option_parse(&options, option_find("max-heap"), refused[i], message));
}

CASE(the_tuning_page_lists_every_option_with_its_default) {
  const char *page = read_file_text(open(DOCS_PATH "/tuning.md", O_RDONLY));
  for (size_t i = 0; i < option_spec_count; i++) {
    const struct option_spec *spec = &option_specs[i];
    char row[128];
    snprintf(row, sizeof row, "| `%s` | `%s` | %s |", spec->name, spec->variable,
             *spec->default_text ? spec->default_text : "none");
    assert_contains(page, row);
  }
  assert_int_equal(count_occurrences(page, "\n| `") -
                       count_occurrences(strstr(page, "## Coming from"), "\n| `"),
                   option_spec_count);
}
