/* Finding stored runs within a transaction, for the use cases that read several. */
#pragma once

#include "service/runs/runs.h"
#include "storage/runs.h"

/* These set ERROR_NOT_FOUND, or the transaction's failure. */
const RunSummary *lookup_run(Transaction *transaction, const char *run_id, Arena *arena, GError **error);
const RunSummary *lookup_newest_run(Transaction *transaction, const char *job, Arena *arena, GError **error);

/* Of a long run, an excerpt under today's rules. */
Run *lookup_facts(const Service *service, Transaction *transaction, const RunSummary *run, GError **error);
/* `run` may be NULL, after a lookup that failed. */
Analysis *lookup_analysis(const Service *service, Transaction *transaction, const RunSummary *run, GError **error);

typedef enum {
    BASELINE_OF_GATE,       /* never a run that did not pass its own; a label's newest run, whenever that started */
    BASELINE_OF_COMPARISON, /* a label's newest run before this one, if there is one */
} BaselineUse;

typedef struct {
    const RunSummary *run; /* NULL if "previous" or a label matches nothing, which is no error */
    const char *why_none;
    RunFilter earlier; /* picks the runs that would have been chosen before it; has no job if an id was given */
} FoundBaseline;

/* Whether `baseline` is "previous" or a label, and not one run's id. */
bool baseline_moves(const char *baseline);
/* One that moves is a whole run if there is any, and one of the same application if the job has several. */
bool lookup_baseline(Transaction *transaction, const RunSummary *run, const char *baseline, BaselineUse use,
                     Arena *arena, FoundBaseline *found, GError **error);
