/* What is kept of runs and findings for lists and for following them over time. */
#pragma once

#include "base/error.h"
#include "model/outcome.h"
#include "model/report.h"

enum { MAX_NAME_CHARACTERS = 250 }; /* of a job or a label */

/* Sets ERROR_USAGE for a name that a URL's path cannot hold. */
bool job_name_check(const char *name, GError **error);
/* A label is "name:value"; its value may hold more colons. Sets ERROR_USAGE. */
bool label_check(const char *label, GError **error);

/* The database holds these as numbers. */
typedef enum {
    MARK_NONE,
    MARK_FAILED,  /* it failed its gate */
    MARK_EXCUSED, /* it would have, but for an accepted finding */
} GateMark;

/* The slow tasks on even data that cost enough to be listed: those of medium severity or above. */
typedef struct {
    int64_t count, lost_ms;
    Severity severity;
} SlowTasks;

/* Its figures count skew in the data: neither slow tasks nor findings that leave nothing to do. */
typedef struct {
    int64_t key; /* of a stored run; orders those that started together */
    const char *id, *job;
    const char *app_id, *app_name, *spark_version; /* each may be NULL */
    const char *labels_json;                       /* an object of strings */
    int64_t start_ms, end_ms, stored_ms;
    int64_t events, stages, input_rows;
    bool complete;
    RunOutcome outcome;
    GateMark gate_mark; /* of a stored run; a marked one is no baseline */
    int64_t unjudged_stages;
    int64_t findings, lost_ms;
    Severity severity;
    double max_ratio;
    SlowTasks slow;
    const char *headline; /* the worst finding's title, else the worst listed slow task's, else NULL */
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
    /* These narrow the runs of a job to those that another can be held against. */
    const char *app_name; /* may be NULL */
    bool only_whole, only_unmarked;
} RunFilter;

enum { RECENT_RUNS = 20 };

typedef struct {
    const char *name;
    int64_t runs;
    int64_t lost_ms;                     /* what a run loses now: the most since the newest whole one, that included */
    int64_t total_lost_ms;               /* by all its stored runs */
    int64_t recent_lost_ms[RECENT_RUNS]; /* newest first */
    bool recent_whole[RECENT_RUNS];
    uint32_t recent_count;
    RunSummary newest;
    const RunSummary *newest_whole; /* NULL if no run is whole */
} JobSummary;

typedef struct {
    JobSummary *items;
    uint32_t count;
} JobList;

typedef enum { LIST_JOBS, LIST_SNAPSHOTS, LIST_PLANS, LIST_VALIDATIONS } Listing;

typedef enum { JOBS_BY_LOST, JOBS_BY_TOTAL_LOST, JOBS_BY_NEWEST, JOBS_BY_NAME } JobOrder;

/* Borrows the report's text. */
RunSummary run_summary_of(const Report *report);
bool run_summary_is_whole(const RunSummary *run);

/* What a run comes to, in one word. Only RUN_EVEN is an all-clear. */
typedef enum { RUN_SKEWED, RUN_UNKNOWN, RUN_SLOW_TASK, RUN_PARTLY_JUDGED, RUN_EVEN } RunVerdict;

RunVerdict run_summary_verdict(const RunSummary *run);
const char *run_verdict_name(RunVerdict verdict);
