#include "service/code/values.h"

static bool hides_table(const Spec *spec, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", name);
    const char *texts[] = {spec->sides[SIDE_LEFT].table, spec->sides[SIDE_RIGHT].table, spec->condition};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i] && g_regex_match_simple(pattern, texts[i], G_REGEX_CASELESS, 0))
            return true;
    return false;
}

json_t *values_subquery_name(const Spec *spec, const char *wanted)
{
    g_autoptr(GString) name = g_string_new(wanted);
    while (hides_table(spec, name->str))
        g_string_append_c(name, '_');
    return json_string(name->str);
}

static json_t *camel_case(const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *c = name; *c; c++)
        g_string_append_c(text, *c == '_' ? g_ascii_toupper(*++c) : *c);
    return json_string(text->str);
}

static json_t *step_name(const Spec *spec, const Step *step, Language language)
{
    if (!step)
        return NULL;
    if (language == LANGUAGE_PYSPARK)
        return json_string(step->name);
    if (language == LANGUAGE_SCALA)
        return camel_case(step->name);
    g_autofree char *name = g_strconcat(step->name, step->kind == STEP_INPUT ? "_rows" : "", NULL);
    return values_subquery_name(spec, name);
}

/* As the helpers name them. */
static const char *side_constant(Side side)
{
    return side == SIDE_RIGHT ? "RIGHT" : "LEFT";
}

static json_t *side_of_plan(const json_t *of_plan, Side side)
{
    return json_object_get(of_plan, side_name(side));
}

static json_t *join_values(const Spec *spec, const Step *step, const json_t *of_plan, Language language)
{
    JoinType type = step->kind == STEP_PAD ? spec->join_type : step->join_type;
    g_autofree char *keywords = g_strdelimit(g_ascii_strup(join_type_name(type), -1), "_", ' ');
    json_t *sides = json_array(), *matched = json_array();
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT && step->kind == STEP_JOIN; side++) {
        const Step *rows = step->inputs[side];
        json_array_append_new(sides, json_pack("{so ss sO sb sb sb}", "rows", step_name(spec, rows, language), "SIDE",
                                               side_constant(side), "of", side_of_plan(of_plan, side), "is_broadcast",
                                               step->broadcast == side, "is_hashed", step->hashed == side, "is_keys",
                                               rows->kind == STEP_DISTINCT_KEYS));
        if (step->matched[side])
            json_array_append_new(matched,
                                  json_pack("{so ss sO sO}", "rows", step_name(spec, step->matched[side], language),
                                            "SIDE", side_constant(side), "of", side_of_plan(of_plan, side), "against",
                                            side_of_plan(of_plan, side_other(side))));
    }
    return json_pack("{ss ss so sb so sb sb sb sb sb}", "how", join_type_name(type), "how_sql", keywords,
                     "joined_sides", sides, "has_matched", json_array_size(matched) > 0, "matched", matched,
                     "has_other_type", type != spec->join_type, "takes_keys_itself",
                     type != spec->join_type && !spec->on_expression, "pads_left", step->inputs[0]->side == SIDE_LEFT,
                     "keys_from_both", spec->join_type == JOIN_FULL_OUTER, "keys_from_right",
                     spec->join_type == JOIN_RIGHT_OUTER);
}

json_t *values_of_step(const Plan *plan, const Step *step, const json_t *of_plan, Language language)
{
    const Spec *spec = plan->spec;
    const Step *first = step->inputs[0];
    Side side = (first ? first : step)->side == SIDE_RIGHT ? SIDE_RIGHT : SIDE_LEFT, other = side_other(side);
    const Step *other_input = spec->operation == OPERATION_JOIN ? &plan->rewrite->steps[other] : NULL;
    json_t *values = json_copy((json_t *)of_plan);
    json_object_update_new(values, json_pack("{so so* so* so*}", "name", step_name(spec, step, language), "input",
                                             step_name(spec, first, language), "second_input",
                                             step_name(spec, step->inputs[1], language), "other_input",
                                             step_name(spec, other_input, language)));
    json_object_update_new(values, json_pack("{sO sO ss ss}", "own", side_of_plan(of_plan, side), "other",
                                             side_of_plan(of_plan, other), "SIDE", side_constant(side), "OTHER_SIDE",
                                             side_constant(other)));
    json_object_update_new(values, json_pack("{sb sb sb sb so si}", "salted", first && first->salted, "marked",
                                             step->marked, "broadcasts", step->broadcast != SIDE_NONE, "has_row_id",
                                             step->row_id.count > 0, "row_id", names_to_json(step->row_id), "tasks",
                                             rewrite_dealt_tasks(plan->rewrite, side)));
    if (step->kind == STEP_JOIN || step->kind == STEP_PAD)
        json_object_update_new(values, join_values(spec, step, of_plan, language));
    return values;
}

