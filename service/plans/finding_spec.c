#include "service/plans/finding_spec.h"

#include "service/plans/contradiction.h"
#include "service/plans/planner/planner.h"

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
    /* Code takes a large input to have tasks enough to spread a key over, so it must be told of fewer. */
    bool has_few_tasks = cause_is_join(finding->cause) && side->tasks > 0 && side->tasks < finding->partitions;
    return json_pack("{ss* ss* so* so*}", "table", side->table, "hot_keys", side->hot_key_table, "rows", rows, "tasks",
                     has_few_tasks ? json_integer(side->tasks) : NULL);
}

/* An expression has the name that the probe counts it under. */
static json_t *key_name(const PlanKey *key, uint32_t position)
{
    return key->flags & KEY_EXPRESSION ? json_sprintf("key_%u", position + 1) : json_string(key->name);
}

static json_t *keys_json(const Finding *finding, bool takes_expressions)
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
        if ((key->flags | other->flags) & KEY_EXPRESSION && !takes_expressions)
            return NULL;
        g_autoptr(json_t) name = key_name(key, i), right_name = key_name(other, i);
        json_array_append_new(keys,
                              json_pack("{sO ss* sO* so*}", "name", name, "type", key->type ? key->type : other->type,
                                        "right_name", json_equal(name, right_name) ? NULL : right_name, "null_safe",
                                        is_join && key->flags & KEY_NULL_SAFE ? json_true() : NULL));
    }
    return json_array_size(keys) ? g_steal_pointer(&keys) : NULL;
}

json_t *finding_keys_json(const Finding *finding)
{
    return keys_json(finding, false);
}

static bool has_key_flag(const Finding *finding, uint32_t flags)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        for (uint32_t i = 0; i < finding->sides[side].keys.count; i++)
            if (finding->sides[side].keys.items[i].flags & flags)
                return true;
    return false;
}

/* Under `<=>`, a test for NULL is the user's, and no longer one that Spark would add. */
static bool may_hide_terms(const Finding *finding)
{
    return finding->has_condition || finding->sides[SIDE_LEFT].input != INPUT_STORED ||
           finding->sides[SIDE_RIGHT].input != INPUT_STORED || has_key_flag(finding, KEY_NULL_SAFE);
}

bool finding_proves_on(const Finding *finding)
{
    return !may_hide_terms(finding) && !has_key_flag(finding, KEY_EXPRESSION | KEY_CAST);
}

/* Whether a spec has the column inside a logged expression, such as ts for to_date(ts), in the place of its result. */
static bool names_raw_column(const Spec *spec, const Finding *finding)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        for (uint32_t i = 0; i < finding->sides[side].keys.count; i++) {
            const PlanKey *key = &finding->sides[side].keys.items[i];
            if (key->flags & (KEY_EXPRESSION | KEY_CAST) && columns_find(spec->sides[side].keys, key->name) >= 0)
                return true;
        }
    return false;
}

/* A `condition` is the user's word for all of the ON clause but its keys. */
static bool needs_on(const Spec *spec, const Finding *finding)
{
    return (may_hide_terms(finding) && !spec->condition) || names_raw_column(spec, finding);
}

/* A given key takes what it leaves out from the logged one of its name. */
static void complete_keys(json_t *keys, const json_t *logged)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (json_is_string(json_array_get(keys, i)))
            json_array_set_new(keys, i, json_pack("{sO}", "name", json_array_get(keys, i)));
        json_t *key = json_array_get(keys, i);
        const char *name = json_string_value(json_object_get(key, "name"));
        for (size_t j = 0; name && j < json_array_size(logged); j++) {
            json_t *match = json_array_get(logged, j);
            if (g_ascii_strcasecmp(name, json_string_value(json_object_get(match, "name"))) == 0)
                json_object_update_missing(key, match);
        }
    }
}

