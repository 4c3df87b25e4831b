#include "model/reading.h"

#include <stdlib.h>
#include <xxhash.h>

#include "model/excerpt.h"

static uint64_t hash_numbers(const uint64_t *numbers, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = XXH3_64bits_withSeed(&(uint64_t){GUINT64_TO_LE(numbers[i])}, sizeof(uint64_t), hash);
    return hash;
}

static int compare_numbers(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* What a query reads, yields and is called. A cure changes the operators between, and may read a table twice. */
static uint64_t outline_of(const Query *query)
{
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (const PlanNode *node = query->nodes; node < query->nodes + query->node_count; node++)
        if (node->kind == NODE_SCAN && node->table && node->source)
            g_array_append_val(sources, node->source);
    g_array_sort(sources, compare_numbers);
    const uint64_t *sorted = (const uint64_t *)sources->data;
    uint64_t tables = 0;
    for (guint i = 0; i < sources->len; i++)
        if (i == 0 || sorted[i] != sorted[i - 1])
            tables = hash_numbers((uint64_t[]){tables, sorted[i]}, 2);
    const QueryOrigin *origin = &query->origin;
    if (!tables && !origin->label && !origin->target)
        return 0;
    const uint64_t parts[] = {tables, origin->label, origin->target, origin->action,
                              origin->target ? 0 : query->result};
    return hash_numbers(parts, G_N_ELEMENTS(parts));
}

/* One for each of the run's queries. Queries of one outline cannot be told apart, so they have run only if as many
 * of them did: their number is part of the signature. */
static uint64_t *sign_queries(const Run *run, Arena *arena)
{
    g_autofree uint64_t *outlines = g_new(uint64_t, run->query_count);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t i = 0; i < run->query_count; i++) {
        outlines[i] = outline_of(run->queries[i]);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, &outlines[i]));
        g_hash_table_insert(counts, &outlines[i],
                            GUINT_TO_POINTER(count + (guint)run_query_repeats(run, run->queries[i])));
    }
    uint64_t *signatures = arena_array(arena, uint64_t, run->query_count);
    for (uint32_t i = 0; i < run->query_count; i++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, &outlines[i]));
        /* 63 bits, since SQLite's integers are signed and must sort alike. */
        signatures[i] = outlines[i] ? hash_numbers((uint64_t[]){outlines[i], count}, 2) >> 1 : 0;
    }
    return signatures;
}

/* Sorts the signatures where they lie, and keeps one of each. */
static void list_queries(RunReadings *readings, uint64_t *signatures, uint32_t count)
{
    qsort(signatures, count, sizeof *signatures, compare_numbers);
    readings->queries = signatures;
    for (uint32_t i = 0; i < count; i++)
        if (signatures[i] && (!readings->query_count || signatures[i] != signatures[readings->query_count - 1]))
            signatures[readings->query_count++] = signatures[i];
}

static bool shuffles_into_one_task(const Finding *finding)
{
    const Stage *stage = finding->stage;
    bool is_broadcast = finding->node && node_is_join(finding->node) && !node_is_shuffled_join(finding->node);
    return !is_broadcast && stage->planned_tasks == 1 && stage->metrics[METRIC_SHUFFLE_BYTES]->total > 0;
}

static Reading reading_of(const Finding *finding, bool is_finding, const uint64_t *signatures)
{
    const Stage *stage = finding->stage;
    Reading reading = {
        .id = finding->id,
        .former_ids = {finding->former_ids[0], finding->former_ids[1]},
        .title = finding->title,
        .query = stage->query ? signatures[stage->query->index] : 0,
        .is_finding = is_finding,
        .finished = stage->status == STAGE_SUCCEEDED && !stage_lacks_tasks(stage),
        .is_unjudged = !is_finding && shuffles_into_one_task(finding),
        .cause = finding->cause,
        .severity = is_finding ? finding->severity : SEVERITY_INFO,
        .stage_id = stage->id,
        .attempt = stage->attempt,
        .ratio = finding->ratio,
        .peak_ratio = finding->peak_ratio,
        .unit = unit_name(finding->unit),
        .hot = finding->hot,
        .typical = finding->typical,
        .total = finding->total,
        .hot_bytes = finding->hot_bytes,
        .total_bytes = finding->total_bytes,
        .task_ms = finding->task_ms,
        .typical_task_ms = finding->typical_task_ms,
        .lost_ms = is_finding ? finding->total_lost_ms : 0,
        .finding = finding,
    };
    /* A hot partition that AQE packed with others is smaller than its task, so the tasks' sizes are not its peers'. */
    if (finding->distribution && finding->distribution->max <= finding->hot)
        memcpy(reading.bins, finding->distribution->bins, sizeof reading.bins);
    return reading;
}

