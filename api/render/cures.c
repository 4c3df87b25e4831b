#include "api/render/cures.h"

#include <math.h>

#include "base/units.h"

#define INTEGER(value) ((json_int_t)(value))

static const char *remedy_or_null(Remedy remedy)
{
    return remedy == REMEDY_NONE ? NULL : remedy_names[remedy];
}

static json_t *trial_json(const Trial *trial)
{
    if (!trial->rows && !trial->tasks)
        return json_null();
    return json_pack("{s:b, s:I, s:I, s:I, s:o?, s:o?}", "finished", trial->finished, "rows", INTEGER(trial->rows),
                     "hottest_key_rows", INTEGER(trial->key_rows), "task_ms", INTEGER(trial->task_ms),
                     "fullest_over_mean", trial->finished ? json_real(round(trial->ratio * 100) / 100) : NULL,
                     "query_ms", trial->query_ms ? json_integer(trial->query_ms) : NULL);
}

static json_t *withdrawals_json(const Cure *cure)
{
    json_t *list = json_array();
    for (Remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
        const Withdrawal *held = &cure->withdrawals[remedy];
        if (held->times)
            json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s, s:b}", "remedy", remedy_names[remedy], "fault",
                                                  fault_names[held->fault], "why", held->why, "run", held->run_id,
                                                  "may_return", !held->bars));
    }
    return list;
}

json_t *cure_json(const Cure *cure)
{
    return json_pack(
        "{s:s, s:s?, s:s, s:s, s:s, s:s, s:b, s:s?, s:s?, s:o?, s:o, s:o, s:I, s:o?, s:I, s:o, s:s, s:I}", "id",
        cure->id, "finding", cure->finding, "title", cure->title, "state", cure_state_names[cure->state], "why",
        cure->why, "control", control_names[cure->control], "served", cure_is_served(cure), "remedy",
        remedy_or_null(cure->remedy), "action", cure->action, "order",
        cure->order ? json_loads(cure->order, JSON_ALLOW_NUL, NULL) : NULL, "before", trial_json(&cure->before),
        "after", trial_json(&cure->after), "applications", INTEGER(cure->applications), "saved_ms",
        cure_knows_savings(cure) ? json_integer(cure->saved_ms) : NULL, "total_saved_ms", INTEGER(cure->total_saved_ms),
        "withdrawn", withdrawals_json(cure), "run", cure->run_id, "seen_ms", INTEGER(cure->seen_ms));
}

json_t *cures_json(Cures cures)
{
    json_t *list = json_array();
    for (size_t i = 0; i < cures.count; i++)
        json_array_append_new(list, cure_json(&cures.items[i]));
    return list;
}

static void append_cure(Prose *prose, const Cure *cure)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s (%s): %s", cure->title, cure->id, cure_state_names[cure->state]);
    if (cure->control != CONTROL_AUTO)
        g_string_append_printf(text, ", %s", control_names[cure->control]);
    if (cure_is_served(cure))
        g_string_append_printf(text, "; %s: %s", remedy_names[cure->remedy], cure->action);
    g_string_append_printf(text, ". %s", cure->why);
    if (cure_knows_savings(cure))
        g_string_append_printf(text, " The longest task took %s, against %s without a cure.",
                               duration_text(cure->after.task_ms), duration_text(cure->before.task_ms));
    prose_item(prose, "%s", text->str);
}

void cures_append(Prose *prose, const char *job, Cures cures, int64_t total_saved_ms)
{
    if (total_saved_ms > 0)
        prose_heading(prose, TONE_GOOD, "%s: the plugin's cures have saved about %s", job,
                      duration_text(total_saved_ms));
    else
        prose_heading(prose, TONE_PLAIN, "%s: %s", job, cures.count ? "the plugin's cures" : "no cures");
    prose_gap(prose);
    for (size_t i = 0; i < cures.count; i++)
        append_cure(prose, &cures.items[i]);
}

json_t *outcome_json(const Outcome *outcome)
{
    return json_pack("{s:s?, s:o, s:s, s:s, s:s?, s:s?, s:o?, s:s}", "id", outcome->cure_id, "findings",
                     names_to_json(outcome->findings), "title", outcome->title, "status",
                     outcome_status_names[outcome->status], "applied", remedy_or_null(outcome->applied), "next",
                     remedy_or_null(outcome->next), "saved_ms",
                     outcome->knows_savings ? json_integer(outcome->saved_ms) : NULL, "summary", outcome->summary);
}

json_t *report_outcomes_json(const Report *report)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < report->outcome_count; i++)
        json_array_append_new(list, outcome_json(&report->outcomes[i]));
    return list;
}

static void append_count(GString *text, int64_t count, const char *one, const char *several)
{
    if (count)
        g_string_append_printf(text, "%s%s %s.", text->len ? " " : "", count_text(count), count == 1 ? one : several);
}

char *report_outcomes_describe(const Report *report)
{
    int64_t counts[TREATED_IN_VAIN + 1] = {0};
    double saved_ms = 0;
    for (size_t i = 0; i < report->outcome_count; i++) {
        const Outcome *outcome = &report->outcomes[i];
        counts[outcome->status]++;
        saved_ms += (double)outcome->saved_ms;
    }
    GString *text = g_string_new(NULL);
    append_count(text, counts[TREATED] + counts[TREATED_IN_VAIN], "cure was applied", "cures were applied");
    if (saved_ms > 0)
        g_string_append_printf(text, " That saved about %s.", duration_text(quantity_round(saved_ms)));
    append_count(text, counts[TREATED_IN_VAIN], "cure is withdrawn", "cures are withdrawn");
    append_count(text, counts[TREATED_NEXT_TIME], "cure is ready for the next run", "cures are ready for the next run");
    append_count(text, counts[TREATED_NOT], "operator is left alone", "operators are left alone");
    return g_string_free(text, text->len == 0);
}
