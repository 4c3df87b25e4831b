/* Finds what a gate holds a run against: stored runs, or a saved report. */
#include "parsers/report/saved_report.h"
#include "service/history/accept.h"
#include "service/history/gate.h"
#include "service/runs/lookup.h"

/* How far back a run of small steps is followed: over a year of nightly runs, read in a few milliseconds.
 * A job with very many findings gets fewer, which bounds a gate's memory. */
enum { REMEMBERED_RUNS = 500, REMEMBERED_FINDINGS = 50000 };

static Gate *judge_without_baseline(const Report *report, const GateRules *rules, const char *why)
{
    Gate *gate = gate_judge(report, rules, NULL);
    gate_add_note(gate, arena_printf(report->arena, "There is no baseline, so all skew counts as new: %s.", why));
    return gate;
}

/* Drops from `followed` each reading whose operator is not skewed in `run`. */
static void keep_skewed(GPtrArray *followed, const RunReadings *run)
{
    for (guint i = followed->len; i-- > 0;)
        if (!reading_is_skewed(sighting_in(run, followed->pdata[i]).reading))
            g_ptr_array_remove_index_fast(followed, i);
}

/* Reads back for as long as any of the baseline's skew was there. */
static void read_earlier(Transaction *transaction, RunFilter filter, Baseline *baseline, Arena *arena)
{
    g_autoptr(GPtrArray) followed = run_readings_skewed(baseline->readings);
    filter.limit = followed->len ? REMEMBERED_RUNS : 0;
    RunList runs = stored_runs(transaction, &filter, arena);
    RunReadings *earlier = arena_array(arena, RunReadings, runs.count);
    baseline->earlier = earlier;
    int64_t findings = 0;
    for (uint32_t i = 0; i < runs.count && followed->len && findings < REMEMBERED_FINDINGS; i++) {
        earlier[i] = stored_findings(transaction, &runs.items[i], arena);
        keep_skewed(followed, &earlier[i]);
        findings += earlier[i].count;
        baseline->earlier_count++;
    }
}

Gate *gate_stored_run(const Service *service, const Report *report, const GateRules *given, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    GateRules rules = *given;
    if (!transaction || !(rules.accepted = accept_load(transaction, report->job, report->arena, error)))
        return NULL;
    if (!rules.baseline)
        return gate_judge(report, &rules, NULL);
    const RunSummary *run = lookup_run(transaction, report->run->id, arena, error);
    FoundBaseline found;
    if (!run || !lookup_baseline(transaction, run, rules.baseline, BASELINE_OF_GATE, arena, &found, error))
        return NULL;
    if (!found.run)
        return judge_without_baseline(report, &rules, found.why_none);
    /* From the facts, since the stored findings may still be those of older rules. */
    g_autoptr(Analysis) before = lookup_analysis(service, transaction, found.run, error);
    if (!before)
        return NULL;
    RunReadings readings = run_readings_of(before->report, arena);
    Baseline baseline = {&readings};
    if (found.earlier.job)
        read_earlier(transaction, found.earlier, &baseline, arena);
    return transaction_check(transaction, error) ? gate_judge(report, &rules, &baseline) : NULL;
}

static GateMark mark_of(const Gate *gate)
{
    if (gate->breach_count)
        return MARK_FAILED;
    return gate->excused_count ? MARK_EXCUSED : MARK_NONE;
}

bool gate_remember(const Service *service, const Gate *gate, bool is_upload, GError **error)
{
    GateMark mark = mark_of(gate);
    /* Asking how an old run fares under some rule, or against some other run, must not take a baseline away. */
    bool is_verdict_on_build = gate->baseline_run && baseline_moves(gate->rules.baseline);
    if (!is_upload && (mark == MARK_NONE || !is_verdict_on_build))
        return true;
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    stored_run_mark(transaction, gate->report->run->id, mark);
    return transaction_commit(transaction, error);
}

const SavedReports *gate_read_saved(const char *path, Arena *arena, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    const SavedReports *saved = source ? saved_reports_read(source, arena, error) : NULL;
    if (source && !saved)
        g_prefix_error(error, "%s: ", path);
    return saved;
}

/* A whole run before one that is not, then the newer. */
static bool is_better_baseline(const RunSummary *run, const RunSummary *best)
{
    if (run_summary_is_whole(run) != run_summary_is_whole(best))
        return run_summary_is_whole(run);
    return run->start_ms > best->start_ms;
}

Gate *gate_against_saved(const Report *report, const GateRules *rules, const SavedReports *saved, bool in_folder)
{
    if (saved->count == 1 && !in_folder)
        return gate_judge(report, rules, &(Baseline){saved->items});
    const RunReadings *best = NULL;
    for (const RunReadings *item = saved->items; item < saved->items + saved->count; item++) {
        if (g_str_equal(item->run.id, report->run->id))
            return gate_judge(report, rules, &(Baseline){item});
        if (g_str_equal(item->run.job, report->job) && (!best || is_better_baseline(&item->run, &best->run)))
            best = item;
    }
    return best ? gate_judge(report, rules, &(Baseline){best})
                : judge_without_baseline(report, rules, "no saved report is of this job");
}
