#include "service/history/gate.h"

#include <math.h>

#include "base/units.h"
#include "model/history_factors.h"
#include "service/history/words.h"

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

/* One operator under judgement. */
typedef struct {
    const GateRules *rules;
    Sighting now;
    Sighting before;     /* in the run that it is held against */
    bool is_long_before; /* that run is not the baseline, but the first of a series of small steps */
    Worsening worsening;
    Trend trend;
} Case;

/* Where the operator last changed, as of the baseline. Each step since was too small to count, but their sum may. */
static Sighting start_of_steady_stretch(const Baseline *baseline, const Reading *reading)
{
    uint32_t length = 0;
    while (length < baseline->earlier_count &&
           reading_is_skewed(sighting_in(&baseline->earlier[length], reading).reading))
        length++;
    Sighting start = {0};
    for (int64_t age = length; age >= 0; age--) {
        Sighting next = sighting_in(age ? &baseline->earlier[age - 1] : baseline->readings, reading);
        if (trend_between(start, next) != TREND_STEADY ||
            worsening_between(start.reading, next.reading) != WORSENING_NONE)
            start = next;
    }
    return start;
}

/* Sets the trend and the worsening, and returns whether the operator is new or worse. */
static bool hold_against(Case *item, Sighting before)
{
    item->before = before;
    item->trend = trend_between(before, item->now);
    if (reading_is_skewed(before.reading) && reading_is_skewed(item->now.reading))
        item->worsening = worsening_between(before.reading, item->now.reading);
    if (item->worsening == WORSENING_SEVERITY && item->rules->given & RULE_FAIL_ON)
        item->trend = TREND_WORSE;
    return item->trend == TREND_NEW || item->trend == TREND_WORSE;
}

static bool is_over_max_ratio(const GateRules *rules, const Reading *reading)
{
    return rules->given & RULE_MAX_RATIO && reading_ratio(reading) > rules->max_ratio;
}

/* An operator that is skewed in neither run has no trend, but a low `max_ratio` still holds for it. */
static Trend trend_below_findings(const Case *item)
{
    const Reading *before = item->before.reading;
    if (!before || !is_over_max_ratio(item->rules, before))
        return TREND_NEW;
    return reading_ratio(item->now.reading) > reading_ratio(before) * NOTABLE_CHANGE ? TREND_WORSE : TREND_STEADY;
}

static void find_trend(Case *item, const Baseline *baseline)
{
    const Reading *reading = item->now.reading;
    if (hold_against(item, baseline ? sighting_in(baseline->readings, reading) : (Sighting){0}))
        return;
    if (!reading_is_skewed(reading)) {
        if (!reading_is_skewed(item->before.reading) && is_over_max_ratio(item->rules, reading))
            item->trend = trend_below_findings(item);
        return;
    }
    Case long_view = {item->rules, item->now, .is_long_before = true};
    if (baseline && item->trend == TREND_STEADY && hold_against(&long_view, start_of_steady_stretch(baseline, reading)))
        *item = long_view;
}

static unsigned broken_rules(const Case *item)
{
    const GateRules *rules = item->rules;
    const Reading *reading = item->now.reading;
    bool has_baseline = rules->given & RULE_BASELINE;
    if (has_baseline && item->trend != TREND_NEW && item->trend != TREND_WORSE)
        return 0;
    unsigned broken = is_over_max_ratio(rules, reading) ? RULE_MAX_RATIO : 0;
    bool has_severity = reading->is_finding && reading->cause != CAUSE_SLOW_TASK;
    if (rules->given & RULE_FAIL_ON && has_severity && reading->severity >= rules->fail_on)
        broken |= RULE_FAIL_ON;
    /* Beside other rules, a baseline only chooses the findings that they look at. */
    return has_baseline && (broken || rules->given == RULE_BASELINE) ? broken | RULE_BASELINE : broken;
}

