#include "parsers/spec/spec.h"

static json_t *keys_to_json(const Spec *spec)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < spec_keys(spec).count; i++) {
        const Column *column = &spec_keys(spec).items[i];
        json_t *key = json_pack("{ss}", "name", column->name);
        if (spec->key_source[i] != KEY_TYPE_UNKNOWN)
            json_object_set_new(key, "type", json_string(type_name(column->type)));
        if (spec->key_source[i] == KEY_TYPE_INFERRED)
            json_object_set_new(key, "type_inferred", json_true());
        if (spec->on_expression)
            json_object_update_new(key, json_pack("{ss sb}", "right_name", spec->sides[SIDE_RIGHT].keys.items[i].name,
                                                  "null_safe", spec->null_safe[i]));
        json_array_append_new(keys, key);
    }
    return keys;
}

static json_t *side_to_json(const SpecSide *side)
{
    json_t *rows = side->rows >= 0 ? json_integer(side->rows) : NULL;
    json_t *columns = side->columns.count ? columns_to_json(side->columns) : NULL;
    json_t *row_id = side->row_id.count ? names_to_json(side->row_id) : NULL;
    json_t *tasks = side->tasks ? json_integer(side->tasks) : NULL;
    return json_pack("{ss* ss ss* so* so* so* so*}", "table", side->table, "alias", side->alias, "hot_keys",
                     side->hot_keys, "rows", rows, "tasks", tasks, "columns", columns, "row_id", row_id);
}

static json_t *aggregates_to_json(const Spec *spec)
{
    json_t *list = json_array();
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        const Aggregate *aggregate = &spec->aggregates[i];
        json_array_append_new(list, json_pack("{ss ss* ss}", "function", aggregate_names[aggregate->function], "column",
                                              aggregate->column, "as", aggregate->as));
    }
    return list;
}

static json_t *top_to_json(const TopN *top)
{
    json_t *order = json_array();
    for (size_t i = 0; i < top->order_count; i++)
        json_array_append_new(
            order, json_pack("{ss sb}", "column", top->order_by[i].column, "descending", top->order_by[i].descending));
    return json_pack("{ss so si ss}", "function", rank_names[top->function], "order_by", order, "limit", top->limit,
                     "as", top->as);
}

static json_t *manual_to_json(const ManualSalting *manual)
{
    return json_pack("{ss si ss ss}", "salted_side", side_name(manual->salted_side), "salts", manual->salts, "column",
                     manual->column, "function", manual_names[manual->function]);
}

json_t *spec_to_json(const Spec *spec)
{
    json_t *json = json_pack("{ss* ss ss si so}", "finding", spec->finding, "operation",
                             operation_names[spec->operation], "strategy", strategy_name(spec->strategy), "partitions",
                             spec->partitions, "keys", keys_to_json(spec));
    if (spec->target_rows)
        json_object_set_new(json, "target_rows", json_integer(spec->target_rows));
    if (spec->operation == OPERATION_JOIN)
        json_object_update_new(
            json, json_pack("{ss ss*}", "join_type", join_type_name(spec->join_type), "condition", spec->condition));
    if (spec->needs_on)
        json_object_set_new(json, "needs_on", json_true());
    for (Side side = SIDE_LEFT; side < spec_side_count(spec); side++)
        json_object_set_new(json, side_name(side), side_to_json(&spec->sides[side]));
    if (spec->aggregate_count)
        json_object_set_new(json, "aggregates", aggregates_to_json(spec));
    if (spec->top.limit)
        json_object_set_new(json, "top", top_to_json(&spec->top));
    if (spec->manual.salts)
        json_object_set_new(json, "manual", manual_to_json(&spec->manual));
    return json;
}
