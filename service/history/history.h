/* A job's findings, followed across its runs. */
#pragma once

#include "model/trend.h"
#include "service/service.h"

typedef struct {
    Sighting sighting; /* always with a reading */
    Trend trend;       /* since the last run that could tell */
} Point;

/* One operator that was skewed at some time. */
typedef struct {
    const Reading *latest; /* the last reading in which it was skewed */
    Trend trend;           /* as of the last run that could tell */
    Point *points;         /* oldest first */
    uint32_t point_count;
    int64_t growth_bytes; /* of the hot partition with each run; 0 unless it grows steadily */
    const char *warning;  /* NULL unless that is heading for trouble */
} Track;

typedef struct {
    RunList runs; /* oldest first */
    bool has_older_runs;
    int64_t total_runs; /* that the filter picks, on all pages */
    Track *tracks;      /* open ones by time lost, then the fixed and the absent */
    uint32_t track_count;
} History;

/* The filter must name a job; ERROR_NOT_FOUND if there is none of that name. The history lies in the arena. */
const History *history_of_job(const Service *service, const RunFilter *filter, Arena *arena, GError **error);
