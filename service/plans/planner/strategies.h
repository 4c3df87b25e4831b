/* The strategies that can be planned: when each applies, and which one `auto` takes. */
#pragma once

#include "service/plans/planner/predict.h"

/* A strategy, worked out for one demand. */
typedef struct {
    Layout layout;
    const char *unavailable; /* why not; then what follows is zero */
    SaltTable table;
    Prediction prediction;
} Option;

enum { MAX_OPTIONS = 6 };

typedef struct {
    Option items[MAX_OPTIONS]; /* the plain query first, then from simple to intricate */
    size_t count;
} Options;

Options strategies_work_out(const Demand *demand, Arena *arena);
/* With a fresh table for a layout that is already chosen. */
Option strategies_fill(const Demand *demand, Layout layout, Arena *arena);
const Option *strategies_find(const Options *options, Strategy strategy); /* NULL if it is not for this operation */
const Option *strategies_pick(const Demand *demand, const Options *options);

Side strategies_hot_side(const Demand *demand);
