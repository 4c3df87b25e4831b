#include "service/history/compare.h"

#include "base/units.h"
#include "service/history/remains.h"
#include "service/runs/lookup.h"

static int64_t longest_task_ms(const Reading *reading)
{
    return MAX(reading->task_ms, reading->finding->stage->metrics[METRIC_DURATION]->max);
}

static const char *describe_unknown(const Change *change, const RunComparison *comparison, Arena *arena)
{
    const Reading *after = change->after;
    if (reading_is_skewed(after))
        return arena_printf(arena, "It is skewed, and the baseline cannot tell whether it was: %s.",
                            outcome_clause(comparison->baseline.outcome));
    RunOutcome outcome = comparison->run.outcome;
    if (outcome != OUTCOME_WHOLE && !(outcome == OUTCOME_INCOMPLETE && after && after->finished))
        return arena_printf(arena, "This run cannot tell: %s.", outcome_clause(outcome));
    if (after && after->is_unjudged)
        return "Its data went through too few tasks to show whether one partition is hot.";
    return "The run read far less input than the baseline, too little to show this skew.";
}

static const char *describe(const Change *change, const RunComparison *comparison, Arena *arena)
{
    if (change->trend == TREND_NONE)
        return describe_unknown(change, comparison, arena);
    if (change->trend == TREND_ABSENT)
        return "The run shows neither this operator nor its query. The query may have been dropped, skipped or "
               "rewritten, so this is not known to be a fix.";
    const Reading *before = change->before, *after = change->after;
    if (!after)
        return arena_printf(arena,
                            "Its query ran without this stage, as after a broadcast or a rewrite. The stage's longest "
                            "task took %s.",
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
    if (change->trend == TREND_WORSE && before && worsening_between(before, after) == WORSENING_MORE_HOT_TASKS)
        g_string_append(text, ", and more tasks are hot");
    g_autofree char *sentences = g_string_free(g_string_append_c(text, '.'), FALSE);
    return arena_strdup(arena, sentences);
}

static void add_change(RunComparison *comparison, Sighting before, Sighting after)
{
    const Reading *skewed = reading_is_skewed(after.reading) ? after.reading : before.reading;
    Change *change = &comparison->changes[comparison->change_count++];
    *change = (Change){skewed->id, skewed->title, skewed->cause, before.reading, after.reading};
    change->trend = trend_between(before, after);
    bool was_seen = run_summary_is_whole(before.run) || (before.reading && before.reading->finished);
    if (change->trend == TREND_NEW && !was_seen)
        change->trend = TREND_NONE;
    change_judge(change, comparison->arena);
    change->summary = describe(change, comparison, comparison->arena);
}

static UnitText lost_text(const RunSummary *run)
{
    return run->lost_ms ? format_duration(run->lost_ms) : (UnitText){"none"};
}

/* NULL if both runs are whole. */
static const char *doubt_of(const RunComparison *comparison)
{
    bool is_of_run = !run_summary_is_whole(&comparison->run);
    const RunSummary *doubted = is_of_run ? &comparison->run : &comparison->baseline;
    if (run_summary_is_whole(doubted))
        return NULL;
    return arena_printf(comparison->arena, "The %s run cannot tell all, since %s.", is_of_run ? "later" : "earlier",
                        outcome_clause(doubted->outcome));
}

static const char *summarise(const RunComparison *comparison)
{
    const char *doubt = doubt_of(comparison);
    if (!comparison->change_count)
        return doubt ? doubt : "Neither run shows skew.";
    uint32_t counts[TREND_COUNT] = {0};
    for (uint32_t i = 0; i < comparison->change_count; i++)
        counts[comparison->changes[i].trend]++;
    g_autoptr(GString) text = g_string_new(NULL);
    for (Trend trend = TREND_NONE; trend < TREND_COUNT; trend++)
        if (counts[trend])
            g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", counts[trend], change_trend_name(trend));
    if (doubt)
        return arena_printf(comparison->arena, "%s. %s", text->str, doubt);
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
            add_change(comparison, sighting_in(&before, now), (Sighting){&after.run, now});
    }
    for (uint32_t i = 0; i < baseline->finding_count; i++) {
        const Reading *then = run_readings_find(&before, baseline->findings[i].id);
        Sighting now = sighting_in(&after, then);
        if (reading_is_skewed(then) && !reading_is_skewed(now.reading))
            add_change(comparison, (Sighting){&before.run, then}, now);
    }
    comparison->summary = summarise(comparison);
    return comparison;
}

static bool started_before(const RunSummary *one, const RunSummary *other)
{
    return one->start_ms != other->start_ms ? one->start_ms < other->start_ms : one->key < other->key;
}

static RunList list_passed_over(Transaction *transaction, const RunSummary *run, const FoundBaseline *found,
                                Arena *arena)
{
    if (!found->earlier.job)
        return (RunList){0};
    RunFilter filter = {run->job, found->earlier.label, .limit = RECENT_RUNS, .before = run};
    RunList runs = stored_runs(transaction, &filter, arena);
    uint32_t count = 0;
    for (uint32_t i = 0; i < runs.count && started_before(found->run, &runs.items[i]); i++)
        if (!run_summary_is_whole(&runs.items[i]))
            runs.items[count++] = runs.items[i];
    return (RunList){runs.items, count};
}

static void add_filing(RunSummary *summary, const RunSummary *stored, Arena *arena)
{
    summary->stored_ms = stored->stored_ms;
    summary->gate_mark = stored->gate_mark;
    summary->labels_json = arena_strdup(arena, stored->labels_json);
}

RunComparison *compare_stored_runs(const Service *service, const char *run_id, const char *baseline, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    const RunSummary *run = transaction ? lookup_run(transaction, run_id, arena, error) : NULL;
    FoundBaseline found;
    if (!run || !lookup_baseline(transaction, run, baseline, BASELINE_OF_COMPARISON, arena, &found, error))
        return NULL;
    if (!found.run)
        return fail_null(error, ERROR_NOT_FOUND, "%s; give a run's id as baseline", found.why_none);
    bool is_swapped = started_before(run, found.run);
    const RunSummary *older = is_swapped ? run : found.run, *newer = is_swapped ? found.run : run;
    g_autoptr(Analysis) before = lookup_analysis(service, transaction, older, error);
    Analysis *after = before ? lookup_analysis(service, transaction, newer, error) : NULL;
    if (!after)
        return NULL;
    g_autoptr(RunComparison) comparison = compare_reports(before->report, after->report);
    comparison->stored[0] = g_steal_pointer(&before);
    comparison->stored[1] = after;
    comparison->is_swapped = is_swapped;
    comparison->passed_over = list_passed_over(transaction, run, &found, comparison->arena);
    add_filing(&comparison->run, newer, comparison->arena);
    add_filing(&comparison->baseline, older, comparison->arena);
    return transaction_check(transaction, error) ? g_steal_pointer(&comparison) : NULL;
}

void run_comparison_free(RunComparison *comparison)
{
    if (!comparison)
        return;
    analysis_free(comparison->stored[0]);
    analysis_free(comparison->stored[1]);
    arena_free(comparison->arena);
}
