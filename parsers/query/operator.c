/* Two passes, each from the leaves up. The first defines all columns, so that the second can tell a column in an
 * expression from a literal that looks like one. */
#include "parsers/query/operator.h"

#include "base/hash.h"
#include "parsers/query/calls.h"
#include "parsers/query/keys.h"
#include "parsers/query/kinds.h"
#include "parsers/query/origin.h"
#include "parsers/query/row_flow.h"
#include "parsers/query/table_name.h"

enum { RESULT_COLUMNS = 20 }; /* fewer than Spark shows of a cut list */

/* A node while it is read. */
typedef struct {
    PlanNode *node;
    Slice name;        /* without its vendor's */
    Slice description; /* decoded */
    Slice arguments;   /* all of that after the name */
    Slice key_lists;   /* of a join */
} Reading;

/* What stands between a text's first `[` and its last `]`. */
static Slice within_brackets(Slice text)
{
    Slice inside = slice_after(text, "[");
    const char *close = inside.length ? memrchr(inside.at, ']', inside.length) : NULL;
    return close ? slice_between(inside.at, close) : inside;
}

static int64_t number_at(Slice text)
{
    int64_t number = 0;
    for (size_t i = 0; i < text.length && json_is_digit(text.at[i]) && number < QUANTITY_MAX / 10; i++)
        number = number * 10 + (text.at[i] - '0');
    return number;
}

static const char *known_format(Slice name, Slice format)
{
    static const char *const formats[] = {"parquet", "orc", "csv", "json", "text", "avro", "xml", "binaryFile", "hive"};
    Slice spelled = format.length ? format : slice_word(slice_after(name, " "));
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (spelled.length == strlen(formats[i]) && g_ascii_strncasecmp(spelled.at, formats[i], spelled.length) == 0)
            return formats[i];
    return slice_has(name, "JDBCRelation") ? "jdbc" : NULL;
}

static TableName name_scanned(const NodeText *text, const Reading *scan, Lineage *lineage)
{
    Arena *arena = lineage_arena(lineage), *scratch = lineage_scratch(lineage);
    /* "Scan parquet db.table" and "BatchScan db.table", but also "Scan JDBCRelation(select ...)". */
    Slice name = slice_decode(text->name, scratch), catalog_name = slice_after(name, " ");
    if (!slice_has(slice_word(name), "BatchScan"))
        catalog_name = slice_has(catalog_name, "(") ? (Slice){0} : slice_after(catalog_name, " ");
    if (slice_has(name, "JDBCRelation(")) /* a query there is no plain name, and so is dropped */
        catalog_name = plan_inside(name, '(');
    TableName table = table_name_of_catalog(slice_trim(catalog_name), arena);
    if (table.name)
        return table;
    Slice location =
        text->location.at ? slice_decode(text->location, scratch) : slice_after(scan->description, "Location: ");
    Slice paths = plan_inside(location, '['), first = {0};
    plan_next_item(&paths, &first);
    return table_name_of_path(first, arena);
}

static void define_scan(const Reading *scan, const NodeText *text, Lineage *lineage)
{
    PlanNode *node = scan->node;
    TableName table = name_scanned(text, scan, lineage);
    bool is_made_up = slice_is(scan->name, "Range") || slice_is(scan->name, "LocalTableScan");
    InputKind kind = is_made_up           ? INPUT_DERIVED
                     : !table.name        ? INPUT_UNKNOWN
                     : table.is_partition ? INPUT_FILTERED
                                          : INPUT_STORED;
    node->inputs[0] = (PlanInput){kind, table.is_folder, table.name, table.source};
    node->table = table.name;
    node->former_table = table.former;
    node->source = table.source;
    node->format = known_format(text->name, text->format);
    node->flags |= slice_has(scan->description, "SelectedBucketsCount") ? NODE_BUCKETED : 0;
    Slice schema = text->schema.at ? slice_decode(text->schema, lineage_scratch(lineage))
                                   : slice_after(scan->description, "ReadSchema: ");
    if (slice_is(scan->name, "Range"))
        lineage_add_scan(lineage, (Slice){0}, slice_of("struct<id:bigint>"));
    else
        lineage_add_scan(lineage, slice_before(slice_before(scan->description, " Batched: "), " PushedFilters: "),
                         schema);
}

