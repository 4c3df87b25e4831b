/* An id can stand in several places: a reused exchange repeats its subtree, a cached plan recurs in each query that
 * reads it, and one query may be kept in several versions. So a stage's metrics vote for a fragment: the part of a
 * plan between exchanges that one stage runs. */
#include "parsers/query/binding.h"

#include <stdlib.h>

#include "parsers/query/photon.h"

enum { MAX_PLACES = 64 };

#define ANY_EXECUTION INT64_MIN

typedef struct {
    int64_t id, execution_id;
    const PlanNode *node;
    const PlanNode *fragment; /* its top node */
    uint32_t query_number, fragment_number;
} Place;

typedef struct {
    uint32_t election, count;
} Votes;

struct Binder {
    const GPtrArray *queries;
    Place *places;
    size_t place_count, last_found;
    Votes *votes; /* for each fragment, in the last election that it stood in */
    uint32_t fragment_count, election;
};

static bool is_before(const Place *place, int64_t id, int64_t execution_id)
{
    return place->id != id ? place->id < id : place->execution_id < execution_id;
}

/* Later versions of a query come first. */
static int compare_places(const void *a, const void *b)
{
    const Place *left = a, *right = b;
    if (left->id != right->id || left->execution_id != right->execution_id)
        return is_before(left, right->id, right->execution_id) ? -1 : 1;
    if (left->query_number != right->query_number)
        return left->query_number > right->query_number ? -1 : 1;
    return (left->node > right->node) - (left->node < right->node);
}

/* Spark numbers metrics as it meets them, so a place seldom belongs far from the end. False if this one did. */
static bool add_place(Binder *binder, int64_t stored_id, Place place)
{
    enum { MOST_MOVES = 16 };
    if (!stored_id)
        return true;
    place.id = stored_id - 1;
    size_t end = binder->place_count++, at = end;
    for (; at > 0 && end - at < MOST_MOVES && compare_places(&binder->places[at - 1], &place) > 0; at--)
        binder->places[at] = binder->places[at - 1];
    binder->places[at] = place;
    return end - at < MOST_MOVES;
}

/* Says whether the places are still in order. */
static bool add_places(Binder *binder, uint32_t query_number)
{
    const Query *query = binder->queries->pdata[query_number];
    g_autofree Place *within = g_new(Place, query->node_count);
    bool in_order = true;
    for (uint32_t i = 0; i < query->node_count; i++) {
        const PlanNode *node = &query->nodes[i];
        Place own = {0, query->execution_id, node, node, query_number, binder->fragment_count};
        Place above = node->parent ? within[node->parent - query->nodes] : own;
        above.node = node;
        bool is_top = !node->parent || node_ends_stage(node);
        binder->fragment_count += is_top;
        within[i] = is_top ? own : above;
        in_order &= add_place(binder, node->data_size_id, within[i]);
        in_order &= add_place(binder, node->read_id, above);
        in_order &= add_place(binder, node->written_id, within[i]);
        in_order &= add_place(binder, node->rows_id, within[i]);
    }
    return in_order;
}

static size_t count_places(const Query *query)
{
    size_t count = 0;
    for (const PlanNode *node = query->nodes; node < query->nodes + query->node_count; node++)
        count += (node->data_size_id != 0) + (node->read_id != 0) + (node->written_id != 0) + (node->rows_id != 0);
    return count;
}

Binder *binder_new(const GPtrArray *queries)
{
    size_t count = 0;
    for (uint32_t i = 0; i < queries->len; i++)
        count += count_places(queries->pdata[i]);
    Binder *binder = g_new(Binder, 1);
    *binder = (Binder){queries, g_new(Place, count + 1)};
    bool in_order = true;
    for (uint32_t i = 0; i < queries->len; i++)
        in_order &= add_places(binder, i);
    if (!in_order)
        qsort(binder->places, binder->place_count, sizeof(Place), compare_places);
    binder->votes = g_new0(Votes, binder->fragment_count + 1);
    return binder;
}

void binder_free(Binder *binder)
{
    g_free(binder->places);
    g_free(binder->votes);
    g_free(binder);
}

/* Looks outwards from where the last search ended, since a stage's ids lie near one another and near the last stage's.
 */
