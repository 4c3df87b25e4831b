#include "model/history.h"

#include "model/excerpt.h"

/* Far above any real loss, and low enough for a job's sum over millions of runs. */
static const int64_t max_lost_ms = INT64_C(1) << 36;

bool job_name_check(const char *name, GError **error)
{
    if (!*name || g_str_equal(name, ".") || g_str_equal(name, ".."))
        return fail(error, ERROR_USAGE, "job is \"%s\", which cannot be part of a URL; choose another name", name);
    if (g_utf8_strlen(name, -1) > MAX_NAME_CHARACTERS)
        return fail(error, ERROR_USAGE, "job is longer than %d characters", MAX_NAME_CHARACTERS);
    return true;
}

bool label_check(const char *label, GError **error)
{
    if (!strchr(label, ':') || *label == ':')
        return fail(error, ERROR_USAGE, "label is \"%.100s\"; write it as name:value, such as branch:main", label);
    if (g_utf8_strlen(label, -1) > MAX_NAME_CHARACTERS)
        return fail(error, ERROR_USAGE, "a label is longer than %d characters", MAX_NAME_CHARACTERS);
    return true;
}

static void add_slow_task(RunSummary *summary, const Finding *finding)
{
    if (finding->severity < SEVERITY_MEDIUM)
        return;
    SlowTasks *slow = &summary->slow;
    slow->count++;
    slow->severity = MAX(slow->severity, finding->severity);
    slow->lost_ms = MIN(slow->lost_ms + finding->total_lost_ms, max_lost_ms);
    if (!summary->headline)
        summary->headline = finding->title;
}

static void add_skew(RunSummary *summary, const Finding *finding)
{
    if (finding->severity == SEVERITY_INFO)
        return;
    if (!summary->findings++)
        summary->headline = finding->title;
    summary->severity = MAX(summary->severity, finding->severity);
    summary->max_ratio = MAX(summary->max_ratio, finding->ratio);
    summary->lost_ms = MIN(summary->lost_ms + finding->total_lost_ms, max_lost_ms);
}

RunSummary run_summary_of(const Report *report)
{
    const Run *run = report->run;
    RunSummary summary = {
        .id = run->id,
        .job = report->job,
        .app_id = run->app_id,
        .app_name = run->app_name,
        .spark_version = run->spark_version,
        .labels_json = "{}",
        .start_ms = run->start_ms,
        .end_ms = run->end_ms,
        .events = run->events,
        .stages = run_stage_total(run),
        .input_rows = run_input_rows(run),
        .complete = run->complete,
        .outcome = run_outcome(run),
        .unjudged_stages = report->unjudged_total,
    };
    for (const Finding *finding = report->findings; finding < report->findings + report->finding_count; finding++)
        if (finding->cause == CAUSE_SLOW_TASK)
            add_slow_task(&summary, finding);
        else
            add_skew(&summary, finding);
    return summary;
}

bool run_summary_is_whole(const RunSummary *run)
{
    return run->outcome == OUTCOME_WHOLE;
}

RunVerdict run_summary_verdict(const RunSummary *run)
{
    if (run->findings)
        return RUN_SKEWED;
    if (!run_summary_is_whole(run))
        return RUN_UNKNOWN;
    if (run->slow.count)
        return RUN_SLOW_TASK;
    return run->unjudged_stages ? RUN_PARTLY_JUDGED : RUN_EVEN;
}

const char *run_verdict_name(RunVerdict verdict)
{
    static const char *const names[] = {"skewed", "unknown", "slow_task", "partly_judged", "even"};
    return names[verdict];
}