/* Those that leave no Filter node behind. */
static void read_pushed_filters(const Reading *scan, RowFlow *flow)
{
    Slice text = scan->description;
    row_flow_read_pushed_filters(flow, scan->node, plan_inside(slice_after(text, "PartitionFilters: "), '['));
    row_flow_read_pushed_filters(flow, scan->node,
                                 slice_before(slice_before(slice_after(text, "[filters="), "groupedBy="), "]"));
    if (!slice_has(text, "PartitionFilters: "))
        row_flow_read_pushed_filters(flow, scan->node, plan_inside(slice_after(text, "PushedFilters: "), '['));
    if (slice_has(text, "HiveTableRelation"))
        row_flow_read_pushed_filters(flow, scan->node,
                                     plan_inside(slice_after_last(slice_after(text, "Partition Cols: "), "], "), '['));
}

/* `explode(tags#3), [id#1L], false, [tag#9]`; the list in the middle is left out if it is empty. */
static Slice generator_of(Slice arguments)
{
    Slice outputs = slice_after_last(arguments, ", [");
    Slice call = outputs.at ? slice_between(arguments.at, outputs.at - strlen(", [")) : arguments;
    if (!slice_drop_suffix(&call, ", false"))
        slice_drop_suffix(&call, ", true");
    Slice kept = slice_after_last(call, "), [");
    return kept.at && call.at[call.length - 1] == ']' ? slice_between(call.at, kept.at - strlen(", [")) : call;
}

/* `[f(a#1)#7, g(b#2)#8], [pythonUDF0#9, pythonUDF1#10]` */
static void define_python_results(Slice arguments, Lineage *lineage)
{
    Slice calls = slice_before(slice_after(arguments, "["), "], [");
    Slice outputs = plan_inside(slice_after(arguments, "], "), '[');
    for (Slice call, output; plan_next_item(&calls, &call) && plan_next_item(&outputs, &output);)
        lineage_add_columns(lineage, output, COLUMN_COMPUTED, call);
    lineage_add_unseen(lineage);
}

/* The functions of `[sum(x#2) windowspecdefinition(...) AS s#5], [k#1], [t#3 ASC NULLS FIRST]`, without their brackets.
 */
static Slice window_functions(Slice arguments)
{
    Slice list = slice_after(arguments, "[");
    Slice last = slice_after_last(list, "windowspecdefinition(");
    Slice rest = slice_after(slice_after(last, ") AS "), "]");
    Reference alias;
    for (Slice tail = slice_after(last, ") AS "); reference_next(tail.at, tail, &alias);
         tail = slice_from(tail, alias.end))
        if (slice_starts(slice_from(tail, alias.end), "]"))
            return slice_between(list.at, alias.end);
        else if (slice_starts(slice_from(tail, alias.end), ", ... "))
            break;
    return rest.at ? slice_between(list.at, rest.at - 1) : plan_inside(arguments, '[');
}

