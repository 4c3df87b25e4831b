#include "service/history/gate.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "parsers/report/saved_report.h"
#include "service/runs/lookup.h"

const char *gate_rule_name(GateRule rule)
{
    return rule == RULE_FAIL_ON ? "fail_on" : rule == RULE_MAX_RATIO ? "max_ratio" : "baseline";
}

const char *gate_status_name(GateStatus status)
{
    static const char *const names[] = {"passed", "inconclusive", "failed"};
    return names[status];
}

bool gate_rules_parse(const char *fail_on, const char *max_ratio, const char *baseline, GateRules *rules,
                      GError **error)
{
    *rules = (GateRules){.baseline = baseline};
    rules->given = (fail_on ? RULE_FAIL_ON : 0) | (max_ratio ? RULE_MAX_RATIO : 0) | (baseline ? RULE_BASELINE : 0);
    if (fail_on && !severity_parse(fail_on, &rules->fail_on))
        return fail(error, ERROR_USAGE, "the severity to fail on is \"%.100s\"; it must be info, low, medium or high",
                    fail_on);
    if (!max_ratio)
        return true;
    char *end;
    rules->max_ratio = g_ascii_strtod(max_ratio, &end);
    if (*end || !isfinite(rules->max_ratio) || rules->max_ratio < 1)
        return fail(error, ERROR_USAGE, "the largest ratio is \"%.100s\"; it must be a number, 1 or more, such as 7.5",
                    max_ratio);
    return true;
}

static unsigned broken_rules(const GateRules *rules, const Reading *reading, Trend trend)
{
    bool has_baseline = rules->given & RULE_BASELINE;
    if (reading->cause == CAUSE_SLOW_TASK || (has_baseline && trend != TREND_NEW && trend != TREND_WORSE))
        return 0;
    unsigned broken = (reading->severity >= rules->fail_on ? RULE_FAIL_ON : 0) |
                      (reading->ratio > rules->max_ratio ? RULE_MAX_RATIO : 0);
    broken &= rules->given;
    /* Beside other rules, a baseline only chooses the findings that they look at. */
    return has_baseline && (broken || rules->given == RULE_BASELINE) ? broken | RULE_BASELINE : broken;
}

static void describe_trend(GString *text, const GateFinding *item, const Reading *before)
{
    if (item->trend == TREND_NEW)
        g_string_append(text, " It is new.");
    else if (item->trend == TREND_FIXED)
        g_string_append(text, " It was skewed in the baseline.");
    else if (item->trend != TREND_NONE)
        g_string_append_printf(text, " It is %s: one task holds %.3g%% of the data, against %.3g%% in the baseline.",
                               trend_name(item->trend), 100 * reading_share(&item->reading),
                               100 * reading_share(before));
}

static const char *describe(const GateRules *rules, const GateFinding *item, const Reading *before, Arena *arena)
{
    const Reading *reading = &item->reading;
    if (reading->cause == CAUSE_SLOW_TASK)
        return "A slow task on even data, which never fails a gate.";
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Ratio %.1f", reading->ratio);
    if (item->broken & RULE_MAX_RATIO)
        g_string_append_printf(text, " (the limit is %g)", rules->max_ratio);
    g_string_append_printf(text, ", %s lost, severity %s", duration_text(reading->lost_ms),
                           severity_name(reading->severity));
    if (item->broken & RULE_FAIL_ON)
        g_string_append_printf(text, " (the gate fails on %s)", severity_name(rules->fail_on));
    describe_trend(g_string_append_c(text, '.'), item, before);
    return arena_strdup(arena, text->str);
}

static void add_note(Gate *gate, const char *note)
{
    g_assert(gate->note_count < MAX_GATE_NOTES);
    gate->notes[gate->note_count++] = note;
}

static const Stage *first_stage_lacking_tasks(const Run *run)
{
    for (uint32_t i = 0; i < run->stage_count; i++)
        if (stage_lacks_tasks(&run->stages[i]))
            return &run->stages[i];
    return NULL;
}

