// The state of single pages, from /proc/PID/pagemap.
//
// The cost follows the pages in use, not the size of the range: a mapping with nothing in it is
// never walked, and since Linux 6.7 neither are the holes in the others.
#pragma once

#include "cli/process/procfs/target.h"

typedef struct {
  uint64_t address;
  uint64_t frame; // The physical page's number; 0 without root.
  bool resident;
  bool swapped;
  bool exclusive;   // No other process maps it. Without root, all of a huge page may look so.
  bool huge;        // Part of a huge page. Known since Linux 6.7.
  bool file_backed; // Of a file or of shared memory, and not a private copy.
} Page;

enum { PAGE_WINDOW = 1024 };

// Walks the resident and swapped pages of a range inside one mapping. The fields are private.
typedef struct {
  const Target *target;
  const Mapping *mapping;
  uint64_t address; // Of the entry at `index`.
  uint64_t end;
  size_t index;
  size_t count;
  uint64_t entries[PAGE_WINDOW];
} PageCursor;

// Covers every page that overlaps [start, end).
void page_cursor_start(PageCursor *cursor, const Target *target, const Mapping *mapping,
                       uint64_t start, uint64_t end);
bool page_cursor_next(PageCursor *cursor, Page *page);

// The page that holds an address; neither resident nor swapped if there is none.
Page page_read(const Target *target, uint64_t address);
