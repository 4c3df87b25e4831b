/* Runs, jobs, histories and comparisons, as JSON and for people. */
#pragma once

#include "api/render/prose.h"
#include "base/json.h"
#include "model/snapshot.h"
#include "service/history/compare.h"
#include "service/history/history.h"

json_t *run_summary_json(const RunSummary *run);
json_t *run_list_json(const RunList *runs);
json_t *job_json(const JobSummary *job);
json_t *job_list_json(const JobList *jobs);
json_t *history_json(const char *job, const History *history);

json_t *run_comparison_json(const RunComparison *comparison);
void run_comparison_append(Prose *prose, const RunComparison *comparison);
void plan_summaries_append(Prose *prose, PlanSummaries plans);

/* To one decimal place, as in a report. */
json_t *ratio_json(double ratio);
