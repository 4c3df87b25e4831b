/* Places counted keys in a finding's partitions, and tells which of them its hot task read. */
#pragma once

#include "model/counts.h"
#include "model/report.h"

typedef struct {
    const KeyCount *count;
    int64_t partition; /* -1 if it cannot be computed */
    bool in_hot_task;  /* or may be: see Placement.proven */
} PlacedKey;

enum { MAX_PLACED_KEYS = 20 };

typedef struct {
    PlacedKey keys[MAX_PLACED_KEYS]; /* the hot ones, most rows first; at least one, if any reaches the shuffle */
    size_t count;
    double scale;        /* rows in the log for each row in the counts */
    double rows_in_task; /* of these keys, as counted */
    bool located;        /* by their hashes; otherwise by their size alone */
    bool proven;         /* the hottest of these in the task is there by more than a likely coincidence */
} Placement;

/* `counts` has the side's key columns in order, with the types that Spark hashed. */
Placement key_placement_find(const Finding *finding, Side side, const Counts *counts);
