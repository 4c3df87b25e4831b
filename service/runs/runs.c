/* The use cases that read runs; those that write them are in store.c. */
#include "service/runs/runs.h"

#include "parsers/log/event_log.h"
#include "service/diagnose/diagnose.h"
#include "service/runs/condenser.h"
#include "service/runs/lookup.h"

/* A job's name has to fit in a URL, and an application's name can be a whole SQL statement, or nothing. */
const char *runs_default_job(const Run *run, Arena *arena)
{
    bool has_own_name = run->app_name && !g_str_equal(run->app_name, "Databricks Shell");
    const char *names[] = {has_own_name ? NULL : run->databricks_job, run->app_name, run->app_id};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *name = names[i] ? names[i] : "";
        g_autofree char *cut = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MAX_NAME_CHARACTERS));
        if (job_name_check(cut, NULL))
            return arena_strdup(arena, cut);
    }
    return "unnamed";
}

Analysis *analysis_new(const Service *service, Run *run)
{
    Analysis *analysis = g_new0(Analysis, 1);
    analysis->run = run;
    analysis->report = diagnose_run(run, service->settings.medium_ms, service->settings.high_ms);
    diagnose_set_job(analysis->report, runs_default_job(run, analysis->report->arena));
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    report_free(analysis->report);
    run_free(analysis->run);
    g_free(analysis);
}

GStrv runs_list_logs(const Service *service, const char *path, GError **error)
{
    return event_log_list(path, &service->limits, error);
}

Analysis *runs_read_log(const Service *service, const char *path, const LogReading *reading, GError **error)
{
    const SectionSink sections = condenser_sink(service, reading->lists_stages);
    const LogOptions options = {reading->progress, reading->context, &sections};
    Run *run = event_log_read_path(path, &service->limits, &options, error);
    return run ? analysis_new(service, run) : NULL;
}

typedef const RunSummary *Lookup(Transaction *transaction, const char *name, Arena *arena, GError **error);

static Analysis *load(const Service *service, Lookup *lookup, const char *name, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    return transaction ? lookup_analysis(service, transaction, lookup(transaction, name, arena, error), error) : NULL;
}

Analysis *runs_load(const Service *service, const char *run_id, GError **error)
{
    return load(service, lookup_run, run_id, error);
}

Analysis *runs_load_newest(const Service *service, const char *job, GError **error)
{
    return load(service, lookup_newest_run, job, error);
}

const RunSummary *runs_summary(const Service *service, const char *run_id, Arena *arena, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    return transaction ? lookup_run(transaction, run_id, arena, error) : NULL;
}

bool runs_list(const Service *service, const RunFilter *filter, Arena *arena, RunList *runs, GError **error)
{
    if (filter->label && !label_check(filter->label, error))
        return false;
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    *runs = stored_runs(transaction, filter, arena);
    return transaction_check(transaction, error);
}

bool runs_list_jobs(const Service *service, JobOrder order, int64_t offset, int64_t limit, Arena *arena, JobList *jobs,
                    GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    *jobs = stored_jobs(transaction, order, offset, limit, arena);
    return transaction_check(transaction, error);
}

bool runs_count(const Service *service, int64_t *runs, int64_t *jobs, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    stored_jobs_count(transaction, runs, jobs);
    return transaction_check(transaction, error);
}
