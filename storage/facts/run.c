/* The walk over a run, and the zstd frame around it. */
#include <zstd.h>

#include "storage/facts/codes.h"
#include "storage/facts/facts.h"

enum { COMPRESSION_LEVEL = 3 };

static void transfer_settings(Tape *tape, SparkSettings *settings)
{
    uint64_t stated_codes = 0;
    for (size_t code = 0; code < setting_codes.count; code++)
        stated_codes |= (uint64_t)settings_stated(settings, setting_codes.values[code]) << code;
    stated_codes = transfer_up_to(tape, stated_codes, (UINT64_C(1) << setting_codes.count) - 1);
    for (size_t code = 0; code < setting_codes.count; code++) {
        if (!(stated_codes >> code & 1))
            continue;
        SettingId id = setting_codes.values[code];
        SET(settings->stated, settings->stated | UINT64_C(1) << id);
        SET(settings->values[id], transfer_real(tape, settings->values[id]));
    }
}

static const PlanNode *transfer_position(Tape *tape, const Query *query, const PlanNode *node)
{
    size_t position = transfer_up_to(tape, node && query ? node - query->nodes + 1 : 0, query ? query->node_count : 0);
    return position && query ? &query->nodes[position - 1] : NULL;
}

static void transfer_task(Tape *tape, Task *task, uint32_t series_count)
{
    NUMBER(task->index);
    SET(task->partition, (int64_t)transfer_up_to(tape, task->partition + 1, QUANTITY_MAX + 1) - 1);
    NUMBER(task->launch_ms);
    TEXT(task->host);
    CODE(task->state, task_state_codes);
    CODE(task->failure, task_state_codes);
    NUMBER(task->failures);
    for (size_t code = 0; code < tape->metric_count; code++)
        NUMBER(task->metrics[metric_codes.values[code]]);
    uint32_t share_count = series_count;
    EACH (share, task->shares, share_count) {
        NUMBER(share->bytes);
        NUMBER(share->rows);
        NUMBER(share->rows_before);
    }
    tape->broken |= share_count != series_count;
}

/* Neighbouring stages nearly always share their settings. */
static void transfer_stage_settings(Tape *tape, Stage *stage, const SparkSettings *before)
{
    if (transfer_bits(tape, stage->settings == before)) {
        SET(stage->settings, before);
        return;
    }
    SET(stage->settings, tape->out ? NULL : arena_array(tape->run->arena, SparkSettings, 1));
    transfer_settings(tape, (SparkSettings *)stage->settings);
}

static void transfer_stage(Tape *tape, Stage *stage)
{
    const Run *run = tape->run;
    int64_t *numbers[] = {&stage->id,
                          &stage->attempt,
                          &stage->submitted_ms,
                          &stage->completed_ms,
                          &stage->planned_tasks,
                          &stage->tasks,
                          &stage->failed_attempts,
                          &stage->killed_attempts,
                          &stage->speculative_attempts,
                          &stage->running_tasks,
                          &stage->parent_written_bytes,
                          &stage->slowest_host.tasks,
                          &stage->slowest_host.median_ms,
                          &stage->slowest_host.others_median_ms};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        NUMBER(*numbers[i]);
    if (tape->format >= 2) {
        NUMBER(stage->cores);
        NUMBER(stage->peak_cores);
    }
    TEXT(stage->name);
    if (tape->format >= 2)
        TEXT(stage->description);
    TEXT(stage->slowest_host.name);
    CODE(stage->status, stage_status_codes);
    BOUNDED(stage->streaming, 1);
    transfer_stage_settings(tape, stage, stage == run->stages ? &run->settings : stage[-1].settings);
    size_t query = transfer_up_to(tape, stage->query ? stage->query->index + 1 : 0, run->query_count);
    SET(stage->query, query ? run->queries[query - 1] : NULL);
    SET(stage->fragment, transfer_position(tape, stage->query, stage->fragment));
    for (size_t code = 0; code < metric_codes.count; code++) {
        const Distribution **metric = &stage->metrics[metric_codes.values[code]];
        SET(*metric, code < tape->metric_count ? transfer_distribution(tape, *metric) : &all_zero);
    }
    EACH (series, stage->series, stage->series_count) {
        CODE(series->kind, series_kind_codes);
        NUMBER(series->id);
        SET(series->bytes, transfer_distribution(tape, series->bytes));
        SET(series->rows, transfer_distribution(tape, series->rows));
        SET(series->node, transfer_position(tape, stage->query, series->node));
    }
    EACH (task, stage->notable, stage->notable_count)
        transfer_task(tape, task, stage->series_count);
}

