/* Remembers what the latest plans' texts were found to say. A stream or a loop logs one plan over and over, with other
 * ids in it each time, and comparing its text costs far less than reading it. Memory: the texts of those plans. */
#pragma once

#include "parsers/query/operator.h"

typedef struct PlanCache PlanCache;

PlanCache *plan_cache_new(void);
void plan_cache_free(PlanCache *cache);

/* A linked query in `arena`, as operators_read fills it in; NULL if the nodes' `sizes` do not describe one tree.
 * Its keys' ids may be those of an earlier plan. */
Query *plan_cache_read(PlanCache *cache, const NodeText *texts, const uint32_t *sizes, uint32_t count, Arena *arena);
