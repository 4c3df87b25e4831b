#include "service/cures/observations.h"

#include <stdlib.h>

#include "model/thresholds.h"

typedef struct {
    int64_t first_ms, last_ms, cpu_ms;
} QueryTimes;

/* Tables by metric id take it plus one, as a plan's nodes hold it. */
typedef struct {
    GHashTable *stages;        /* by the metrics of their series */
    GHashTable *findings;      /* by a join's rows, or another operator's read */
    GHashTable *joins;         /* PlanNode, by its rows */
    GHashTable *times;         /* QueryTimes, by execution id plus one */
    GHashTable *skewed_stages; /* those with a skewed join */
    bool has_unfinished_stage;
} Index;

static void *look_up(GHashTable *table, int64_t id)
{
    return id < 0 ? NULL : g_hash_table_lookup(table, GSIZE_TO_POINTER((size_t)id + 1));
}

static void index_stage(Index *index, const Stage *stage)
{
    index->has_unfinished_stage |= stage->status != STAGE_SUCCEEDED;
    for (const Series *series = stage->series; series < stage->series + stage->series_count; series++) {
        /* A retry runs only some of the tasks. */
        const Stage *known = look_up(index->stages, series->id);
        if (!known || known->tasks < stage->tasks)
            g_hash_table_insert(index->stages, GSIZE_TO_POINTER(series->id + 1), (void *)stage);
    }
    if (!stage->query || !stage->submitted_ms)
        return;
    QueryTimes *times = look_up(index->times, stage->query->execution_id);
    if (!times) {
        times = g_new0(QueryTimes, 1);
        times->first_ms = stage->submitted_ms;
        g_hash_table_insert(index->times, GSIZE_TO_POINTER(stage->query->execution_id + 1), times);
    }
    times->first_ms = MIN(times->first_ms, stage->submitted_ms);
    times->last_ms = MAX(times->last_ms, stage->completed_ms);
    times->cpu_ms = quantity_add(times->cpu_ms, stage->metrics[METRIC_CPU_TIME]->total);
}

static bool is_skew_to_cure(const Finding *finding)
{
    return finding && finding->severity > SEVERITY_INFO &&
           (cause_is_join(finding->cause) || finding->cause == CAUSE_WRITE || finding->cause == CAUSE_SHUFFLE);
}

static void index_findings(Index *index, const Finding *findings, size_t count)
{
    for (const Finding *finding = findings; finding < findings + count; finding++) {
        const PlanNode *exchange = finding->sides[SIDE_LEFT].exchange;
        if (finding->cause == CAUSE_SLOW_TASK)
            continue;
        if (finding->node && node_is_join(finding->node))
            g_hash_table_insert(index->findings, GSIZE_TO_POINTER(finding->node->rows_id), (void *)finding);
        else if (exchange)
            g_hash_table_insert(index->findings, GSIZE_TO_POINTER(exchange->read_id), (void *)finding);
        if (is_skew_to_cure(finding) && cause_is_join(finding->cause))
            g_hash_table_add(index->skewed_stages, (void *)finding->stage);
    }
}

static Index index_new(const Report *diagnosis)
{
    const Run *run = diagnosis->run;
    Index index = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free), g_hash_table_new(NULL, NULL)};
    for (uint32_t i = 0; i < run->stage_count; i++)
        index_stage(&index, &run->stages[i]);
    index_findings(&index, diagnosis->even, diagnosis->even_count);
    index_findings(&index, diagnosis->findings, diagnosis->finding_count);
    for (uint32_t i = 0; i < run->query_count; i++) {
        const Query *query = run->queries[i];
        for (const PlanNode *node = query->nodes; node < query->nodes + query->node_count; node++)
            if (node_is_join(node))
                g_hash_table_insert(index.joins, GSIZE_TO_POINTER(node->rows_id), (void *)node);
    }
    return index;
}

static void index_clear(Index *index)
{
    GHashTable *tables[] = {index->stages, index->findings, index->joins, index->times, index->skewed_stages};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Index, index_clear)

static int64_t hottest_rows(const CountedShuffle *shuffle)
{
    return shuffle && shuffle->counts.head_count ? shuffle->counts.head[0].rows : 0;
}

const CountedShuffle *observation_hot_input(const Observation *observation)
{
    const CountedShuffle *left = observation->reported->inputs[SIDE_LEFT],
                         *right = observation->reported->inputs[SIDE_RIGHT];
    return !left || hottest_rows(right) > hottest_rows(left) ? right : left;
}

static double fullest_over_mean(const Distribution *rows, int64_t tasks)
{
    return rows->total ? (double)rows->max * (double)tasks / (double)rows->total : 1;
}