static const Place *lower_bound(Binder *binder, int64_t id, int64_t execution_id)
{
    const Place *places = binder->places;
    size_t low = binder->last_found, high = low;
    for (size_t step = 1; low > 0 && !is_before(&places[low - 1], id, execution_id); step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    for (size_t step = 1; high < binder->place_count && is_before(&places[high], id, execution_id); step *= 2) {
        low = high + 1;
        high = MIN(high + step, binder->place_count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before(&places[middle], id, execution_id))
            low = middle + 1;
        else
            high = middle;
    }
    return &places[binder->last_found = low];
}

/* `execution_id` may be ANY_EXECUTION. */
static size_t find_places_in(Binder *binder, int64_t id, int64_t execution_id, const Place **first)
{
    const Place *place = *first = lower_bound(binder, id, execution_id);
    size_t most = MIN(binder->places + binder->place_count - place, MAX_PLACES), count = 0;
    while (count < most && place[count].id == id &&
           (execution_id == ANY_EXECUTION || place[count].execution_id == execution_id))
        count++;
    return count;
}

/* The id's places in the stage's own execution or, as under foreachBatch, in any. */
static size_t find_places(Binder *binder, int64_t id, int64_t execution_id, const Place **first)
{
    size_t count = find_places_in(binder, id, execution_id, first);
    return count ? count : find_places_in(binder, id, ANY_EXECUTION, first);
}

/* The only fragment that the plan runs in one task; NULL if there is none, or several. */
static const PlanNode *find_fragment_of_one_task(const Query *query)
{
    const PlanNode *found = NULL;
    for (const PlanNode *node = query->nodes + 1; node < query->nodes + query->node_count; node++) {
        if ((node->kind != NODE_EXCHANGE && node->kind != NODE_COALESCE) || node->partitions != 1)
            continue;
        const PlanNode *fragment = node->parent;
        while (fragment->parent && !node_ends_stage(fragment))
            fragment = fragment->parent;
        if (found && found != fragment)
            return NULL;
        found = fragment;
    }
    return found;
}

/* A task reports its SQL metrics only as it succeeds, so a stage's sole task that never did has nothing to vote with.
 */
static Binding bind_sole_task(Binder *binder, int64_t execution_id)
{
    for (uint32_t number = binder->queries->len; number-- > 0;) {
        const Query *query = binder->queries->pdata[number];
        if (query->execution_id != execution_id)
            continue;
        const PlanNode *fragment = find_fragment_of_one_task(query);
        return fragment ? (Binding){query, number, fragment} : (Binding){0};
    }
    return (Binding){0};
}

Binding binder_elect(Binder *binder, const Stage *stage, int64_t execution_id)
{
    if (stage->planned_tasks == 1 && stage->attempt == 0 && stage->notable_count == 1 && stage->tasks == 0)
        return bind_sole_task(binder, execution_id);
    Binding winner = {0};
    const Place *place;
    uint32_t most = 0, election = ++binder->election;
    for (uint32_t i = 0; i < stage->series_count; i++)
        for (size_t left = find_places(binder, stage->series[i].id, execution_id, &place); left > 0; left--, place++) {
            Votes *votes = &binder->votes[place->fragment_number];
            *votes = (Votes){election, votes->election == election ? votes->count + 1 : 1};
            if (votes->count > most) {
                most = votes->count;
                winner = (Binding){binder->queries->pdata[place->query_number], place->query_number, place->fragment};
            }
        }
    return winner;
}

void binder_list_executions(Binder *binder, const Stage *stage, GArray *ids)
{
    const Place *place;
    for (uint32_t i = 0; i < stage->series_count; i++)
        for (size_t left = find_places_in(binder, stage->series[i].id, ANY_EXECUTION, &place); left > 0; left--)
            g_array_append_val(ids, place[left - 1].execution_id);
}

static const PlanNode *find_node(Binder *binder, const Series *series, const Binding *elected)
{
    const Place *place;
    size_t left = elected->query ? find_places_in(binder, series->id, elected->query->execution_id, &place) : 0;
    for (; left > 0; left--, place++)
        if (place->fragment == elected->fragment)
            return place->node;
    return NULL;
}

static void bind_series(Stage *stage, Binder *binder, const Binding *elected)
{
    for (Series *series = stage->series; series < stage->series + stage->series_count; series++)
        series->node = find_node(binder, series, elected);
    photon_add_rows_to_reads(stage);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < stage->series_count; i++) {
        Series series = stage->series[i];
        bool is_rows_of_note = series.node && (node_is_join(series.node) || series.node->kind == NODE_SCAN ||
                                               series.node->kind == NODE_CACHE || series.node->kind == NODE_AGGREGATE ||
                                               series.node->flags & NODE_GENERATOR);
        /* A read counts without its node too, if it has rows: Photon's scans name their bytes as its shuffles do. */
        bool is_of_note = series.node || (series.kind == SERIES_READ && series.rows->max);
        if (series.kind == SERIES_ROWS ? !is_rows_of_note : !is_of_note)
            continue;
        for (Task *task = stage->notable; task < stage->notable + stage->notable_count; task++)
            task->shares[kept] = task->shares[i];
        stage->series[kept++] = series;
    }
    stage->series_count = kept;
}

void binder_bind(Binder *binder, Run *run, const Binding *bindings)
{
    const GPtrArray *queries = binder->queries;
    g_autofree Query **copies = g_new0(Query *, queries->len + 1);
    for (uint32_t i = 0; i < run->stage_count; i++) {
        Stage *stage = &run->stages[i];
        const Binding *binding = &bindings[i];
        bind_series(stage, binder, binding);
        if (!binding->query)
            continue;
        if (!copies[binding->query_number])
            copies[binding->query_number] = arena_copy(run->arena, binding->query, 1, sizeof(Query));
        stage->query = copies[binding->query_number];
        stage->fragment = binding->fragment;
    }
    run->queries = arena_array(run->arena, Query *, queries->len);
    run->query_count = 0;
    for (uint32_t i = 0; i < queries->len; i++)
        if (copies[i]) {
            copies[i]->index = run->query_count;
            run->queries[run->query_count++] = copies[i];
        }
}
