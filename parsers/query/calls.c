#include "parsers/query/calls.h"

#include "parsers/query/keys.h"

enum { MAX_CALLS = 32 };

/* By allow-list: a misjudged literal could look like a function. */
static const char *known_function(Slice name)
{
    /* clang-format off */
    static const char *const names[] = {
        "sum", "count", "min", "max", "avg", "first", "last", "max_by", "min_by", "stddev", "stddev_samp", "variance",
        "var_samp", "approx_count_distinct", "collect_list", "collect_set", "percentile", "percentile_approx",
        "approx_percentile", "median", "mode", "listagg", "row_number", "rank", "dense_rank", "lag", "lead", "ntile",
        "explode", "posexplode", "inline", "stack", "json_tuple", "replicaterows"};
    /* clang-format on */
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (slice_equals(name, names[i]))
            return names[i];
    return "other";
}

/* A call without columns, such as count(1), is told from a literal only by its name. */
static const char *call_text(Lineage *lineage, Expression call, const char *known_name)
{
    bool is_masked = false;
    if (call.kind != EXPRESSION_CALL || (call.is_constant && g_str_equal(known_name, "other")))
        return NULL;
    /* Spark gives a rank its window's order as arguments. */
    if (g_str_has_suffix(known_name, "rank"))
        call.operands = NULL;
    call.is_constant = false;
    return expression_text(lineage, &call, &is_masked);
}

static PlanCall read_call(Lineage *lineage, const Expression *call)
{
    const Expression *argument = call->kind == EXPRESSION_CALL ? call->operands : NULL;
    bool is_distinct = argument && argument->kind == EXPRESSION_PREFIX && slice_is(argument->name, "distinct ");
    const char *name = known_function(call->name);
    return (PlanCall){.name = is_distinct ? "distinct" : name,
                      .column = argument ? keys_column_name(lineage, argument->column) : NULL,
                      .expression = call_text(lineage, *call, name)};
}

/* Keeps at most MAX_CALLS, and returns the room for them. */
static PlanCall *make_room(PlanNode *node, Lineage *lineage, size_t count)
{
    node->flags |= count > MAX_CALLS ? NODE_CALLS_CUT : 0;
    node->call_count = MIN(count, MAX_CALLS);
    return node->calls = arena_array(lineage_arena(lineage), PlanCall, node->call_count);
}

void calls_read_aggregate(PlanNode *node, Lineage *lineage, Slice list)
{
    bool is_cut = false;
    const Expression *item = expression_parse_list(lineage, list, &is_cut);
    size_t count = 0;
    for (const Expression *counted = item; counted; counted = counted->next)
        count++;
    PlanCall *calls = make_room(node, lineage, count);
    for (uint32_t i = 0; item && i < node->call_count; i++, item = item->next) {
        Expression call = *item;
        if (slice_starts(call.name, "partial_") || slice_starts(call.name, "merge_") ||
            slice_starts(call.name, "finalmerge_"))
            call.name = slice_after(call.name, "_");
        calls[i] = read_call(lineage, &call);
    }
    node->flags |= is_cut ? NODE_CALLS_CUT : 0;
    node->flags |= slice_starts(list, "partial_") || slice_has(list, "), partial_") ? NODE_PARTIAL : 0;
}

static uint32_t frame_of(Slice specification)
{
    Slice frame = slice_after_last(specification, "specifiedwindowframe(");
    if (slice_has(frame, "unboundedpreceding$(), unboundedfollowing$()"))
        return NODE_WHOLE_FRAME;
    return slice_starts(frame, "RangeFrame, unboundedpreceding$(), currentrow$()") ? NODE_RUNNING_FRAME
                                                                                   : NODE_OTHER_FRAME;
}

void calls_read_window(PlanNode *node, Lineage *lineage)
{
    size_t count;
    Column *const *columns = lineage_listed(lineage, node, &count);
    PlanCall *calls = make_room(node, lineage, count);
    for (uint32_t i = 0; i < node->call_count; i++) {
        Slice text = columns[i]->text;
        calls[i] = read_call(lineage, expression_parse(lineage, slice_before(text, " windowspecdefinition(")));
        calls[i].alias = keys_column_name(lineage, columns[i]);
        calls[i].frame = frame_of(text);
        node->flags |= calls[i].frame;
    }
}

void calls_read_generator(PlanNode *node, Lineage *lineage, Slice call)
{
    const Expression *generator = expression_parse(lineage, call);
    *make_room(node, lineage, 1) = read_call(lineage, generator);
    node->calls->name = known_function(slice_word(call));
    keys_read_columns(node, lineage, generator);
}
