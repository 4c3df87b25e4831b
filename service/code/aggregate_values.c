/* Aggregates are SQL expressions in every language. */
#include "service/code/template.h"
#include "service/code/values.h"

#define EXPRESSIONS "service/code/templates/expressions.sql.tmpl"

/* Spark's sum of a decimal has 10 more digits, and its avg 4 more; up to 15 in all, it averages in doubles. */
enum { SUM_DIGITS = 10, AVG_DIGITS = 4, DOUBLE_DIGITS = 15 };

static json_t *expression(const char *part, const json_t *values)
{
    g_autofree char *text = template_render(EXPRESSIONS, part, LANGUAGE_SQL, values);
    return json_string(g_strstrip(text));
}

static void add_decimal_types(json_t *values, Type type)
{
    Type sum = {TYPE_DECIMAL, MIN(type.precision + SUM_DIGITS, DECIMAL_MAX_PRECISION), type.scale};
    Type avg = {TYPE_DECIMAL, type.precision + AVG_DIGITS, type.scale + AVG_DIGITS};
    json_object_update_new(values, json_pack("{sb ss ss sb si}", "decimal", true, "sum_type", type_name(sum),
                                             "avg_type", type_name(avg), "in_doubles", avg.precision <= DOUBLE_DIGITS,
                                             "scale", type.scale));
}

static void add_aggregate(json_t *plan_values, const Spec *spec, const char *prefix, size_t index)
{
    const Aggregate *aggregate = &spec->aggregates[index];
    const char *function = aggregate_names[aggregate->function];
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
                          json_pack("{ss so so}", "as", aggregate->as, "sql", expression("whole", values), "merge_sql",
                                    expression(function, values)));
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
        return json_false();
    json_t *order = json_array();
    for (size_t i = 0; i < top->order_count; i++)
        json_array_append_new(
            order, json_pack("{ss sb}", "column", top->order_by[i].column, "descending", top->order_by[i].descending));
    return json_pack("{ss so si ss}", "rank", rank_names[top->function], "order_by", order, "limit", top->limit, "as",
                     top->as);
}

json_t *values_of_aggregates(const Spec *spec, const char *prefix)
{
    json_t *values = json_pack("{s[] s[] so ss?}", "aggregates", "partials", "top", top_values(&spec->top),
                               "distinct_column", spec_distinct_column(spec));
    for (size_t i = 0; i < spec->aggregate_count; i++)
        add_aggregate(values, spec, prefix, i);
    return values;
}
