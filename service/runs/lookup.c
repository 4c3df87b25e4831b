#include "service/runs/lookup.h"

#include "model/excerpt.h"
#include "service/diagnose/diagnose.h"
#include "service/runs/condenser.h"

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

Run *lookup_facts(const Service *service, Transaction *transaction, const RunSummary *run, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Run) facts = stored_run_facts(transaction, run, error);
    if (!facts || !facts->excerpt || g_str_equal(facts->excerpt->rules, current_rules(service, arena)))
        return g_steal_pointer(&facts);
    Sections sections;
    return sections_stored(transaction, run->key, arena, &sections, error)
               ? condense_again(service, facts, &sections, error)
               : NULL;
}

Analysis *lookup_analysis(const Service *service, Transaction *transaction, const RunSummary *run, GError **error)
{
    Run *facts = run ? lookup_facts(service, transaction, run, error) : NULL;
    if (!facts)
        return NULL;
    Analysis *analysis = analysis_new(service, facts);
    diagnose_set_job(analysis->report, run->job);
    return analysis;
}

static bool is_label(const char *baseline)
{
    return strchr(baseline, ':') != NULL;
}

bool baseline_moves(const char *baseline)
{
    return is_label(baseline) || g_ascii_strcasecmp(baseline, "previous") == 0;
}

static bool pick(Transaction *transaction, RunFilter filter, const char *app_name, Arena *arena, FoundBaseline *found)
{
    const struct {
        const char *app_name;
        bool only_whole;
    } preferences[] = {{app_name, true}, {NULL, true}, {app_name, false}, {NULL, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(preferences); i++) {
        filter.app_name = preferences[i].app_name;
        filter.only_whole = preferences[i].only_whole;
        RunList runs = stored_runs(transaction, &filter, arena);
        if (runs.count) {
            filter.before = runs.items;
            *found = (FoundBaseline){runs.items, .earlier = filter};
            return true;
        }
    }
    return false;
}

static const char *explain_none(Transaction *transaction, RunFilter filter, Arena *arena)
{
    const char *labelled = filter.label ? arena_printf(arena, " labelled %s", filter.label) : "";
    filter.only_unmarked = false;
    if (!stored_runs(transaction, &filter, arena).count)
        return arena_printf(arena, "job \"%s\" has no earlier run%s", filter.job, labelled);
    return arena_printf(arena,
                        "no earlier run%s of job \"%s\" passed its gate on its merits. To live with the skew that "
                        "the job has, accept its findings, or post one run without a gate",
                        labelled, filter.job);
}

bool lookup_baseline(Transaction *transaction, const RunSummary *run, const char *baseline, BaselineUse use,
                     Arena *arena, FoundBaseline *found, GError **error)
{
    if (!baseline_moves(baseline)) {
        *found = (FoundBaseline){stored_run(transaction, baseline, arena)};
        if (!found->run && transaction_check(transaction, error))
            error_set(error, ERROR_NOT_FOUND,
                      "baseline \"%.100s\" is no stored run; give a run's id, previous, or a label such as branch:main",
                      baseline);
        return found->run != NULL;
    }
    RunFilter before = {run->job, is_label(baseline) ? baseline : NULL, .limit = 1, .before = run,
                        .only_unmarked = use == BASELINE_OF_GATE};
    /* A branch's run may be held against a run of main that started later; a run of main, only against one before. */
    RunFilter widest = before;
    if (before.label && !stored_run_has_label(transaction, run, before.label))
        widest.before = NULL;
    bool is_found = use == BASELINE_OF_COMPARISON && pick(transaction, before, run->app_name, arena, found);
    if (!is_found && !pick(transaction, widest, run->app_name, arena, found))
        *found = (FoundBaseline){.why_none = explain_none(transaction, widest, arena)};
    return transaction_check(transaction, error);
}
