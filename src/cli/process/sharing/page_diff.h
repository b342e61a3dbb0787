// How a worker's private copy of a page differs from its parent's page.
//
// A page is copied for the sake of one written byte. Few changed bytes at a regular stride are
// the trace of marks or reference counts inside objects; many are the program's own work.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
  PATTERN_IDENTICAL, // Written, and put back as it was.
  PATTERN_STRIDED,   // A few bytes, at a regular stride.
  PATTERN_SCATTERED, // A few bytes, with no stride.
  PATTERN_REWRITTEN, // More than a quarter of the bytes.
  PATTERN_COLLAPSED, // Identical, and in a huge page of its own. Only the caller can tell.
  PATTERN_COUNT,
} Pattern;

enum { MAX_STRIDE_BYTES = 1024 };

typedef struct {
  Pattern pattern;
  size_t differing_bytes;
  size_t stride_bytes; // Of PATTERN_STRIDED.
} PageDiff;

// `page_bytes` is a multiple of 512.
PageDiff page_compare(const uint8_t *parent, const uint8_t *worker, size_t page_bytes);

// "identical", "strided", "scattered", "rewritten" or "collapsed".
const char *pattern_get_name(Pattern pattern);
