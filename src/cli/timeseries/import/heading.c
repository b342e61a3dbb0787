#include "cli/timeseries/import/heading.h"

#include "cli/timeseries/import/quantity.h"

#include <glib.h>
#include <string.h>

// "heapUsed (MiB)" becomes "heap used mib".
static char *separate_words(const char *text) {
  GString *words = g_string_new(nullptr);
  for (const char *at = text; *at; at++) {
    bool is_camel_case_boundary =
        at > text + 1 && g_ascii_isupper(*at) && g_ascii_islower(at[-1]) && g_ascii_islower(at[-2]);
    if (is_camel_case_boundary) g_string_append_c(words, ' ');
    g_string_append_c(words, g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : ' ');
  }
  return g_string_free(words, false);
}

// `list` has a space before and after each word.
static bool is_listed(const char *list, const char *word) {
  g_autofree char *spaced = g_strconcat(" ", word, " ", nullptr);
  return strstr(list, spaced) != nullptr;
}

Heading heading_read(const char *text) {
  // The labels of a Prometheus series say whose value it is, not what is measured.
  g_autofree char *metric = g_strndup(text, *text == '{' ? 0 : strcspn(text, "{"));
  text = metric;
  Heading heading = {.percent = strchr(text, '%') != nullptr};
  g_autofree char *words = separate_words(text);
  // psrecord's CSV does not say that it counts MiB.
  if (g_str_equal(words, "mem real") || g_str_equal(words, "mem virtual")) heading.bytes = 1 << 20;
  char *rest;
  size_t count = 0;
  bool has_device = false;
  for (char *word = strtok_r(words, " ", &rest); word;
       word = strtok_r(nullptr, " ", &rest), count++) {
    heading.elapsed |= is_listed(" elapsed uptime etime etimes offset age runtime ", word);
    heading.date |= is_listed(" date datetime datum ", word);
    heading.time |= is_listed(" time timestamp ts t epoch unixtime when zeit ", word);
    heading.label |=
        is_listed(" series metric host hostname pod instance name process dyno container "
                  "worker pid service server source app node command job ",
                  word);
    // sar writes "kbmemused".
    if (g_str_has_prefix(word, "kbmem") || g_str_equal(word, "kbavail")) {
      heading.bytes = 1 << 10;
      word += strlen("kb");
    }
    // "MEMORYUTILIZATION" has no boundary between its words.
    if (g_str_has_prefix(word, "memory") &&
        is_listed(" utilization utilisation utilized usage used free available limit ",
                  word + strlen("memory"))) {
      heading.names_memory = true;
      word += strlen("memory");
    }
    if (g_str_has_prefix(word, "mem") && is_listed(" used usage free total available ", word + 3)) {
      heading.names_memory = true;
      word += strlen("mem");
    }
    heading.resident |= is_listed(" rss pss uss res real resident vmrss working wss used ", word);
    heading.part |=
        is_listed(" swap vmswap cache cached heap shared shr external buffers buff ", word);
    heading.not_usage |= is_listed(" virtual virt vsz vms vsize vmsize vmpeak vmhwm vmdata limit "
                                   "quota capacity request ",
                                   word);
    heading.available |= is_listed(" free available avail ", word);
    heading.excludes_cache |= g_str_equal(word, "free");
    heading.total |= is_listed(" total max ", word);
    heading.percent |= is_listed(" percent percentage pct perc utilization utilisation ", word);
    heading.names_memory |=
        is_listed(" memory mem ram rss pss uss res resident vmrss wss heap swap vsz ", word);
    heading.other_resource |= is_listed(
        " cpu cpus cpuperc cores millicores io netio blockio blkio iops pid pids ppid uid "
        "tid rx tx minflt majflt ",
        word);
    has_device |= is_listed(" disk net network block fs filesystem storage ", word);
    heading.other |=
        is_listed(" nproc count threads requests id index load fds latency connections "
                  "faults read reads write writes written sent received transmit "
                  "receive status code port duration failcnt ",
                  word);
    // A lone letter is a unit only in brackets: "web-b" is a name.
    size_t length = strlen(text);
    bool bracketed = length > 0 && strchr(")]", text[length - 1]);
    if ((word[1] || bracketed) && unit_get_bytes(word, false) > 0)
      heading.bytes = unit_get_bytes(word, false);
    if (unit_get_seconds(word) > 0 && (word[1] || count > 0 || *word != 'm'))
      heading.seconds = unit_get_seconds(word);
  }
  heading.time |= heading.elapsed || heading.date || (heading.seconds > 0 && count == 1);
  heading.not_usage |= heading.available;
  heading.memory = heading.names_memory || heading.resident || heading.part || heading.not_usage ||
                   heading.bytes > 0;
  // "pid 12 rss" and "disk-cache memory" are memory.
  heading.other_resource |= strstr(text, "I/O") || (has_device && heading.memory);
  heading.other_resource &= !heading.names_memory;
  heading.other |= heading.other_resource || (has_device && !heading.names_memory);
  return heading;
}
