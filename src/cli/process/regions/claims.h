// Recognising what ranges of an address space are for. Private to address_space.c.
//
// A claim is a Region without a mapping or usage. Claims may overlap each other and the gaps
// between mappings; of two that overlap, the one that starts lower keeps the overlap.
#pragma once

#include "cli/process/regions/region.h"

// Adds a claim and returns it, for its other fields to be set. Valid until the next is added.
Region *claim_add(AddressSpace *space, GArray *claims, uint64_t start, uint64_t end,
                  RegionKind kind, const char *label_format, ...) G_GNUC_PRINTF(6, 7);

void claim_objects(AddressSpace *space, GArray *claims);
void claim_tine_heap(AddressSpace *space, GArray *claims);
void claim_thread_stacks(AddressSpace *space, GArray *claims);