/* Whether selecting from the side's table gives the operator's input, with its keys under their names. */
static bool is_whole_table(const FindingSide *side)
{
    for (uint32_t i = 0; i < side->keys.count; i++)
        if (!side->keys.items[i].column ||
            g_ascii_strcasecmp(side->keys.items[i].column, side->keys.items[i].name) != 0)
            return false;
    return side->input == INPUT_STORED;
}

/* SQL code reads a side's "table", so the log's stays only if that is right. A condition may still use its name. */
static void withhold_tables(json_t *json, const Spec *spec, const Finding *finding, const json_t *given)
{
    for (Side side = SIDE_LEFT; side < spec_side_count(spec); side++) {
        json_t *stated = json_object_get(json, side_name(side));
        if (is_whole_table(&finding->sides[side]) || json_object_get(json_object_get(given, side_name(side)), "table"))
            continue;
        if (json_object_del(stated, "table") == 0 && spec->condition)
            json_object_set_new(stated, "alias", json_string(spec->sides[side].alias));
    }
}

static json_t *merge(const Finding *finding, json_t *keys, const json_t *given)
{
    Operation operation = operation_of(finding);
    json_t *spec = json_pack("{ss sO* so}", "operation", operation_names[operation], "keys", keys, "left",
                             side_json(finding, SIDE_LEFT));
    if (finding->partitions > 0)
        json_object_set_new(spec, "partitions", json_integer(finding->partitions));
    const char *given_operation = json_string_value(json_object_get(given, "operation"));
    if (operation == OPERATION_JOIN && (!given_operation || g_ascii_strcasecmp(given_operation, "join") == 0)) {
        json_object_set_new(spec, "join_type", json_string(join_type_name(finding->join_type) ?: "unknown"));
        json_object_set_new(spec, "right", side_json(finding, SIDE_RIGHT));
    }
    g_autoptr(json_t) overrides = json_deep_copy(given);
    complete_keys(json_object_get(overrides, "keys"), keys);
    json_object_update_recursive(spec, overrides);
    return spec;
}

static bool check_enough_is_known(const Finding *finding, const json_t *keys, const json_t *given, GError **error)
{
    if (operation_of(finding) == OPERATION_JOIN && !cause_is_join(finding->cause))
        return fail(error, ERROR_BAD_INPUT,
                    "finding %s has the cause `%s`, which no plan cures: follow the advice in its report", finding->id,
                    cause_name(finding->cause));
    if (finding->has_condition && !json_is_string(json_object_get(given, "condition")) &&
        !json_is_true(json_object_get(given, "needs_on")))
        return fail(error, ERROR_BAD_INPUT,
                    "this join has more in its ON clause than its keys, and logs are not kept for their literals: give "
                    "the rest as \"condition\", or add \"needs_on\": true for code that takes your own ON clause");
    if (!keys && !json_object_get(given, "keys"))
        return fail(
            error, ERROR_BAD_INPUT,
            "the log does not show this operator's keys as plain columns: make each a column before it, and "
            "list them as \"keys\". Or, for a join, add \"needs_on\": true, and pass the code your own left_keys and "
            "right_keys");
    return true;
}

json_t *finding_spec(const Finding *finding, const json_t *given, GError **error)
{
    g_autoptr(json_t) keys = keys_json(finding, json_is_true(json_object_get(given, "needs_on")));
    if (!check_enough_is_known(finding, keys, given, error))
        return NULL;
    g_autoptr(json_t) json = merge(finding, keys, given);
    g_autoptr(Spec) spec = planner_parse_spec(json, error);
    if (!spec)
        return NULL;
    const char *difference = contradiction_find(spec, operation_of(finding), finding, spec->arena);
    if (difference)
        return fail_null(
            error, ERROR_BAD_INPUT,
            "the spec is not the query of finding %s: by the log, %s. Correct the spec or, to plan another "
            "query, leave \"finding\" out",
            finding->id, difference);
    if (spec->operation == OPERATION_JOIN && !json_is_boolean(json_object_get(given, "needs_on")) &&
        needs_on(spec, finding))
        json_object_set_new(json, "needs_on", json_true());
    withhold_tables(json, spec, finding, given);
    return g_steal_pointer(&json);
}
