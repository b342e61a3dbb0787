// What workers inherit from a parent: its resident private pages, divided into areas.
//
// An area is one large region, or all the small ones of one label: some runtimes map their heap
// in thousands of pieces. After those come one area for each kind of region, for what workers
// map where the parent has nothing.
#pragma once

#include "cli/process/regions/address_space.h"

typedef struct {
  const Region *first_region; // NULL for what was mapped after the fork.
  RegionKind kind;
  size_t region_count;
  size_t page_count; // Of inherited pages.
} Area;

typedef struct {
  uint64_t address;
  uint32_t area;
  uint32_t position; // Among the area's pages.
} InheritedPage;

typedef struct {
  AddressSpace *space;
  GArray *areas; // Area
  GArray *pages; // InheritedPage, by rising address.
  uint32_t *area_of_region;
} Inheritance;

Inheritance *inheritance_read(const Process *parent, GError **error);
void inheritance_free(Inheritance *inheritance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inheritance, inheritance_free)

// The area for a worker's page, which lies in a region of the worker's own.
uint32_t inheritance_find_area(const Inheritance *inheritance, uint64_t address,
                               const Region *region);

// The area for pages of a kind that are not inherited.
uint32_t inheritance_get_new_area(const Inheritance *inheritance, RegionKind kind);

char *area_format_label(const Area *area);