/* `[keys], [keys], Inner, BuildRight, condition`. The type is found first: brackets in literals cannot hide it. */
static void read_join_type(Reading *join, Lineage *lineage)
{
    PlanNode *node = join->node;
    Slice rest = join->arguments;
    bool has_keys = node->kind != NODE_LOOP_JOIN;
    const char *separator = has_keys ? "], " : ", ";
    while (node->join_type == JOIN_UNKNOWN && (rest = slice_after(rest, separator)).length) {
        g_autofree char *word = g_strndup(rest.at, slice_word(rest).length);
        node->join_type = g_ascii_isupper(word[0]) ? join_type_parse(word) : JOIN_UNKNOWN;
    }
    if (has_keys)
        join->key_lists = within_brackets(rest.at ? slice_between(join->arguments.at, rest.at) : join->arguments);
    if (rest.at && slice_starts(rest, "ExistenceJoin(")) {
        lineage_add_columns(lineage, slice_before(slice_after(rest, "("), ")"), COLUMN_HIDDEN, (Slice){0});
        rest = slice_after(rest, ")");
    }
    Slice options = has_keys ? rest : join->arguments;
    node->flags |= slice_has(slice_before(options, "#"), "BuildLeft") ? NODE_BUILD_LEFT : 0;
    node->flags |= slice_has(slice_before(options, "state info"), "#") ? NODE_CONDITION : 0;
}

static void define_columns(Reading *reading, const NodeText *text, Lineage *lineage)
{
    PlanNode *node = reading->node;
    Slice arguments = reading->arguments;
    if (node->kind == NODE_SCAN)
        define_scan(reading, text, lineage);
    else if (slice_is(reading->name, "Project"))
        lineage_add_projection(lineage, within_brackets(arguments));
    else if (node->kind == NODE_WINDOW)
        lineage_add_projection(lineage, window_functions(arguments));
    else if (node->flags & NODE_GENERATOR)
        lineage_add_columns(lineage, slice_after_last(arguments, ", ["), COLUMN_GENERATED, generator_of(arguments));
    else if (node->flags & NODE_EXPANDS)
        lineage_add_columns(lineage, slice_after_last(arguments, ", ["), COLUMN_HIDDEN, (Slice){0});
    else if (node->flags & NODE_REUSED || node->kind == NODE_CACHE)
        lineage_add_repeats(lineage, slice_after(arguments, "["), node->flags & NODE_REUSED);
    else if (slice_has(reading->name, "EvalPython"))
        define_python_results(arguments, lineage);
    else if (node_is_join(node))
        read_join_type(reading, lineage);
    if (node->kind == NODE_AGGREGATE || node->kind == NODE_GROUP_MAP || node->kind == NODE_OTHER ||
        node->join_type == JOIN_EXISTENCE)
        lineage_add_unseen(lineage);
}

static const Expression *parse_keys(PlanNode *node, Lineage *lineage, Slice list)
{
    bool is_cut = false;
    const Expression *first = expression_parse_list(lineage, list, &is_cut);
    node->flags |= is_cut ? NODE_KEYS_CUT : 0;
    return first;
}

static void read_join(const Reading *join, const NodeText *text, Lineage *lineage)
{
    PlanNode *node = join->node;
    bool was_split = slice_has(text->name, "skew=true") || slice_has(join->description, "isSkew=true");
    node->flags |= was_split ? NODE_SKEW_SPLIT : 0;
    const Expression *left = parse_keys(node, lineage, slice_before(join->key_lists, "], ["));
    keys_read_join(node, lineage, left, parse_keys(node, lineage, slice_after(join->key_lists, "], [")));
}

