/* Without recursion, since a plan may be thousands of nodes deep. */
#include "parsers/query/tree.h"

#include "parsers/query/operator.h"

typedef enum {
    DRIVER_PARTITIONS,
    DRIVER_SKEWED,
    DRIVER_SPLITS,
    DRIVER_SIZES,
    DRIVER_FILES,
    DRIVER_EMPTY,
    DRIVER_COUNT
} DriverMetric;

typedef struct {
    PlanNode node;
    NodeText text;
    int64_t parent; /* -1 for the root */
    int64_t driver_ids[DRIVER_COUNT];
} Draft;

static int64_t *metric_slot(Draft *draft, Slice name)
{
    switch (update_kind(name)) {
    case UPDATE_RECORDS_READ:
        return &draft->node.read_id;
    case UPDATE_BYTES_WRITTEN:
        return &draft->node.written_id;
    case UPDATE_OUTPUT_ROWS:
        return &draft->node.rows_id;
    case UPDATE_DATA_SIZE:
        return &draft->node.data_size_id;
    default:
        break;
    }
    DriverMetric metric = slice_is(name, "number of partitions")                ? DRIVER_PARTITIONS
                          : slice_is(name, "number of skewed partitions")       ? DRIVER_SKEWED
                          : slice_is(name, "number of skewed partition splits") ? DRIVER_SPLITS
                          : slice_is(name, "partition data size")               ? DRIVER_SIZES
                          : slice_is(name, "number of empty partitions")        ? DRIVER_EMPTY
                          : slice_is(name, "number of files read")              ? DRIVER_FILES
                                                                                : DRIVER_COUNT;
    return metric == DRIVER_COUNT ? NULL : &draft->driver_ids[metric];
}

static void read_metric(JsonCursor *json, Draft *draft)
{
    int64_t *slot = NULL, id = 0;
    JSON_EACH_MEMBER (json, key) {
        if (slice_is(key, "name"))
            slot = metric_slot(draft, cursor_string(json));
        else if (slice_is(key, "accumulatorId"))
            id = cursor_quantity(json);
        else
            cursor_skip(json);
    }
    if (slot)
        *slot = id + 1;
}

static void read_metadata(JsonCursor *json, NodeText *text)
{
    JSON_EACH_MEMBER (json, key) {
        Slice value = cursor_string(json);
        if (slice_is(key, "Location"))
            text->location = value;
        else if (slice_is(key, "ReadSchema"))
            text->schema = value;
        else if (slice_is(key, "Format"))
            text->format = value;
    }
}

static void read_member(JsonCursor *json, Slice key, Draft *draft)
{
    if (slice_is(key, "nodeName")) {
        draft->text.name = cursor_string(json);
    } else if (slice_is(key, "simpleString")) {
        draft->text.description = cursor_string(json);
    } else if (slice_is(key, "metadata")) {
        read_metadata(json, &draft->text);
    } else if (slice_is(key, "metrics")) {
        JSON_EACH_ITEM (json)
            read_metric(json, draft);
    } else {
        cursor_skip(json);
    }
}

/* Reads on in a node that has another member. True if it stopped at the node's first child, false at its end. */
static bool read_until_child(JsonCursor *json, Draft *draft)
{
    Slice key = {0};
    do {
        if (!cursor_key(json, &key))
            return false;
        if (!slice_is(key, "children"))
            read_member(json, key, draft);
        else if (cursor_enter(json, '[', ']'))
            return true;
    } while (cursor_more(json, '}'));
    return false;
}

static void read_drafts(JsonCursor *json, GArray *drafts, int64_t max_nodes)
{
    int64_t open = -1;
    while (!json->fault && drafts->len <= max_nodes) {
        g_array_append_val(drafts, ((Draft){.parent = open}));
        open = drafts->len - 1;
        bool has_members = cursor_enter(json, '{', '}');
        while (!has_members || !read_until_child(json, &g_array_index(drafts, Draft, open))) {
            Draft *finished = &g_array_index(drafts, Draft, open);
            finished->node.size = drafts->len - open;
            if ((open = finished->parent) < 0)
                return;
            if (cursor_more(json, ']'))
                break;
            has_members = cursor_more(json, '}');
        }
    }
}

