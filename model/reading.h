/* How each operator fared in one run, in the few numbers that later runs are held against. */
#pragma once

#include "model/history.h"

typedef struct {
    const char *id;
    const char *former_ids[FORMER_IDS]; /* as a finding's */
    const char *title;                  /* NULL in a stored reading that is no finding */
    uint64_t query;                     /* its query's signature; 0 if the log shows too little of the query */
    bool is_finding;
    bool finished;    /* its stage succeeded and the log has all its tasks, so its sizes are whole */
    bool is_unjudged; /* it is no finding, but its tasks are too few to show that it is even */
    Cause cause;
    Severity severity;
    int64_t stage_id, attempt;
    double ratio;
    double peak_ratio; /* over all its stages and measures; 0 in a stored reading */
    const char *unit;  /* of `hot`, `typical` and `total` */
    int64_t hot, typical, total, hot_bytes, total_bytes;
    uint32_t bins[HISTOGRAM_BINS]; /* its tasks, in equal steps from 0 to `hot`; all 0 if unknown */
    int64_t input_rows;            /* of the whole run */
    int64_t task_ms, typical_task_ms, lost_ms;
    const Finding *finding; /* that it was taken from; NULL if it was stored or saved */
} Reading;

typedef struct {
    RunSummary run;
    Reading *items; /* sorted by id */
    uint32_t count;
    uint64_t *queries; /* the signatures of the queries that ran, rising */
    uint32_t query_count;
} RunReadings;

/* Borrows the report's text. */
RunReadings run_readings_of(const Report *report, Arena *arena);
void run_readings_sort(RunReadings *readings);
/* Within one run; NULL if it has no such operator. */
const Reading *run_readings_find(const RunReadings *readings, const char *id);

/* The skewed readings, worst first. The array borrows them. */
GPtrArray *run_readings_skewed(const RunReadings *readings);

/* A look for one operator in one run. */
typedef struct {
    const RunSummary *run;
    const Reading *reading; /* NULL if the run lacks the operator */
    bool query_ran;         /* the run has the operator's query, with or without the operator */
} Sighting;

/* Looks in `readings` for the operator of which `wanted` is another run's reading. All matching of runs is here, also
 * that by former ids where release 0.1 stored or saved one of the two. */
Sighting sighting_in(const RunReadings *readings, const Reading *wanted);

/* Whether its data is skewed enough to act on. Timings have no part in this. `reading` may be NULL. */
bool reading_is_skewed(const Reading *reading);
/* Whether `hot`, `typical` and `total` are times. They wobble, so only its bytes are held against other runs. */
bool reading_is_timed(const Reading *reading);
/* The hot task's part of the stage's data, from 0 to 1. */
double reading_share(const Reading *reading);
/* The highest ratio of its data that the run shows. Of a timed one, only that of a task large enough to be skew. */
double reading_ratio(const Reading *reading);