/* `hashpartitioning(k#1, 200), REBALANCE_PARTITIONS_BY_COL, 1024, [plan_id=7]`: returns the keys. */
static Slice read_partitioning(PlanNode *node, Slice text)
{
    static const struct {
        const char *mark;
        Spread spread;
    } spreads[] = {{"hashpartitioning(", SPREAD_HASH},
                   {"rangepartitioning(", SPREAD_RANGE},
                   {"obinPartitioning(", SPREAD_ROUND_ROBIN},
                   {"robinpartitioning(", SPREAD_ROUND_ROBIN}};
    Slice rest = slice_after_last(text, ")"), list = {0};
    Slice head = rest.at ? slice_between(text.at, rest.at - 1) : text;
    for (size_t i = 0; i < G_N_ELEMENTS(spreads) && !list.at; i++) {
        list = slice_after(head, spreads[i].mark);
        node->spread = list.at ? spreads[i].spread : SPREAD_UNKNOWN;
    }
    rest = list.at && rest.at ? rest : text;
    Slice count = slice_has(list, ", ") ? slice_after_last(list, ", ") : list;
    if (count.length && json_is_digit(count.at[0]) && slice_word(count).length == count.length) {
        node->partitions = MIN(number_at(count), G_MAXINT32);
        list.length -= MIN(list.length, count.length + strlen(", "));
    }
    if (!node->spread && (slice_has(text, "SinglePartition") || slice_has(text, "singlepartition"))) {
        node->spread = SPREAD_SINGLE;
        node->partitions = 1;
    }
    node->origin = slice_has(rest, "ENSURE_REQUIREMENTS") ? ORIGIN_REQUIRED
                   : slice_has(rest, "REBALANCE_")        ? ORIGIN_REBALANCE
                   : slice_has(rest, "REPARTITION")       ? ORIGIN_REPARTITION
                                                          : ORIGIN_UNKNOWN;
    node->advisory_bytes = number_at(slice_after(slice_after(rest, "_"), ", "));
    return list;
}

static void read_aggregate(const Reading *aggregate, Lineage *lineage)
{
    Slice text = aggregate->description, functions = slice_after(text, "], functions=");
    Slice keys = functions.at ? slice_before(slice_after(text, "["), "], functions=") : plan_inside(text, '[');
    keys_read(aggregate->node, 0, lineage, parse_keys(aggregate->node, lineage, keys));
    functions = slice_before(slice_before(functions, ", output=["), ", filters=");
    calls_read_aggregate(aggregate->node, lineage, within_brackets(functions));
}

/* Spark leaves out an empty list, so only the sort directions tell the order from the partition keys. */
static void read_window(const Reading *window, Lineage *lineage)
{
    PlanNode *node = window->node;
    Slice functions = window_functions(window->arguments);
    Slice lists =
        functions.at ? within_brackets(slice_from(window->arguments, functions.at + functions.length)) : functions;
    node->flags |= plan_drop_cut_mark(&functions) ? NODE_CALLS_CUT : 0;
    calls_read_window(node, lineage);
    Slice both[] = {slice_before(lists, "], ["), slice_after(lists, "], [")};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        if (both[i].length)
            keys_read(node, slice_has(both[i], " NULLS "), lineage, parse_keys(node, lineage, both[i]));
}

static void read_aqe_read(PlanNode *node, Slice arguments)
{
    node->flags |= slice_has(arguments, "skewed") && !slice_has(arguments, "no skewed") ? NODE_SKEW_SPLIT : 0;
    node->flags |= slice_has(arguments, "coalesced") ? NODE_COALESCED : 0;
    node->flags |= slice_is(arguments, "local") ? NODE_LOCAL_READ : 0;
}

static void read_details(const Reading *reading, const NodeText *text, Lineage *lineage, RowFlow *flow)
{
    PlanNode *node = reading->node;
    Slice exchange_keys = node->kind == NODE_EXCHANGE ? read_partitioning(node, reading->description) : (Slice){0};
    row_flow_begin(flow, node);
    if (node_is_join(node))
        read_join(reading, text, lineage);
    else if (node->kind == NODE_EXCHANGE)
        keys_read(node, 0, lineage, parse_keys(node, lineage, exchange_keys));
    else if (node->kind == NODE_AQE_READ)
        read_aqe_read(node, reading->arguments);
    else if (node->kind == NODE_AGGREGATE)
        read_aggregate(reading, lineage);
    else if (node->kind == NODE_WINDOW)
        read_window(reading, lineage);
    else if (node->flags & NODE_GENERATOR)
        calls_read_generator(node, lineage, generator_of(reading->arguments));
    else if (node->kind == NODE_COALESCE)
        node->partitions = MIN(number_at(reading->arguments), G_MAXINT32);
    else if (node->kind == NODE_SCAN)
        read_pushed_filters(reading, flow);
    else if (slice_is(reading->name, "Filter"))
        row_flow_read_filter(flow, node, reading->arguments);
    row_flow_end(flow, node);
}

