/* Turns a run's facts into findings with their causes, AQE verdicts and advice. */
#pragma once

#include "model/report.h"

/* Raise it whenever a change alters findings, so that stored ones are rebuilt. */
enum { DIAGNOSIS_VERSION = 2 };

/* The time lost at which a finding becomes `medium` and `high`. The report borrows `run`. */
Report *diagnose_run(const Run *run, int64_t medium_ms, int64_t high_ms);
/* The excerpt of a run, of a section, or of excerpts joined together, with which it shares memory. Its `rules` are for
 * the caller to set. */
Run *diagnose_excerpt(const Run *run, int64_t medium_ms, int64_t high_ms);
/* Gives the report another job, and names the hot-key tables that belong to that job alone. */
void diagnose_set_job(Report *report, const char *job);
