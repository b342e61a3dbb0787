// The styles and chart code that the pages of `tine report` and `tine compare` share.
#pragma once

#include "cli/output/json.h"

// As html_format_page, where `markup` is the page's body.
GString *template_format_page(const unsigned char *markup, const unsigned char *script,
                              json_t *data, const char *fallback_text);
