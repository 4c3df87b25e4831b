/* Each language is one template: a part for each kind of step, and the part "file" around them. */
#include "service/code/code.h"

#include "service/code/template.h"
#include "service/code/values.h"
#include "service/plans/planner/planner.h"

static const char *const templates[] = {
    [LANGUAGE_PYSPARK] = "service/code/templates/plan.py.tmpl",
    [LANGUAGE_SCALA] = "service/code/templates/plan.scala.tmpl",
    [LANGUAGE_SQL] = "service/code/templates/plan.sql.tmpl",
};

static const struct {
    const char *part;
    bool looks_up; /* in the salt table */
} kinds[] = {
    [STEP_INPUT] = {"input"},
    [STEP_LISTED] = {"listed", true},
    [STEP_UNLISTED] = {"unlisted", true},
    [STEP_NULL_KEYS] = {"null_keys"},
    [STEP_NON_NULL_KEYS] = {"non_null_keys"},
    [STEP_DISTINCT_KEYS] = {"distinct_keys"},
    [STEP_UNMATCHED] = {"unmatched"},
    [STEP_SALT] = {"salt", true},
    [STEP_COPY] = {"copy", true},
    [STEP_GRID] = {"grid", true},
    [STEP_JOIN] = {"join"},
    [STEP_PAD] = {"pad"},
    [STEP_UNION] = {"union"},
    [STEP_MATCHES] = {"matches"},
    [STEP_EXCEPT_ALL] = {"except_all"},
    [STEP_INTERSECT_ALL] = {"intersect_all"},
    [STEP_AGGREGATE] = {"aggregate"},
    [STEP_PARTIAL_AGGREGATE] = {"partial_aggregate"},
    [STEP_FINAL_AGGREGATE] = {"final_aggregate"},
    [STEP_WINDOW] = {"window"},
    [STEP_ATTACH] = {"attach"},
    [STEP_TOP] = {"top"},
    [STEP_PARTIAL_TOP] = {"partial_top"},
};

static bool check_printable(const Plan *plan, Language language, GError **error)
{
    if (plan->layout.strategy == STRATEGY_MANUAL)
        return fail(error, ERROR_BAD_INPUT,
                    "a manual plan describes your own code, to be validated; for code, choose another strategy");
    if (language == LANGUAGE_SQL && plan->spec->needs_on)
        return fail(error, ERROR_BAD_INPUT,
                    "a log cannot show all of an ON clause, and SQL code cannot take yours: check the spec's keys "
                    "against your query, give any other terms as \"condition\", and add \"needs_on\": false");
    for (Side side = SIDE_LEFT; side < spec_side_count(plan->spec) && language == LANGUAGE_SQL; side++) {
        const SpecSide *of = &plan->spec->sides[side];
        if (!of->table)
            return fail(error, ERROR_BAD_INPUT, "SQL code needs the %s side's \"table\"", side_name(side));
        if (!of->columns.count)
            return fail(error, ERROR_BAD_INPUT,
                        "SQL code needs the %s side's \"columns\", as in [{\"name\": \"id\", \"type\": \"bigint\"}]: "
                        "add them to the spec, or use the probe's counts, which carry them",
                        side_name(side));
    }
    return true;
}

static void flag(json_t *flags, const char *name, bool holds)
{
    json_object_set_new(flags, name, json_boolean(holds || json_is_true(json_object_get(flags, name))));
}

/* A file holds only the helpers that its steps call. */
static void note_uses(json_t *file, const Plan *plan, const Step *step, const json_t *step_values)
{
    g_autofree char *uses_kind = g_strconcat("uses_", kinds[step->kind].part, NULL);
    bool joins = step->kind == STEP_JOIN || step->kind == STEP_PAD;
    bool joins_on_names = json_is_true(json_object_get(step_values, "on_names"));
    bool finds_row_id = (step->kind == STEP_SALT || step->kind == STEP_GRID) && !step->row_id.count;
    bool selects = joins && !joins_on_names && !plan->spec->on_expression;
    flag(file, uses_kind, true);
    flag(file, "uses_table", kinds[step->kind].looks_up);
    flag(file, "uses_salts", step->salted);
    flag(file, "uses_row_id", finds_row_id);
    flag(file, "uses_other_columns", selects);
    flag(file, "uses_quoted", finds_row_id || selects);
    flag(file, "uses_window_spec", step->kind == STEP_WINDOW || step->kind == STEP_TOP);
    flag(file, "uses_on",
         (joins && !joins_on_names) || step->kind == STEP_UNMATCHED || step->kind == STEP_MATCHES ||
             step->kind == STEP_ATTACH);
    flag(file, "uses_same_salt",
         json_is_true(json_object_get(step_values, "salted")) && step->inputs[1] && !joins_on_names);
    flag(file, "uses_functions", !joins_on_names);
}

static json_t *print_step(const Plan *plan, const Step *step, Language language, const json_t *values)
{
    bool is_last = step == rewrite_result(plan->rewrite);
    g_autofree char *text = template_render(templates[language], kinds[step->kind].part, language, values);
    return json_pack("{sO ss? ss sb}", "name", json_object_get(values, "name"), "comment", step->comment, "text",
                     g_strchomp(text), "is_result", is_last);
}

char *code_generate(const Plan *plan, Language language, const char *salts_url, GError **error)
{
    if (!check_printable(plan, language, error))
        return NULL;
    if (salts_url &&
        !(g_utf8_validate(salts_url, -1, NULL) && g_regex_match_simple("^https?://\\S+\\z", salts_url, 0, 0)))
        return fail_null(error, ERROR_USAGE, "the salts' URL must be like http://HOST/v1/plans/NAME/salts");
    g_autoptr(json_t) file = values_of_plan(plan, language);
    json_object_set_new(file, "hot_table", values_subquery_name(plan->spec, "hot_keys"));
    json_object_update_missing_new(file, json_pack("{sb sb sb sb sb sb sb s[] s[]}", "uses_salt", false, "uses_copy",
                                                   false, "uses_grid", false, "salts_url", false, "top", false,
                                                   "decimal", false, "uses_table", false, "salts_text", "hot_keys"));
    json_t *steps = json_array();
    for (const Step *step = plan->rewrite->steps; step <= rewrite_result(plan->rewrite); step++) {
        if (step->kind == STEP_INPUT && language != LANGUAGE_SQL)
            continue;
        g_autoptr(json_t) values = values_of_step(plan, step, file, language);
        note_uses(file, plan, step, values);
        json_array_append_new(steps, print_step(plan, step, language, values));
    }
    json_object_set_new(file, "steps", steps);
    if (salts_url && json_is_true(json_object_get(file, "uses_table")))
        json_object_set_new(file, "salts_url", json_string(salts_url));
    flag(file, "uses_parser",
         json_is_string(json_object_get(file, "salts_url")) || json_array_size(json_object_get(file, "salts_text")));
    return template_render(templates[language], "file", language, file);
}

char *code_snippet(const json_t *spec_json, Language language)
{
    g_autoptr(Spec) spec = planner_parse_spec(spec_json, NULL);
    g_autoptr(Plan) plan = spec ? planner_plan(spec, NULL, NULL, NULL) : NULL;
    return plan ? code_generate(plan, language, NULL, NULL) : NULL;
}
