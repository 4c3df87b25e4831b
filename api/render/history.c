#include "api/render/history.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"

json_t *ratio_json(double ratio)
{
    return json_real(round(ratio * 10) / 10);
}

static json_t *slow_tasks_json(const SlowTasks *slow)
{
    if (!slow->count)
        return json_null();
    return json_pack("{s:I, s:s, s:I}", "count", slow->count, "severity", severity_name(slow->severity), "lost_ms",
                     slow->lost_ms);
}

static json_t *run_result_json(const RunSummary *run)
{
    static const char *const marks[] = {[MARK_FAILED] = "failed", [MARK_EXCUSED] = "excused"};
    return json_pack("{s:s, s:s, s:I, s:s, s:o, s:I, s:s?, s:o, s:I, s:s?}", "verdict",
                     run_verdict_name(run_summary_verdict(run)), "outcome", outcome_name(run->outcome), "findings",
                     run->findings, "severity", severity_name(run->severity), "max_ratio", ratio_json(run->max_ratio),
                     "lost_ms", run->lost_ms, "headline", run->headline, "slow_tasks", slow_tasks_json(&run->slow),
                     "unjudged_stages", run->unjudged_stages, "gate", marks[run->gate_mark]);
}

json_t *run_summary_json(const RunSummary *run)
{
    json_t *labels = run->labels_json ? json_loads(run->labels_json, 0, NULL) : NULL;
    json_t *value =
        json_pack("{s:s?, s:s?, s:s?, s:s?, s:s?, s:o, s:b, s:b, s:I, s:I, s:I, s:I, s:I, s:I}", "id", run->id, "job",
                  run->job, "app_id", run->app_id, "app_name", run->app_name, "spark_version", run->spark_version,
                  "labels", labels ? labels : json_object(), "complete", run->complete, "aborted",
                  run->outcome == OUTCOME_FAILED, "start_ms", run->start_ms, "end_ms", run->end_ms, "stored_ms",
                  run->stored_ms, "events", run->events, "stages", run->stages, "input_rows", run->input_rows);
    json_object_update_new(value, run_result_json(run));
    return value;
}

json_t *run_list_json(const RunList *runs)
{
    json_t *items = json_array();
    for (uint32_t i = 0; i < runs->count; i++)
        json_array_append_new(items, run_summary_json(&runs->items[i]));
    return items;
}

json_t *job_json(const JobSummary *job)
{
    json_t *recent = json_array(), *whole = json_array();
    for (uint32_t i = job->recent_count; i-- > 0;) {
        json_array_append_new(recent, json_integer(job->recent_lost_ms[i]));
        json_array_append_new(whole, json_boolean(job->recent_whole[i]));
    }
    return json_pack("{s:s, s:I, s:I, s:I, s:o, s:o, s:o, s:o?}", "job", job->name, "runs", job->runs, "lost_ms",
                     job->lost_ms, "total_lost_ms", job->total_lost_ms, "recent_lost_ms", recent, "recent_whole", whole,
                     "newest_run", run_summary_json(&job->newest), "newest_whole_run",
                     job->newest_whole ? run_summary_json(job->newest_whole) : NULL);
}

json_t *job_list_json(const JobList *jobs)
{
    json_t *items = json_array();
    for (uint32_t i = 0; i < jobs->count; i++)
        json_array_append_new(items, job_json(&jobs->items[i]));
    return items;
}

static json_t *reading_json(const Reading *reading)
{
    if (!reading)
        return json_null();
    double share = round(reading_share(reading) * 1e5) / 1e5;
    return json_pack("{s:b, s:b, s:s, s:I, s:I, s:o, s:f, s:I, s:I, s:I, s:I, s:I}", "skewed",
                     reading_is_skewed(reading), "finished", reading->finished, "severity",
                     severity_name(reading->severity), "stage_id", reading->stage_id, "attempt", reading->attempt,
                     "ratio", ratio_json(reading->ratio), "share", share, "hot_bytes", reading->hot_bytes,
                     "total_bytes", reading->total_bytes, "task_ms", reading->task_ms, "typical_task_ms",
                     reading->typical_task_ms, "lost_ms", reading->lost_ms);
}

