/* What the store holds as a whole, for its metrics. */
#pragma once

#include "model/history.h"
#include "model/snapshot.h"
#include "service/service.h"

/* Each job is a series for a monitor to keep, and some users put the date in a job's name. */
enum { OVERVIEW_JOBS = 1000 };

typedef struct {
    int64_t run_count, job_count;
    JobList jobs;     /* those that lose most */
    Snapshots tables; /* the newest of each */
    PlanSummaries plans;
} Overview;

/* Its lists lie in the caller's arena. */
bool upkeep_overview(const Service *service, Arena *arena, Overview *overview, GError **error);
