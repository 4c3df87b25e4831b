#include "service/cures/wording.h"

#include "base/units.h"

const char *wording_remedy(Remedy remedy)
{
    static const char *const words[REMEDY_COUNT] = {
        [REMEDY_NONE] = "unknown means",          [REMEDY_SETTINGS] = "AQE's settings",
        [REMEDY_BROADCAST] = "a broadcast",       [REMEDY_REBALANCE] = "a rebalance",
        [REMEDY_SPREAD_NULLS] = "NULL spreading", [REMEDY_DISTINCT_KEYS] = "distinct keys",
        [REMEDY_SALT] = "placed salts",           [REMEDY_GRID] = "a grid of salts",
    };
    return words[remedy];
}

const char *wording_loss(int64_t lost_ms, Arena *arena)
{
    return arena_printf(arena, "it cost more than it saved: the query took %s longer", duration_text(lost_ms));
}

const char *wording_out_of_reach(const Finding *finding)
{
    if (finding->aqe.status == AQE_HANDLED)
        return "It is left alone, because AQE has evened it out.";
    switch (finding->cause) {
    case CAUSE_JOIN:
    case CAUSE_JOIN_EXPLOSION:
    case CAUSE_WRITE:
        return "It is left alone, because the plugin saw no shuffle by its keys that it could change.";
    case CAUSE_AGGREGATE:
    case CAUSE_WINDOW:
        return "It is left alone, because it needs all of a key's rows in one task: only another query can cure it.";
    case CAUSE_SHUFFLE:
        return "It is left alone, because the job asked for this partitioning or order.";
    default:
        return "It is left alone, because no hot key of a join or a write causes it.";
    }
}

static void tell_savings(GString *text, const Story *story, const Outcome *outcome)
{
    const Trial *before = &story->before->before, *after = &story->observation->trial;
    if (!after->finished || story->observation->reported->status == EXECUTION_RUNNING)
        return;
    g_string_append_printf(text, " The fullest task has %.1f times the mean", after->ratio);
    if (!before->finished) {
        g_string_append(text, "; without a cure it was never seen to finish.");
        return;
    }
    g_string_append_printf(text, ", against %.1f without a cure. The longest took %s, against %s", before->ratio,
                           duration_text(after->task_ms), duration_text(before->task_ms));
    if (outcome->saved_ms > 0)
        g_string_append_printf(text, ", which saved about %s in this run.", duration_text(outcome->saved_ms));
    else
        g_string_append(text, ", which saved no time.");
}

static void tell_next(GString *text, const Story *story)
{
    const Cure *cure = story->after;
    const char *when = story->applies_cures ? "The next run" : "With spark.unskew.mode=cure, the next run";
    g_string_append_printf(text, "%s is cured by %s: %s.", when, wording_remedy(cure->remedy), cure->action);
}

static void tell_applied(GString *text, const Story *story, Outcome *outcome)
{
    outcome->status = story->withdrawn_for ? TREATED_IN_VAIN : TREATED;
    outcome->applied = story->applied;
    g_string_append_printf(text, "Cured by %s", wording_remedy(story->applied));
    if (story->applied == story->before->remedy && story->before->action)
        g_string_append_printf(text, ": %s", story->before->action);
    g_string_append_c(text, '.');
    tell_savings(text, story, outcome);
    if (story->withdrawn_for)
        g_string_append_printf(text, " The cure is withdrawn, because %s.", story->withdrawn_for);
    else if (story->observation->is_skewed || story->after->state == CURE_RETIRED)
        g_string_append_printf(text, " %s", story->after->why);
    if (outcome->next != REMEDY_NONE && outcome->next != story->applied)
        tell_next(g_string_append_c(text, ' '), story);
}

static void tell_not_applied(GString *text, const Story *story, Outcome *outcome)
{
    const char *declined = story->observation->reported->declined;
    if (declined)
        g_string_append_printf(text, "The plugin declined its cure, because %s. ", declined);
    outcome->status = outcome->next == REMEDY_NONE ? TREATED_NOT : TREATED_NEXT_TIME;
    if (outcome->next != REMEDY_NONE)
        tell_next(text, story);
    else if (story->after->control == CONTROL_STOPPED)
        g_string_append(text, "It is left alone, because its cure was stopped on request.");
    else if (declined && story->withdrawn_for)
        g_string_append(text, "No other cure fits it.");
    else
        g_string_append(text, story->after->why);
}

void wording_tell_outcome(const Story *story, Outcome *outcome, Arena *arena)
{
    const Observation *observation = story->observation;
    outcome->title = story->after->title;
    outcome->next = cure_is_served(story->after) ? story->after->remedy : REMEDY_NONE;
    /* A long run may see an operator with and without a cure. What was done to it stays the news. */
    bool is_applied = observation->reported->applied != NULL;
    bool is_told = is_applied ? outcome->status == TREATED_IN_VAIN && outcome->applied == story->applied
                              : outcome->status >= TREATED;
    if (is_told && !story->withdrawn_for)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (is_applied)
        tell_applied(text, story, outcome);
    else if (observation->is_skewed || observation->reported->declined)
        tell_not_applied(text, story, outcome);
    if (text->len)
        outcome->summary = arena_strdup(arena, text->str);
    else if (story->after->state == CURE_RETIRED)
        outcome->summary = NULL;
}
