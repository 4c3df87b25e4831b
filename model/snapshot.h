/* What is kept of a hot-key table's snapshot, besides its counts, and of a stored plan, besides the plan. */
#pragma once

#include "model/plan.h"

typedef struct {
    int64_t time_ms, age_ms;
    bool stale;
} Age;

typedef struct {
    const char *table;
    int64_t version; /* from 1 */
    Age age;
    int64_t rows, null_rows, listed_keys, top_key_rows;
} Snapshot;

typedef struct {
    Snapshot *items;
    size_t count;
} Snapshots;

/* One version of a stored plan. */
typedef struct {
    const char *name;
    int64_t version;
    const char *reason; /* why the version was made: "spec" or "counts" */
    int64_t created_ms;
    Age age; /* of the oldest counts that its figures rest on, or of the plan itself if it has none */
    const char *strategy;
    const char *finding;   /* or NULL */
    const char *job, *run; /* whose finding last filled the plan's spec in; NULL if none did, or that is not known */
    const char *tables[2]; /* by Side; NULL for none */
    bool needs_redeploy;
    int64_t hot_keys, max_partition_rows, unsalted_max_partition_rows;
    int64_t body; /* where its JSON is stored; another after each save */
} PlanSummary;

typedef struct {
    PlanSummary *items;
    size_t count;
} PlanSummaries;
