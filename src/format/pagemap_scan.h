// The PAGEMAP_SCAN ioctl on /proc/PID/pagemap, which kernel headers before Linux 6.7 lack.
//
// The layouts and values are those of the kernel's admin-guide/mm/pagemap.rst.
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

enum pagemap_category : uint64_t {
  PAGEMAP_CATEGORY_WRITTEN = 1 << 1,
  PAGEMAP_CATEGORY_PRESENT = 1 << 3,
  PAGEMAP_CATEGORY_SWAPPED = 1 << 4,
  PAGEMAP_CATEGORY_ZERO_PAGE = 1 << 5,
  PAGEMAP_CATEGORY_HUGE = 1 << 6,
};

// Fails the scan if part of the range lacks asynchronous write protection.
constexpr uint64_t PAGEMAP_SCAN_CHECK_WPASYNC = 1 << 1;

// The kernel's struct page_region.
struct pagemap_region {
  uint64_t start, end, categories;
};

// The kernel's struct pm_scan_arg.
struct pagemap_scan_request {
  uint64_t size, flags, start, end;
  uint64_t walk_end; // Set by the kernel to the address at which the scan stopped.
  uint64_t regions, region_capacity, max_pages;
  uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

// Returns the number of `regions` filled in, or -1 with errno set.
static inline int pagemap_scan(int descriptor, struct pagemap_scan_request *request,
                               struct pagemap_region *regions, uint64_t region_capacity) {
  request->size = sizeof *request;
  request->regions = (uintptr_t)regions;
  request->region_capacity = region_capacity;
  return ioctl(descriptor, _IOWR('f', 16, struct pagemap_scan_request), request);
}
