#include "service/cures/assembly.h"

#include "model/excerpt.h"
#include "model/run_merge.h"
#include "service/runs/lookup.h"
#include "storage/plugin_runs.h"

typedef struct {
    const Service *service;
    const PluginReport *report;
    const RunSummary *stored; /* NULL for a new run */
    PluginRun progress;
    bool is_superseded; /* a posted log says more than reports can add */
    bool is_last;
    Run *addition; /* a short run whole; of a long one, what is new */
    Run *held;     /* NULL for a short run */
} Assembly;

static void assembly_clear(Assembly *assembly)
{
    run_free(assembly->addition);
    run_free(assembly->held);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

/* Fewer than a log of these stages has, so that the run's own log replaces its reports, and a shorter one does not. */
static int64_t events_of_stages(const Run *run)
{
    int64_t events = 0;
    for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++)
        events = quantity_add(events, 2 * stage->tasks + 2);
    return events;
}

/* The stages of queries that have not ended, which a later report will hold again. */
static bool *find_open_stages(const PluginReport *report, const Run *run)
{
    g_autoptr(GHashTable) running = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (ReportedOperator *next = report->operators; next < report->operators + report->operator_count; next++)
        if (next->status == EXECUTION_RUNNING)
            g_hash_table_add(running, &next->execution_id);
    for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++)
        if (stage->status == STAGE_RUNNING && stage->query)
            g_hash_table_add(running, (void *)&stage->query->execution_id);
    bool *is_open = g_new0(bool, run->stage_count + 1);
    for (uint32_t i = 0; i < run->stage_count; i++) {
        const Stage *stage = &run->stages[i];
        is_open[i] = stage->status == STAGE_RUNNING ||
                     (stage->query && g_hash_table_contains(running, &stage->query->execution_id));
    }
    return is_open;
}

static void split_long_run(Assembly *assembly, Transaction *transaction, const Run *merged)
{
    g_autofree bool *is_open = find_open_stages(assembly->report, merged);
    g_autofree bool *is_due = g_new0(bool, merged->stage_count + 1);
    for (uint32_t i = 0; i < merged->stage_count; i++) {
        bool is_stored =
            assembly->progress.is_long && stored_plugin_run_has_stage(transaction, merged->id, &merged->stages[i]);
        is_open[i] &= !is_stored && !assembly->is_last;
        is_due[i] = !is_stored && !is_open[i];
    }
    assembly->held = run_select(merged, is_open, NULL);
    assembly->addition = run_select(merged, is_due, NULL);
}

static Run *merge_with_earlier(Assembly *assembly, Transaction *transaction, GError **error)
{
    const PluginReport *report = assembly->report;
    g_autoptr(Run) earlier = NULL;
    if (assembly->stored) {
        earlier = assembly->progress.is_long ? stored_plugin_run_held(transaction, report->run->id, error)
                                             : lookup_facts(assembly->service, transaction, assembly->stored, error);
        if (!earlier)
            return NULL;
        assembly->is_superseded |= earlier->excerpt != NULL;
    } else {
        earlier = run_new_like(report->run);
        earlier->ending = (Ending){0};
    }
    Run *merged = run_merge(earlier, report->run);
    for (size_t i = 0; i < report->warning_count; i++)
        run_add_warning(merged, report->warnings[i]);
    assembly->progress.has_gap |= report->warning_count > 0;
    merged->complete = assembly->is_last && !assembly->progress.has_gap;
    return merged;
}

static bool prepare(Assembly *assembly, bool *is_repeat, GError **error)
{
    const PluginReport *report = assembly->report;
    g_autoptr(Transaction) transaction = database_read(assembly->service->database, error);
    if (!transaction)
        return false;
    const RunSummary *stored = assembly->stored = stored_run(transaction, report->run->id, report->arena);
    PluginRun progress = assembly->progress = stored_plugin_run(transaction, report->run->id);
    *is_repeat = report->sequence <= progress.sequence;
    if (*is_repeat)
        return transaction_check(transaction, error);

    bool is_from_log = stored && stored->events != progress.events;
    assembly->is_superseded = is_from_log && (stored->complete || progress.is_long);
    assembly->is_last = report->run->complete;
    g_autoptr(Run) merged = merge_with_earlier(assembly, transaction, error);
    if (!merged || assembly->is_superseded)
        return merged != NULL;
    if (progress.is_long || merged->stage_count > assembly->service->limits.held_stages)
        split_long_run(assembly, transaction, merged);
    else
        assembly->addition = g_steal_pointer(&merged);
    int64_t events = events_of_stages(assembly->addition) + (progress.is_long ? progress.events : 0);
    assembly->progress.events = assembly->addition->events = MAX(events, stored ? stored->events + 1 : 1);
    return transaction_check(transaction, error);
}

/* A run with no events says less than any that is stored, so storing it only gives that one its job. */
static Run *name_alone(const Run *run)
{
    Run *empty = run_new_like(run);
    empty->events = 0;
    return empty;
}

static const char *store_addition(const Assembly *assembly, const char *job, GError **error)
{
    if (!assembly->addition && (!job || g_str_equal(job, assembly->stored->job)))
        return assembly->stored->job;
    const Filing filing = {job};
    bool is_new;
    Run *run = assembly->addition ? runs_join(&assembly->addition, 1) : name_alone(assembly->report->run);
    g_autoptr(Analysis) analysis = assembly->addition && assembly->progress.is_long
                                       ? runs_append(assembly->service, run, &filing, &is_new, error)
                                       : runs_store_run(assembly->service, run, &filing, &is_new, error);
    return analysis ? arena_strdup(assembly->report->arena, analysis->report->job) : NULL;
}

static bool note_progress(Assembly *assembly, GError **error)
{
    const char *run_id = assembly->report->run->id;
    g_autoptr(Transaction) transaction = database_write(assembly->service->database, error);
    if (!transaction)
        return false;
    assembly->progress.sequence = assembly->report->sequence;
    stored_plugin_run_put(transaction, run_id, &assembly->progress, assembly->held);
    if (assembly->is_last)
        stored_plugin_run_forget_stages(transaction, run_id);
    else if (assembly->held)
        for (uint32_t i = 0; i < assembly->addition->stage_count; i++)
            stored_plugin_run_add_stage(transaction, run_id, &assembly->addition->stages[i]);
    return transaction_commit(transaction, error);
}

const char *assembly_add(const Service *service, const PluginReport *report, const char *job, bool *is_repeat,
                         GError **error)
{
    g_auto(Assembly) assembly = {service, report};
    if (!prepare(&assembly, is_repeat, error))
        return NULL;
    if (*is_repeat)
        return assembly.stored->job;
    job = store_addition(&assembly, job, error);
    return job && note_progress(&assembly, error) ? job : NULL;
}
