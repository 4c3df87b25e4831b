/* The life of a cure: planned from a skewed run, judged by each run that applies it, and renewed, withdrawn or
 * retired. It reads no clock and no database. */
#pragma once

#include "service/cures/observations.h"

/* What the operators of one report share. */
typedef struct {
    const PluginReport *report;
    const char *run_id;
    Arena *arena;
    GHashTable *charged; /* the executions whose cost has been laid at one cure's door, by id plus one */
} Hearing;

/* Brings the operator's cure, and its outcome in this run, up to date. False if there is nothing to store. */
bool judge_operator(const Hearing *hearing, Observations observations, Cure *cure, Outcome *outcome);
