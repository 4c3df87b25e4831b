#include "parsers/query/operator.h"

enum { LONGEST_DESCRIPTION = 1 << 20, LONGEST_NAME = 64, MAX_CALLS = 32 };

static const struct {
    const char *name;
    NodeKind kind;
    bool is_prefix;
} operators[] = {
    {"InputAdapter", NODE_WRAPPER},
    {"WholeStageCodegen", NODE_WRAPPER, true},
    {"Project", NODE_NARROW},
    {"Filter", NODE_NARROW},
    {"Sort", NODE_SORT},
    {"Exchange", NODE_EXCHANGE},
    {"ShuffleQueryStage", NODE_WRAPPER},
    {"AQEShuffleRead", NODE_AQE_READ},
    {"CustomShuffleReader", NODE_AQE_READ},
    {"SortMergeJoin", NODE_SORT_MERGE_JOIN},
    {"ShuffledHashJoin", NODE_HASH_JOIN},
    {"ShuffledSymmetricHashJoin", NODE_HASH_JOIN},
    {"ShuffledAsymmetricHashJoin", NODE_HASH_JOIN},
    {"HashJoin", NODE_HASH_JOIN},
    {"BroadcastHashJoin", NODE_BROADCAST_JOIN},
    {"BroadcastNestedLoopJoin", NODE_LOOP_JOIN},
    {"CartesianProduct", NODE_LOOP_JOIN},
    {"HashAggregate", NODE_AGGREGATE},
    {"ObjectHashAggregate", NODE_AGGREGATE},
    {"SortAggregate", NODE_AGGREGATE},
    {"GroupingAgg", NODE_AGGREGATE},
    {"RegularHashAggregate", NODE_AGGREGATE},
    {"FlushableHashAggregate", NODE_AGGREGATE},
    {"AggregateInPandas", NODE_GROUP_MAP},
    {"ArrowAggregatePython", NODE_GROUP_MAP},
    {"FlatMapGroups", NODE_GROUP_MAP, true},
    {"FlatMapCoGroups", NODE_GROUP_MAP, true},
    {"MapGroups", NODE_GROUP_MAP},
    {"CoGroup", NODE_GROUP_MAP},
    {"Window", NODE_WINDOW},
    {"WindowInPandas", NODE_WINDOW},
    {"ArrowWindowPython", NODE_WINDOW},
    {"RunningWindow", NODE_WINDOW, true},
    {"WindowGroupLimit", NODE_NARROW},
    {"Generate", NODE_NARROW},
    {"ArrowEvalPython", NODE_NARROW},
    {"BatchEvalPython", NODE_NARROW},
    {"CollectMetrics", NODE_NARROW},
    {"Scan", NODE_SCAN},
    {"BatchScan", NODE_SCAN},
    {"MicroBatchScan", NODE_SCAN},
    {"HiveTableScan", NODE_SCAN},
    {"LocalTableScan", NODE_SCAN},
    {"Range", NODE_SCAN},
    {"InMemoryTableScan", NODE_CACHE},
    {"AdaptiveSparkPlan", NODE_ADAPTIVE},
    {"BroadcastExchange", NODE_BROADCAST},
    {"ShuffleExchangeSink", NODE_EXCHANGE},
    {"ColumnarExchange", NODE_EXCHANGE},
    {"Union", NODE_UNION},
    {"Subquery", NODE_SUBQUERY, true},
    {"ReusedSubquery", NODE_SUBQUERY},
    {"ReusedExchange", NODE_WRAPPER},
    {"BroadcastQueryStage", NODE_WRAPPER},
    {"ResultQueryStage", NODE_WRAPPER},
    {"TableCacheQueryStage", NODE_WRAPPER},
    {"ColumnarToRow", NODE_WRAPPER},
    {"RowToColumnar", NODE_WRAPPER},
    {"ShuffleExchangeSource", NODE_WRAPPER},
    {"ShuffleMapStage", NODE_WRAPPER},
    {"ResultStage", NODE_WRAPPER},
    {"ShuffleCoalesce", NODE_WRAPPER},
    {"CoalesceBatches", NODE_WRAPPER},
    {"InputIterator", NODE_WRAPPER},
    {"Write", NODE_WRITE, true},
    {"AppendData", NODE_WRITE, true},
    {"Overwrite", NODE_WRITE, true},
    {"ReplaceData", NODE_WRITE},
    {"InsertInto", NODE_WRITE, true},
    {"SaveInto", NODE_WRITE, true},
    {"CreateDataSourceTableAsSelect", NODE_WRITE, true},
    {"CreateHiveTableAsSelect", NODE_WRITE, true},
};