static uint64_t hash_result(const Query *query, const Lineage *lineage)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    lineage_outputs(lineage, query->nodes, RESULT_COLUMNS, outputs);
    uint64_t hash = 0;
    for (size_t i = 0; i < outputs->len; i++) {
        const Column *column = outputs->pdata[i];
        hash = hash_folded(column->name.at, column->name.length, hash);
    }
    return hash;
}

/* An exchange ends in `[plan_id=7]`, or before Spark 3.3 in `[id=#7]`. A subquery among its keys has such an id too. */
static Slice without_plan_id(Slice text)
{
    Slice head = text;
    if (!slice_drop_suffix(&head, "]"))
        return text;
    while (head.length && json_is_digit(head.at[head.length - 1]))
        head.length--;
    return slice_drop_suffix(&head, "[plan_id=") || slice_drop_suffix(&head, "[id=#") ? head : text;
}

Slice operator_telling_text(const PlanNode *node, Slice description)
{
    bool says_nothing = (node->kind == NODE_WRAPPER && !(node->flags & NODE_REUSED)) || node->kind == NODE_OTHER ||
                        node->kind == NODE_SORT || node->kind == NODE_WRITE || node->kind == NODE_SUBQUERY ||
                        node->kind == NODE_BROADCAST;
    if (says_nothing)
        return (Slice){0};
    if (node->kind == NODE_EXCHANGE)
        return without_plan_id(description);
    return node->flags & NODE_STATEFUL ? slice_before(description, "state info [") : description;
}

static Reading open_node(PlanNode *node, const NodeText *text, Lineage *lineage)
{
    Reading reading = {node, kinds_identify(node, text->name, lineage_arena(lineage))};
    node->join_type = JOIN_UNKNOWN;
    Slice telling = operator_telling_text(node, text->description);
    if (telling.at) {
        reading.description = slice_decode(telling, lineage_scratch(lineage));
        reading.arguments = slice_after(reading.description, " ");
    }
    return reading;
}

static void add_target(QueryOrigin *origin, Slice description, Arena *arena)
{
    g_autoptr(Arena) scratch = arena_new();
    origin_add_target(origin, slice_decode(description, scratch), arena);
}

void operators_read_target(Query *query, const NodeText *texts, Arena *arena)
{
    for (size_t i = query->node_count; i-- > 0;)
        if (query->nodes[i].kind == NODE_WRITE)
            add_target(&query->origin, texts[i].description, arena);
}

void operators_read(Query *query, const NodeText *texts, Arena *arena)
{
    g_autoptr(Lineage) lineage = lineage_new(query, arena);
    g_autoptr(RowFlow) flow = row_flow_new(query, lineage);
    g_autofree Reading *readings = g_new(Reading, query->node_count);
    for (size_t i = query->node_count; i-- > 0;) {
        lineage_enter(lineage, &query->nodes[i]);
        readings[i] = open_node(&query->nodes[i], &texts[i], lineage);
        define_columns(&readings[i], &texts[i], lineage);
    }
    for (size_t i = query->node_count; i-- > 0;) {
        lineage_enter(lineage, &query->nodes[i]);
        read_details(&readings[i], &texts[i], lineage, flow);
    }
    operators_read_target(query, texts, arena);
    query->result = hash_result(query, lineage);
}

void operator_add_target(QueryOrigin *origin, const NodeText *text, Arena *arena)
{
    g_autoptr(Arena) scratch = arena_new();
    PlanNode node = {0};
    kinds_identify(&node, text->name, scratch);
    if (node.kind == NODE_WRITE)
        add_target(origin, text->description, arena);
}
