#include "model/history.h"

#include <stdlib.h>

/* The hot task must gain or lose this much on the rest of its stage to count as a change. */
static const double notable_change = 1.25;
/* Past this share the task cannot get noticeably longer. */
static const double full_share = 0.98;
/* Far above any real loss, and low enough for a job's sum over millions of runs. */
static const int64_t max_lost_ms = INT64_C(1) << 36;

/* How many times smaller an input must be to hide skew under the size floor, or a join behind a broadcast. */
enum { HIDES_SKEW = 2, HIDES_OPERATOR = 10 };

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

/* AQE also cancels stages that it no longer needs, but none of their tasks fails. */
static bool failed_for_good(const Run *run, uint32_t place)
{
    const Stage *stage = &run->stages[place];
    bool was_retried = place + 1 < run->stage_count && stage[1].id == stage->id;
    return stage->status == STAGE_FAILED && stage->failed_attempts > 0 && !was_retried;
}

static void add_finding(RunSummary *summary, const Finding *finding)
{
    Reading reading = reading_of(finding, true);
    if (!reading_is_skewed(&reading))
        return;
    if (!summary->findings++)
        summary->headline = finding->title;
    summary->severity = MAX(summary->severity, reading.severity);
    summary->max_ratio = MAX(summary->max_ratio, reading.ratio);
    summary->lost_ms = MIN(summary->lost_ms + reading.lost_ms, max_lost_ms);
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
        .stages = run->stage_count,
        .complete = run->complete,
    };
    for (uint32_t i = 0; i < run->stage_count; i++) {
        summary.input_rows = quantity_add(summary.input_rows, run->stages[i].metrics[METRIC_INPUT_RECORDS]->total);
        summary.aborted |= failed_for_good(run, i);
    }
    for (uint32_t i = 0; i < report->finding_count; i++)
        add_finding(&summary, &report->findings[i]);
    return summary;
}

bool run_summary_is_whole(const RunSummary *run)
{
    return run->complete && !run->aborted;
}

Reading reading_of(const Finding *finding, bool is_finding)
{
    return (Reading){
        .id = finding->id,
        .title = is_finding ? finding->title : NULL,
        .is_finding = is_finding,
        .finished = finding->stage->status == STAGE_SUCCEEDED && !stage_lacks_tasks(finding->stage),
        .cause = finding->cause,
        .severity = is_finding ? finding->severity : SEVERITY_INFO,
        .stage_id = finding->stage->id,
        .attempt = finding->stage->attempt,
        .ratio = finding->ratio,
        .unit = unit_name(finding->unit),
        .hot = finding->hot,
        .total = finding->total,
        .hot_bytes = finding->hot_bytes,
        .total_bytes = finding->total_bytes,
        .task_ms = finding->task_ms,
        .typical_task_ms = finding->typical_task_ms,
        .lost_ms = is_finding ? finding->total_lost_ms : 0,
        .finding = finding,
    };
}

RunReadings run_readings_of(const Report *report, Arena *arena)
{
    RunReadings readings = {run_summary_of(report),
                            arena_array(arena, Reading, report->finding_count + report->even_count)};
    for (uint32_t i = 0; i < report->finding_count; i++)
        readings.items[readings.count++] = reading_of(&report->findings[i], true);
    for (uint32_t i = 0; i < report->even_count; i++)
        readings.items[readings.count++] = reading_of(&report->even[i], false);
    run_readings_sort(&readings);
    return readings;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const Reading *)a)->id, ((const Reading *)b)->id);
}

void run_readings_sort(RunReadings *readings)
{
    qsort(readings->items, readings->count, sizeof(Reading), compare_ids);
}

const Reading *run_readings_find(const RunReadings *readings, const char *id)
{
    const Reading wanted = {.id = id};
    return readings->count ? bsearch(&wanted, readings->items, readings->count, sizeof(Reading), compare_ids) : NULL;
}

bool reading_is_skewed(const Reading *reading)
{
    return reading && reading->cause != CAUSE_SLOW_TASK && reading->severity > SEVERITY_INFO;
}

static double share_of(int64_t part, int64_t whole)
{
    return whole > 0 ? CLAMP((double)part / whole, 0, 1) : 0;
}

double reading_share(const Reading *reading)
{
    return reading->cause == CAUSE_SLOW_TASK ? share_of(reading->hot_bytes, reading->total_bytes)
                                             : share_of(reading->hot, reading->total);
}

const char *trend_name(Trend trend)
{
    static const char *const names[] = {NULL, "new", "worse", "steady", "better", "fixed"};
    return names[trend];
}

/* The hot task's data over that of all the others. */
static double odds(const Reading *reading, bool in_bytes)
{
    double share = in_bytes ? share_of(reading->hot_bytes, reading->total_bytes) : reading_share(reading);
    share = MIN(share, full_share);
    return share / (1 - share);
}

static Trend trend_of_share(const Reading *before, const Reading *after)
{
    bool in_bytes = g_strcmp0(before->unit, after->unit) != 0 && before->total_bytes > 0 && after->total_bytes > 0;
    double was = odds(before, in_bytes), is = odds(after, in_bytes);
    if (is > was * notable_change)
        return TREND_WORSE;
    return is * notable_change < was ? TREND_BETTER : TREND_STEADY;
}

static bool shows_cure(Sighting before, Sighting after)
{
    int64_t rows_before = before.run->input_rows, rows_after = after.run->input_rows;
    if (!after.reading)
        return run_summary_is_whole(after.run) && rows_after >= rows_before / HIDES_OPERATOR;
    if (!after.reading->finished)
        return false;
    return rows_after > rows_before / HIDES_SKEW || !rows_before ||
           trend_of_share(before.reading, after.reading) == TREND_BETTER;
}

static bool is_about(int64_t one, int64_t other)
{
    return llabs(one - other) <= MAX(one, other) / 10;
}

/* A salt that copies the other side and spreads nothing lowers the share of a hot task that is as large as ever. */
static bool is_only_diluted(Sighting before, Sighting after)
{
    return before.reading->hot_bytes > 0 && is_about(before.reading->hot_bytes, after.reading->hot_bytes) &&
           is_about(before.run->input_rows, after.run->input_rows);
}

Trend trend_between(Sighting before, Sighting after)
{
    if (!reading_is_skewed(before.reading))
        return reading_is_skewed(after.reading) ? TREND_NEW : TREND_NONE;
    if (!reading_is_skewed(after.reading))
        return shows_cure(before, after) ? TREND_FIXED : TREND_NONE;
    /* A whole run's log may have lost task events. The hot one may be among them, so only growth is certain. */
    if (!after.reading->finished && run_summary_is_whole(after.run))
        return trend_of_share(before.reading, after.reading) == TREND_WORSE ? TREND_WORSE : TREND_STEADY;
    /* The sizes of an unfinished stage are guesses, but a stage that used to finish and now fails is a fact. */
    if (!after.reading->finished)
        return before.reading->finished && after.run->aborted ? TREND_WORSE : TREND_STEADY;
    Trend trend = trend_of_share(before.reading, after.reading);
    return trend == TREND_BETTER && is_only_diluted(before, after) ? TREND_STEADY : trend;
}
