#include "service/history/compare.h"

#include "base/units.h"
#include "service/history/remains.h"
#include "service/runs/lookup.h"

static int64_t longest_task_ms(const Reading *reading)
{
    return MAX(reading->task_ms, reading->finding->stage->metrics[METRIC_DURATION]->max);
}

static const char *describe_unknown(const Change *change, const RunSummary *run)
{
    if (change->after ? !change->after->finished : !run_summary_is_whole(run))
        return "The run ended before this stage did, so it cannot tell.";
    return "The run read far less input than the baseline, too little to show this skew.";
}

static const char *describe(const Change *change, const RunSummary *run, Arena *arena)
{
    if (change->trend == TREND_NONE)
        return describe_unknown(change, run);
    const Reading *before = change->before, *after = change->after;
    if (!after)
        return arena_printf(arena, "The stage is gone, as after a broadcast or a rewrite. Its longest task took %s.",
                            duration_text(longest_task_ms(before)));
    static const char *const relations[] = {
        [NEAR_MEDIAN] = "near", [WITHIN_WOBBLE] = "within a second of", [FAR_FROM_MEDIAN] = "against"};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The longest task %s %s", after->finished ? "takes" : "had run for",
                    duration_text(longest_task_ms(after)));
    if (before)
        g_string_append_printf(text, " (was %s)", duration_text(longest_task_ms(before)));
    g_string_append_printf(text, ", %s the median of %s. The heaviest holds %.1fx a typical task's data",
                           relations[change->longest_task],
                           duration_text(after->finding->stage->metrics[METRIC_DURATION]->median), after->ratio);
    if (before)
        g_string_append_printf(text, " (was %.1fx)", before->ratio);
    g_autofree char *sentences = g_string_free(g_string_append_c(text, '.'), FALSE);
    return arena_strdup(arena, sentences);
}

static void add_change(RunComparison *comparison, const Reading *before, const Reading *after)
{
    const Reading *skewed = reading_is_skewed(after) ? after : before;
    Change *change = &comparison->changes[comparison->change_count++];
    *change = (Change){skewed->id, skewed->title, skewed->cause, before, after};
    change->trend = trend_between((Sighting){&comparison->baseline, before}, (Sighting){&comparison->run, after});
    change_judge(change, comparison->arena);
    change->summary = describe(change, &comparison->run, comparison->arena);
}

static UnitText lost_text(const RunSummary *run)
{
    return run->lost_ms ? format_duration(run->lost_ms) : (UnitText){"none"};
}

static const char *summarise(const RunComparison *comparison)
{
    if (!comparison->change_count)
        return "Neither run shows skew.";
    uint32_t counts[TREND_FIXED + 1] = {0};
    for (uint32_t i = 0; i < comparison->change_count; i++)
        counts[comparison->changes[i].trend]++;
    g_autoptr(GString) text = g_string_new(NULL);
    for (Trend trend = TREND_NONE; trend <= TREND_FIXED; trend++)
        if (counts[trend])
            g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", counts[trend], change_trend_name(trend));
    return arena_printf(comparison->arena, "%s. Time lost to skew went from %s to %s.", text->str,
                        lost_text(&comparison->baseline).text, lost_text(&comparison->run).text);
}

const char *change_trend_name(Trend trend)
{
    return trend == TREND_NONE ? "unknown" : trend_name(trend);
}

RunComparison *compare_reports(const Report *baseline, const Report *report)
{
    Arena *arena = arena_new();
    RunReadings before = run_readings_of(baseline, arena), after = run_readings_of(report, arena);
    RunComparison *comparison = arena_array(arena, RunComparison, 1);
    *comparison = (RunComparison){after.run, before.run, .arena = arena};
    comparison->changes = arena_array(arena, Change, baseline->finding_count + report->finding_count);
    for (uint32_t i = 0; i < report->finding_count; i++) {
        const Reading *now = run_readings_find(&after, report->findings[i].id);
        if (reading_is_skewed(now))
            add_change(comparison, run_readings_find(&before, now->id), now);
    }
    for (uint32_t i = 0; i < baseline->finding_count; i++) {
        const Reading *then = run_readings_find(&before, baseline->findings[i].id);
        const Reading *now = run_readings_find(&after, then->id);
        if (reading_is_skewed(then) && !reading_is_skewed(now))
            add_change(comparison, then, now);
    }
    comparison->summary = summarise(comparison);
    return comparison;
}

RunComparison *compare_stored_runs(const Service *service, const char *run_id, const char *baseline, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    const RunSummary *run = transaction ? lookup_run(transaction, run_id, arena, error) : NULL, *other;
    if (!run || !lookup_baseline(transaction, run, baseline, false, arena, &other, error))
        return NULL;
    if (!other)
        return fail_null(error, ERROR_NOT_FOUND, "%s; give a run's id as baseline",
                         describe_missing_baseline(run, baseline, arena));
    g_autoptr(Analysis) before = lookup_analysis(service, transaction, other, error);
    Analysis *after = before ? lookup_analysis(service, transaction, run, error) : NULL;
    if (!after)
        return NULL;
    RunComparison *comparison = compare_reports(before->report, after->report);
    comparison->run.stored_ms = run->stored_ms;
    comparison->run.labels_json = arena_strdup(comparison->arena, run->labels_json);
    comparison->baseline.stored_ms = other->stored_ms;
    comparison->baseline.labels_json = arena_strdup(comparison->arena, other->labels_json);
    comparison->stored[0] = g_steal_pointer(&before);
    comparison->stored[1] = after;
    return comparison;
}

void run_comparison_free(RunComparison *comparison)
{
    if (!comparison)
        return;
    analysis_free(comparison->stored[0]);
    analysis_free(comparison->stored[1]);
    arena_free(comparison->arena);
}
