/* The check's plain query is written from the spec by its own template, not printed from the plan's steps, so that it
 * cannot share a mistake with the code that it checks. */
#include "service/code/validation_code.h"

#include "service/code/code.h"
#include "service/code/template.h"

static json_t *describe_keys(const Spec *spec)
{
    json_t *keys = json_array();
    const Column *left = spec->sides[SIDE_LEFT].keys.items, *right = spec->sides[spec_side_count(spec) - 1].keys.items;
    for (size_t i = 0; i < spec_keys(spec).count; i++)
        json_array_append_new(keys,
                              json_pack("{ss ss ss sb}", "name", left[i].name, "right_name", right[i].name, "type",
                                        spec->key_source[i] == KEY_TYPE_STATED ? type_name(left[i].type) : "",
                                        "null_safe", spec->null_safe[i]));
    return keys;
}

static json_t *describe_aggregates(const Spec *spec)
{
    json_t *aggregates = json_array();
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        const Aggregate *one = &spec->aggregates[i];
        json_array_append_new(aggregates, json_pack("{ss ss ss sb sb}", "function", aggregate_names[one->function],
                                                    "column", one->column ?: "", "as", one->as, "is_set",
                                                    one->function == AGGREGATE_COLLECT_SET, "adds",
                                                    one->function == AGGREGATE_SUM || one->function == AGGREGATE_AVG));
    }
    return aggregates;
}

static json_t *describe_top(const TopN *top)
{
    if (!top->limit)
        return json_false();
    json_t *order = json_array();
    for (size_t i = 0; i < top->order_count; i++)
        json_array_append_new(order, json_pack("{ss ss}", "column", top->order_by[i].column, "direction",
                                               top->order_by[i].descending ? "desc" : "asc"));
    return json_pack("{ss so si ss sb}", "function", rank_names[top->function], "order", order, "limit", top->limit,
                     "as", top->as, "breaks_ties", top->function == RANK_ROW_NUMBER);
}

static void append_code(GString *out, const char *path, const Spec *spec)
{
    bool is_join = spec->operation == OPERATION_JOIN;
    g_autoptr(json_t) values = json_pack(
        "{ss sb sb sb sb si so ss sb ss ss ss so so}", "operation", operation_names[spec->operation], "is_join",
        is_join, "is_aggregate", spec->operation == OPERATION_AGGREGATE, "is_window",
        spec->operation == OPERATION_WINDOW, "is_manual", spec->strategy == STRATEGY_MANUAL, "partitions",
        spec->partitions, "keys", describe_keys(spec), "join_type", is_join ? join_type_name(spec->join_type) : "",
        "on_expression", spec->on_expression, "condition", spec->condition ?: "", "left_alias",
        spec->sides[SIDE_LEFT].alias, "right_alias", is_join ? spec->sides[SIDE_RIGHT].alias : "", "aggregates",
        describe_aggregates(spec), "top", describe_top(&spec->top));
    json_object_set_new(values, "needs_on", json_boolean(spec->needs_on));
    template_append(out, path, NULL, LANGUAGE_PYSPARK, values);
}

GString *validation_code_sampler(const Spec *spec)
{
    GString *code = g_string_new(NULL);
    append_code(code, "service/code/templates/sampler.py.tmpl", spec);
    return code;
}

GString *validation_code_check(const Plan *plan, GError **error)
{
    bool is_manual = plan->spec->strategy == STRATEGY_MANUAL;
    g_autofree char *rewrite = is_manual ? g_strdup("") : code_generate(plan, (CodeOptions){LANGUAGE_PYSPARK}, error);
    if (!rewrite)
        return NULL;
    GString *code = g_string_new(rewrite);
    append_code(code, "service/code/templates/check.py.tmpl", plan->spec);
    return code;
}
