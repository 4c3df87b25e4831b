#include "parsers/query/row_flow.h"

#include "base/hash.h"
#include "parsers/query/keys.h"

enum { MAX_NULL_TESTS = 8 }; /* an input with more counts as filtered */

/* What comes out of a node. */
typedef struct {
    PlanInput input;
    /* The lineage of each value whose NULLs were dropped. Spark does that for a join's keys by itself. */
    uint64_t null_tests[MAX_NULL_TESTS];
    uint32_t null_test_count;
} Rows;

struct RowFlow {
    const Query *query;
    Lineage *lineage;
    Rows *rows;
    GHashTable *filter_numbers; /* by the hash of their text, which is never stored since it covers literals */
    uint64_t filter_text;       /* of the current node */
};

RowFlow *row_flow_new(const Query *query, Lineage *lineage)
{
    RowFlow *flow = g_new(RowFlow, 1);
    *flow = (RowFlow){query, lineage, g_new0(Rows, query->node_count), g_hash_table_new(NULL, NULL)};
    return flow;
}

void row_flow_free(RowFlow *flow)
{
    g_hash_table_unref(flow->filter_numbers);
    g_free(flow->rows);
    g_free(flow);
}

static Rows *rows_of(const RowFlow *flow, const PlanNode *node)
{
    return &flow->rows[node - flow->query->nodes];
}

static Rows rows_below(const RowFlow *flow, const PlanNode *node, uint32_t position)
{
    const PlanNode *child = node_child(node, position);
    return child ? *rows_of(flow, child) : (Rows){0};
}

/* An operator's first half runs before its shuffle, and is no part of its input. */
static Rows rows_into(const RowFlow *flow, const PlanNode *node, uint32_t position)
{
    if (node->kind != NODE_EXCHANGE || node->origin == ORIGIN_REPARTITION || node->origin == ORIGIN_REBALANCE)
        return rows_below(flow, node, position);
    const PlanNode *below = node_unwrap(node_child(node, 0));
    bool is_first_half = below && (below->kind == NODE_AGGREGATE || below->flags & NODE_GROUP_LIMIT);
    return rows_below(flow, is_first_half ? below : node, 0);
}

static uint32_t count_inputs(const PlanNode *node)
{
    if (node_is_join(node))
        return 2;
    return node->kind == NODE_EXCHANGE || node->kind == NODE_AGGREGATE || node->kind == NODE_WINDOW ||
           node->kind == NODE_GROUP_MAP || node->kind == NODE_WRITE || node->flags & NODE_GENERATOR;
}

void row_flow_begin(RowFlow *flow, PlanNode *node)
{
    flow->filter_text = 0;
    *rows_of(flow, node) = node->kind == NODE_SCAN ? (Rows){node->inputs[0]} : rows_below(flow, node, 0);
    for (uint32_t i = 0; i < count_inputs(node); i++)
        node->inputs[i] = rows_into(flow, node, i).input;
}

static void lower_to(Rows *rows, InputKind kind)
{
    if (rows->input.kind == INPUT_STORED || rows->input.kind == INPUT_FILTERED)
        rows->input.kind = kind;
}

/* The same for each copy of a term, whose columns have other ids. */
static uint64_t hash_without_ids(Slice text)
{
    uint64_t hash = 0;
    for (Reference reference; reference_next(text.at, text, &reference); text = slice_from(text, reference.end))
        hash = hash_bytes(reference.name.at, reference.name.length, hash);
    return hash_bytes(text.at, text.length, hash);
}

/* Sums, since the optimiser orders a filter's terms as it likes. */
static void add_users_term(RowFlow *flow, PlanNode *node, uint64_t shape, Slice text)
{
    node->filter_shape += shape;
    flow->filter_text += hash_without_ids(text);
    lower_to(rows_of(flow, node), INPUT_FILTERED);
}

static bool is_operator(const Expression *expression, const char *symbol)
{
    bool is_pair = expression->kind == EXPRESSION_BINARY && expression->operands && expression->operands->next;
    return is_pair && slice_equals(expression->name, symbol);
}

static bool tests_only_nulls(const Expression *term)
{
    if (is_operator(term, "OR") || is_operator(term, "AND"))
        return tests_only_nulls(term->operands) && tests_only_nulls(term->operands->next);
    return expression_calls(term, "isnull") || expression_calls(term, "isnotnull");
}

static uint64_t sum_columns(Lineage *lineage, const Expression *expression, uint64_t source)
{
    if (expression->kind == EXPRESSION_COLUMN)
        return expression_lineage(lineage, expression, source);
    uint64_t sum = 0;
    EACH_OPERAND(operand, expression)
    sum += sum_columns(lineage, operand, source);
    return sum;
}

/* A list of values is `=`, IN or INSET by its length, which may change from day to day; so only an order counts. */
static uint64_t shape_of(Lineage *lineage, const Expression *term, uint64_t source)
{
    bool is_order = term->kind == EXPRESSION_BINARY && (term->name.at[0] == '<' || term->name.at[0] == '>');
    return hash_number(sum_columns(lineage, term, source), is_order ? term->name.at[0] : 0);
}

/* Filters that Spark adds at run time drop only rows which the join would. */
static bool is_sparks_own(Slice term)
{
    return slice_starts(term, "might_contain(") || slice_starts(term, "dynamicpruning");
}

