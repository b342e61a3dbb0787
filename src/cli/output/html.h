// Self-contained web pages, which carry their data and the chart library.
#pragma once

#include "cli/output/json.h"

// Returns `markup`, then `data` as the JSON element with the id "data", Chart.js and `script`.
// `fallback_text` is shown without JavaScript. Releases the caller's reference to `data`.
GString *html_format_page(const char *markup, const char *script, json_t *data,
                          const char *fallback_text);
