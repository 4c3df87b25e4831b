#include "service/runs/lookup.h"

const RunSummary *lookup_run(Transaction *transaction, const char *run_id, Arena *arena, GError **error)
{
    const RunSummary *run = stored_run(transaction, run_id, arena);
    if (!run && transaction_check(transaction, error))
        error_set(error, ERROR_NOT_FOUND, "no run has the id \"%.100s\"; GET /v1/runs lists them", run_id);
    return run;
}

const RunSummary *lookup_newest_run(Transaction *transaction, const char *job, Arena *arena, GError **error)
{
    RunList runs = stored_runs(transaction, &(RunFilter){job, .limit = 1}, arena);
    if (!runs.count && transaction_check(transaction, error))
        error_set(error, ERROR_NOT_FOUND, "no job is named \"%.1000s\"; GET /v1/jobs lists them", job);
    return runs.count ? runs.items : NULL;
}

Analysis *lookup_analysis(const Service *service, Transaction *transaction, const RunSummary *run, GError **error)
{
    Run *facts = run ? stored_run_facts(transaction, run, error) : NULL;
    if (!facts)
        return NULL;
    Analysis *analysis = analysis_new(service, facts);
    analysis->report->job = arena_strdup(analysis->report->arena, run->job);
    return analysis;
}

static bool is_label(const char *baseline)
{
    return strchr(baseline, ':') != NULL;
}

static const RunSummary *pick_baseline(RunList runs, bool prefer_whole)
{
    for (uint32_t i = 0; prefer_whole && i < runs.count; i++)
        if (run_summary_is_whole(&runs.items[i]))
            return &runs.items[i];
    return runs.count ? runs.items : NULL;
}

bool lookup_baseline(Transaction *transaction, const RunSummary *run, const char *baseline, bool prefer_whole,
                     Arena *arena, const RunSummary **found, GError **error)
{
    RunFilter filter = {run->job, is_label(baseline) ? baseline : NULL, .limit = RECENT_RUNS, .before = run};
    if (!filter.label && g_ascii_strcasecmp(baseline, "previous") != 0) {
        *found = stored_run(transaction, baseline, arena);
        if (!*found && transaction_check(transaction, error))
            error_set(error, ERROR_NOT_FOUND,
                      "baseline \"%.100s\" is no stored run; give a run's id, previous, or a label such as branch:main",
                      baseline);
        return *found != NULL;
    }
    /* A branch's run is held against the newest of main, whenever that started; a run of main, against the one before.
     */
    if (filter.label && !stored_run_has_label(transaction, run, filter.label))
        filter.before = NULL;
    *found = pick_baseline(stored_runs(transaction, &filter, arena), prefer_whole);
    return transaction_check(transaction, error);
}

char *describe_missing_baseline(const RunSummary *run, const char *baseline, Arena *arena)
{
    if (is_label(baseline))
        return arena_printf(arena, "job \"%s\" has no earlier run labelled %s", run->job, baseline);
    return arena_printf(arena, "job \"%s\" has no earlier run", run->job);
}
