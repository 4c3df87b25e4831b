/* Ties each stage to its part of a plan, through the ids of the metrics that its tasks updated. */
#pragma once

#include "model/run.h"

/* Sets each stage's `query` and its series' nodes, drops the series that tell nothing, and gives the run the queries
 * that its stages need. `queries` are in the order they were read; `execution_ids` has one entry for each stage. */
void bind_stages(Run *run, const int64_t *execution_ids, const GPtrArray *queries);
