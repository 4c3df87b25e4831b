/* Follows a log's SQL executions. AQE logs a whole new plan at each step, so only the latest one's text is held,
 * and it is parsed once, when the execution ends. Memory: the plans' text while they run, then their queries. */
#pragma once

#include "base/limits.h"
#include "parsers/log/event.h"

typedef struct Executions Executions;

Executions *executions_new(const Limits *limits, Arena *arena);
void executions_free(Executions *executions);

/* Takes the SQL events and the driver's updates. */
bool executions_fold(Executions *executions, const Event *event, const Update *updates, GError **error);
/* A job may know its query's call site when the query has a description in that place. */
void executions_note_job(Executions *executions, const OtherEvent *job);
/* The execution's changed settings; NULL if it is unknown. */
const SparkSettings *executions_settings(Executions *executions, int64_t id);
/* AQE drops all that lies under a stage whose result is empty. So the current plan is kept, though another follows,
 * once the execution has had both an uneven stage and one that may be empty. */
void executions_note_stage(Executions *executions, int64_t id, bool uneven, bool may_be_empty);
/* Parses the plans of those that never ended, and lends all the queries. */
const GPtrArray *executions_finish(Executions *executions, GError **error);
