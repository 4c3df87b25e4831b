/* Stored runs, their readings and their jobs. What is read lies in the caller's arena. Failure stays on the
 * transaction, so check that before trusting a NULL or an empty list. */
#pragma once

#include "model/reading.h"
#include "storage/database.h"

const RunSummary *stored_run(Transaction *transaction, const char *id, Arena *arena);
/* Prefers runs in which the operator is a finding. `job` may be NULL. */
const RunSummary *stored_run_with_operator(Transaction *transaction, const char *id, const char *job, Arena *arena);
/* A run of another job that has as good a claim to the id as this one; NULL if there is none. */
const RunSummary *stored_rival_run(Transaction *transaction, const char *id, const RunSummary *run, Arena *arena);
bool stored_run_has_label(Transaction *transaction, const RunSummary *run, const char *label);
Run *stored_run_facts(Transaction *transaction, const RunSummary *run, GError **error);

RunList stored_runs(Transaction *transaction, const RunFilter *filter, Arena *arena);
int64_t stored_runs_count(Transaction *transaction, const RunFilter *filter); /* by its job and label alone */
RunList stored_runs_of_other_rules(Transaction *transaction, const char *rules, int64_t before_key, int64_t limit,
                                   Arena *arena);

RunReadings stored_findings(Transaction *transaction, const RunSummary *run, Arena *arena);
/* Adds the operators that ran evenly and are in the set `ids`. */
void stored_add_even_readings(Transaction *transaction, RunReadings *readings, GHashTable *ids, Arena *arena);
void stored_add_queries(Transaction *transaction, RunReadings *readings, Arena *arena);

JobList stored_job(Transaction *transaction, const char *name, Arena *arena); /* of one, or of none */
JobList stored_jobs(Transaction *transaction, JobOrder order, int64_t offset, int64_t limit, Arena *arena);
void stored_jobs_count(Transaction *transaction, int64_t *runs, int64_t *jobs);

typedef struct {
    const RunSummary *old; /* what is stored now; NULL for a new run */
    RunReadings new;       /* its labels are added to the stored ones */
    const char *rules;     /* that made the readings; NULL keeps the stored readings */
    GBytes *facts;         /* NULL keeps the stored facts */
} RunChange;

int64_t stored_run_put(Transaction *transaction, const RunChange *change); /* returns its key */
void stored_run_mark(Transaction *transaction, const char *id, GateMark mark);
void stored_run_delete(Transaction *transaction, const RunSummary *run);
