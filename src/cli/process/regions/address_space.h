// Reads the address space of a process and divides it into regions.
#pragma once

#include "cli/process/regions/region.h"

AddressSpace *address_space_read(const Process *process, RegionDetail detail, GError **error);
void address_space_free(AddressSpace *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressSpace, address_space_free)
