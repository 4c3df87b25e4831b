/* Ties each stage to its part of a plan, through the ids of the metrics that its tasks updated. */
#pragma once

#include "model/run.h"

typedef struct Binder Binder;

/* The part of a plan that a stage ran; `fragment` is NULL if no plan has its metrics. */
typedef struct {
    const Query *query;
    uint32_t query_number; /* among the binder's */
    const PlanNode *fragment;
} Binding;

/* Borrows `queries`, which are in the order that they were read. */
Binder *binder_new(const GPtrArray *queries);
void binder_free(Binder *binder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binder, binder_free)

Binding binder_elect(Binder *binder, const Stage *stage, int64_t execution_id);
/* Adds the id of each execution whose plan has one of the stage's metrics. */
void binder_list_executions(Binder *binder, const Stage *stage, GArray *ids);
/* Sets each stage's `query` and its series' nodes, and drops the series that tell nothing. The run gets its own copy of
 * each query that they need, which shares the original's nodes. `bindings` has one entry for each stage. */
void binder_bind(Binder *binder, Run *run, const Binding *bindings);
