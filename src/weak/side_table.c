#include "weak/side_table.h"

struct side_table_hooks side_table;
