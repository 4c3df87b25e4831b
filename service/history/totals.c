#include "service/history/totals.h"

#include "service/runs/lookup.h"
#include "storage/totals.h"

bool totals_of_list(const Service *service, Listing listing, const char *name, int64_t *total, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    *total = stored_total(transaction, listing, name);
    return transaction_check(transaction, error);
}

bool totals_of_runs(const Service *service, const RunFilter *filter, int64_t *total, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    *total = stored_runs_count(transaction, filter);
    return transaction_check(transaction, error);
}

const JobSummary *totals_of_job(const Service *service, const char *job, Arena *arena, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction || !lookup_newest_run(transaction, job, arena, error))
        return NULL;
    JobList jobs = stored_job(transaction, job, arena);
    if (!transaction_check(transaction, error))
        return NULL;
    return jobs.count ? jobs.items : fail_null(error, ERROR_STORAGE, "the database is damaged; restore a backup");
}
