/* Whether a run can vouch for its job. Only a whole one can: in any other, skew may lie in what is missing. */
#pragma once

#include "model/run.h"

/* The database holds these as numbers, so a new one goes last. */
typedef enum {
    OUTCOME_WHOLE,
    OUTCOME_INCOMPLETE, /* the log stops early, or lacks a part */
    OUTCOME_FAILED,
    OUTCOME_LOST_EVENTS,
    OUTCOME_NO_STAGES,
    OUTCOME_COUNT,
} RunOutcome;

RunOutcome run_outcome(const Run *run);
const char *outcome_name(RunOutcome outcome);
/* For after "but" or a colon: "the run failed". NULL for a whole run. */
const char *outcome_clause(RunOutcome outcome);
/* Sentences that give the evidence and what to do. NULL for a whole run. */
const char *run_outcome_explain(const Run *run, Arena *arena);