static json_t *point_json(const Point *point)
{
    json_t *value = reading_json(point->sighting.reading);
    json_object_set_new(value, "run_id", json_string(point->sighting.run->id));
    json_object_set_new(value, "start_ms", json_integer(point->sighting.run->start_ms));
    if (point->trend != TREND_NONE)
        json_object_set_new(value, "trend", json_string(trend_name(point->trend)));
    return value;
}

static json_t *track_json(const Track *track)
{
    json_t *points = json_array();
    for (uint32_t i = 0; i < track->point_count; i++)
        json_array_append_new(points, point_json(&track->points[i]));
    return json_pack("{s:s, s:s?, s:s, s:s, s:o*, s:s*, s:o}", "id", track->latest->id, "title", track->latest->title,
                     "cause", cause_name(track->latest->cause), "trend", trend_name(track->trend),
                     "growth_bytes_per_run", track->growth_bytes ? json_integer(track->growth_bytes) : NULL, "warning",
                     track->warning, "points", points);
}

json_t *history_json(const char *job, const History *history)
{
    json_t *findings = json_array();
    for (uint32_t i = 0; i < history->track_count; i++)
        json_array_append_new(findings, track_json(&history->tracks[i]));
    return json_pack("{s:s, s:o, s:o}", "job", job, "runs", run_list_json(&history->runs), "findings", findings);
}

static json_t *change_json(const Change *change)
{
    json_t *near = change->longest_task == NEAR_UNKNOWN ? NULL : json_boolean(change->longest_task != FAR_FROM_MEDIAN);
    json_t *remaining = NULL;
    if (change->remains != REMAINS_NOTHING)
        remaining = json_pack("{s:s, s:s}", "code", remains_name(change->remains), "detail", change->remains_detail);
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:o, s:o?, s:s, s:o?}", "id", change->id, "title", change->title,
                     "cause", cause_name(change->cause), "trend", change_trend_name(change->trend), "before",
                     reading_json(change->before), "after", reading_json(change->after), "near_median", near, "summary",
                     change->summary, "remaining", remaining);
}

json_t *run_comparison_json(const RunComparison *comparison)
{
    json_t *findings = json_array();
    for (uint32_t i = 0; i < comparison->change_count; i++)
        json_array_append_new(findings, change_json(&comparison->changes[i]));
    return json_pack("{s:o, s:o, s:b, s:o, s:s, s:o}", "run", run_summary_json(&comparison->run), "baseline",
                     run_summary_json(&comparison->baseline), "swapped", comparison->is_swapped, "passed_over",
                     run_list_json(&comparison->passed_over), "summary", comparison->summary, "findings", findings);
}

void run_comparison_append(Prose *prose, const RunComparison *comparison)
{
    prose_heading(prose, TONE_PLAIN, "Run %s of %s, against %s", comparison->run.id, comparison->run.job,
                  comparison->baseline.id);
    prose_paragraph(prose, "%s", comparison->summary);
    if (comparison->is_swapped)
        prose_paragraph(prose, "Run %s started first, so it is the baseline.", comparison->baseline.id);
    const RunList *passed_over = &comparison->passed_over;
    for (const RunSummary *run = passed_over->items; run < passed_over->items + passed_over->count; run++)
        prose_paragraph(prose, "Run %s was passed over, since %s.", run->id, outcome_clause(run->outcome));
    for (const Change *change = comparison->changes; change < comparison->changes + comparison->change_count;
         change++) {
        prose_heading(prose, TONE_PLAIN, "%s: %s", change_trend_name(change->trend), change->title);
        prose_paragraph(prose, "%s", change->summary);
        if (change->remains != REMAINS_NOTHING)
            prose_paragraph(prose, "What is left: %s", change->remains_detail);
    }
}

void plan_summaries_append(Prose *prose, PlanSummaries plans)
{
    if (!plans.count)
        return;
    prose_heading(prose, TONE_PLAIN, "Current plans");
    prose_gap(prose);
    for (const PlanSummary *plan = plans.items; plan < plans.items + plans.count; plan++)
        prose_item(prose, "Plan %s, version %" PRId64 ": %s; the fullest partition holds %s rows instead of %s.%s%s",
                   plan->name, plan->version, plan->strategy, count_text(plan->max_partition_rows),
                   count_text(plan->unsalted_max_partition_rows), plan->age.stale ? " Its counts are stale." : "",
                   plan->needs_redeploy ? " Its code needs redeploying." : "");
}
