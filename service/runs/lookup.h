/* Finding stored runs within a transaction, for the use cases that read several. */
#pragma once

#include "service/runs/runs.h"
#include "storage/runs.h"

/* These set ERROR_NOT_FOUND, or the transaction's failure. */
const RunSummary *lookup_run(Transaction *transaction, const char *run_id, Arena *arena, GError **error);
const RunSummary *lookup_newest_run(Transaction *transaction, const char *job, Arena *arena, GError **error);

/* `run` may be NULL, after a lookup that failed. */
Analysis *lookup_analysis(const Service *service, Transaction *transaction, const RunSummary *run, GError **error);

/* The run that `baseline` (an id, "previous" or a label) stands for. A label or "previous" that matches nothing sets
 * *found to NULL, which is no error. `prefer_whole` passes over runs that ended early, if there are others. */
bool lookup_baseline(Transaction *transaction, const RunSummary *run, const char *baseline, bool prefer_whole,
                     Arena *arena, const RunSummary **found, GError **error);
/* Says in words that a baseline matched nothing. */
char *describe_missing_baseline(const RunSummary *run, const char *baseline, Arena *arena);
