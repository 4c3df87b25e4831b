#include "service/code/values.h"

#include "base/units.h"
#include "service/code/template.h"
#include "service/plans/planner/salts.h"

#define EXPRESSIONS "service/code/templates/expressions.sql.tmpl"

enum {
    SALTS_PER_LINE = 8,
    /* A JVM method holds 64 KiB of code and a string constant 64 KiB of text, so a large table is text, in parts. */
    SCALA_MAX_LITERALS = 2000,
    SCALA_TEXT_PART = 30000,
    /* Spark's sum of a decimal has 10 more digits, and its avg 4 more; up to 15 in all, it averages in doubles. */
    SUM_DIGITS = 10,
    AVG_DIGITS = 4,
    DOUBLE_DIGITS = 15,
};

static json_t *take_text(GString *text)
{
    json_t *json = json_stringn(text->str, text->len);
    g_string_free(text, true);
    return json;
}

static json_t *expression(const char *part, const json_t *values)
{
    g_autofree char *text = template_render(EXPRESSIONS, part, LANGUAGE_SQL, values);
    return json_string(g_strstrip(text));
}

static bool any_starts_with(Columns columns, const char *prefix)
{
    for (size_t i = 0; i < columns.count; i++)
        if (g_ascii_strncasecmp(columns.items[i].name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

/* Starts no known column's name. DataFrame code checks again when it runs, for those that the spec does not list. */
static json_t *helper_prefix(const Spec *spec)
{
    GString *prefix = g_string_new("unskew_");
    const SpecSide *left = &spec->sides[SIDE_LEFT], *right = &spec->sides[SIDE_RIGHT];
    while (any_starts_with(left->columns, prefix->str) || any_starts_with(left->keys, prefix->str) ||
           any_starts_with(right->columns, prefix->str) || any_starts_with(right->keys, prefix->str))
        g_string_prepend_c(prefix, '_');
    return take_text(prefix);
}

static bool is_plain_name(const char *name)
{
    return g_regex_match_simple("^[A-Za-z_]\\w*\\z", name, G_REGEX_RAW, 0) && g_str_is_ascii(name);
}

/* As col() reads it. */
static GString *reference(const char *name)
{
    GString *text = g_string_new(name);
    if (is_plain_name(name))
        return text;
    g_string_replace(text, "`", "``", 0);
    return g_string_append_c(g_string_prepend_c(text, '`'), '`');
}

static json_t *after_alias(const char *alias, const char *text)
{
    return take_text(g_string_append(g_string_append_c(reference(alias), '.'), text));
}

static json_t *qualified(const char *alias, const char *name)
{
    g_autoptr(GString) column = reference(name);
    return after_alias(alias, column->str);
}

/* A column may not have the type that was inferred for it. try_cast then keeps the lookup from failing under ANSI. */
static json_t *side_key(const Spec *spec, Side side, size_t index)
{
    const Column *column = &spec->sides[side].keys.items[index];
    bool casts = spec->key_source[index] != KEY_TYPE_STATED && column->type.kind != TYPE_STRING;
    json_t *key = json_pack("{ss so ss sb sb sb si}", "column", column->name, "qualified",
                            qualified(spec->sides[side].alias, column->name), "type", type_name(column->type), "binary",
                            column->type.kind == TYPE_BINARY, "casts", casts, "null_safe", spec->null_safe[index],
                            "index", (int)index);
    json_object_set_new(key, "trims", json_boolean(look_up_trims(spec, index)));
    json_object_set_new(key, "cast_sql", expression("try_cast", key));
    return key;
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

static json_t *side_values(const Spec *spec, Side side)
{
    const SpecSide *of = &spec->sides[side];
    json_t *keys = json_array(), *names = json_array(), *plain_names = json_array(), *columns = json_array();
    for (size_t i = 0; i < of->keys.count; i++) {
        const char *name = of->keys.items[i].name;
        json_array_append_new(keys, side_key(spec, side, i));
        if (columns_find(of->keys, name) == (int)i)
            json_array_append_new(names, json_string(name));
        if (!spec->null_safe[i])
            json_array_append_new(plain_names, json_string(name));
    }
    for (size_t i = 0; i < of->columns.count; i++)
        json_array_append_new(columns, json_string(of->columns.items[i].name));
    GString *table = g_string_new(NULL);
    quote_sql_table(table, of->table ? of->table : "");
    return json_pack("{ss ss so so so so so so so so}", "side", side_name(side), "alias", of->alias, "qualifier",
                     after_alias(of->alias, ""), "all_columns", after_alias(of->alias, "*"), "alias_sql",
                     sql_alias(of->alias), "table_sql", take_text(table), "keys", keys, "key_names", names,
                     "unsafe_key_names", plain_names, "columns", columns);
}

static json_t *key_pairs(const json_t *left, const json_t *right)
{
    json_t *pairs = json_array();
    const json_t *left_keys = json_object_get(left, "keys"), *right_keys = json_object_get(right, "keys");
    for (size_t i = 0; i < json_array_size(left_keys); i++) {
        json_t *left_key = json_array_get(left_keys, i);
        json_array_append_new(pairs, json_pack("{sO sO sO}", "l", left_key, "r", json_array_get(right_keys, i),
                                               "null_safe", json_object_get(left_key, "null_safe")));
    }
    return pairs;
}

/* The keys whose lookup is right only if the columns are as the plan assumes, which the code must then check. */
static json_t *doubtful_keys(const Spec *spec)
{
    json_t *keys = json_array();
    const SpecSide *left = &spec->sides[SIDE_LEFT], *right = &spec->sides[spec_side_count(spec) - 1];
    for (size_t i = 0; i < left->keys.count; i++) {
        bool is_text = left->keys.items[i].type.kind == TYPE_STRING,
             checked = left->columns.count && right->columns.count;
        if (spec->key_source[i] != KEY_TYPE_STATED || (is_text && !checked))
            json_array_append_new(keys,
                                  json_pack("{s[ss]}", "names", left->keys.items[i].name, right->keys.items[i].name));
    }
    return keys;
}

static void add_decimal_types(json_t *values, Type type)
{
    Type sum = {TYPE_DECIMAL, MIN(type.precision + SUM_DIGITS, DECIMAL_MAX_PRECISION), type.scale};
    Type avg = {TYPE_DECIMAL, type.precision + AVG_DIGITS, type.scale + AVG_DIGITS};
    json_object_update_new(values, json_pack("{sb ss ss sb si}", "decimal", true, "sum_type", type_name(sum),
                                             "avg_type", type_name(avg), "in_doubles", avg.precision <= DOUBLE_DIGITS,
                                             "scale", type.scale));
}

/* Aggregates are SQL expressions in every language. */
static void add_aggregate(json_t *plan_values, const Spec *spec, size_t index)
{
    const Aggregate *aggregate = &spec->aggregates[index];
    const char *function = aggregate_names[aggregate->function];
    const char *prefix = json_string_value(json_object_get(plan_values, "prefix"));
    g_autofree char *part = g_strdup_printf("%spart_%zu", prefix, index + 1);
    g_autofree char *part_rows = g_strdup_printf("%srows_%zu", prefix, index + 1);
    g_autoptr(json_t) values =
        json_pack("{ss ss? ss ss sb sb}", "function", function, "column", aggregate->column, "part", part, "part_rows",
                  part_rows, "count_distinct", aggregate->function == AGGREGATE_COUNT_DISTINCT, "decimal", false);
    Columns columns = spec->sides[SIDE_LEFT].columns;
    int column = aggregate->column ? columns_find(columns, aggregate->column) : -1;
    if (column >= 0 && columns.items[column].type.kind == TYPE_DECIMAL)
        add_decimal_types(values, columns.items[column].type);

    json_array_append_new(json_object_get(plan_values, "aggregates"),
                          json_pack("{ss so so so}", "as", aggregate->as, "qualified",
                                    qualified(spec->sides[SIDE_RIGHT].alias, aggregate->as), "sql",
                                    expression("whole", values), "merge_sql", expression(function, values)));
    json_t *partials = json_object_get(plan_values, "partials");
    bool averages = aggregate->function == AGGREGATE_AVG;
    json_array_append_new(partials,
                          json_pack("{ss so}", "as", part, "sql", expression(averages ? "avg_sum" : "whole", values)));
    if (averages)
        json_array_append_new(partials, json_pack("{ss so}", "as", part_rows, "sql", expression("avg_rows", values)));
}

static json_t *top_values(const TopN *top)
{
    if (!top->limit)
        return NULL;
    json_t *order = json_array();
    for (size_t i = 0; i < top->order_count; i++)
        json_array_append_new(
            order, json_pack("{ss sb}", "column", top->order_by[i].column, "descending", top->order_by[i].descending));
    return json_pack("{ss so si ss}", "rank", rank_names[top->function], "order_by", order, "limit", top->limit, "as",
                     top->as);
}

static json_t *salt_lines(const HotKey *hot)
{
    json_t *lines = json_array(), *line = NULL;
    for (int32_t i = 0; hot->salts && i < hot_key_cells(hot); i++) {
        if (i % SALTS_PER_LINE == 0)
            json_array_append_new(lines, line = json_array());
        json_array_append_new(line, json_integer(hot->salts[i]));
    }
    return lines;
}

static json_t *key_sql(Columns keys, const Value *key)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < keys.count; i++)
        quote_sql_value(g_string_append(text, i ? ", " : ""), keys.items[i].type, key[i]);
    return take_text(text);
}

static json_t *hot_key_values(const Plan *plan, Language language)
{
    Columns keys = spec_keys(plan->spec);
    json_t *list = json_array();
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++) {
        json_t *key = language == LANGUAGE_SQL ? key_sql(keys, hot->key) : salts_key_text(keys, hot->key);
        json_array_append_new(list, json_pack("{so si si so}", "key", key, "left_pieces", hot->pieces[SIDE_LEFT],
                                              "right_pieces", hot->pieces[SIDE_RIGHT], "salt_lines", salt_lines(hot)));
    }
    return list;
}

static bool too_large_for_scala(const Plan *plan)
{
    size_t literals = 0;
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++) {
        literals += hot_key_cells(hot) + 4;
        for (size_t i = 0; i < spec_keys(plan->spec).count; i++)
            literals += 1 + hot->key[i].length / 10;
    }
    return literals > SCALA_MAX_LITERALS;
}

