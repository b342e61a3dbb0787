#include "cli/output/prometheus.h"

#include "cli/support/text.h"

#include <math.h>

struct Exposition {
  GPtrArray *families; // GString: the lines of each metric, in order of first use.
  GHashTable *by_name;
};

static void free_family(void *family) {
  g_string_free(family, true);
}

Exposition *exposition_new(void) {
  Exposition *exposition = g_new(Exposition, 1);
  *exposition = (Exposition){g_ptr_array_new_with_free_func(free_family),
                             g_hash_table_new(g_str_hash, g_str_equal)};
  return exposition;
}

void exposition_free(Exposition *exposition) {
  g_ptr_array_unref(exposition->families);
  g_hash_table_unref(exposition->by_name);
  g_free(exposition);
}

char *labels_append(const char *labels, const char *name, const char *value) {
  g_autofree char *valid = text_escape(value);
  GString *quoted = g_string_new(valid);
  g_string_replace(quoted, "\\", "\\\\", 0);
  g_string_replace(quoted, "\"", "\\\"", 0);
  g_autofree char *text = g_string_free(quoted, false);
  return g_strdup_printf("%s%s%s=\"%s\"", labels ? labels : "", labels ? "," : "", name, text);
}

static GString *get_family(Exposition *exposition, Metric metric, const char *type) {
  GString *family = g_hash_table_lookup(exposition->by_name, metric.name);
  if (family) return family;
  family = g_string_new(nullptr);
  g_string_printf(family, "# HELP %s %s\n# TYPE %s %s\n", metric.name, metric.help, metric.name,
                  type);
  g_ptr_array_add(exposition->families, family);
  g_hash_table_insert(exposition->by_name, (char *)metric.name, family);
  return family;
}

static void append_sample(GString *family, Metric metric, const char *suffix, const char *labels,
                          double value) {
  g_string_append_printf(family, "%s%s{%s} %.15g\n", metric.name, suffix, labels, value);
}

void exposition_add(Exposition *exposition, Metric metric, const char *labels, double value) {
  if (!isfinite(value)) return;
  const char *type = g_str_has_suffix(metric.name, "_total") ? "counter" : "gauge";
  append_sample(get_family(exposition, metric, type), metric, "", labels, value);
}

void exposition_add_histogram(Exposition *exposition, Metric metric, const char *labels,
                              size_t bucket_count, const double *limits, const uint64_t *counts,
                              double sum) {
  GString *family = get_family(exposition, metric, "histogram");
  double count = 0;
  for (size_t i = 0; i < bucket_count; i++) {
    char limit[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";
    if (i + 1 < bucket_count) g_snprintf(limit, sizeof limit, "%g", limits[i]);
    g_autofree char *bucket_labels = labels_append(labels, "le", limit);
    count += (double)counts[i];
    append_sample(family, metric, "_bucket", bucket_labels, count);
  }
  append_sample(family, metric, "_sum", labels, sum);
  append_sample(family, metric, "_count", labels, count);
}

GString *exposition_format(const Exposition *exposition) {
  GString *text = g_string_new(nullptr);
  for (size_t i = 0; i < exposition->families->len; i++)
    g_string_append(text, ((const GString *)exposition->families->pdata[i])->str);
  return text;
}
