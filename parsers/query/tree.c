/* Without recursion, since a plan may be thousands of nodes deep. */
#include "parsers/query/tree.h"

#include "parsers/query/photon.h"
#include "parsers/query/plan_cache.h"

typedef enum {
    DRIVER_PARTITIONS,
    DRIVER_SKEWED,
    DRIVER_SPLITS,
    DRIVER_SIZES,
    DRIVER_FILES,
    DRIVER_EMPTY,
    DRIVER_COUNT
} DriverMetric;

/* One more than each id; 0 if the node has no such metric. */
typedef struct {
    int64_t read, written, rows, data_size;
    int64_t driver[DRIVER_COUNT];
} MetricIds;

/* The arrays have an entry for each node read so far. */
struct PlanReader {
    const Limits *limits;
    PlanCache *cache;
    JsonIndex index;
    NodeText *texts;
    MetricIds *metrics;
    uint32_t *sizes;
    int64_t *parents; /* -1 for the root */
    uint32_t count, capacity;
};

PlanReader *plan_reader_new(const Limits *limits)
{
    PlanReader *reader = g_new(PlanReader, 1);
    *reader = (PlanReader){limits, plan_cache_new(), json_index_new()};
    return reader;
}

void plan_reader_free(PlanReader *reader)
{
    plan_cache_free(reader->cache);
    json_index_clear(&reader->index);
    g_free(reader->texts);
    g_free(reader->metrics);
    g_free(reader->sizes);
    g_free(reader->parents);
    g_free(reader);
}

static int64_t add_node(PlanReader *reader, int64_t parent)
{
    if (reader->count == reader->capacity) {
        reader->capacity = MAX(2 * reader->capacity, 1);
        reader->texts = g_renew(NodeText, reader->texts, reader->capacity);
        reader->metrics = g_renew(MetricIds, reader->metrics, reader->capacity);
        reader->sizes = g_renew(uint32_t, reader->sizes, reader->capacity);
        reader->parents = g_renew(int64_t, reader->parents, reader->capacity);
    }
    reader->texts[reader->count] = (NodeText){0};
    reader->metrics[reader->count] = (MetricIds){0};
    reader->sizes[reader->count] = 0;
    reader->parents[reader->count] = parent;
    return reader->count++;
}

