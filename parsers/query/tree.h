/* Reads a SQL event's `sparkPlanInfo` into a Query. */
#pragma once

#include "base/limits.h"
#include "parsers/log/event.h"

/* Keeps its working memory, and the latest plans, from one plan to the next. */
typedef struct PlanReader PlanReader;

PlanReader *plan_reader_new(const Limits *limits);
void plan_reader_free(PlanReader *reader);

/* `json` must end in a newline, followed by JSON_PADDING readable bytes. `driver_updates`, which it sorts, give the
 * values of the metrics that the driver reports. `*query` is NULL if the text is not a plan. `nodes_held` count towards
 * the limit. */
bool plan_tree_read(PlanReader *reader, Slice json, GArray *driver_updates, int64_t nodes_held, Arena *arena,
                    Query **query, GError **error);
/* Sets what a statement writes, if the top of its plan says so; its work may run as other queries. */
void plan_tree_add_target(Slice json, QueryOrigin *origin, Arena *arena);
