/* Makes a layout's salt table: cuts each hot key into pieces, and gives each piece the emptiest partition. */
#pragma once

#include "service/plans/planner/demand.h"

enum { MAX_SALTS = 2000000 };

/* False if the spec's target_rows would need more than MAX_SALTS pieces. */
bool placement_make(const Demand *demand, Layout layout, Arena *arena, SaltTable *table);
