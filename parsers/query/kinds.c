#include "parsers/query/kinds.h"

enum { LONGEST_NAME = 64 };

typedef struct {
    const char *name; /* a `*` at its end stands for anything */
    NodeKind kind;
    uint32_t flags;
} Operator;

/* The commonest come first. */
static const Operator operators[] = {
    {"InputAdapter", NODE_WRAPPER},
    {"WholeStageCodegen*", NODE_WRAPPER},
    {"Project", NODE_NARROW},
    {"Filter", NODE_NARROW},
    {"Sort", NODE_SORT},
    {"Exchange", NODE_EXCHANGE},
    {"ShuffleQueryStage", NODE_WRAPPER},
    {"AQEShuffleRead", NODE_AQE_READ},
    {"Unskew*", NODE_WRAPPER}, /* our plugin's, which count rows and tune AQE */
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
    {"FlatMapGroups*", NODE_GROUP_MAP},
    {"FlatMapCoGroups*", NODE_GROUP_MAP},
    {"MapGroups", NODE_GROUP_MAP},
    {"CoGroup", NODE_GROUP_MAP},
    {"Window", NODE_WINDOW},
    {"WindowInPandas", NODE_WINDOW},
    {"ArrowWindowPython", NODE_WINDOW},
    {"RunningWindow*", NODE_WINDOW},
    {"WindowGroupLimit", NODE_NARROW, NODE_GROUP_LIMIT},
    {"Generate", NODE_NARROW, NODE_GENERATOR},
    {"Expand", NODE_NARROW, NODE_EXPANDS},
    {"LocalLimit", NODE_NARROW, NODE_DROPS_ROWS},
    {"Sample", NODE_NARROW, NODE_DROPS_ROWS},
    {"EventTimeWatermark", NODE_NARROW},
    {"UpdatingSessions", NODE_NARROW},
    {"Coalesce", NODE_COALESCE},
    {"GlobalLimit", NODE_LIMIT},
    {"CollectLimit", NODE_LIMIT},
    {"TakeOrderedAndProject", NODE_LIMIT},
    {"StreamingSymmetricHashJoin", NODE_HASH_JOIN},
    {"StreamingDeduplicate*", NODE_GROUP_MAP},
    {"TransformWithState*", NODE_GROUP_MAP},
    {"MergingSessions", NODE_AGGREGATE, NODE_SESSIONS},
    {"SessionWindowStateStore*", NODE_OTHER, NODE_SESSIONS},
    {"Agg", NODE_AGGREGATE},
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
    {"Subquery*", NODE_SUBQUERY},
    {"ReusedSubquery", NODE_SUBQUERY},
    {"ReusedExchange", NODE_WRAPPER, NODE_REUSED},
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
    {"Write*", NODE_WRITE},
    {"AppendData*", NODE_WRITE},
    {"Overwrite*", NODE_WRITE},
    {"ReplaceData", NODE_WRITE},
    {"InsertInto*", NODE_WRITE},
    {"SaveInto*", NODE_WRITE},
    {"CreateDataSourceTableAsSelect*", NODE_WRITE},
    {"CreateHiveTableAsSelect*", NODE_WRITE},
    {"OptimizedCreateHiveTableAsSelect*", NODE_WRITE},
    {"CreateTableAsSelect", NODE_WRITE},
    {"ReplaceTableAsSelect", NODE_WRITE},
    {"AtomicCreateTableAsSelect", NODE_WRITE},
    {"AtomicReplaceTableAsSelect", NODE_WRITE},
};

static bool has_name(const Operator *known, Slice name)
{
    size_t same = 0;
    while (same < name.length && known->name[same] == name.at[same])
        same++;
    return known->name[same] == '*' || (same == name.length && !known->name[same]);
}

/* Other engines name their operators after Spark's. */
static Slice without_vendor(Slice name, uint32_t *flags)
{
    static const char *const prefixes[] = {"Gpu", "Photon", "Comet", "Velox"};
    size_t length = name.length;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (slice_has_prefix(name, prefixes[i]))
            name = slice_after(name, prefixes[i]);
    slice_drop_suffix(&name, "Transformer");
    *flags |= name.length < length ? NODE_VENDOR : 0;
    slice_drop_suffix(&name, "Exec");
    return name;
}

Slice kinds_identify(PlanNode *node, Slice node_name, Arena *arena)
{
    Slice word = slice_word(slice_starts(node_name, "Execute ") ? slice_after(node_name, " ") : node_name);
    g_autofree char *valid = json_unescape(word, LONGEST_NAME);
    node->name = arena_strdup(arena, valid ? valid : "");
    Slice name = without_vendor(word, &node->flags);
    const Operator *known = operators;
    while (known < operators + G_N_ELEMENTS(operators) && !has_name(known, name))
        known++;
    if (known < operators + G_N_ELEMENTS(operators)) {
        node->kind = known->kind;
        node->flags |= known->flags;
    }
    node->flags |= slice_has(name, "State") || slice_starts(name, "Streaming") ? NODE_STATEFUL : 0;
    return name;
}
