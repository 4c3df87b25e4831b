/* An id can stand in several places: a reused exchange repeats its subtree, a cached plan recurs in each query that
 * reads it, and one query may be kept in several versions. So a stage's metrics vote for a fragment: the part of a
 * plan between exchanges that one stage runs. */
#include "parsers/query/binding.h"

#include <stdlib.h>

enum { MAX_PLACES = 64 };

typedef struct {
    int64_t id;
    Query *query;
    const PlanNode *node;
    const PlanNode *fragment; /* its top node */
} Place;

static int compare_key(const Place *place, int64_t id, int64_t execution_id)
{
    if (place->id != id)
        return place->id < id ? -1 : 1;
    return (place->query->execution_id > execution_id) - (place->query->execution_id < execution_id);
}

/* Later versions of a query come first. */
static int compare_places(const void *a, const void *b)
{
    const Place *left = a, *right = b;
    int order = compare_key(left, right->id, right->query->execution_id);
    if (order || left->query != right->query)
        return order ? order : left->query->index > right->query->index ? -1 : 1;
    return (left->node > right->node) - (left->node < right->node);
}

static void add_place(GArray *places, int64_t stored_id, Query *query, const PlanNode *node, const PlanNode *fragment)
{
    if (stored_id)
        g_array_append_val(places, ((Place){stored_id - 1, query, node, fragment}));
}

static void add_places(GArray *places, Query *query)
{
    g_autofree const PlanNode **fragments = g_new(const PlanNode *, query->node_count);
    for (uint32_t i = 0; i < query->node_count; i++) {
        const PlanNode *node = &query->nodes[i];
        const PlanNode *above = node->parent ? fragments[node->parent - query->nodes] : node;
        fragments[i] = node_ends_stage(node) ? node : above;
        add_place(places, node->read_id, query, node, above);
        add_place(places, node->rows_id, query, node, fragments[i]);
        add_place(places, node->written_id, query, node, fragments[i]);
        add_place(places, node->data_size_id, query, node, fragments[i]);
    }
}

static const Place *lower_bound(const GArray *places, int64_t id, int64_t execution_id)
{
    size_t low = 0, high = places->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_key(&g_array_index(places, Place, middle), id, execution_id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return &g_array_index(places, Place, low);
}

/* The id's places in the stage's own execution or, as under foreachBatch, in any. */
static size_t find_places(const GArray *places, int64_t id, int64_t execution_id, const Place **first)
{
    *first = lower_bound(places, id, execution_id);
    size_t count = lower_bound(places, id, execution_id + 1) - *first;
    if (count == 0) {
        *first = lower_bound(places, id, INT64_MIN);
        count = lower_bound(places, id + 1, INT64_MIN) - *first;
    }
    return MIN(count, MAX_PLACES);
}

static const Place *elect_fragment(const Stage *stage, int64_t execution_id, const GArray *places, GHashTable *votes)
{
    const Place *winner = NULL, *place;
    size_t most = 0;
    g_hash_table_remove_all(votes);
    for (const Series *series = stage->series; series < stage->series + stage->series_count; series++)
        for (size_t left = find_places(places, series->id, execution_id, &place); left > 0; left--, place++) {
            size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(votes, place->fragment)) + 1;
            g_hash_table_insert(votes, (void *)place->fragment, GSIZE_TO_POINTER(count));
            if (count > most) {
                most = count;
                winner = place;
            }
        }
    return winner;
}

static const PlanNode *find_node(const GArray *places, const Series *series, const Place *elected)
{
    const Place *place;
    for (size_t left = elected ? find_places(places, series->id, elected->query->execution_id, &place) : 0; left > 0;
         left--, place++)
        if (place->fragment == elected->fragment)
            return place->node;
    return NULL;
}

static void bind_series(Stage *stage, const GArray *places, const Place *elected)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < stage->series_count; i++) {
        Series series = stage->series[i];
        series.node = find_node(places, &series, elected);
        bool is_rows_of_note = series.node && (node_is_join(series.node) || series.node->kind == NODE_SCAN ||
                                               series.node->kind == NODE_CACHE || series.node->kind == NODE_AGGREGATE ||
                                               series.node->flags & NODE_GENERATOR);
        if (series.kind == SERIES_ROWS ? !is_rows_of_note : !series.node && series.kind != SERIES_READ)
            continue;
        for (Task *task = stage->notable; task < stage->notable + stage->notable_count; task++)
            task->shares[kept] = task->shares[i];
        stage->series[kept++] = series;
    }
    stage->series_count = kept;
}

void bind_stages(Run *run, const int64_t *execution_ids, const GPtrArray *queries)
{
    g_autoptr(GArray) places = g_array_sized_new(FALSE, FALSE, sizeof(Place), 1);
    for (uint32_t i = 0; i < queries->len; i++) {
        ((Query *)queries->pdata[i])->index = i;
        add_places(places, queries->pdata[i]);
    }
    qsort(places->data, places->len, sizeof(Place), compare_places);

    g_autoptr(GHashTable) votes = g_hash_table_new(NULL, NULL);
    g_autofree bool *needed = g_new0(bool, queries->len + 1);
    for (uint32_t i = 0; i < run->stage_count; i++) {
        Stage *stage = &run->stages[i];
        const Place *elected = elect_fragment(stage, execution_ids[i], places, votes);
        bind_series(stage, places, elected);
        if (elected) {
            stage->query = elected->query;
            stage->fragment = elected->fragment;
            needed[elected->query->index] = true;
        }
    }
    run->queries = arena_array(run->arena, Query *, queries->len);
    for (uint32_t i = 0; i < queries->len; i++)
        if (needed[i]) {
            ((Query *)queries->pdata[i])->index = run->query_count;
            run->queries[run->query_count++] = queries->pdata[i];
        }
}
