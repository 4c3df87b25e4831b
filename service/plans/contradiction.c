#include "service/plans/contradiction.h"

static bool is_same_name(const char *a, const char *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static const char *compare_key(const Spec *spec, const Finding *finding, uint32_t position, Arena *arena)
{
    bool is_join = spec->operation == OPERATION_JOIN;
    const PlanKey *left = &finding->sides[SIDE_LEFT].keys.items[position];
    const PlanKey *right = is_join ? &finding->sides[SIDE_RIGHT].keys.items[position] : left;
    if ((left->flags | right->flags) & KEY_EXPRESSION)
        return NULL;
    Columns keys = spec_keys(spec), right_keys = is_join ? spec->sides[SIDE_RIGHT].keys : keys;
    size_t i = 0;
    while (i < keys.count &&
           !(is_same_name(keys.items[i].name, left->name) && is_same_name(right_keys.items[i].name, right->name)))
        i++;
    if (i == keys.count)
        return is_same_name(left->name, right->name)
                   ? arena_printf(arena, "it has the key %s", left->name)
                   : arena_printf(arena, "it has the key %s, whose right_name is %s", left->name, right->name);
    bool is_null_safe = left->flags & KEY_NULL_SAFE;
    if (is_join && spec->null_safe[i] != is_null_safe)
        return arena_printf(arena, "it compares %s with %s", left->name, is_null_safe ? "<=>" : "=");
    Type type;
    const char *logged_type = left->type ?: right->type;
    if (logged_type && type_parse(logged_type, arena, &type) && !type_equal(type, keys.items[i].type))
        return arena_printf(arena, "it hashes %s as %s", left->name, logged_type);
    return NULL;
}

static const char *compare_keys(const Spec *spec, const Finding *finding, Arena *arena)
{
    uint32_t count = finding->sides[SIDE_LEFT].keys.count;
    if (spec->operation == OPERATION_JOIN && count != finding->sides[SIDE_RIGHT].keys.count)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        const char *difference = compare_key(spec, finding, i, arena);
        if (difference)
            return difference;
    }
    /* Under a repartition() an operator may group by more columns than were shuffled by. */
    uint32_t most = MAX(count, finding->node->keys[0].count);
    bool may_have_more = !count || finding->node->flags & NODE_KEYS_CUT;
    if (spec_keys(spec).count < count || (spec_keys(spec).count > most && !may_have_more))
        return arena_printf(arena, "it has %u key(s)", count);
    return NULL;
}

/* The log shows an argument that is computed, or a count(*), as no column. */
static bool is_logged(const PlanNode *node, const Aggregate *aggregate)
{
    const char *function = aggregate_names[aggregate->function];
    for (const PlanCall *call = node->calls; call < node->calls + node->call_count; call++) {
        uint32_t frames = call->frame ?: node->flags;
        bool is_whole = node->kind != NODE_WINDOW || !(frames & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
        bool has_column = !call->column || (aggregate->column && is_same_name(call->column, aggregate->column));
        if (is_whole && has_column && g_str_equal(call->name, function))
            return true;
    }
    return false;
}

static const char *describe_calls(const PlanNode *node, Arena *arena)
{
    g_autoptr(GString) text = g_string_new("it computes ");
    for (const PlanCall *call = node->calls; call < node->calls + node->call_count; call++)
        g_string_append_printf(text, "%s%s", call > node->calls ? ", " : "", call->expression ?: call->name);
    if (node->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME))
        g_string_append(text, " over ordered rows, not over each whole key");
    return arena_strdup(arena, text->str);
}

static const char *compare_aggregates(const Spec *spec, const PlanNode *node, Arena *arena)
{
    /* Spark spreads a distinct count over several aggregates, none of which shows the query's functions. */
    bool shows_calls = node->call_count && !(node->flags & NODE_CALLS_CUT) && !spec_distinct_column(spec);
    if (node->kind == NODE_GROUP_MAP)
        return "it runs your own function over each group";
    if (node->kind == NODE_WINDOW && !(node->flags & NODE_WHOLE_FRAME) &&
        node->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME))
        return describe_calls(node, arena);
    for (size_t i = 0; shows_calls && i < spec->aggregate_count; i++)
        if (!is_logged(node, &spec->aggregates[i]))
            return describe_calls(node, arena);
    return NULL;
}

static const char *compare_top(const TopN *top, const PlanNode *node, Arena *arena)
{
    if (node->call_count && !(node->flags & NODE_CALLS_CUT) && !node_calls(node, rank_names[top->function]))
        return describe_calls(node, arena);
    PlanKeys order = node->keys[1];
    if (order.count != top->order_count && !(node->flags & NODE_KEYS_CUT))
        return arena_printf(arena, "it orders by %u column(s)", order.count);
    for (uint32_t i = 0; i < MIN(order.count, top->order_count); i++) {
        const PlanKey *key = &order.items[i];
        bool is_descending = key->flags & KEY_DESCENDING, has_nulls_last = key->flags & KEY_NULLS_LAST;
        bool is_other_column = !(key->flags & KEY_EXPRESSION) && !is_same_name(key->name, top->order_by[i].column);
        if (is_other_column || is_descending != top->order_by[i].descending || has_nulls_last != is_descending)
            return arena_printf(arena, "it orders by %s %s NULLS %s", key->name, is_descending ? "DESC" : "ASC",
                                has_nulls_last ? "LAST" : "FIRST");
    }
    return NULL;
}

const char *contradiction_find(const Spec *spec, Operation logged, const Finding *finding, Arena *arena)
{
    if (spec->operation != logged)
        return arena_printf(arena, "its operation is %s", operation_names[logged]);
    if (logged == OPERATION_JOIN && finding->join_type != JOIN_UNKNOWN && spec->join_type != finding->join_type)
        return arena_printf(arena, "its join_type is %s", join_type_name(finding->join_type));
    if (!finding->node)
        return NULL;
    const char *difference = compare_keys(spec, finding, arena);
    if (difference || logged == OPERATION_JOIN)
        return difference;
    return spec->top.limit ? compare_top(&spec->top, finding->node, arena)
                           : compare_aggregates(spec, finding->node, arena);
}