static void describe_trend(GString *text, const Case *item, Arena *arena)
{
    const Reading *before = item->before.reading, *now = item->now.reading;
    if (item->trend == TREND_NONE)
        return;
    if (item->trend == TREND_NEW || item->trend == TREND_FIXED) {
        g_string_append(text, item->trend == TREND_NEW ? " It is new." : " It was skewed in the baseline.");
        return;
    }
    const char *then = item->is_long_before
                           ? arena_printf(arena, "run %s, since when it has grown in small steps", item->before.run->id)
                           : "the baseline";
    Worsening shown = item->trend == TREND_WORSE ? item->worsening : WORSENING_NONE;
    g_string_append_printf(text, " It is %s: %s in %s.", trend_name(item->trend),
                           change_in_words(shown, before, now, arena), then);
}

static void describe_acceptance(GString *text, const GateFinding *item)
{
    const Acceptance *acceptance = item->acceptance;
    if (item->acceptance_state == ACCEPTANCE_HOLDS)
        g_string_append_printf(text, " It is accepted until %s: %s", acceptance->until, acceptance->reason);
    else if (item->acceptance_state == ACCEPTANCE_EXPIRED)
        g_string_append_printf(text, " Its acceptance ended on %s.", acceptance->until);
    else if (item->acceptance_state == ACCEPTANCE_OUTGROWN)
        g_string_append(text, " It is worse than it was accepted to be.");
}

static const char *describe(const Case *item, const GateFinding *judged, Arena *arena)
{
    const Reading *reading = &judged->reading;
    bool is_over = is_over_max_ratio(item->rules, reading);
    if (reading->cause == CAUSE_SLOW_TASK && !is_over)
        return "A slow task on even data, which never fails a gate.";
    g_autoptr(GString) text = g_string_new(NULL);
    double ratio = is_over ? reading_ratio(reading) : reading->ratio;
    g_string_printf(text, "Ratio %.*f", ratio < HOT_TASK_RATIO && is_over ? 2 : 1, ratio);
    if (judged->broken & RULE_MAX_RATIO)
        g_string_append_printf(text, " (the limit is %g)", item->rules->max_ratio);
    if (reading->is_finding)
        g_string_append_printf(text, ", %s lost, severity %s", duration_text(reading->lost_ms),
                               severity_name(reading->severity));
    else
        g_string_append(text, ", too little to be a finding");
    if (judged->broken & RULE_FAIL_ON)
        g_string_append_printf(text, " (the gate fails on %s)", severity_name(item->rules->fail_on));
    describe_trend(g_string_append_c(text, '.'), item, arena);
    describe_acceptance(text, judged);
    return arena_strdup(arena, text->str);
}

static void judge_operator(Gate *gate, Sighting now, const Baseline *baseline)
{
    Case item = {&gate->rules, now};
    if (gate->rules.given & RULE_BASELINE)
        find_trend(&item, baseline);
    GateFinding *judged = &gate->findings[gate->finding_count++];
    *judged = (GateFinding){*now.reading, item.trend, broken_rules(&item)};
    if (judged->broken) {
        judged->acceptance = acceptances_find(gate->rules.accepted, now.reading);
        judged->acceptance_state = acceptance_state(judged->acceptance, now);
    }
    if (judged->acceptance_state == ACCEPTANCE_HOLDS) {
        judged->broken = 0;
        gate->excused_count++;
    }
    gate->breach_count += judged->broken != 0;
    judged->detail = describe(&item, judged, gate->report->arena);
}

void gate_add_note(Gate *gate, const char *note)
{
    g_assert(gate->note_count < MAX_GATE_NOTES);
    gate->notes[gate->note_count++] = note;
}

static uint32_t count_absent(const RunReadings *baseline, const RunReadings *run)
{
    uint32_t absent = 0;
    for (const Reading *then = baseline->items; then < baseline->items + baseline->count; then++)
        absent += reading_is_skewed(then) && !sighting_in(run, then).query_ran;
    return absent;
}

static const char *find_doubt(const Run *run, uint32_t absent, Arena *arena)
{
    const char *doubt = run_outcome_explain(run, arena);
    if (doubt || !absent)
        return doubt;
    if (!run->ending.is_known)
        return "A skewed query of the baseline did not run, and the release that stored this run did not keep whether "
               "it failed. Post its log again.";
    if (run->ending.caught_errors)
        return "A skewed query of the baseline did not run, and a query failed on a table or path.";
    return NULL;
}