RunReadings run_readings_of(const Report *report, Arena *arena)
{
    RunReadings readings = {run_summary_of(report),
                            arena_array(arena, Reading, report->finding_count + report->even_count)};
    uint64_t *signatures = sign_queries(report->run, arena);
    for (uint32_t i = 0; i < report->finding_count; i++)
        readings.items[readings.count++] = reading_of(&report->findings[i], true, signatures);
    for (uint32_t i = 0; i < report->even_count; i++)
        readings.items[readings.count++] = reading_of(&report->even[i], false, signatures);
    for (uint32_t i = 0; i < readings.count; i++)
        readings.items[i].input_rows = readings.run.input_rows;
    run_readings_sort(&readings);
    for (uint32_t i = 0; i < report->unjudged_count; i++) {
        const char *id = report->unjudged[i].id;
        Reading *reading = id ? (Reading *)run_readings_find(&readings, id) : NULL;
        if (reading && !reading_is_skewed(reading))
            reading->is_unjudged = true;
    }
    list_queries(&readings, signatures, report->run->query_count);
    return readings;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const Reading *)a)->id, ((const Reading *)b)->id);
}

void run_readings_sort(RunReadings *readings)
{
    qsort(readings->items, readings->count, sizeof(Reading), compare_ids);
}

const Reading *run_readings_find(const RunReadings *readings, const char *id)
{
    const Reading wanted = {.id = id};
    return readings->count ? bsearch(&wanted, readings->items, readings->count, sizeof(Reading), compare_ids) : NULL;
}

static int compare_worst_first(const void *a, const void *b)
{
    const Reading *left = *(const Reading *const *)a, *right = *(const Reading *const *)b;
    if (left->severity != right->severity)
        return left->severity > right->severity ? -1 : 1;
    return (left->lost_ms < right->lost_ms) - (left->lost_ms > right->lost_ms);
}

GPtrArray *run_readings_skewed(const RunReadings *readings)
{
    GPtrArray *skewed = g_ptr_array_new();
    for (uint32_t i = 0; i < readings->count; i++)
        if (reading_is_skewed(&readings->items[i]))
            g_ptr_array_add(skewed, &readings->items[i]);
    g_ptr_array_sort(skewed, compare_worst_first);
    return skewed;
}

/* Of several operators that once shared the id, the most skewed. */
static const Reading *find_successor(const RunReadings *readings, const char *former_id)
{
    const Reading *found = NULL;
    for (uint32_t i = 0; i < readings->count; i++) {
        const Reading *reading = &readings->items[i];
        bool had_it =
            g_strcmp0(reading->former_ids[0], former_id) == 0 || g_strcmp0(reading->former_ids[1], former_id) == 0;
        if (had_it && (!found || compare_worst_first(&reading, &found) < 0))
            found = reading;
    }
    return found;
}

Sighting sighting_in(const RunReadings *readings, const Reading *wanted)
{
    const Reading *reading = run_readings_find(readings, wanted->id);
    for (size_t i = 0; !reading && i < FORMER_IDS && wanted->former_ids[i]; i++)
        reading = run_readings_find(readings, wanted->former_ids[i]);
    if (!reading && !wanted->former_ids[0])
        reading = find_successor(readings, wanted->id);
    bool has_query = readings->query_count && bsearch(&wanted->query, readings->queries, readings->query_count,
                                                      sizeof(uint64_t), compare_numbers);
    return (Sighting){&readings->run, reading, reading || has_query};
}

bool reading_is_skewed(const Reading *reading)
{
    return reading && reading->cause != CAUSE_SLOW_TASK && reading->severity > SEVERITY_INFO;
}

bool reading_is_timed(const Reading *reading)
{
    return reading->cause == CAUSE_SLOW_TASK || g_strcmp0(reading->unit, unit_name(UNIT_MS)) == 0;
}

double reading_share(const Reading *reading)
{
    bool is_timed = reading_is_timed(reading);
    int64_t hot = is_timed ? reading->hot_bytes : reading->hot,
            total = is_timed ? reading->total_bytes : reading->total;
    return total > 0 ? CLAMP((double)hot / total, 0, 1) : 0;
}

double reading_ratio(const Reading *reading)
{
    bool has_own_ratio = reading->is_finding && !reading_is_timed(reading);
    return has_own_ratio ? MAX(reading->ratio, reading->peak_ratio) : reading->peak_ratio;
}