static bool equals(Slice text, const char *word)
{
    return text.at && text.length == strlen(word) && memcmp(text.at, word, text.length) == 0;
}

static bool starts(Slice text, const char *prefix)
{
    return text.length >= strlen(prefix) && equals((Slice){text.at, strlen(prefix)}, prefix);
}

/* Other engines name their operators after Spark's. */
static Slice without_vendor(Slice name, uint32_t *flags)
{
    static const char *const prefixes[] = {"Gpu", "Photon", "Comet", "Velox"};
    size_t length = name.length;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (starts(name, prefixes[i]))
            name = slice_after(name, prefixes[i]);
    slice_drop_suffix(&name, "Transformer");
    *flags |= name.length < length ? NODE_VENDOR : 0;
    slice_drop_suffix(&name, "Exec");
    return name;
}

static NodeKind find_kind(Slice name)
{
    for (size_t i = 0; name.length && i < G_N_ELEMENTS(operators); i++)
        if (operators[i].name[0] == name.at[0] && (operators[i].is_prefix ? starts : equals)(name, operators[i].name))
            return operators[i].kind;
    return NODE_OTHER;
}

static Slice decode(Slice string, Arena *scratch)
{
    g_autofree char *text = json_unescape(string, LONGEST_DESCRIPTION);
    return text ? slice_of(arena_strdup(scratch, text)) : string;
}

static void read_join(PlanNode *node, Slice arguments, Lineage *lineage)
{
    size_t lists = 0;
    for (Slice item; plan_next_item(&arguments, &item);) {
        Slice word = slice_word(item);
        g_autofree char *name = g_strndup(word.at, word.length);
        if (slice_starts(item, "[") && lists < 2)
            node->keys[lists++] = lineage_keys(lineage, plan_inside(item, '['), &node->flags);
        else if (node->join_type == JOIN_UNKNOWN && g_ascii_isupper(name[0]) && join_type_parse(name) != JOIN_UNKNOWN)
            node->join_type = join_type_parse(name);
        else if (g_str_has_suffix(name, "BuildLeft"))
            node->flags |= NODE_BUILD_LEFT;
        else if (slice_has(item, "#") && !slice_starts(item, "["))
            node->flags |= NODE_CONDITION;
    }
}

static void read_exchange(PlanNode *node, Slice text, Lineage *lineage)
{
    static const struct {
        const char *mark;
        Spread spread;
    } spreads[] = {{"hashpartitioning(", SPREAD_HASH},
                   {"rangepartitioning(", SPREAD_RANGE},
                   {"obinPartitioning(", SPREAD_ROUND_ROBIN},
                   {"robinpartitioning(", SPREAD_ROUND_ROBIN}};
    Slice rest = text;
    for (size_t i = 0; i < G_N_ELEMENTS(spreads) && !node->spread; i++) {
        Slice after = slice_after(text, spreads[i].mark);
        if (!after.at)
            continue;
        Slice list = plan_inside((Slice){after.at - 1, after.length + 1}, '('), item = {0};
        rest = (Slice){after.at + list.length, after.length - list.length};
        node->spread = spreads[i].spread;
        node->keys[0] = lineage_keys(lineage, list, &node->flags);
        while (plan_next_item(&list, &item))
            ;
        guint64 partitions = item.length && !slice_has(item, "#") ? g_ascii_strtoull(item.at, NULL, 10) : 0;
        node->partitions = MIN(partitions, G_MAXINT32);
    }
    if (!node->spread && (slice_has(text, "SinglePartition") || slice_has(text, "singlepartition"))) {
        node->spread = SPREAD_SINGLE;
        node->partitions = 1;
    }
    node->origin = slice_has(rest, "ENSURE_REQUIREMENTS") ? ORIGIN_REQUIRED
                   : slice_has(rest, "REBALANCE_")        ? ORIGIN_REBALANCE
                   : slice_has(rest, "REPARTITION")       ? ORIGIN_REPARTITION
                                                          : ORIGIN_UNKNOWN;
}

