#include "service/plans/finding_spec.h"

#include "model/spec.h"

static Operation operation_of(const Finding *finding)
{
    return finding->cause == CAUSE_AGGREGATE ? OPERATION_AGGREGATE
           : finding->cause == CAUSE_WINDOW  ? OPERATION_WINDOW
                                             : OPERATION_JOIN;
}

static json_t *side_json(const Finding *finding, Side which)
{
    const FindingSide *side = &finding->sides[which];
    json_t *rows = side->rows > 0 && !finding->partial_aggregate ? json_integer(side->rows) : NULL;
    return json_pack("{ss* ss* so*}", "table", side->table, "hot_keys", side->hot_key_table, "rows", rows);
}

/* NULL unless the keys are plain columns, and all there. */
static json_t *keys_json(const Finding *finding)
{
    bool is_join = operation_of(finding) == OPERATION_JOIN;
    PlanKeys left = finding->sides[SIDE_LEFT].keys, right = is_join ? finding->sides[SIDE_RIGHT].keys : left;
    if (!left.count || left.count != right.count || !finding->node || finding->node->flags & NODE_KEYS_CUT)
        return NULL;
    /* A shuffle that the user asked for may be by fewer columns than the operator groups by. */
    if (!is_join && !finding->salted && finding->node->keys[0].count != left.count)
        return NULL;
    g_autoptr(json_t) keys = json_array();
    for (uint32_t i = 0; i < left.count; i++) {
        const PlanKey *key = &left.items[i], *other = &right.items[i];
        if ((key->flags | other->flags) & KEY_EXPRESSION)
            return NULL;
        json_array_append_new(keys, json_pack("{ss ss* ss* so*}", "name", key->name, "type",
                                              key->type ? key->type : other->type, "right_name",
                                              g_str_equal(key->name, other->name) ? NULL : other->name, "null_safe",
                                              is_join && key->flags & KEY_NULL_SAFE ? json_true() : NULL));
    }
    return json_array_size(keys) ? g_steal_pointer(&keys) : NULL;
}

/* A key that is given without a type takes the log's. */
static void keep_logged_types(json_t *keys, const json_t *logged)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *key = json_array_get(keys, i);
        for (size_t j = 0; j < json_array_size(logged); j++) {
            json_t *match = json_array_get(logged, j), *type = json_object_get(match, "type");
            if (type && !json_object_get(key, "type") &&
                json_equal(json_object_get(key, "name"), json_object_get(match, "name")))
                json_object_set(key, "type", type);
        }
    }
}

json_t *finding_spec(const Finding *finding, const json_t *given, GError **error)
{
    Operation operation = operation_of(finding);
    if (operation == OPERATION_JOIN && finding->cause != CAUSE_JOIN && finding->cause != CAUSE_JOIN_EXPLOSION)
        return fail_null(error, ERROR_BAD_INPUT,
                         "finding %s has the cause `%s`, which no plan cures: follow the advice in its report",
                         finding->id, cause_name(finding->cause));
    if (finding->has_condition && !json_object_get(given, "condition"))
        return fail_null(error, ERROR_BAD_INPUT,
                         "this join has more in its ON clause than its keys, and logs are not kept for their literals: "
                         "give the rest as \"condition\"");
    g_autoptr(json_t) keys = keys_json(finding);
    if (!keys && !json_object_get(given, "keys"))
        return fail_null(error, ERROR_BAD_INPUT,
                         "the log does not show this operator's keys as plain columns: make each a column before it, "
                         "and list them as \"keys\"");

    json_t *spec = json_pack("{ss sO* so}", "operation", operation_names[operation], "keys", keys, "left",
                             side_json(finding, SIDE_LEFT));
    if (finding->partitions > 0)
        json_object_set_new(spec, "partitions", json_integer(finding->partitions));
    if (operation == OPERATION_JOIN) {
        json_object_set_new(
            spec, "join_type",
            json_string(finding->join_type == JOIN_UNKNOWN ? "unknown" : join_type_name(finding->join_type)));
        json_object_set_new(spec, "right", side_json(finding, SIDE_RIGHT));
    }
    g_autoptr(json_t) overrides = json_deep_copy(given);
    keep_logged_types(json_object_get(overrides, "keys"), keys);
    json_object_update_recursive(spec, overrides);
    return spec;
}