/* The values that the driver reported for each id, in order. */
static GHashTable *index_updates(const GArray *updates)
{
    GHashTable *values = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; updates && i < updates->len; i++) {
        Update *update = &g_array_index(updates, Update, i);
        GArray *list = g_hash_table_lookup(values, &update->id);
        if (!list) {
            list = g_array_new(FALSE, FALSE, sizeof(int64_t));
            g_hash_table_insert(values, &update->id, list);
        }
        g_array_append_val(list, update->value);
    }
    return values;
}

static GArray *reported(GHashTable *values, const Draft *draft, DriverMetric metric)
{
    int64_t id = draft->driver_ids[metric] - 1;
    return id < 0 ? NULL : g_hash_table_lookup(values, &id);
}

static int64_t last_reported(GHashTable *values, const Draft *draft, DriverMetric metric)
{
    GArray *list = reported(values, draft, metric);
    return list ? g_array_index(list, int64_t, list->len - 1) : 0;
}

static AqeRead *read_aqe_metrics(GHashTable *values, const Draft *draft, Arena *arena)
{
    AqeRead *read = arena_array(arena, AqeRead, 1);
    read->tasks = last_reported(values, draft, DRIVER_PARTITIONS);
    read->skewed_partitions = last_reported(values, draft, DRIVER_SKEWED);
    read->skewed_splits = last_reported(values, draft, DRIVER_SPLITS);
    read->empty_partitions =
        draft->driver_ids[DRIVER_EMPTY] ? quantity_add(last_reported(values, draft, DRIVER_EMPTY), 1) : 0;
    GArray *sizes = reported(values, draft, DRIVER_SIZES);
    if (sizes) {
        g_autofree int64_t *copy = g_memdup2(sizes->data, sizes->len * sizeof(int64_t));
        for (size_t i = 0; i < sizes->len; i++)
            read->largest_task = copy[i] > copy[read->largest_task] ? (int64_t)i : read->largest_task;
        read->believed_bytes = distribution_of(copy, sizes->len, 0);
    }
    return read;
}

static void add_driver_metrics(PlanNode *node, const Draft *draft, GHashTable *values, Arena *arena)
{
    node->files = last_reported(values, draft, DRIVER_FILES);
    if (node->kind == NODE_EXCHANGE) {
        node->made_partitions = MIN(last_reported(values, draft, DRIVER_PARTITIONS), G_MAXINT32);
        node->partitions = node->partitions ? node->partitions : node->made_partitions;
    }
    if (node->kind == NODE_AQE_READ)
        node->read = read_aqe_metrics(values, draft, arena);
}

static Query *make_query(const GArray *drafts, const GArray *driver_updates, Arena *arena)
{
    Query *query = arena_array(arena, Query, 1);
    *query = (Query){.nodes = arena_array(arena, PlanNode, drafts->len), .node_count = drafts->len};
    g_autofree NodeText *texts = g_new(NodeText, drafts->len);
    for (size_t i = 0; i < drafts->len; i++) {
        query->nodes[i] = g_array_index(drafts, Draft, i).node;
        texts[i] = g_array_index(drafts, Draft, i).text;
    }
    if (!query_link(query))
        return NULL;
    operators_read(query, texts, arena);
    g_autoptr(GHashTable) values = index_updates(driver_updates);
    for (size_t i = 0; i < drafts->len; i++)
        add_driver_metrics(&query->nodes[i], &g_array_index(drafts, Draft, i), values, arena);
    return query;
}

bool plan_tree_read(Slice text, const GArray *driver_updates, const Limits *limits, int64_t *node_total, Arena *arena,
                    Query **query, GError **error)
{
    g_autoptr(GArray) drafts = g_array_new(FALSE, FALSE, sizeof(Draft));
    JsonIndex index = json_index_new();
    JsonCursor json = cursor_open(&index, text.at, text.length, limits->nesting);
    read_drafts(&json, drafts, limits->plan_nodes - *node_total);
    bool whole = cursor_finished(&json);
    json_index_clear(&index);
    *query = NULL;
    if ((*node_total += drafts->len) > limits->plan_nodes)
        return fail_limit(error, limits, plan_nodes);
    if (!whole)
        return true;

    *query = make_query(drafts, driver_updates, arena);
    return true;
}

void plan_tree_add_target(Slice text, QueryOrigin *origin, Arena *arena)
{
    /* Spark writes a node's name and text first, so the rest need not be indexed. */
    Slice name = slice_before(slice_after(text, "\"nodeName\":\""), "\"");
    Slice description = slice_before(slice_after(text, "\"simpleString\":\""), "\",\"children\":");
    operator_add_target(origin, &(NodeText){name, description}, arena);
}