static void conclude(Gate *gate, uint32_t absent)
{
    Arena *arena = gate->report->arena;
    gate->doubt = find_doubt(gate->report->run, absent, arena);
    if (gate->breach_count) {
        gate->status = GATE_FAILED;
        gate->summary = arena_printf(arena, "%u %s the rules.", gate->breach_count,
                                     gate->breach_count == 1 ? "finding breaks" : "findings break");
        if (gate->doubt)
            gate_add_note(gate, arena_printf(arena, "There may be more. %s", gate->doubt));
    } else if (gate->doubt) {
        gate->status = GATE_INCONCLUSIVE;
        gate->summary = arena_printf(arena, "%s What the log does show breaks no rule.", gate->doubt);
    } else if (gate->excused_count) {
        gate->summary = arena_printf(arena, "No finding breaks the rules, but for %u that %s accepted.",
                                     gate->excused_count, gate->excused_count == 1 ? "is" : "are");
    } else {
        gate->summary = "No finding breaks the rules.";
    }
}

static void note_limits_of_run(Gate *gate)
{
    const Report *report = gate->report;
    if (report->unjudged_count)
        gate_add_note(gate, arena_printf(report->arena, "%s %s could not be judged; the report's warnings say why.",
                                         count_text(report->unjudged_total),
                                         report->unjudged_total == 1 ? "stage" : "stages"));
    if (report->run->ending.caught_errors && !gate->doubt)
        gate_add_note(gate, "A query failed on a table or path that was missing or already there, and the application "
                            "went on, so that is taken for a check that it makes.");
    if (!report->run->ending.is_known && gate->status == GATE_PASSED)
        gate_add_note(gate, "The release that stored this run did not keep whether a job or query failed. Post its "
                            "log again to have that checked.");
}

static void note_baseline(Gate *gate, const RunReadings *baseline, uint32_t absent)
{
    Arena *arena = gate->report->arena;
    gate->baseline_run = arena_strdup(arena, baseline->run.id);
    if (!run_summary_is_whole(&baseline->run))
        gate_add_note(gate, arena_printf(arena,
                                         "The baseline cannot vouch for the job, since %s. Skew that it does "
                                         "not show counts as new.",
                                         outcome_clause(baseline->run.outcome)));
    if (g_strcmp0(baseline->run.id, gate->report->run->id) == 0)
        gate_add_note(gate, "The baseline is this very run, so nothing can be new or worse.");
    if (absent)
        gate_add_note(gate, arena_printf(arena,
                                         "%u of the baseline's findings %s absent from this run, and so %s not "
                                         "checked.",
                                         absent, absent == 1 ? "is" : "are", absent == 1 ? "was" : "were"));
}

Gate *gate_judge(const Report *report, const GateRules *rules, const Baseline *baseline)
{
    g_autoptr(Arena) arena = arena_new();
    RunReadings run = run_readings_of(report, arena);
    Gate *gate = arena_array(report->arena, Gate, 1);
    *gate = (Gate){report, .rules = *rules, .outcome = run.run.outcome};
    gate->findings = arena_array(report->arena, GateFinding, run.count);
    if (!rules->given)
        gate->rules = (GateRules){RULE_FAIL_ON, SEVERITY_LOW, .accepted = rules->accepted};
    for (uint32_t i = 0; i < report->finding_count; i++)
        judge_operator(gate, (Sighting){&run.run, run_readings_find(&run, report->findings[i].id)}, baseline);
    for (const Reading *reading = run.items; reading < run.items + run.count; reading++)
        if (!reading->is_finding && is_over_max_ratio(rules, reading))
            judge_operator(gate, (Sighting){&run.run, reading}, baseline);
    uint32_t absent = baseline ? count_absent(baseline->readings, &run) : 0;
    conclude(gate, absent);
    note_limits_of_run(gate);
    if (baseline)
        note_baseline(gate, baseline->readings, absent);
    return gate;
}

Gate *gate_by_default(const Report *report)
{
    return gate_judge(report, &(GateRules){0}, NULL);
}
