/* What became of each finding between two runs: did the fix work, and if not, what is left? */
#pragma once

#include "model/trend.h"
#include "service/runs/runs.h"

typedef enum {
    REMAINS_NOTHING,
    REMAINS_SAME_SKEW,
    REMAINS_TARGET_TOO_LARGE,
    REMAINS_COLLIDING_PIECES,
    REMAINS_NEW_HOT_KEY,
    REMAINS_OTHER_SIDE,
    REMAINS_SLOW_TASK,
} Remains;

const char *remains_name(Remains remains); /* NULL for REMAINS_NOTHING */

const char *change_trend_name(Trend trend); /* "unknown" for TREND_NONE */

typedef enum { NEAR_UNKNOWN, NEAR_MEDIAN, WITHIN_WOBBLE, FAR_FROM_MEDIAN } Nearness;

/* One operator that is skewed in either run. */
typedef struct {
    const char *id, *title;
    Cause cause;
    const Reading *before, *after; /* NULL where the run lacks the operator */
    Trend trend;                   /* TREND_NONE if the run cannot tell */
    Nearness longest_task;
    const char *summary;
    Remains remains;
    const char *remains_detail;
} Change;

typedef struct {
    RunSummary run, baseline; /* of stored runs, `baseline` is the one that started first */
    bool is_swapped;          /* the run that was asked about is `baseline`, since the other started later */
    RunList passed_over;      /* the runs between the two that could not tell, newest first */
    const char *summary;
    Change *changes; /* the run's findings, worst first; then the baseline's others */
    uint32_t change_count;
    Arena *arena;
    Analysis *stored[2]; /* owned; what the rest borrows from, if it was loaded from the database */
} RunComparison;

RunComparison *compare_reports(const Report *baseline, const Report *report); /* borrows from both */
/* `baseline` is a run's id, "previous" or a label; ERROR_NOT_FOUND if it matches nothing. */
RunComparison *compare_stored_runs(const Service *service, const char *run_id, const char *baseline, GError **error);
void run_comparison_free(RunComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunComparison, run_comparison_free)
