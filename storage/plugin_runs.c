#include "storage/plugin_runs.h"

#include "storage/facts/facts.h"

PluginRun stored_plugin_run(Transaction *transaction, const char *run_id)
{
    Statement *query = query_start(transaction, "plugin_run_by_id", SQL_TEXT(run_id));
    if (!query_next(query))
        return (PluginRun){0};
    return (PluginRun){query_int(query, 0), query_int(query, 1), query_int(query, 2), query_int(query, 3)};
}

Run *stored_plugin_run_held(Transaction *transaction, const char *run_id, GError **error)
{
    Statement *query = query_start(transaction, "plugin_run_held_facts", SQL_TEXT(run_id));
    size_t length = 0;
    const void *facts = query_next(query) ? query_blob(query, 0, &length) : NULL;
    return transaction_check(transaction, error) ? run_facts_decode(facts, length, error) : NULL;
}

void stored_plugin_run_put(Transaction *transaction, const char *run_id, const PluginRun *progress, const Run *held)
{
    g_autoptr(GBytes) facts = held ? run_facts_encode(held) : NULL;
    query_run(transaction, "plugin_run_put", SQL_TEXT(run_id), SQL_INT(progress->sequence), SQL_INT(progress->has_gap),
              SQL_INT(progress->events),
              facts ? SQL_BLOB(g_bytes_get_data(facts, NULL), g_bytes_get_size(facts)) : SQL_NULL);
}

bool stored_plugin_run_has_stage(Transaction *transaction, const char *run_id, const Stage *stage)
{
    return query_next(query_start(transaction, "plugin_run_has_stage", SQL_TEXT(run_id), SQL_INT(stage->id),
                                  SQL_INT(stage->attempt)));
}

void stored_plugin_run_add_stage(Transaction *transaction, const char *run_id, const Stage *stage)
{
    query_run(transaction, "plugin_run_add_stage", SQL_TEXT(run_id), SQL_INT(stage->id), SQL_INT(stage->attempt));
}

void stored_plugin_run_forget_stages(Transaction *transaction, const char *run_id)
{
    query_run(transaction, "plugin_run_forget_stages", SQL_TEXT(run_id));
}

bool stored_run_claim_counting(Transaction *transaction, const char *run_id, Counting counting, int64_t pause_ms,
                               double growth)
{
    return query_run(transaction, "run_counting_claim", SQL_TEXT(run_id), SQL_TEXT(counting.table),
                     SQL_INT(counting.time_ms), SQL_INT(counting.rows), SQL_INT(pause_ms), SQL_REAL(growth)) > 0;
}
