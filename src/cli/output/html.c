#include "cli/output/html.h"

// Unsigned, because the file's UTF-8 bytes do not fit a signed char.
static const unsigned char chart_library[] = {
#embed TINE_CHART_LIBRARY suffix(, 0)
};

GString *html_format_page(const char *markup, const char *script, json_t *data,
                          const char *fallback_text) {
  g_autofree char *json =
      json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
  json_decref(data);
  // Without a "<", no string can end the script element that holds the data.
  g_auto(GStrv) pieces = g_strsplit(json, "<", -1);
  g_autofree char *escaped_json = g_strjoinv("\\u003c", pieces);
  g_autofree char *escaped_fallback = g_markup_escape_text(fallback_text, -1);
  GString *page = g_string_new(markup);
  g_string_append_printf(page,
                         "<noscript><p>%s The charts need JavaScript.</p></noscript>\n"
                         "<script type=\"application/json\" id=\"data\">%s</script>\n"
                         "<script>\n%s</script>\n<script>\n%s</script>\n",
                         escaped_fallback, escaped_json, (const char *)chart_library, script);
  return page;
}