static void transfer_ending(Tape *tape, Ending *ending)
{
    BOUNDED(ending->is_known, 1);
    SET(ending->exit_code, (int64_t)transfer_bits(tape, ending->exit_code));
    NUMBER(ending->failed_jobs);
    NUMBER(ending->failed_queries);
    NUMBER(ending->unfinished);
    NUMBER(ending->lost_stages);
    NUMBER(ending->caught_errors);
}

static void transfer_run(Tape *tape, Run *run)
{
    tape->format = transfer_up_to(tape, FACTS_FORMAT, FACTS_FORMAT);
    tape->metric_count = tape->format >= 2 ? transfer_up_to(tape, METRIC_COUNT, METRIC_COUNT) : FORMAT_1_METRICS;
    SET(run->is_format_1, tape->format == 1 || transfer_up_to(tape, run->is_format_1, 1));
    TEXT(run->id);
    TEXT(run->app_id);
    TEXT(run->app_attempt);
    TEXT(run->app_name);
    TEXT(run->spark_version);
    BOUNDED(run->databricks, 1);
    BOUNDED(run->complete, 1);
    if (tape->format >= 2) {
        TEXT(run->databricks_job);
        transfer_ending(tape, &run->ending);
    }
    NUMBER(run->events);
    NUMBER(run->start_ms);
    NUMBER(run->end_ms);
    transfer_settings(tape, &run->settings);
    EACH (warning, run->warnings, run->warning_count)
        TEXT(*warning);
    EACH (query, run->queries, run->query_count) {
        SET(*query, tape->out ? NULL : arena_array(run->arena, Query, 1));
        SET((*query)->index, query - run->queries);
        transfer_query(tape, *query);
    }
    EACH (stage, run->stages, run->stage_count)
        transfer_stage(tape, stage);
    if (tape->format >= 2)
        transfer_excerpt(tape, run);
}

static GString *write_tape(const Run *run)
{
    GString *plain = g_string_new(NULL);
    transfer_run(&(Tape){(Run *)run, .out = plain}, (Run *)run);
    return plain;
}

/* NULL if it is damaged. */
static Run *read_tape(const void *plain, size_t length)
{
    g_autoptr(Run) run = run_new();
    Tape tape = {run, .at = plain, .end = (const uint8_t *)plain + length};
    transfer_run(&tape, run);
    return !tape.broken && tape.at == tape.end && run->id ? g_steal_pointer(&run) : NULL;
}

Run *run_facts_copy(const Run *run)
{
    g_autoptr(GString) plain = write_tape(run);
    Run *copy = read_tape(plain->str, plain->len);
    g_assert(copy);
    return copy;
}

GBytes *run_facts_encode(const Run *run)
{
    g_autoptr(GString) plain = write_tape(run);
    size_t capacity = ZSTD_compressBound(plain->len);
    void *packed = g_malloc(capacity);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t length = ZSTD_compress2(context, packed, capacity, plain->str, plain->len);
    ZSTD_freeCCtx(context);
    g_assert(!ZSTD_isError(length));
    return g_bytes_new_take(g_realloc(packed, length), length);
}

Run *run_facts_decode(const void *bytes, size_t length, GError **error)
{
    unsigned long long size = ZSTD_getFrameContentSize(bytes, length);
    g_autofree uint8_t *plain = size < ZSTD_CONTENTSIZE_ERROR ? g_try_malloc(size) : NULL;
    Run *run = plain && ZSTD_decompress(plain, size, bytes, length) == size ? read_tape(plain, size) : NULL;
    return run ? run : fail_null(error, ERROR_STORAGE, "a stored run is damaged; delete it and post its log again");
}