static json_t *salts_as_text(const Plan *plan)
{
    g_autoptr(json_t) salts = salts_to_json(plan);
    char *text = json_dumps(salts, JSON_COMPACT | JSON_ENSURE_ASCII);
    json_t *parts = json_array();
    for (size_t done = 0, length = strlen(text); done < length; done += SCALA_TEXT_PART)
        json_array_append_new(parts, json_stringn(text + done, MIN(length - done, SCALA_TEXT_PART)));
    free(text);
    return parts;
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
    json_t *values = heading_values(plan), *left = side_values(spec, SIDE_LEFT), *right = side_values(spec, SIDE_RIGHT);
    json_object_update_new(values, json_pack("{so so so so sb sb ss? sb so* s[] s[]}", "pairs", key_pairs(left, right),
                                             "left", left, "right", right, "prefix", helper_prefix(spec), "two_sides",
                                             spec->operation == OPERATION_JOIN, "on_expression", spec->on_expression,
                                             "condition", spec->condition, "condition_has_comment",
                                             spec->condition && strstr(spec->condition, "--"), "top",
                                             top_values(&spec->top), "aggregates", "partials"));
    json_object_set_new(values, "doubtful_keys", doubtful_keys(spec));
    json_object_set_new(values, "trims_keys", json_boolean(look_up_trims_any(spec)));
    for (size_t i = 0; i < spec->aggregate_count; i++)
        add_aggregate(values, spec, i);
    if (language == LANGUAGE_SCALA && too_large_for_scala(plan))
        json_object_set_new(values, "salts_text", salts_as_text(plan));
    else
        json_object_set_new(values, "hot_keys", hot_key_values(plan, language));
    return values;
}
