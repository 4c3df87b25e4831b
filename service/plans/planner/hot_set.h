/* Which keys a plan lists. */
#pragma once

#include "service/plans/planner/predict.h"

enum { MAX_BROADCAST_ROWS = 1000000 };

typedef struct {
    const KeyDemand *key;
    double work;
} Candidate;

typedef struct {
    Candidate *hot; /* the most work first */
    size_t count;
    double *cold_work; /* of each partition, without the hot keys */
    double mean_work;  /* with them */
} HotSet;

/* With target_rows, the keys that have more or that collide. Otherwise those that keep a partition above the mean. */
HotSet hot_set_choose(const Demand *demand, Layout layout, Arena *arena);
