#include "storage/retention.h"

enum {
    /* A label such as commit:1f3a, or a name with a date in it, is new in each run: keeping all would delete nothing.
     */
    BASELINES_KEPT = 10,
    /* Runs of a job that start so close together under different names are one build's, and all count. */
    BUILD_MS = 6 * 3600 * 1000,
};

bool baseline_was_asked_since(Transaction *transaction, const char *job, const char *baseline, int64_t time_ms)
{
    return query_next(
        query_start(transaction, "baseline_was_asked_since", SQL_TEXT(job), SQL_TEXT(baseline), SQL_INT(time_ms)));
}

void baseline_note_asked(Transaction *transaction, const char *job, const char *baseline, int64_t now_ms)
{
    query_run(transaction, "baseline_note_asked", SQL_TEXT(job), SQL_TEXT(baseline), SQL_INT(now_ms));
    query_run(transaction, "baselines_keep_last_asked", SQL_TEXT(job), SQL_INT(BASELINES_KEPT));
}

GPtrArray *expired_run_ids(Transaction *transaction, int64_t cutoff_ms)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    Statement *query =
        query_start(transaction, "expired_run_ids", SQL_INT(cutoff_ms), SQL_INT(BASELINES_KEPT), SQL_INT(BUILD_MS));
    while (query_next(query))
        g_ptr_array_add(ids, g_strdup(query_text(query, 0)));
    return ids;
}

int64_t expire_snapshots(Transaction *transaction, int64_t cutoff_ms, int64_t limit)
{
    return query_run(transaction, "expire_snapshots", SQL_INT(cutoff_ms), SQL_INT(limit));
}

int64_t expire_plan_versions(Transaction *transaction, int64_t cutoff_ms, int64_t limit)
{
    int64_t deleted = query_run(transaction, "expire_plan_versions", SQL_INT(cutoff_ms), SQL_INT(limit));
    if (deleted)
        query_run(transaction, "expire_verdicts");
    return deleted;
}
