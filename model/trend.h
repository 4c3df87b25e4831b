/* What became of an operator between two runs. Data alone decides: timings, the input's size and the way that AQE
 * groups the other partitions do not move it. */
#pragma once

#include "model/reading.h"

typedef enum {
    TREND_NONE,
    TREND_NEW,
    TREND_WORSE,
    TREND_STEADY,
    TREND_BETTER,
    TREND_FIXED,
    TREND_ABSENT, /* a whole run shows neither the operator nor its query */
    TREND_COUNT,
} Trend;

const char *trend_name(Trend trend); /* NULL for TREND_NONE */
/* Whether the operator is skewed as of the later run. */
bool trend_is_open(Trend trend);

/* TREND_NONE if the operator is skewed in neither run, or `after` cannot tell. */
Trend trend_between(Sighting before, Sighting after);

typedef enum {
    WORSENING_NONE,
    WORSENING_HOT_TASK,       /* the hottest task gained on the rest */
    WORSENING_MORE_HOT_TASKS, /* more tasks are hot, and hold more between them */
    WORSENING_SEVERITY,       /* it is in a higher band, and its data has grown, so that is no wobble of the clock */
} Worsening;

/* The first of these that holds between two readings of one skewed operator. Only a gate with `fail_on` and a notice
 * take a higher severity for worse; a trend does not. */
Worsening worsening_between(const Reading *before, const Reading *after);