static void conclude(Gate *gate, const RunSummary *run)
{
    const Stage *lacking = first_stage_lacking_tasks(gate->report->run);
    gate->saw_all = run->complete && !lacking;
    if (gate->breach_count) {
        gate->status = GATE_FAILED;
        gate->summary = arena_printf(gate->report->arena, "%u %s the rules.", gate->breach_count,
                                     gate->breach_count == 1 ? "finding breaks" : "findings break");
    } else if (!run->complete) {
        gate->status = GATE_INCONCLUSIVE;
        gate->summary = "The log is incomplete, and what it has breaks no rule. Use the whole log, once the "
                        "application has ended.";
    } else if (lacking) {
        gate->status = GATE_INCONCLUSIVE;
        gate->summary = arena_printf(gate->report->arena,
                                     "The log has only %" PRId64 " of the %" PRId64 " tasks of stage %" PRId64
                                     ", so it may hide skew. If Spark dropped events, raise "
                                     "spark.scheduler.listenerbus.eventqueue.capacity.",
                                     lacking->tasks, lacking->planned_tasks, lacking->id);
    } else {
        gate->summary = "No finding breaks the rules.";
    }
    if (gate->breach_count && !gate->saw_all)
        add_note(gate, "The log is incomplete, so there may be more.");
    if (run->aborted)
        add_note(gate, "A stage failed, so the stages after it never ran and were not checked.");
}

Gate *gate_judge(const Report *report, const GateRules *rules, const RunReadings *baseline)
{
    Gate *gate = arena_array(report->arena, Gate, 1);
    *gate = (Gate){report, .rules = *rules, .findings = arena_array(report->arena, GateFinding, report->finding_count)};
    if (!rules->given)
        gate->rules = (GateRules){RULE_FAIL_ON, SEVERITY_LOW};
    RunSummary run = run_summary_of(report);
    for (uint32_t i = 0; i < report->finding_count; i++) {
        GateFinding *item = &gate->findings[i];
        item->reading = reading_of(&report->findings[i], true);
        Sighting before = {0};
        if (baseline)
            before = (Sighting){&baseline->run, run_readings_find(baseline, item->reading.id)};
        if (rules->given & RULE_BASELINE)
            item->trend = trend_between(before, (Sighting){&run, &item->reading});
        item->broken = broken_rules(&gate->rules, &item->reading, item->trend);
        item->detail = describe(&gate->rules, item, before.reading, report->arena);
        gate->breach_count += item->broken != 0;
    }
    conclude(gate, &run);
    if (!baseline)
        return gate;
    gate->baseline_run = arena_strdup(report->arena, baseline->run.id);
    if (!run_summary_is_whole(&baseline->run))
        add_note(gate, "The baseline ended early, so skew in stages that it never reached counts as new.");
    if (g_strcmp0(baseline->run.id, run.id) == 0)
        add_note(gate, "The baseline is this very run, so nothing can be new or worse.");
    return gate;
}

Gate *gate_by_default(const Report *report)
{
    return gate_judge(report, &(GateRules){0}, NULL);
}

static Gate *judge_without_baseline(const Report *report, const GateRules *rules, const char *why)
{
    Gate *gate = gate_judge(report, rules, NULL);
    add_note(gate, arena_printf(report->arena, "There is no baseline, so all skew counts as new: %s.", why));
    return gate;
}

Gate *gate_stored_run(const Service *service, const Report *report, const GateRules *rules, GError **error)
{
    if (!rules->baseline)
        return gate_judge(report, rules, NULL);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    const RunSummary *run = transaction ? lookup_run(transaction, report->run->id, arena, error) : NULL, *other;
    if (!run || !lookup_baseline(transaction, run, rules->baseline, true, arena, &other, error))
        return NULL;
    if (!other)
        return judge_without_baseline(report, rules, describe_missing_baseline(run, rules->baseline, arena));
    /* From the facts, since the stored findings may still be those of older rules. */
    g_autoptr(Analysis) before = lookup_analysis(service, transaction, other, error);
    if (!before)
        return NULL;
    RunReadings baseline = run_readings_of(before->report, arena);
    return gate_judge(report, rules, &baseline);
}

const SavedReports *gate_read_saved(const char *path, Arena *arena, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    const SavedReports *saved = source ? saved_reports_read(source, arena, error) : NULL;
    if (source && !saved)
        g_prefix_error(error, "%s: ", path);
    return saved;
}

/* A whole run before one that is not, then the newer. */
static bool is_better_baseline(const RunSummary *run, const RunSummary *best)
{
    if (run_summary_is_whole(run) != run_summary_is_whole(best))
        return run_summary_is_whole(run);
    return run->start_ms > best->start_ms;
}

Gate *gate_against_saved(const Report *report, const GateRules *rules, const SavedReports *saved, bool in_folder)
{
    if (saved->count == 1 && !in_folder)
        return gate_judge(report, rules, saved->items);
    const RunReadings *best = NULL;
    for (const RunReadings *item = saved->items; item < saved->items + saved->count; item++) {
        if (g_str_equal(item->run.id, report->run->id))
            return gate_judge(report, rules, item);
        if (g_str_equal(item->run.job, report->job) && (!best || is_better_baseline(&item->run, &best->run)))
            best = item;
    }
    return best ? gate_judge(report, rules, best)
                : judge_without_baseline(report, rules, "no saved report is of this job");
}
