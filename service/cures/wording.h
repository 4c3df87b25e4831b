/* Says what the plugin did in a run, and why. No sentence holds a key. */
#pragma once

#include "service/cures/observations.h"

enum { MOST_FINDINGS_OF_AN_OUTCOME = 100 };

typedef struct {
    const Observation *observation;
    Remedy applied;
    const Cure *before, *after; /* the judgement */
    const char *withdrawn_for;  /* NULL unless it was withdrawn in it */
    bool applies_cures;         /* the job's mode */
} Story;

/* Sets the outcome's title, status, remedies and summary. It has no summary if there is nothing to tell. */
void wording_tell_outcome(const Story *story, Outcome *outcome, Arena *arena);

const char *wording_remedy(Remedy remedy); /* "placed salts" */
const char *wording_loss(int64_t lost_ms, Arena *arena);
/* Why the plugin has no cure for a finding that it never planned one for. */
const char *wording_out_of_reach(const Finding *finding);