static void measure_stage(const Index *index, Observation *observation)
{
    const Stage *stage = observation->stage;
    const Distribution *read = stage->metrics[METRIC_SHUFFLE_RECORDS];
    Trial *trial = &observation->trial;
    trial->finished = stage->status == STAGE_SUCCEEDED;
    trial->tasks = stage->tasks;
    trial->task_ms = stage->metrics[METRIC_DURATION]->max;
    if (observation->finding)
        trial->task_ms = MAX(trial->task_ms, observation->finding->task_ms);
    trial->ratio = fullest_over_mean(read, stage->tasks);
    for (const Series *series = stage->series; series < stage->series + stage->series_count; series++)
        if (series->id == observation->reported->metric_id && series->rows->max > read->max)
            trial->ratio = fullest_over_mean(series->rows, stage->tasks);
    const QueryTimes *times = stage->query ? look_up(index->times, stage->query->execution_id) : NULL;
    if (times && observation->reported->status == EXECUTION_SUCCEEDED) {
        trial->query_ms = MAX(times->last_ms - times->first_ms, 0);
        trial->query_cpu_ms = times->cpu_ms;
    }
}

/* Whether the hot key's task is running or has died, and AQE has let its chance to split it pass. */
static bool is_stuck(const Index *index, const Observation *observation)
{
    const ReportedOperator *reported = observation->reported;
    const PlanNode *join = look_up(index->joins, reported->metric_id);
    return index->has_unfinished_stage && !observation->trial.finished && reported->status != EXECUTION_SUCCEEDED &&
           reported->inputs[SIDE_LEFT] && reported->inputs[SIDE_RIGHT] && join && node_is_shuffled_join(join) &&
           !(join->flags & NODE_SKEW_SPLIT);
}

/* Diagnosis blames a hot task on one join. Another in its stage would inherit the skew once that one is cured. */
static bool shares_hot_task(const Index *index, const Observation *observation)
{
    return !observation->reported->is_write && g_hash_table_contains(index->skewed_stages, observation->stage);
}

/* Whether a join read its hot partition whole, though no task stands out. */
static bool hides_hot_partition(const Observation *observation)
{
    const PlanNode *join = observation->finding ? observation->finding->node : NULL;
    return !observation->is_skewed && observation->trial.finished && join && node_is_shuffled_join(join) &&
           !(join->flags & NODE_SKEW_SPLIT) && observation->finding->cause != CAUSE_FEW_TASKS &&
           observation->trial.tasks < observation_hot_input(observation)->partitions;
}

static void weigh_keys(const Index *index, Observation *observation)
{
    const CountedShuffle *hot = observation_hot_input(observation);
    Trial *trial = &observation->trial;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (observation->reported->inputs[side])
            trial->rows += observation->reported->inputs[side]->counts.rows;
    trial->key_rows = hottest_rows(hot);
    double mean = hot ? (double)trial->rows / hot->partitions : 0;
    observation->has_hot_key = (double)trial->key_rows > mean;
    /* Where no task shows the skew, a key must pass the test that diagnosis puts to a task. */
    bool counts_show_skew = (double)trial->key_rows >= MAX(SKEW_RATIO * mean, (double)SHUFFLE_FLOOR_ROWS);
    if (!counts_show_skew || observation->reported->applied)
        return;
    observation->is_skewed |= is_stuck(index, observation) || shares_hot_task(index, observation);
    observation->is_packed = hides_hot_partition(observation);
    observation->is_skewed |= observation->is_packed;
}

static Observation observe(const Index *index, const ReportedOperator *reported)
{
    const CountedShuffle *left = reported->inputs[SIDE_LEFT], *right = reported->inputs[SIDE_RIGHT];
    int64_t own_metric = reported->is_write && left ? left->metric_id : reported->metric_id;
    Observation observation = {reported, look_up(index->stages, own_metric), look_up(index->findings, own_metric)};
    /* A join that returns nothing has no count of rows in any task. */
    if (!observation.stage && left)
        observation.stage = look_up(index->stages, left->metric_id);
    if (!observation.stage && right)
        observation.stage = look_up(index->stages, right->metric_id);
    if (observation.stage)
        measure_stage(index, &observation);
    observation.is_skewed = is_skew_to_cure(observation.finding);
    weigh_keys(index, &observation);
    return observation;
}

static int by_fingerprint(const void *a, const void *b)
{
    const ReportedOperator *left = ((const Observation *)a)->reported, *right = ((const Observation *)b)->reported;
    int order = strcmp(left->fingerprint, right->fingerprint);
    return order ? order : (left > right) - (left < right);
}

GArray *observations_find(const PluginReport *report, const Report *diagnosis)
{
    g_auto(Index) index = index_new(diagnosis);
    size_t count = report->operator_count;
    Observation *all = arena_array(report->arena, Observation, count);
    for (size_t i = 0; i < count; i++)
        all[i] = observe(&index, &report->operators[i]);
    qsort(all, count, sizeof *all, by_fingerprint);

    GArray *groups = g_array_new(false, false, sizeof(Observations));
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && g_str_equal(all[next].reported->fingerprint, all[first].reported->fingerprint))
            next++;
        Observations group = {&all[first], next - first};
        g_array_append_val(groups, group);
    }
    return groups;
}
