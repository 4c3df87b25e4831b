/* Follows a log's SQL executions. AQE logs a whole new plan at each step, so only the latest one's text is held,
 * and it is parsed once, when the execution ends. Memory: the plans' text while they run, then their queries. */
#pragma once

#include "base/limits.h"
#include "parsers/log/event.h"

typedef struct Executions Executions;

Executions *executions_new(const Limits *limits);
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
/* Parses the plans of those that never ended. */
bool executions_finish(Executions *executions, GError **error);

/* Lends the queries that have not been released, in the order that they were read. */
const GPtrArray *executions_queries(const Executions *executions);
/* Makes an execution's queries last as long as `arena`. */
void executions_lend(Executions *executions, int64_t id, Arena *arena);

int64_t executions_started(const Executions *executions);
/* How many had started before the oldest that is still open; all, if none is. */
int64_t executions_oldest_open(const Executions *executions);
/* The first so many to start no longer count there: Spark may have dropped the event that ends one. */
void executions_give_up_before(Executions *executions, int64_t number);
/* An execution is held while it is open, and from executions_hold until the next release, which forgets the others. */
void executions_hold(Executions *executions, int64_t id);
bool executions_is_held(const Executions *executions, int64_t id);
void executions_release(Executions *executions);
