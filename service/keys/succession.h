/* Whether counts may follow a hot-key table's last snapshot, and what they keep of it. */
#pragma once

#include "model/counts.h"

/* Refuses what a failed or mistaken export gives: no keys, or those of another column. A plain list takes the key
 * names, types and columns that `previous` had. */
bool succession_admit(const char *table, const Counts *previous, Counts **counts, GError **error);
