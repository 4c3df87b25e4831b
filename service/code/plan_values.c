#include "service/code/values.h"

#include "base/units.h"

static json_t *take_text(GString *text)
{
    json_t *json = json_stringn(text->str, text->len);
    g_string_free(text, true);
    return json;
}

static bool any_starts_with(Columns columns, const char *prefix)
{
    for (size_t i = 0; i < columns.count; i++)
        if (g_ascii_strncasecmp(columns.items[i].name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

/* Starts no known column's name. DataFrame code checks again when it runs, for those that the spec does not list. */
static char *helper_prefix(const Spec *spec)
{
    GString *prefix = g_string_new("_unskew_");
    const SpecSide *left = &spec->sides[SIDE_LEFT], *right = &spec->sides[SIDE_RIGHT];
    while (any_starts_with(left->columns, prefix->str) || any_starts_with(left->keys, prefix->str) ||
           any_starts_with(right->columns, prefix->str) || any_starts_with(right->keys, prefix->str))
        g_string_append_c(prefix, '_');
    return g_string_free(prefix, false);
}

json_t *values_salt_name(const Spec *spec, const char *prefix, Side side)
{
    return spec->on_expression ? json_sprintf("%ssalt_%s", prefix, side_name(side)) : json_sprintf("%ssalt", prefix);
}

static json_t *side_key(const Spec *spec, Side side, size_t index)
{
    const Column *column = &spec->sides[side].keys.items[index];
    return json_pack("{ss ss ss sb si}", "column", column->name, "type", type_name(column->type), "look_up_type",
                     type_name(values_look_up_type(spec, index)), "trims",
                     spec->operation == OPERATION_JOIN && values_look_up_type(spec, index).kind == TYPE_STRING, "index",
                     (int)index);
}

static json_t *sql_alias(const char *alias)
{
    GString *text = g_string_new(NULL);
    if (g_str_equal(alias, "l") || g_str_equal(alias, "r"))
        g_string_append(text, alias);
    else
        quote_sql_name(text, alias);
    return take_text(text);
}

static json_t *sql_table(const SpecSide *side)
{
    GString *table = g_string_new(NULL);
    quote_sql_table(table, side->table ? side->table : "");
    return take_text(table);
}

static bool condition_may_read(const char *condition, const char *column)
{
    g_autofree char *text = g_utf8_casefold(condition, -1), *name = g_utf8_casefold(column, -1);
    return strchr(name, '`') || strstr(text, name);
}

/* The columns that a mark must cover; none, which stands for all, if they cannot be named. */
static json_t *columns_read(const Spec *spec, const SpecSide *side)
{
    json_t *names = json_array();
    if (spec->condition && (!side->columns.count || strchr(spec->condition, '*')))
        return names;
    for (size_t i = 0; i < side->keys.count; i++)
        json_array_append_new(names, json_string(side->keys.items[i].name));
    for (size_t i = 0; spec->condition && i < side->columns.count; i++) {
        const char *name = side->columns.items[i].name;
        if (condition_may_read(spec->condition, name))
            json_array_append_new(names, json_string(name));
    }
    return names;
}

static json_t *side_values(const Spec *spec, Side side, const char *prefix)
{
    const SpecSide *of = &spec->sides[side];
    json_t *keys = json_array(), *names = json_array(), *unsafe_names = json_array();
    for (size_t i = 0; i < of->keys.count; i++) {
        const char *name = of->keys.items[i].name;
        json_array_append_new(keys, side_key(spec, side, i));
        if (columns_find(of->keys, name) == (int)i)
            json_array_append_new(names, json_string(name));
        if (!spec->null_safe[i])
            json_array_append_new(unsafe_names, json_string(name));
    }
    return json_pack("{ss so so so so so so so}", "side", side_name(side), "alias_sql", sql_alias(of->alias),
                     "table_sql", sql_table(of), "keys", keys, "key_names", names, "unsafe_key_names", unsafe_names,
                     "columns_read", columns_read(spec, of), "salt", values_salt_name(spec, prefix, side));
}

static json_t *key_pairs(const Spec *spec)
{
    json_t *pairs = json_array();
    for (size_t i = 0; i < spec_keys(spec).count; i++)
        json_array_append_new(pairs, json_pack("{so so sb}", "l", side_key(spec, SIDE_LEFT, i), "r",
                                               side_key(spec, SIDE_RIGHT, i), "null_safe", spec->null_safe[i]));
    return pairs;
}

static json_t *table_column(const SpecSide *side, const char *name)
{
    return json_pack("{ss so}", "column", name, "table_sql", sql_table(side));
}

/* The columns whose types SQL must check when it runs: keys that are looked up as text, and a count_distinct's. */
static json_t *doubtful_columns(const Spec *spec)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < spec_keys(spec).count; i++) {
        if (values_look_up_type(spec, i).kind != TYPE_STRING)
            continue;
        json_t *columns = json_array();
        for (Side side = SIDE_LEFT; side < spec_side_count(spec); side++)
            json_array_append_new(columns, table_column(&spec->sides[side], spec->sides[side].keys.items[i].name));
        json_array_append_new(checks, json_pack("{so sb}", "columns", columns, "any_type", false));
    }
    if (spec_distinct_column(spec))
        json_array_append_new(checks, json_pack("{s[o] sb}", "columns",
                                                table_column(&spec->sides[SIDE_LEFT], spec_distinct_column(spec)),
                                                "any_type", true));
    return checks;
}

static json_t *join_values(const Spec *spec)
{
    const char *condition = spec->condition;
    return json_pack("{sb sb sb sb ss? sb s[ss]}", "two_sides", spec->operation == OPERATION_JOIN, "on_names",
                     !spec->on_expression, "needs_on", spec->needs_on, "filters_left", spec_filters_left(spec),
                     "condition", condition, "condition_has_comment", condition && strstr(condition, "--"), "aliases",
                     spec->sides[SIDE_LEFT].alias, spec->sides[SIDE_RIGHT].alias);
}

static json_t *heading_values(const Plan *plan)
{
    const Spec *spec = plan->spec;
    g_autofree char *signature = plan_signature(plan);
    return json_pack("{ss? sI ss ss ss ss si ss ss}", "plan_name", plan->name, "version", (json_int_t)plan->version,
                     "strategy", strategy_name(plan->layout.strategy), "signature", signature, "operation",
                     operation_names[spec->operation], "plain_join_type", join_type_name(spec->join_type), "partitions",
                     spec->partitions, "predicted_rows", count_text(plan->predicted.max_partition_rows),
                     "unsalted_rows", count_text(plan->unsalted.max_partition_rows));
}

json_t *values_of_plan(const Plan *plan, Language language)
{
    const Spec *spec = plan->spec;
    g_autofree char *prefix = helper_prefix(spec);
    json_t *values = json_pack("{ss so so so so so sb}", "prefix", prefix, "pairs", key_pairs(spec), "left",
                               side_values(spec, SIDE_LEFT, prefix), "right", side_values(spec, SIDE_RIGHT, prefix),
                               "doubtful", doubtful_columns(spec), "hot_table", values_subquery_name(spec, "hot_keys"),
                               "trims_keys", look_up_trims_any(spec));
    json_object_update_new(values, heading_values(plan));
    json_object_update_new(values, join_values(spec));
    json_object_update_new(values, values_of_steps(plan, prefix));
    json_object_update_new(values, values_of_aggregates(spec, prefix));
    json_object_update_new(values, values_of_salts(plan, language));
    return values;
}
