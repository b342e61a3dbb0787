// Defining types for a front end, and what the types allow the scheduler to do.
//
// Guarded by the heap lock. The collector must have started.
#pragma once

#include "heap/type.h"

// As type_define, and also tells the scheduler when the first type with a barrier appears.
[[nodiscard]] const struct object_type *types_add(const tine_layout *layout);

// As types_add, but the type may start in mixed spans. Its objects must come from `allocate` or the
// inline paths.
[[nodiscard]] const struct object_type *types_add_mixable(const tine_layout *layout);

// Takes the heap lock, and ends the use of mixed spans by this type. False if memory has run out.
[[nodiscard]] bool types_require_pools(const struct object_type *type);

// As types_add_mixable for a fixed-size layout with named fields, but an equal layout gives the
// same type.
[[nodiscard]] const struct object_type *types_intern_struct(const tine_layout *layout);

// Whether types without a barrier can be marked concurrently, which needs dirty-page tracking.
bool types_can_mark_concurrently(void);
