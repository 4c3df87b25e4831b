#include "service/runs/finding.h"

#include "service/runs/lookup.h"

static const RunSummary *find_run(Transaction *transaction, const char *id, FindingScope scope, Arena *arena,
                                  GError **error)
{
    if (scope.run) {
        const RunSummary *run = lookup_run(transaction, scope.run, arena, error);
        if (run && scope.job && !g_str_equal(run->job, scope.job))
            return fail_null(error, ERROR_NOT_FOUND, "run %s is of the job \"%s\"; name the run or the job, not both",
                             run->id, run->job);
        return run;
    }
    const RunSummary *run = stored_run_with_operator(transaction, id, scope.job, arena);
    if (!run && transaction_check(transaction, error))
        error_set(error, ERROR_NOT_FOUND,
                  "no stored run%s has the finding \"%.100s\"; post the log, and take an id from its report",
                  scope.job ? " of that job" : "", id);
    return run;
}

static bool reads_stored_tables(const Finding *finding)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (finding->sides[side].keys.count && !finding->sides[side].is_stored_column)
            return false;
    return true;
}

static bool check_no_rival(Transaction *transaction, const char *id, const RunSummary *run, Arena *arena,
                           GError **error)
{
    const RunSummary *rival = stored_rival_run(transaction, id, run, arena);
    if (!rival)
        return transaction_check(transaction, error);
    return fail(
        error, ERROR_CONFLICT,
        "several jobs have the finding %s, such as \"%s\" and \"%s\"; add ?job=NAME or ?run=ID to say whose you mean",
        id, run->job, rival->job);
}

/* A former id can stand for several operators of a newer run, since release 0.1 did not tell their queries apart. */
static bool check_is_one(const Report *report, const char *id, GError **error)
{
    const Finding *found = NULL;
    for (const Finding *finding = report->findings; finding < report->findings + report->finding_count; finding++) {
        if (!finding_has_id(finding, id))
            continue;
        if (found)
            return fail(error, ERROR_CONFLICT,
                        "the id %s is from release 0.1, and stands for several findings now, such as %s and %s; use "
                        "one of those",
                        id, found->id, finding->id);
        found = finding;
    }
    return true;
}

Analysis *finding_load(const Service *service, const char *id, FindingScope scope, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    const RunSummary *run = transaction ? find_run(transaction, id, scope, arena, error) : NULL;
    if (!run)
        return NULL;
    g_autoptr(Analysis) analysis = lookup_analysis(service, transaction, run, error);
    if (!analysis || !check_is_one(analysis->report, id, error))
        return NULL;
    analysis->finding = report_find(analysis->report, id);
    if (!analysis->finding)
        return fail_null(error, ERROR_NOT_FOUND, "run %s has no finding \"%.100s\"; take an id from its report",
                         run->id, id);
    bool is_settled = scope.job || scope.run || (scope.needs_only_tables && reads_stored_tables(analysis->finding));
    return is_settled || check_no_rival(transaction, id, run, arena, error) ? g_steal_pointer(&analysis) : NULL;
}
