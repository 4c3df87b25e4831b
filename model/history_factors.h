/* Every factor by which runs are held against each other. tests/model/test_trend.c, tests/service/test_forecast.c and
 * tests/service/test_compare.c try each from both sides. */
#pragma once

#include "base/limits.h"

/* Trends */

/* The hot data must gain or lose this factor on the rest to count as a change. Compression, AQE's grouping and a
 * day's ordinary traffic move it by less. */
#define NOTABLE_CHANGE 1.25
/* Past this share of the data, the rest is so small that its wobbles say nothing: the hot task must change itself. */
#define FULL_SHARE 0.98
/* A task counts among the hot ones from this multiple of a typical task, which is where a finding starts. */
#define HOT_TASK_RATIO 3.0
/* ...and from this part of the hottest, which is two bins of the histogram: the first bin holds the ordinary tasks. */
#define HOT_TASK_LEAST_PART (2.0 / 12)
/* The earlier run's tasks count from this much lower, so that one which crosses a bin's edge is not taken for new. */
#define HOT_TASK_SLACK 1.5
/* An input this many times smaller can put a hot task under the size at which findings start. */
#define HIDES_SKEW 2
/* An input this many times smaller can turn a join into a broadcast, or leave a query nothing to do. */
#define HIDES_OPERATOR 10
/* Where tasks cannot be compared with each other, a cure shows only if the largest is this many times smaller. */
#define UNJUDGED_CURE 2
/* Two sizes that differ by at most this part are the same size: a rerun on the same data varies by less. */
#define SAME_SIZE 0.1

/* What a cure left */

/* The longest task is near the median within this factor, as the tasks of an even stage are. */
#define NEAR_FACTOR 2
/* ...or within what warming up and scheduling cost any task. */
#define WOBBLE_MS 1000
/* Equal pieces form a plateau. Two tasks of one size may be two hot keys. */
#define MIN_PLATEAU_TASKS 3
/* On the way from an ordinary task to the largest: two pieces that collide are twice as high as the others, so the
 * top starts well above a half, and the middle reaches down to where four have collided. */
#define PLATEAU_TOP 0.75
#define PLATEAU_MIDDLE 0.2
/* Above this ratio, pieces that collide would still be stragglers apart. */
#define COARSE_RATIO 8

/* Forecasts */

/* Two runs are a step, not a trend; and growth of long ago says little about the next run. */
#define GROWTH_MIN_RUNS 3
#define GROWTH_MAX_RUNS 20
/* Of all pairs of runs, this part must rise. After a single step, at most two thirds do. */
#define GROWTH_RISING_PAIRS 0.75
/* Less growth than this over all those runs is a wobble. */
#define GROWTH_LEAST 0.2
/* Trouble that is more than a month of nightly runs and more than a quarter away is not worth a warning yet. */
#define HORIZON_RUNS 30
#define HORIZON_DAYS 90
/* Compressed, so several times this in memory: more than a task's share of a usual executor. */
#define LARGE_PARTITION_BYTES (2 * GIB)
