#include "model/report.h"

static const char *const severities[] = {"info", "low", "medium", "high"};

static const char *const causes[CAUSE_COUNT] = {
    [CAUSE_JOIN] = "join",           [CAUSE_JOIN_EXPLOSION] = "join_explosion",
    [CAUSE_AGGREGATE] = "aggregate", [CAUSE_WINDOW] = "window",
    [CAUSE_WRITE] = "write",         [CAUSE_INPUT] = "input",
    [CAUSE_SHUFFLE] = "shuffle",     [CAUSE_SLOW_TASK] = "slow_task",
    [CAUSE_FEW_TASKS] = "few_tasks", [CAUSE_EXPLODE] = "explode",
};

const char *cause_name(Cause cause)
{
    return causes[cause];
}

bool cause_parse(const char *name, Cause *cause)
{
    for (Cause known = 0; known < CAUSE_COUNT; known++)
        if (g_str_equal(name, causes[known])) {
            *cause = known;
            return true;
        }
    return false;
}

bool cause_is_join(Cause cause)
{
    return cause == CAUSE_JOIN || cause == CAUSE_JOIN_EXPLOSION;
}

bool cause_multiplies(Cause cause)
{
    return cause == CAUSE_JOIN_EXPLOSION || cause == CAUSE_EXPLODE;
}

const char *unit_name(Unit unit)
{
    static const char *const names[] = {[UNIT_BYTES] = "bytes", [UNIT_ROWS] = "rows", [UNIT_MS] = "ms"};
    return names[unit];
}

const char *slow_reason_name(SlowReason reason)
{
    static const char *const names[] = {[SLOW_GC] = "gc",
                                        [SLOW_FETCH_WAIT] = "fetch_wait",
                                        [SLOW_HOST] = "host",
                                        [SLOW_OUTPUT] = "output",
                                        [SLOW_UNEXPLAINED] = "unexplained"};
    return names[reason];
}

const char *unjudged_reason_name(UnjudgedReason reason)
{
    static const char *const names[] = {[UNJUDGED_COALESCED] = "coalesced", [UNJUDGED_NO_PLAN] = "no_plan"};
    return names[reason];
}

const char *severity_name(Severity severity)
{
    return severities[severity];
}

bool severity_parse(const char *name, Severity *severity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(severities); i++)
        if (g_ascii_strcasecmp(name, severities[i]) == 0) {
            *severity = i;
            return true;
        }
    return false;
}

const char *aqe_status_name(AqeStatus status)
{
    static const char *const names[] = {
        [AQE_HANDLED] = "handled",
        [AQE_DISABLED] = "disabled",
        [AQE_SKEW_JOIN_DISABLED] = "skew_join_disabled",
        [AQE_BELOW_THRESHOLD] = "below_threshold",
        [AQE_NEEDS_EXTRA_SHUFFLE] = "needs_extra_shuffle",
        [AQE_TOO_COARSE] = "too_coarse",
        [AQE_UNSUPPORTED_JOIN] = "unsupported_join",
        [AQE_UNSUPPORTED_SIDE] = "unsupported_side",
        [AQE_PLAN_SHAPE] = "plan_shape",
        [AQE_INEXACT_STATISTICS] = "inexact_statistics",
        [AQE_NOT_APPLICABLE] = "not_applicable",
        [AQE_UNKNOWN] = "unknown",
    };
    return names[status];
}

bool advice_lacks_code(const Advice *advice)
{
    switch (advice->strategy) {
    case STRATEGY_HANDLE_NULLS:
    case STRATEGY_DISTINCT_KEYS:
    case STRATEGY_FIX_SALT:
    case STRATEGY_PRE_AGGREGATE:
    case STRATEGY_REWRITE_AGGREGATE:
    case STRATEGY_REWRITE_WINDOW:
        return !advice->snippet && !advice->needs_counts && !advice->setting_count;
    default:
        return false;
    }
}

void report_free(Report *report)
{
    if (report)
        arena_free(report->arena);
}

bool finding_has_id(const Finding *finding, const char *id)
{
    return g_str_equal(finding->id, id) || g_strcmp0(finding->former_ids[0], id) == 0 ||
           g_strcmp0(finding->former_ids[1], id) == 0;
}

const Finding *report_find(const Report *report, const char *id)
{
    for (uint32_t i = 0; i < report->finding_count; i++)
        if (finding_has_id(&report->findings[i], id))
            return &report->findings[i];
    for (uint32_t i = 0; i < report->even_count; i++)
        if (finding_has_id(&report->even[i], id))
            return &report->even[i];
    return NULL;
}

void report_note_holder(Report *report, const char *held_by)
{
    report->held_by = arena_strdup(report->arena, held_by);
    const char **warnings = arena_array(report->arena, const char *, report->warning_count + 1);
    for (uint32_t i = 0; i < report->warning_count; i++)
        warnings[i] = report->warnings[i];
    warnings[report->warning_count++] =
        g_str_equal(held_by, report->job)
            ? arena_printf(report->arena,
                           "The job \"%s\" holds this run, and keeps it. To move it, post it with "
                           "if_held=move.",
                           held_by)
            : arena_printf(report->arena,
                           "This run has moved here from the job \"%s\". To undo that, post it to that "
                           "job again; to prevent it, post with if_held=keep.",
                           held_by);
    report->warnings = warnings;
}
