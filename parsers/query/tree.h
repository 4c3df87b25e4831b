/* Reads a SQL event's `sparkPlanInfo` into a Query. */
#pragma once

#include "base/limits.h"
#include "parsers/log/event.h"

/* `json` must end in a newline, followed by JSON_PADDING readable bytes. `driver_updates` give the values of the
 * metrics that the driver reports. `*query` is NULL if the text is not a plan. Each node is counted in `*node_total`.
 */
bool plan_tree_read(Slice json, const GArray *driver_updates, const Limits *limits, int64_t *node_total, Arena *arena,
                    Query **query, GError **error);
/* Sets what a statement writes, if the top of its plan says so; its work may run as other queries. */
void plan_tree_add_target(Slice json, QueryOrigin *origin, Arena *arena);