static int64_t *metric_slot(MetricIds *ids, Slice name)
{
    switch (update_kind(name)) {
    case UPDATE_RECORDS_READ:
    case UPDATE_BYTES_READ:
        return &ids->read;
    case UPDATE_BYTES_WRITTEN:
        return &ids->written;
    case UPDATE_OUTPUT_ROWS:
        return &ids->rows;
    case UPDATE_DATA_SIZE:
        return &ids->data_size;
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
    return metric == DRIVER_COUNT ? NULL : &ids->driver[metric];
}

#define METRIC(X) \
    X("name", slot = metric_slot(ids, cursor_string(json))) \
    X("accumulatorId", id = cursor_quantity(json)) \
    X("metricType", cursor_skip(json))

static void read_metrics(JsonCursor *outer, MetricIds *ids)
{
    JsonCursor local = cursor_copy(outer), *json = &local;
    JSON_EACH_ITEM (json) {
        int64_t *slot = NULL, id = 0;
        JSON_READ_OBJECT(json, METRIC);
        if (slot)
            *slot = id + 1;
    }
    cursor_follow(outer, &local);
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

static void read_member(JsonCursor *json, Slice key, NodeText *text, MetricIds *ids)
{
    if (slice_is(key, "nodeName"))
        text->name = cursor_string(json);
    else if (slice_is(key, "simpleString"))
        text->description = cursor_string(json);
    else if (slice_is(key, "metadata"))
        read_metadata(json, text);
    else if (slice_is(key, "metrics"))
        read_metrics(json, ids);
    else
        cursor_skip(json);
}

/* Reads on in a node that has another member. True if it stopped at the node's first child, false at its end. */
static bool read_until_child(JsonCursor *json, NodeText *text, MetricIds *ids)
{
    Slice key = {0};
    do {
        if (!cursor_key(json, &key))
            return false;
        if (!slice_is(key, "children"))
            read_member(json, key, text, ids);
        else if (cursor_enter(json, '[', ']'))
            return true;
    } while (cursor_more(json, '}'));
    return false;
}

static void read_nodes(JsonCursor *json, PlanReader *reader, int64_t max_nodes)
{
    int64_t open = -1;
    reader->count = 0;
    while (!json->fault && reader->count <= max_nodes) {
        open = add_node(reader, open);
        bool has_members = cursor_enter(json, '{', '}');
        while (!has_members || !read_until_child(json, &reader->texts[open], &reader->metrics[open])) {
            reader->sizes[open] = reader->count - open;
            if ((open = reader->parents[open]) < 0)
                return;
            if (cursor_more(json, ']'))
                break;
            has_members = cursor_more(json, '}');
        }
    }
}

/* The driver's updates by id, and those of one id in their order. */
typedef struct {
    const Update *items;
    size_t count;
} Reported;

static int compare_ids(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    int64_t left = ((const Update *)a)->id, right = ((const Update *)b)->id;
    return (left > right) - (left < right);
}

static Reported reported(Reported all, const MetricIds *ids, DriverMetric metric)
{
    int64_t id = ids->driver[metric] - 1;
    size_t low = 0, count = 0;
    for (size_t high = id < 0 ? 0 : all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < all.count && all.items[low + count].id == id)
        count++;
    return (Reported){count ? all.items + low : NULL, count};
}

static int64_t last_reported(Reported all, const MetricIds *ids, DriverMetric metric)
{
    Reported values = reported(all, ids, metric);
    return values.count ? values.items[values.count - 1].value : 0;
}

static AqeRead *read_aqe_metrics(Reported values, const MetricIds *ids, Arena *arena)
{
    AqeRead *read = arena_array(arena, AqeRead, 1);
    read->tasks = last_reported(values, ids, DRIVER_PARTITIONS);
    read->skewed_partitions = last_reported(values, ids, DRIVER_SKEWED);
    read->skewed_splits = last_reported(values, ids, DRIVER_SPLITS);
    read->empty_partitions = ids->driver[DRIVER_EMPTY] ? quantity_add(last_reported(values, ids, DRIVER_EMPTY), 1) : 0;
    Reported sizes = reported(values, ids, DRIVER_SIZES);
    if (sizes.count) {
        g_autofree int64_t *copy = g_new(int64_t, sizes.count);
        for (size_t i = 0; i < sizes.count; i++) {
            copy[i] = sizes.items[i].value;
            read->largest_task = copy[i] > copy[read->largest_task] ? (int64_t)i : read->largest_task;
        }
        read->believed_bytes = distribution_of(copy, sizes.count, 0);
    }
    return read;
}

static void add_metrics(PlanNode *node, const MetricIds *ids, Reported values, Arena *arena)
{
    node->read_id = ids->read;
    node->written_id = ids->written;
    node->rows_id = ids->rows;
    node->data_size_id = ids->data_size;
    node->files = last_reported(values, ids, DRIVER_FILES);
    if (node->kind == NODE_EXCHANGE) {
        node->made_partitions = MIN(last_reported(values, ids, DRIVER_PARTITIONS), G_MAXINT32);
        node->partitions = node->partitions ? node->partitions : node->made_partitions;
    }
    if (node->kind == NODE_AQE_READ)
        node->read = read_aqe_metrics(values, ids, arena);
}

bool plan_tree_read(PlanReader *reader, Slice text, GArray *driver_updates, int64_t nodes_held, Arena *arena,
                    Query **query, GError **error)
{
    const Limits *limits = reader->limits;
    JsonCursor json = cursor_open(&reader->index, text.at, text.length, limits->nesting);
    read_nodes(&json, reader, limits->plan_nodes - nodes_held);
    *query = NULL;
    if (nodes_held + reader->count > limits->plan_nodes)
        return fail_limit(error, limits, plan_nodes);
    if (!cursor_finished(&json) ||
        !(*query = plan_cache_read(reader->cache, reader->texts, reader->sizes, reader->count, arena)))
        return true;
    Reported values = {0};
    if (driver_updates) {
        g_array_sort_with_data(driver_updates, compare_ids, NULL); /* which is stable */
        values = (Reported){(const Update *)driver_updates->data, driver_updates->len};
    }
    for (uint32_t i = 0; i < reader->count; i++)
        add_metrics(&(*query)->nodes[i], &reader->metrics[i], values, arena);
    photon_link_reads(*query);
    return true;
}

void plan_tree_add_target(Slice text, QueryOrigin *origin, Arena *arena)
{
    /* Spark writes a node's name and text first, so the rest need not be indexed. */
    Slice name = slice_before(slice_after(text, "\"nodeName\":\""), "\"");
    Slice description = slice_before(slice_after(text, "\"simpleString\":\""), "\",\"children\":");
    operator_add_target(origin, &(NodeText){name, description}, arena);
}
