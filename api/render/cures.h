/* A job's cures, and what came of them in a run. */
#pragma once

#include "api/render/prose.h"
#include "model/cure.h"

json_t *cure_json(const Cure *cure);
json_t *cures_json(Cures cures);
void cures_append(Prose *prose, const char *job, Cures cures, int64_t total_saved_ms);

json_t *outcome_json(const Outcome *outcome);
json_t *report_outcomes_json(const Report *report);
/* "2 cures were applied, and saved about 3 min. 1 is ready for the next run." NULL if there is nothing to say. */
char *report_outcomes_describe(const Report *report);
