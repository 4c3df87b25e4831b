/* What is kept of runs and findings for lists and for following them over time. */
#pragma once

#include "base/error.h"
#include "model/report.h"

enum { MAX_NAME_CHARACTERS = 250 }; /* of a job or a label */

/* Sets ERROR_USAGE for a name that a URL's path cannot hold. */
bool job_name_check(const char *name, GError **error);
/* A label is "name:value"; its value may hold more colons. Sets ERROR_USAGE. */
bool label_check(const char *label, GError **error);

/* Its figures count skew in the data: neither slow tasks nor findings that leave nothing to do. */
typedef struct {
    int64_t key; /* of a stored run; orders those that started together */
    const char *id, *job;
    const char *app_id, *app_name, *spark_version; /* each may be NULL */
    const char *labels_json;                       /* an object of strings */
    int64_t start_ms, end_ms, stored_ms;
    int64_t events, stages, input_rows;
    bool complete;
    bool aborted; /* a stage failed for good, so those after it never ran */
    int64_t findings, lost_ms;
    Severity severity;
    double max_ratio;
    const char *headline; /* the worst finding's title; NULL without one */
} RunSummary;

typedef struct {
    RunSummary *items;
    uint32_t count;
} RunList;

/* Picks runs, newest first. */
typedef struct {
    const char *job, *label; /* each may be NULL */
    int64_t offset, limit;
    const RunSummary *before; /* only runs that started before this one; may be NULL */
} RunFilter;

enum { RECENT_RUNS = 20 };

typedef struct {
    const char *name;
    int64_t runs;
    int64_t lost_ms;       /* what a run loses now: the newest, or the newest whole one if that lost more */
    int64_t total_lost_ms; /* by all its stored runs */
    int64_t recent_lost_ms[RECENT_RUNS]; /* newest first */
    uint32_t recent_count;
    RunSummary newest;
} JobSummary;

typedef struct {
    JobSummary *items;
    uint32_t count;
} JobList;

typedef enum { JOBS_BY_LOST, JOBS_BY_TOTAL_LOST, JOBS_BY_NEWEST, JOBS_BY_NAME } JobOrder;

/* How one operator fared in one run. */
typedef struct {
    const char *id;
    const char *title; /* NULL if it is no finding */
    bool is_finding;
    bool finished; /* its stage succeeded and the log has all its tasks, so its sizes are whole */
    Cause cause;
    Severity severity;
    int64_t stage_id, attempt;
    double ratio;
    const char *unit; /* of `hot` and `total` */
    int64_t hot, total, hot_bytes, total_bytes;
    int64_t task_ms, typical_task_ms, lost_ms;
    const Finding *finding; /* that it was taken from; NULL if it was stored or saved */
} Reading;

typedef struct {
    RunSummary run;
    Reading *items; /* sorted by id */
    uint32_t count;
} RunReadings;

/* These borrow the report's text. */
RunSummary run_summary_of(const Report *report);
RunReadings run_readings_of(const Report *report, Arena *arena);
Reading reading_of(const Finding *finding, bool is_finding);

/* Whether an operator that the run lacks is really gone from the job. */
bool run_summary_is_whole(const RunSummary *run);

void run_readings_sort(RunReadings *readings);
const Reading *run_readings_find(const RunReadings *readings, const char *id); /* NULL if the run lacks it */

/* Whether its data is skewed enough to act on. Timings have no part in this. `reading` may be NULL. */
bool reading_is_skewed(const Reading *reading);
/* The hot task's part of the stage's data, from 0 to 1. */
double reading_share(const Reading *reading);

/* A look at one operator in one run. */
typedef struct {
    const RunSummary *run;
    const Reading *reading; /* NULL if the run lacks the operator */
} Sighting;

typedef enum { TREND_NONE, TREND_NEW, TREND_WORSE, TREND_STEADY, TREND_BETTER, TREND_FIXED } Trend;

const char *trend_name(Trend trend); /* NULL for TREND_NONE */

/* What became of an operator, by the hot task's share of the data: timings, the input's size and the way that AQE
 * groups the other partitions do not move it. TREND_NONE if it is skewed in neither run, or `after` cannot tell. */
Trend trend_between(Sighting before, Sighting after);
