#include "cli/views/report/template.h"

#include "cli/output/html.h"

static const unsigned char head[] = {
#embed "template.html" suffix(, 0)
};

static const unsigned char shared_script[] = {
#embed "template.js" suffix(, 0)
};

GString *template_format_page(const unsigned char *markup, const unsigned char *script,
                              json_t *data, const char *fallback_text) {
  g_autofree char *page = g_strconcat((const char *)head, markup, nullptr);
  g_autofree char *code = g_strconcat((const char *)shared_script, script, nullptr);
  return html_format_page(page, code, data, fallback_text);
}