/* The columns that a step's rows hold in SQL beyond the query's own. */
static void add_helper_columns(json_t *names, const Spec *spec, const Step *step, const char *prefix)
{
    const char *side = side_name(step->side);
    if (step->kind == STEP_JOIN) {
        add_helper_columns(names, spec, step->inputs[SIDE_LEFT], prefix);
        if (!spec_filters_left(spec))
            add_helper_columns(names, spec, step->inputs[SIDE_RIGHT], prefix);
        /* USING has merged the salts, and the right one came last. */
        if (!spec_filters_left(spec) && !spec->on_expression && step->inputs[SIDE_RIGHT]->salted)
            json_array_remove(names, json_array_size(names) - 1);
        for (Side each = SIDE_LEFT; each <= SIDE_RIGHT; each++)
            if (step->matched[each])
                json_array_append_new(names, json_sprintf("%slone_%s", prefix, side_name(each)));
    }
    if (step->kind == STEP_TOP || step->kind == STEP_PARTIAL_TOP)
        add_helper_columns(names, spec, step->inputs[0], prefix);
    if (step->kind == STEP_PARTIAL_TOP)
        json_array_append_new(names, json_sprintf("%srank", prefix));
    if (step->kind == STEP_KEEP_MATCHED || step->kind == STEP_DROP_MATCHED)
        json_array_append_new(names, json_sprintf("%smark", prefix));
    if (step->marked)
        json_array_append_new(names, json_sprintf("%smark_%s", prefix, side));
    if (step->kind == STEP_GRID)
        json_array_append_new(names, json_sprintf("%sline_%s", prefix, side));
    if (step->kind == STEP_GRID || step->kind == STEP_COPY)
        json_array_append_new(names, json_sprintf("%scopy_%s", prefix, side));
    if (step->kind == STEP_GRID || step->kind == STEP_COPY || step->kind == STEP_SALT)
        json_array_append_new(names, values_salt_name(spec, prefix, step->side));
}

/* The plan's own first. */
static json_t *join_types_served(const Plan *plan)
{
    json_t *names = json_pack("[s]", join_type_name(plan->spec->join_type));
    for (JoinType type = JOIN_INNER; type <= JOIN_LEFT_ANTI; type++)
        if (type != plan->spec->join_type && rewrite_serves(plan->rewrite, plan->layout, type))
            json_array_append_new(names, json_string(join_type_name(type)));
    return names;
}

json_t *values_of_steps(const Plan *plan, const char *prefix)
{
    const Rewrite *rewrite = plan->rewrite;
    bool grids = rewrite_has(rewrite, STEP_GRID), salts = grids || rewrite_has(rewrite, STEP_SALT);
    bool windows = rewrite_has(rewrite, STEP_WINDOW) || rewrite_has(rewrite, STEP_TOP);
    json_t *columns = json_array();
    add_helper_columns(columns, plan->spec, rewrite_result(rewrite), prefix);
    return json_pack("{sb sb sb sb sb sb sb so sb so}", "changes_query", plan->layout.strategy != STRATEGY_NONE,
                     "uses_grid", grids, "uses_salts", salts, "uses_table", salts || rewrite_has(rewrite, STEP_LISTED),
                     "uses_window", windows, "unions", rewrite_has(rewrite, STEP_UNION), "needs_batch",
                     rewrite_has(rewrite, STEP_MATCHES) || rewrite_has(rewrite, STEP_UNMATCHED), "join_types",
                     join_types_served(plan), "has_helper_columns", json_array_size(columns) > 0, "helper_columns",
                     columns);
}