static void read_term(RowFlow *flow, PlanNode *node, const Expression *term)
{
    Rows *rows = rows_of(flow, node);
    if (is_operator(term, "AND")) {
        read_term(flow, node, term->operands);
        read_term(flow, node, term->operands->next);
    } else if (is_sparks_own(term->text) || expression_uses_helper(flow->lineage, term)) {
        return;
    } else if (expression_calls(term, "isnotnull") && term->operands && rows->null_test_count < MAX_NULL_TESTS) {
        rows->null_tests[rows->null_test_count++] =
            expression_lineage(flow->lineage, term->operands, rows->input.source);
    } else if (tests_only_nulls(term)) {
        lower_to(rows, INPUT_FILTERED);
    } else {
        add_users_term(flow, node, shape_of(flow->lineage, term, rows->input.source), term->text);
    }
}

void row_flow_read_filter(RowFlow *flow, PlanNode *node, Slice condition)
{
    read_term(flow, node, expression_parse(flow->lineage, condition));
}

/* Each source prints these in its own way, and cuts them short, so only their presence is sure. */
void row_flow_read_pushed_filters(RowFlow *flow, PlanNode *node, Slice list)
{
    for (Slice term; plan_next_item(&list, &term);) {
        bool tests_null =
            slice_starts(term, "isnotnull(") || slice_has(term, "IsNotNull(") || slice_has(term, " IS NOT NULL");
        if (!term.length || tests_null || is_sparks_own(term))
            continue;
        add_users_term(flow, node, 0, term);
        node->filter_shape = 1;
    }
}

static void number_filter(RowFlow *flow, PlanNode *node)
{
    void *text = GSIZE_TO_POINTER(flow->filter_text);
    if (!g_hash_table_contains(flow->filter_numbers, text))
        g_hash_table_insert(flow->filter_numbers, text, GUINT_TO_POINTER(g_hash_table_size(flow->filter_numbers) + 1));
    node->filter_number = GPOINTER_TO_UINT(g_hash_table_lookup(flow->filter_numbers, text));
}

static bool has_key(const PlanKeys *keys, uint64_t lineage)
{
    for (uint32_t i = 0; i < keys->count; i++)
        if (keys->items[i].lineage == lineage || keys->items[i].null_lineage == lineage)
            return true;
    return false;
}

static InputKind kind_by_keys(Rows rows, const PlanKeys *keys)
{
    for (uint32_t i = 0; i < rows.null_test_count; i++)
        if (!has_key(keys, rows.null_tests[i]))
            lower_to(&rows, INPUT_FILTERED);
    return rows.input.kind;
}

static Rows unite(const RowFlow *flow, const PlanNode *node)
{
    Rows united = rows_below(flow, node, 0);
    lower_to(&united, INPUT_DERIVED);
    for (const PlanNode *child = node_child(node, 0); child; child = node_next_sibling(child)) {
        PlanInput branch = rows_of(flow, child)->input;
        if (branch.kind == INPUT_JOINED)
            return (Rows){{INPUT_JOINED}};
        if (united.input.kind != INPUT_JOINED && (branch.source != united.input.source || branch.kind == INPUT_UNITED))
            united = (Rows){{INPUT_UNITED}};
    }
    return united;
}

static bool is_look_up(const PlanNode *join)
{
    Side built = join->flags & NODE_BUILD_LEFT ? SIDE_LEFT : SIDE_RIGHT;
    return join->kind == NODE_BROADCAST_JOIN && join->keys[built].count &&
           join->keys[built].items[0].flags & KEY_HELPER;
}

static bool generates_salts(const RowFlow *flow, const PlanNode *node)
{
    size_t count;
    Column *const *columns = lineage_listed(flow->lineage, node, &count);
    return count > 0 && columns[count - 1]->is_helper;
}

void row_flow_end(RowFlow *flow, PlanNode *node)
{
    for (uint32_t i = 0; i < count_inputs(node); i++)
        node->inputs[i].kind = kind_by_keys(rows_into(flow, node, i), &node->keys[i]);
    if (node->filter_shape)
        number_filter(flow, node);
    if (is_look_up(node) || (node->flags & NODE_GENERATOR && generates_salts(flow, node)))
        node->flags |= NODE_HELPER;

    Rows *rows = rows_of(flow, node);
    if (node->flags & NODE_HELPER)
        *rows = rows_below(flow, node, node->flags & NODE_BUILD_LEFT ? SIDE_RIGHT : SIDE_LEFT);
    else if (node_is_join(node))
        *rows = (Rows){{INPUT_JOINED}};
    else if (node->kind == NODE_UNION || (node->kind == NODE_GROUP_MAP && node_child(node, 1)))
        *rows = unite(flow, node);
    else if (node->kind == NODE_AGGREGATE || node->kind == NODE_GROUP_MAP ||
             node->flags & (NODE_GENERATOR | NODE_EXPANDS))
        lower_to(rows, INPUT_DERIVED);
    else if (node->kind == NODE_LIMIT || node->flags & (NODE_GROUP_LIMIT | NODE_DROPS_ROWS))
        lower_to(rows, INPUT_FILTERED);
    else if (node->kind == NODE_OTHER && node_child(node, 1))
        *rows = (Rows){0};
    else if (node->kind == NODE_OTHER)
        lower_to(rows, INPUT_UNKNOWN);
}