/* By allow-list: a misjudged literal could look like a function. */
static const char *known_function(Slice name)
{
    static const char *const names[] = {"sum",
                                        "count",
                                        "min",
                                        "max",
                                        "avg",
                                        "first",
                                        "last",
                                        "max_by",
                                        "min_by",
                                        "stddev",
                                        "stddev_samp",
                                        "variance",
                                        "var_samp",
                                        "approx_count_distinct",
                                        "collect_list",
                                        "collect_set",
                                        "percentile",
                                        "percentile_approx",
                                        "approx_percentile",
                                        "median",
                                        "mode",
                                        "listagg",
                                        "row_number",
                                        "rank",
                                        "dense_rank",
                                        "lag",
                                        "lead",
                                        "ntile"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (equals(name, names[i]))
            return names[i];
    return "other";
}

static uint32_t frame_flag(Slice call)
{
    if (!slice_has(call, "specifiedwindowframe"))
        return 0;
    if (slice_has(call, "unboundedpreceding$(), unboundedfollowing$()"))
        return NODE_WHOLE_FRAME;
    return slice_has(call, "RangeFrame, unboundedpreceding$(), currentrow$()") ? NODE_RUNNING_FRAME : NODE_OTHER_FRAME;
}

static void read_calls(PlanNode *node, Slice list, Lineage *lineage, Arena *arena)
{
    PlanCall calls[MAX_CALLS];
    lineage_add_aliases(lineage, list);
    for (Slice item; node->call_count < MAX_CALLS && plan_next_item(&list, &item);) {
        Slice name = slice_word(item), arguments = plan_inside(item, '('), argument = {0}, alias = {0};
        node->flags |= slice_starts(name, "partial_") ? NODE_PARTIAL : 0;
        node->flags |= frame_flag(item);
        if (slice_starts(name, "partial_") || slice_starts(name, "merge_") || slice_starts(name, "finalmerge_"))
            name = slice_after(name, "_");
        plan_next_item(&arguments, &argument);
        bool distinct = slice_starts(argument, "distinct ");
        for (Slice rest = item; (rest = slice_after(rest, ") AS ")).at;)
            alias = rest;
        calls[node->call_count++] =
            (PlanCall){distinct ? "distinct" : known_function(name),
                       distinct ? NULL : lineage_column_name(lineage, argument), lineage_column_name(lineage, alias)};
    }
    node->calls = arena_copy(arena, calls, node->call_count, sizeof *calls);
}

static void read_aggregate(PlanNode *node, Slice text, Lineage *lineage, Arena *arena)
{
    node->keys[0] = lineage_keys(lineage, plan_inside(text, '['), &node->flags);
    read_calls(node, plan_inside(slice_after(text, "functions="), '['), lineage, arena);
}

/* Spark leaves out an empty list, so only the sort directions tell the order from the partition keys. */
static void read_window(PlanNode *node, Slice arguments, Lineage *lineage, Arena *arena)
{
    Slice item;
    if (plan_next_item(&arguments, &item))
        read_calls(node, plan_inside(item, '['), lineage, arena);
    while (plan_next_item(&arguments, &item) && slice_starts(item, "["))
        node->keys[slice_has(item, " NULLS ")] = lineage_keys(lineage, plan_inside(item, '['), &node->flags);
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

static void read_scan(PlanNode *node, const NodeText *text, Slice description, Lineage *lineage, Arena *arena,
                      Arena *scratch)
{
    /* "Scan parquet db.table" and "BatchScan db.table", but also "Scan JDBCRelation(select ...)". */
    Slice catalog_name = slice_after(text->name, " ");
    node->format = known_format(text->name, text->format);
    if (!slice_has(slice_word(text->name), "BatchScan"))
        catalog_name = slice_has(catalog_name, "(") ? (Slice){0} : slice_after(catalog_name, " ");
    if (slice_has(text->name, "JDBCRelation(")) /* a query there is no plain name, and so is dropped */
        catalog_name = plan_inside(text->name, '(');
    Slice location = text->location.at ? decode(text->location, scratch) : slice_after(description, "Location: ");
    g_autofree char *table = plan_table_name(slice_trim(decode(catalog_name, scratch)), location);
    node->table = arena_strdup(arena, table);
    node->flags |= slice_has(description, "SelectedBucketsCount") ? NODE_BUCKETED : 0;
    Slice schema = text->schema.at ? decode(text->schema, scratch) : slice_after(description, "ReadSchema: ");
    if (!g_str_equal(node->name, "Range") && g_strcmp0(node->format, "jdbc") != 0)
        lineage_add_columns(lineage, plan_inside(description, '['), node->table, schema, 0);
}

static void read_narrow(Slice name, Slice arguments, Lineage *lineage)
{
    Slice last = {0};
    if (equals(name, "Project"))
        lineage_add_aliases(lineage, plan_inside(arguments, '['));
    while (equals(name, "Generate") && plan_next_item(&arguments, &last))
        ;
    lineage_add_columns(lineage, plan_inside(last, '['), NULL, (Slice){0}, KEY_GENERATED);
}

void operator_read(PlanNode *node, const NodeText *text, Lineage *lineage, Arena *arena, Arena *scratch)
{
    Slice word = slice_word(slice_starts(text->name, "Execute ") ? slice_after(text->name, " ") : text->name);
    Slice name = without_vendor(word, &node->flags);
    node->name = arena_strndup(arena, word.at, MIN(word.length, LONGEST_NAME));
    node->kind = find_kind(name);
    node->join_type = JOIN_UNKNOWN;
    node->flags |= slice_is(name, "ReusedExchange") ? NODE_REUSED : 0;
    node->flags |= slice_has(name, "State") || slice_starts(name, "Streaming") ? NODE_STATEFUL : 0;
    if (node->kind == NODE_WRAPPER || node->kind == NODE_OTHER || node->kind == NODE_SORT || slice_is(name, "Filter"))
        return;

    Slice description = decode(text->description, scratch), arguments = slice_after(description, " ");
    if (node_is_join(node)) {
        bool split = slice_has(text->name, "skew=true") || slice_has(description, "isSkew=true");
        node->flags |= split ? NODE_SKEW_SPLIT : 0;
        read_join(node, arguments, lineage);
    } else if (node->kind == NODE_EXCHANGE) {
        read_exchange(node, description, lineage);
    } else if (node->kind == NODE_AQE_READ) {
        node->flags |= slice_has(arguments, "skewed") && !slice_has(arguments, "no skewed") ? NODE_SKEW_SPLIT : 0;
        node->flags |= slice_has(arguments, "coalesced") ? NODE_COALESCED : 0;
        node->flags |= slice_is(arguments, "local") ? NODE_LOCAL_READ : 0;
    } else if (node->kind == NODE_AGGREGATE) {
        read_aggregate(node, description, lineage, arena);
    } else if (node->kind == NODE_WINDOW) {
        read_window(node, arguments, lineage, arena);
    } else if (node->kind == NODE_SCAN) {
        read_scan(node, text, description, lineage, arena, scratch);
    } else if (node->kind == NODE_NARROW) {
        read_narrow(name, arguments, lineage);
    }
}
