// Aligned text tables that fit the terminal.
#pragma once

#include "cli/output/columns.h"
#include "cli/output/output.h"

// `total` is NULL, or one more record that is printed last, in bold.
void table_print(const Column *columns, const GArray *records, const void *total);

// The same as an array of lines without styles: the headings, the records and the total.
GPtrArray *table_format_lines(const Column *columns, const GArray *records, const void *total,
                              size_t max_width);

// Prints one record as "heading  value" lines, without the unknown values.
void table_print_record(const Column *columns, const void *record);
